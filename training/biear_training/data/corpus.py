"""One split of a data folder, decoded for training."""

import hashlib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from tqdm import tqdm

from biear_ros.dsp import machines
from biear_ros.errors import BiearError
from biear_ros.files import atomic
from biear_ros.simulation import data
from biear_ros.units import SAMPLE_RATE, Array

# These sounds are too like excited speech to be learned as its opposite.
_VOICES = re.compile(r"\bsinging|scream|whisper|chatter|voice|crying out|cheering|humming")


@dataclass(frozen=True)
class Corpus:
    """One split of a data folder. Audio is decoded once, into `cache`."""

    folder: Path
    split: str
    cache: Path
    non_commercial: bool = False

    def rows(self, table: str) -> list[dict[str, str]]:
        """The rows of `table`.csv that this split may use."""
        return data.listed(self.folder, table, self.split, self.non_commercial)

    @cached_property
    def speech(self) -> list[Array]:
        """Utterances, without leading and trailing silence."""
        return self._clips("speech")

    @cached_property
    def speech_more(self) -> list[Array]:
        """Utterances in other languages, and with strong emotions."""
        return self._clips("speech_more")

    @cached_property
    def sounds(self) -> list[Array]:
        """Many more kinds of sound that are not speech."""
        return self._clips("sounds")

    @cached_property
    def events(self) -> list[Array]:
        """Sounds that are not speech, which are synthetic if the folder has no such table."""
        return self._clips("events", machines.KINDS)

    @cached_property
    def noise(self) -> list[Array]:
        """Ambient noise, which is synthetic if the folder has no such table."""
        return self._clips("noise", (machines.hiss, machines.fan))

    def decode(self, row: dict[str, str]) -> Array:
        """One row's audio at 16 kHz and unit level. Silence is trimmed, so it may be empty."""
        return data.decode(self.folder / row["path"])

    def _clips(self, table: str, stand_ins: Sequence[Callable[..., Array]] = ()) -> list[Array]:
        if stand_ins and not (self.folder / f"{table}.csv").exists():
            rng = np.random.default_rng(data.SPLITS.index(self.split))
            return [make(rng, 10 * SAMPLE_RATE) for make in stand_ins for _ in range(8)]
        samples, ends = self.joined(table)
        return np.split(samples, ends[:-1])

    def joined(self, table: str) -> tuple[Array, Array]:
        """A table's clips end to end, mapped from the cache, and where each of them ends."""
        rows = self.rows(table)
        if table == "sounds":
            rows = [row for row in rows if not _VOICES.search(row.get("label", ""))]
        paths = [(self.folder / row["path"]).resolve() for row in rows]
        key = hashlib.sha256(repr(paths).encode()).hexdigest()[:12]
        samples, ends = (self.cache / f"{table}-{key}.{suffix}" for suffix in ("f32", "npy"))
        if not ends.exists():
            progress = tqdm(rows, f"Decoding {self.split} {table}", leave=False, disable=None)
            with atomic(samples) as scratch, scratch.open("wb") as file:
                sizes = [file.write(self.decode(row).tobytes()) // 4 for row in progress]
            if not any(sizes):
                raise BiearError(f"Every clip of {self.split} in {table}.csv is silent. Add some.")
            with atomic(ends) as scratch:
                np.save(scratch, np.cumsum([size for size in sizes if size]))
        return np.asarray(np.memmap(samples, np.float32, "c")), np.load(ends)


def excerpt(clip: Array, samples: int, rng: np.random.Generator) -> Array:
    """A random stretch of a clip, which is looped if it is too short."""
    spare = len(clip) - samples
    start = rng.integers(spare + 1 if spare >= 0 else len(clip))
    return (
        clip[start : start + samples] if spare >= 0 else np.resize(np.roll(clip, -start), samples)
    )
