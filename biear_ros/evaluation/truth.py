"""Ground truth from any source, laid over a replay's updates."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from biear_ros.errors import BiearError
from biear_ros.evaluation.log import ROW
from biear_ros.evaluation.metrics import END_GRACE, ONSET_GRACE, PAUSE
from biear_ros.units import Array

MAX_SOURCES = 32  # at once


@dataclass(frozen=True)
class Sounding:
    """Tables of ROW, with a row for each source in each update in which it sounds.

    `flag` is false for a source that may be reported as a speaker, and need not be.
    """

    speakers: Array
    targets: dict[str, Array]  # by prompt


class TruthSource(Protocol):
    """A table or a topic."""

    name: str
    prompts: list[str]

    def over(self, seconds: Array, stamps: Array) -> Sounding:
        """For updates that end at these times from the first sample, and on the bag's clock."""


def too_many(place: str) -> BiearError:
    """What to say of truth that is past the limit."""
    return BiearError(f"{place} has over {MAX_SOURCES} sources at once. Check its times and ids.")


def spells(sounding: Array, updates: int) -> list[Array]:
    """Each source's spells of activity in turn, by the rules of `metrics.Truth`.

    A spell has a row for each update in which a report is allowed, flagged if one is owed.
    """
    rows = sounding[np.lexsort((~sounding["flag"], sounding["update"], sounding["id"]))]
    other, step = np.diff(rows["id"]) != 0, np.diff(rows["update"])
    runs = np.split(rows, np.flatnonzero(other | (step > PAUSE)) + 1) if len(rows) else []
    result = []
    for index, run in enumerate(runs):
        start, end = int(run["update"][0]), int(run["update"][-1]) + 1
        following = runs[index + 1][0] if index + 1 < len(runs) else None
        again = following is not None and following["id"] == run["id"][0]
        limit = following["update"] if following is not None and again else updates
        allowed = np.arange(start, min(end + END_GRACE, limit))
        when, first = np.unique(run["update"], return_index=True)
        spell = run[first[np.searchsorted(when, allowed, "right") - 1]]
        spell["update"] = allowed
        spell["flag"] &= (allowed >= start + ONSET_GRACE) & (allowed < end)
        result.append(spell)
    return result


def joined(tables: list[Array]) -> Array:
    """Any number of tables of ROW as one."""
    return np.concatenate([np.zeros(0, ROW), *tables])


def ranges(starts: Array, ends: Array) -> tuple[Array, Array]:
    """Every number of every range in turn, and before it the index of its range."""
    sizes = np.maximum(ends - starts, 0)
    owners = np.repeat(np.arange(len(sizes)), sizes)
    return owners, np.arange(len(owners)) + (starts - (np.cumsum(sizes) - sizes))[owners]
