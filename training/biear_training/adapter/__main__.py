"""Fits the adapter between the separator and CLAP, and embeds the vocabulary."""

import argparse
import json
import sys
from collections import Counter
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save
from tqdm import trange

from biear_ros.cli.running import run
from biear_ros.config import CLAP_HUB_NAME, ListenerConfig
from biear_ros.errors import BiearError
from biear_ros.files import write_together
from biear_ros.models.clap import SIZE, Clap
from biear_ros.output_folder import OutputFolder
from biear_ros.prompts import adapter, vocabulary
from biear_ros.units import Array
from biear_training.adapter.examples import Examples
from biear_training.adapter.scenes import Scenes
from biear_training.data.corpus import Corpus
from biear_training.data.pitch import MAN, WOMAN

SHARD = 50  # The examples of this many scenes are kept in one file, so that a run can resume.
RIDGE = 6.0  # for each example, on features of unit variance; chosen on val
VOICE_LEAN = 1.0  # chosen on val
EVERYDAY = 1000  # This many examples are kept, to calibrate texts with.
VERSION = "1"
LICENCE = "CC BY-SA 4.0, with the notices in biear_ros/weights/NOTICE"
DATA = (
    "Training splits of sounds.csv, LibriSpeech, speechocean762, EmoDB, FLEURS and the ambiences, "
    "on measured heads and pairs in simulated rooms. No non-commercial data, and none of ESC-50."
)


def main(argv: list[str] | None = None) -> int:
    """Write adapter.safetensors and vocabulary.safetensors."""
    parser = argparse.ArgumentParser(prog="python -m biear_training.adapter", description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("data"), help="(default: data)")
    parser.add_argument("--output", type=Path, required=True, help="a folder for the run")
    parser.add_argument("--clap", default=CLAP_HUB_NAME, help="CLAP's hub name, or its folder")
    parser.add_argument("--separator", default="default", help="a separator's checkpoint")
    parser.add_argument("--scenes", type=int, default=1500, help="(default: 1500)")
    parser.add_argument("--seed", type=int, default=2, help="(default: 2)")
    arguments = parser.parse_args(argv)
    return run(parser.prog, lambda: _train(arguments), extra="train")


def fit(features: Array, teachers: Array, captions: list[str]) -> dict[str, Array]:
    """A ridge regression to what CLAP's embedding lacks. The result is Adapter's tensors.

    A caption with many examples counts for less, or else rare kinds would be pulled towards it.
    """
    counts = Counter(captions)
    shares = np.array([counts[caption] ** -0.5 for caption in captions], np.float32)
    shares /= shares.sum()
    mean = shares @ features
    scale = 1 / (np.sqrt(shares @ np.square(features - mean)) + 1e-3)
    inputs = ((features - mean) * scale).astype(np.float64)
    missing = teachers - features[:, :SIZE]
    covariance = (inputs.T * shares) @ inputs + RIDGE * np.eye(inputs.shape[1])
    weights = np.linalg.solve(covariance, (inputs.T * shares) @ missing)
    return {
        "mean": mean,
        "scale": scale,
        "weights": np.ascontiguousarray(weights, np.float16),
        "bias": shares @ missing,
        "typical": shares @ teachers,
    }


def everyday(
    clap: Clap, tensors: dict[str, Array], features: Array, captions: list[str]
) -> dict[str, Array]:
    """EverydaySounds' tensors: a sample of the examples, as the fitted adapter hears them."""
    kept = np.unique(np.linspace(0, len(features) - 1, EVERYDAY).astype(int))
    distinct, caption_of = np.unique(np.array(captions)[kept], return_inverse=True)
    heard = adapter.adapted(tensors, features[kept]) - tensors["typical"]
    return {
        "everyday": heard.astype(np.float16),
        "captions": vocabulary.embedded(clap, distinct.tolist()).astype(np.float16),
        "caption_of": caption_of.astype(np.int16),
    }


def leaning(teachers: Array, captions: list[str], man: Array, woman: Array) -> Array:
    """The teachers, with each voice moved towards the text that its pitch says.

    CLAP tells men from women by a small margin, which the fit would otherwise lose to the room.
    """
    signs = np.array([(x == MAN) - (x == WOMAN) for x in captions], np.float32)
    return teachers + VOICE_LEAN * np.outer(signs, man - woman)


def _train(arguments: argparse.Namespace) -> None:
    if arguments.scenes < 1 or arguments.seed < 0:
        raise BiearError("--scenes must be 1 or more, and --seed must not be negative.")
    files = [adapter.WEIGHTS.name, vocabulary.EMBEDDINGS.name]
    output = OutputFolder(arguments.output, ".biear-adapter.json", files, recognise=_is_of_a_run)
    clap = Clap(arguments.clap)
    texts = vocabulary.embedded(clap, [name.text for name in vocabulary.names()])
    recipe = {
        "scenes": arguments.scenes,
        "seed": arguments.seed,
        "ridge": RIDGE,
        "lean": VOICE_LEAN,
    }
    notes = {"licence": LICENCE, "data": DATA, "recipe": json.dumps(recipe)}
    features, teachers, captions = _examples(arguments)
    teachers = leaning(teachers, captions, *vocabulary.embedded(clap, [MAN, WOMAN]))
    tensors = fit(features, teachers, captions)
    tensors |= everyday(clap, tensors, features, captions)
    output.write(
        {
            adapter.WEIGHTS.name: _stored(tensors, notes),
            vocabulary.EMBEDDINGS.name: _stored({"names": texts.astype(np.float16)}, {}),
        }
    )
    print(f"Copy both files from {output.path} into biear_ros/weights to use them.")


def _is_of_a_run(path: Path) -> bool:
    """In a folder with no manifest, a run's files have our version, and lie beside its examples."""
    try:
        with safe_open(path, "np") as file:
            version = (file.metadata() or {}).get("version")
    except SafetensorError:
        return False
    return version == VERSION and (path.parent / "examples").is_dir()


def _examples(arguments: argparse.Namespace) -> tuple[Array, Array, list[str]]:
    scenes = Scenes(Corpus(arguments.data, "train", arguments.output.parent / "cache"))
    examples = Examples(ListenerConfig(clap=arguments.clap, separator=arguments.separator))
    features, teachers, all_captions = [], [], []
    for first in trange(0, arguments.scenes, SHARD, unit_scale=SHARD, unit="scene", disable=None):
        last = min(first + SHARD, arguments.scenes)
        path = arguments.output / "examples" / f"{arguments.seed}-{first}-{last}.safetensors"
        if not path.exists():
            rngs = (np.random.default_rng((arguments.seed, 6, x)) for x in range(first, last))
            pairs = [pair for rng in rngs for pair in examples.of(scenes.draw(rng), rng)]
            heard, dry, captions = zip(*pairs, strict=True)
            tensors = {"features": np.stack(heard), "teachers": np.stack(dry)}
            write_together({path: _stored(tensors, {"captions": json.dumps(captions)})})
        with safe_open(path, "np") as file:
            features.append(file.get_tensor("features"))
            teachers.append(file.get_tensor("teachers"))
            all_captions += json.loads(file.metadata()["captions"])
    return np.vstack(features), np.vstack(teachers), all_captions


def _stored(tensors: dict[str, Array], notes: dict[str, str]) -> bytes:
    return save(tensors, {"version": VERSION, **notes})


if __name__ == "__main__":
    sys.exit(main())
