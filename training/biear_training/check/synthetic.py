"""A small data folder of synthetic sounds, so that the check needs no download."""

from pathlib import Path

import numpy as np
import soundfile

from biear_ros.calibration.writing import write_sofa
from biear_ros.dsp import machines
from biear_ros.models.card import stored_generic_head
from biear_ros.models.selecttsl.config import CLAP_SIZE
from biear_ros.simulation.data import SPLITS
from biear_ros.units import SAMPLE_RATE, Array
from biear_training.data.corpus import Corpus
from biear_training.data.sounds import Vectors

HEAD = "head.sofa"
_SOUNDS = {"speech": machines.cry, "events": machines.fan, "noise": machines.hiss}


def write_data(folder: Path) -> Path:
    """One sound for each table, and the generic head. All splits share them."""
    folder.mkdir()
    rng = np.random.default_rng(0)
    write_sofa(stored_generic_head(), folder / HEAD)
    tables = {"responses": ("kind,head,positions,distances_m", f"{HEAD},head,generic,360,1.5")}
    for table, make in _SOUNDS.items():
        signal = make(rng, 8 * SAMPLE_RATE)
        soundfile.write(folder / f"{table}.wav", signal / np.abs(signal).max(), SAMPLE_RATE)
        tables[table] = ("label", f"{table}.wav,fan")
    for table, (columns, row) in tables.items():
        rows = "".join(f"{row},{split},CC0\n" for split in SPLITS)
        (folder / f"{table}.csv").write_text(f"path,{columns},split,licence\n{rows}")
    return folder


def random_vectors(corpus: Corpus, clips: dict[str, list[Array]], clap: str) -> Vectors:
    """Stand-ins for CLAP's embeddings. CLAP is frozen, and takes no part in a training step."""
    rng = np.random.default_rng(0)
    vectors = {
        label: rng.normal(0, CLAP_SIZE**-0.5, (len(own), CLAP_SIZE)) for label, own in clips.items()
    }
    return Vectors(vectors, vectors)
