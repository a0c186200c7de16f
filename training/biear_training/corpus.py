"""The data folder: four tables that list speech, events, noise and measured responses."""

import csv
import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import soundfile
import soxr
from tqdm import tqdm

from biear_ros.errors import BiearError
from biear_ros.files import atomic
from biear_ros.simulation.scenes import activity
from biear_ros.units import SAMPLE_RATE, UPDATE_SAMPLES, Array


@dataclass(frozen=True)
class Corpus:
    """One split of a data folder. Audio is decoded once, into `cache`."""

    folder: Path
    split: str
    cache: Path
    non_commercial: bool = False

    def rows(self, table: str) -> list[dict[str, str]]:
        """The rows of `table`.csv that this split may use."""
        path = self.folder / f"{table}.csv"
        try:
            with path.open(encoding="utf-8-sig", newline="") as file:
                rows = [
                    row
                    for row in csv.DictReader(file)
                    if row["split"] == self.split
                    and (self.non_commercial or "-NC" not in row["licence"])
                    and row["path"]
                ]
        except (OSError, KeyError, UnicodeError, TypeError) as error:
            raise BiearError(
                f"Cannot read {path} ({error}). The data folder needs comma-separated tables "
                "with the columns path, split and licence: see docs/training.md."
            ) from error
        if not rows:
            raise BiearError(f"{path} has no usable row in the split {self.split!r}. Add some.")
        return rows

    @cached_property
    def speech(self) -> list[Array]:
        """Utterances, without leading and trailing silence."""
        return self._clips("speech")

    @cached_property
    def events(self) -> list[Array]:
        """Sounds that are not speech."""
        return self._clips("events")

    @cached_property
    def noise(self) -> list[Array]:
        """Ambiences."""
        return self._clips("noise")

    def decode(self, row: dict[str, str]) -> Array:
        """One row's audio at 16 kHz and unit level, trimmed of silence, and so maybe empty."""
        return _decode(self.folder / row["path"])

    def _clips(self, table: str) -> list[Array]:
        rows = self.rows(table)
        paths = [(self.folder / row["path"]).resolve() for row in rows]
        key = hashlib.sha256(repr(paths).encode()).hexdigest()[:12]
        samples, ends = (self.cache / f"{table}-{key}-{part}.npy" for part in ("samples", "ends"))
        if not ends.exists():
            progress = tqdm(rows, f"Decoding {self.split} {table}", leave=False, disable=None)
            clips = [clip for row in progress if len(clip := self.decode(row))]
            with atomic(samples) as scratch:
                np.save(scratch, np.concatenate(clips))
            with atomic(ends) as scratch:
                np.save(scratch, np.cumsum([len(clip) for clip in clips]))
        return np.split(np.asarray(np.load(samples, mmap_mode="r")), np.load(ends)[:-1])


def _decode(path: Path) -> Array:
    try:
        audio, rate = soundfile.read(path, dtype="float32", always_2d=True)
    except soundfile.SoundFileError as error:
        raise BiearError(f"Cannot read {path} ({error}). Mend or remove its row.") from error
    signal = soxr.resample(audio.mean(axis=1), rate, SAMPLE_RATE)
    sounding = np.flatnonzero(activity(signal))
    if not len(sounding):
        return signal[:0]
    signal = signal[max(sounding[0] - 1, 0) * UPDATE_SAMPLES : (sounding[-1] + 2) * UPDATE_SAMPLES]
    return (signal - signal.mean()) / signal.std()


def excerpt(clip: Array, samples: int, rng: np.random.Generator) -> Array:
    """A random stretch of a clip, which is looped if it is too short."""
    spare = len(clip) - samples
    start = rng.integers(spare + 1 if spare >= 0 else len(clip))
    return (
        clip[start : start + samples] if spare >= 0 else np.resize(np.roll(clip, -start), samples)
    )
