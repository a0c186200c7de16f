"""OpenAI's Whisper as a folder for CTranslate2, made from its makers' files without PyTorch."""

import json
import logging
import re
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

from biear_ros.errors import BiearError
from biear_ros.output_folder import OutputFolder
from biear_ros.paths import cache_folder, user_path
from biear_ros.units import Array

MANIFEST, WEIGHTS, TOKENIZER = "whisper.json", "model.bin", "tokenizer.json"
CONTENTS = (WEIGHTS, "config.json", "vocabulary.json", TOKENIZER)
SOURCES = ("config.json", "generation_config.json", TOKENIZER, "model.safetensors")
REMEDY = (
    "Run `biear save-whisper FOLDER` on a computer with internet, copy the folder here, "
    "and name it in the setting `whisper`."
)
log = logging.getLogger("biear_ros")


def not_installed(error: ModuleNotFoundError) -> BiearError:
    """The error for a missing part of the extra `transcribe`."""
    package = str(error.name).partition(".")[0]
    return BiearError(
        f"Transcripts need {package}, which is not installed. With the Python that runs "
        f"biear_ros, run `pip install {package}`, or install the extra `transcribe`."
    )


def locate(name: str) -> Path:
    """The folder of a model. One from the hub is downloaded and converted once."""
    if (user_path(name) / WEIGHTS).is_file():
        return user_path(name)
    if user_path(name).exists() or not re.fullmatch(r"\w[\w.-]*/[\w.-]+", name):
        raise BiearError(
            f"{name} is neither a hub name, such as openai/whisper-tiny, nor a folder with "
            f"{WEIGHTS}. {REMEDY}"
        )
    folder = cache_folder() / "whisper" / name.replace("/", "--")
    if not (folder / WEIGHTS).is_file():
        save(name, folder)
    return folder


def save(name: str, folder: Path) -> None:
    """Convert a checkpoint on the hub, or in a folder, to 8 bits."""
    output = OutputFolder(folder, MANIFEST, CONTENTS)
    try:
        files = _sources(name)
        spec = _spec(*files)
    except ModuleNotFoundError as error:
        raise not_installed(error) from error
    except BiearError:
        raise
    except Exception as error:  # `tokenizers` and safetensors have no base class for errors.
        raise BiearError(f"{name} is damaged, or is not a Whisper checkpoint.") from error
    with output.replacing() as new:
        spec.save(str(new))
        (new / TOKENIZER).write_bytes(files[SOURCES.index(TOKENIZER)].read_bytes())


def _sources(name: str) -> list[Path]:
    if user_path(name).is_dir():
        return [user_path(name) / file for file in SOURCES]
    from huggingface_hub import hf_hub_download

    log.warning("Fetching and converting Whisper (%s), once.", name)
    try:
        return [Path(hf_hub_download(name, file)) for file in SOURCES]
    except Exception as error:  # The hub's errors and its HTTP library's share no base class.
        raise BiearError(
            f"{name} is not a folder, and cannot be downloaded ({type(error).__name__}). {REMEDY}"
        ) from error


def _spec(config: Path, generation: Path, tokenizer: Path, weights: Path) -> Any:
    from ctranslate2.specs import WhisperSpec
    from tokenizers import Tokenizer

    sizes, decoding = (json.loads(path.read_bytes()) for path in (config, generation))
    halves = ("encoder", "decoder")
    spec = WhisperSpec(*(sizes[f"{x}_{y}"] for x in halves for y in ("layers", "attention_heads")))
    _fill(spec, {name.removeprefix("model."): x for name, x in load_file(weights).items()})
    spec.config.suppress_ids = decoding["suppress_tokens"]
    spec.config.suppress_ids_begin = decoding["begin_suppress_tokens"]
    spec.config.lang_ids = sorted(decoding.get("lang_to_id", {}).values())
    spec.config.alignment_heads = decoding.get("alignment_heads", [[0, 0]])
    tokens = {n: x for x, n in Tokenizer.from_file(str(tokenizer)).get_vocab().items()}
    spec.register_vocabulary([tokens.get(n, f"<|{n}|>") for n in range(sizes["vocab_size"])])
    spec.validate()
    spec.optimize(quantization="int8")
    return spec


def _fill(spec: Any, tensors: dict[str, Array]) -> None:
    def linear(part: Any, *names: str) -> None:
        """Several are joined into one. The keys' projection has no bias."""
        weights = [tensors[f"{x}.weight"] for x in names]
        zeros = np.zeros(len(weights[0]), weights[0].dtype)
        part.weight = np.concatenate(weights)
        part.bias = np.concatenate([tensors.get(f"{x}.bias", zeros) for x in names])

    def norm(part: Any, name: str) -> None:
        part.gamma, part.beta = tensors[f"{name}.weight"], tensors[f"{name}.bias"]

    def attention(part: Any, name: str, *groups: str) -> None:
        norm(part.layer_norm, f"{name}_layer_norm")
        for projection, group in zip(part.linear, (*groups, "out"), strict=True):
            linear(projection, *(f"{name}.{x}_proj" for x in group.split()))

    linear(spec.encoder.conv1, "encoder.conv1")
    linear(spec.encoder.conv2, "encoder.conv2")
    spec.decoder.embeddings.weight = tensors["decoder.embed_tokens.weight"]
    spec.decoder.projection.weight = tensors["decoder.embed_tokens.weight"]
    for name, half in (("encoder", spec.encoder), ("decoder", spec.decoder)):
        half.position_encodings.encodings = tensors[f"{name}.embed_positions.weight"]
        norm(half.layer_norm, f"{name}.layer_norm")
        for number, layer in enumerate(half.layer):
            prefix = f"{name}.layers.{number}"
            attention(layer.self_attention, f"{prefix}.self_attn", "q k v")
            if name == "decoder":
                attention(layer.attention, f"{prefix}.encoder_attn", "q", "k v")
            norm(layer.ffn.layer_norm, f"{prefix}.final_layer_norm")
            linear(layer.ffn.linear_0, f"{prefix}.fc1")
            linear(layer.ffn.linear_1, f"{prefix}.fc2")
