"""Where CLAP's files are: in a folder, or on the Hugging Face hub and in its cache."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from biear_ros.config import CLAP_HUB_NAME
from biear_ros.errors import INSTALL_TORCH, BiearError
from biear_ros.paths import user_path

WEIGHTS, TOKENIZER = "model.safetensors", "tokenizer.json"
FILES = ("config.json", TOKENIZER, "tokenizer_config.json", WEIGHTS)  # of CLAP's own checkpoint
MANIFEST = "clap.json"  # This marks a saved folder.
AUDIO, TEXT = "audio.onnx", "text.safetensors"  # of a saved folder
PROGRESS_BYTES = 100_000_000
REMEDY = (
    "Run `biear save-clap FOLDER` on a computer with internet, copy the folder here, "
    "and name it in the setting `clap`."
)
_NEEDS = {"onnx": "Converting CLAP needs", "huggingface_hub": "Downloading CLAP needs"}
log = logging.getLogger("biear_ros")


def not_installed(error: ModuleNotFoundError) -> BiearError:
    """The error to raise when a part of the extra `prompts` is not installed."""
    package = str(error.name).partition(".")[0]
    command = INSTALL_TORCH if package == "torch" else f"pip install {package}"
    extra = "prompts" if package == "torch" else "clap"
    needs = _NEEDS.get(package, "Prompts need")
    return BiearError(
        f"{needs} {package}, which is not installed. With the Python that runs biear_ros, "
        f"run `{command}`, or install the extra `{extra}`."
    )


@contextmanager
def loading(folder: Path) -> Iterator[None]:
    """Whatever goes wrong while a model's files are read becomes an error with a remedy."""
    try:
        yield
    except (BiearError, MemoryError):
        raise
    except ModuleNotFoundError as error:
        raise not_installed(error) from error
    except Exception as error:  # `tokenizers` and ONNX Runtime have no base class for errors.
        raise BiearError(
            f"The CLAP model in {folder} is damaged, or is not {CLAP_HUB_NAME}. {REMEDY}"
        ) from error


def named_folder(name: str) -> Path | None:
    """The folder that holds the model `name`, or None if that is a name on the hub."""
    folder = user_path(name)
    if (folder / MANIFEST).is_file():
        return folder
    if folder.is_dir():
        is_saved = (folder / AUDIO).exists() and not (folder / WEIGHTS).exists()
        needed = (MANIFEST,) if is_saved else FILES
        if missing := [file for file in needed if not (folder / file).is_file()]:
            raise BiearError(f"There is no CLAP model in {name}: it lacks {missing[0]}. {REMEDY}")
        return folder
    if not re.fullmatch(r"\w[\w.-]*/[\w.-]+", name):
        raise BiearError(f"There is no CLAP model in {name}: there is no such folder. {REMEDY}")
    return None


def locate(name: str) -> Path:
    """The folder of a model, after downloading it if need be."""
    if folder := named_folder(name):
        return folder
    try:
        import huggingface_hub as hub
    except ModuleNotFoundError as error:
        raise not_installed(error) from error

    cached = [hub.try_to_load_from_cache(name, file) for file in FILES]
    if all(isinstance(path, str) for path in cached):
        return Path(str(cached[-1])).parent
    log.warning("Downloading CLAP (%s, about 600 MB), once.", name)

    class Progress(hub.utils.tqdm):
        """Progress goes to the log as lines, because a node has no terminal."""

        done = told = 0

        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **{**options, "disable": True})

        def update(self, n: float | None = 1) -> None:
            self.done += int(n or 0)
            if self.done - self.told >= PROGRESS_BYTES:
                self.told = self.done
                log.warning("Downloading CLAP: %d of about 600 MB.", self.done // 10**6)

    try:
        paths = [hub.hf_hub_download(name, file, tqdm_class=Progress) for file in FILES]
    except Exception as error:  # The hub's errors and its HTTP library's share no base class.
        raise BiearError(
            f"{name} is not a folder, and cannot be downloaded ({type(error).__name__}). {REMEDY}"
        ) from error
    return Path(paths[-1]).parent
