"""Ground truth from a table or a topic, sampled at the updates of a replay."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from biear_ros.errors import BiearError
from biear_ros.evaluation.events import Span
from biear_ros.evaluation.metrics import END_GRACE, ONSET_GRACE, PAUSE
from biear_ros.evaluation.rows import ROW
from biear_ros.units import Array

MAX_SOURCES = 32  # at once


@dataclass(frozen=True)
class Sounding:
    """Tables of ROW, with a row for each source in each update in which its place is known.

    A source that is not `required` may be reported, and need not be.
    """

    speakers: Array
    targets: dict[str, Array]  # by prompt
    spans: dict[str, list[Span]]  # when each prompt's sound is there, with or without a direction
    undirected: dict[str, list[Span]]  # those in which it has no direction, and so has no rows
    places: Array  # a table of PLACE


class TruthSource(Protocol):
    """Ground truth that was read from a table or a topic."""

    name: str
    prompts: list[str]

    def over(
        self, seconds: Array, stamps: Array, yaws: Array | None = None, poses: Array | None = None
    ) -> Sounding:
        """Sample the truth at updates that end at these `seconds` and have these `stamps`.

        Truth in the room's frame also needs the head's `yaws`, and truth in the odometry's frame
        its `poses`. Both are NaN where unknown.
        """


def too_many(place: str) -> BiearError:
    """The error for truth with too many simultaneous sources."""
    return BiearError(f"{place} has over {MAX_SOURCES} sources at once. Check its times and ids.")


def segments(sounding: Array, updates: int) -> list[Array]:
    """Each source's segments of activity in turn, by the rules of `metrics.Truth`.

    A segment has a row for each update in which a report is allowed.
    """
    keys = (sounding["required"], sounding["sounds"], sounding["update"], sounding["id"])
    rows = sounding[np.lexsort(keys)]  # If an update has several rows, the last one counts.
    result = []
    for own in np.split(rows, np.flatnonzero(np.diff(rows["id"])) + 1):
        when = own["update"].astype(int)
        heard = when[own["sounds"]]
        if not len(heard):
            continue
        runs = np.split(heard, np.flatnonzero(np.diff(heard) > PAUSE) + 1)
        for run, limit in zip(runs, [*(run[0] for run in runs[1:]), updates], strict=True):
            start, end = run[0], run[-1] + 1
            allowed = np.arange(start, min(end + END_GRACE, limit))
            segment = own[np.searchsorted(when, allowed, "right") - 1]
            segment["update"], segment["sounds"] = allowed, allowed < end
            segment["required"] &= (allowed >= start + ONSET_GRACE) & segment["sounds"]
            result.append(segment)
    return result


def joined(tables: list[Array]) -> Array:
    """Concatenate any number of tables of ROW."""
    return np.concatenate([np.zeros(0, ROW), *tables])
