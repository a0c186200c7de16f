"""A saved folder: CLAP as `biear save-clap` writes it, to run without internet or `onnx`."""

import json
import logging
import shutil
from pathlib import Path

import safetensors.numpy

from biear_ros.config import CLAP_HUB_NAME
from biear_ros.errors import BiearError
from biear_ros.files import fingerprint
from biear_ros.models import clap_files
from biear_ros.models.clap_files import AUDIO, FILES, MANIFEST, REMEDY, TEXT, TOKENIZER, WEIGHTS
from biear_ros.models.clap_text import half_precision
from biear_ros.output_folder import VERSION, OutputFolder, read_manifest
from biear_ros.paths import user_path

CONTENTS = (AUDIO, TEXT, TOKENIZER)
DAMAGED = ".damaged"  # This is added to the name of a file that makes way for a whole one.
log = logging.getLogger("biear_ros")


def is_saved(folder: Path) -> bool:
    """False for CLAP's own checkpoint, which earlier versions of `save-clap` only copied."""
    return (folder / MANIFEST).is_file()


def check(folder: Path) -> None:
    """Refuse a saved folder that is too new, or whose files are not as they were written."""
    with clap_files.loading(folder):
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest["version"] > VERSION:
            raise BiearError(
                f"The CLAP model in {folder} has format version {manifest['version']}, and this "
                f"biear_ros reads up to {VERSION}. Upgrade biear_ros, or run this version's "
                "`biear save-clap` with a new folder."
            )
        for file in CONTENTS:
            path = folder / file
            if not path.is_file() or fingerprint(path) != manifest["sha256"][file]:
                raise BiearError(f"{path} is missing or damaged. {REMEDY}")


def encoders(folder: Path) -> tuple[Path | bytes, Path]:
    """The audio encoder's graph and the text's tensors. A checkpoint keeps its precision."""
    if is_saved(folder):
        check(folder)
        return folder / AUDIO, folder / TEXT
    from biear_ros.models.clap_export import audio_graph

    return audio_graph(folder / WEIGHTS, quantised=False), folder / WEIGHTS


def save(name: str | None, folder: Path) -> None:
    """Convert the model `name` into `folder`. A checkpoint in it is the default, and is kept."""
    present = {x.name.removesuffix(DAMAGED) for x in folder.glob("[!.]*")}
    if present - {*FILES, *CONTENTS, MANIFEST}:
        raise BiearError(f"{folder} holds other files. Name a new or empty folder.")
    in_place = present >= {*FILES}
    if in_place and name and user_path(name).resolve() != folder.resolve():
        raise BiearError(
            f"{folder} holds a CLAP checkpoint already. Leave out --clap to convert that one, "
            "or name a new folder."
        )
    _set_aside_damaged(folder, (AUDIO, TEXT) if in_place else CONTENTS)
    # In place, the checkpoint's own tokenizer is replaced by a copy of itself.
    output = OutputFolder(
        folder, MANIFEST, CONTENTS, recognise=lambda path: in_place and path.name == TOKENIZER
    )
    source = folder if in_place else clap_files.locate(name or CLAP_HUB_NAME)
    if (source / WEIGHTS).is_file():
        with clap_files.loading(source):
            converted = _convert(source / WEIGHTS)
    else:
        check(source)
        converted = {}

    with output.replacing(*CONTENTS) as new:
        for file in CONTENTS:
            if file in converted:
                (new / file).write_bytes(converted[file])
            else:
                shutil.copyfile(source / file, new / file)


def _set_aside_damaged(folder: Path, files: tuple[str, ...]) -> None:
    """Saving again repairs a folder. Damage looks like a user's change, so the file is kept."""
    digests = read_manifest(folder / MANIFEST)
    for file in digests.keys() & files:
        path, kept = folder / file, folder / (file + DAMAGED)
        if path.is_file() and fingerprint(path) != digests[file] and not kept.exists():
            path.rename(kept)
            log.warning("%s is not as it was saved. It is kept as %s.", path, kept.name)


def _convert(checkpoint: Path) -> dict[str, bytes]:
    from biear_ros.models.clap_export import audio_graph

    return {
        AUDIO: audio_graph(checkpoint, quantised=True),
        TEXT: safetensors.numpy.save(half_precision(checkpoint)),
    }
