"""The tables in which an evaluation keeps what was heard, and what was true."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from biear_ros.units import Array

# A row is one source in one update. `distance` is an index into DISTANCES.
# `required` and `sounds` matter only for true sources.
_COLUMNS = {
    "update": "i4",
    "id": "u4",
    "azimuth": "f4",
    "distance": "u1",
    "required": "?",
    "sounds": "?",
}
ROW = np.dtype(list(_COLUMNS.items()))
# A report also says whether its track might as well be at its mirror image.
REPORT = np.dtype([*_COLUMNS.items(), ("ambiguous", "?")])
# A place is a source's distance and its position in one update, with NaN for what is not known.
_PLACE_COLUMNS = {"update": "i4", "id": "u4", "metres": "f4", "x": "f8", "y": "f8"}
PLACE = np.dtype([*_PLACE_COLUMNS.items(), ("xx", "f4"), ("xy", "f4"), ("yy", "f4")])
NEAR_NS = 150_000_000  # A message belongs to an update whose stamp is this near.


class Rows:
    """A growing table of ROW, REPORT or PLACE."""

    def __init__(self, kind: np.dtype[Any] = ROW) -> None:
        self._bytes, self._kind = bytearray(), kind

    def add(self, rows: Sequence[tuple[float, ...]]) -> None:
        """Append some rows."""
        self._bytes += np.array(rows, self._kind).tobytes()

    @property
    def table(self) -> Array:
        """All rows so far, as a structured array."""
        return np.frombuffer(bytes(self._bytes), self._kind)


def place_rows(message: Any, number: int) -> list[tuple[float, ...]]:
    """A PositionArray as rows of PLACE, with the message's number in place of an update's."""
    rows = []
    for x in message.positions:
        position = (x.x, x.y) if x.has_position else (math.nan, math.nan)
        metres = x.distance if x.distance > 0 else math.nan
        rows.append((number, x.id, metres, *position, *(x.covariance[n] for n in (0, 1, 3))))
    return rows


def at_updates(places: Array, message_stamps: Sequence[int], stamps: Sequence[int]) -> Array:
    """Rows from `place_rows`, for each update with these stamps that has a message near it."""
    if not len(places):
        return places
    order, wanted = np.argsort(message_stamps, kind="stable"), np.array(stamps)
    ordered = np.array(message_stamps)[order]
    nearest = np.searchsorted(ordered[:-1] + np.diff(ordered) // 2, wanted)
    numbers = np.where(np.abs(ordered[nearest] - wanted) < NEAR_NS, order[nearest], -1)
    updates, index = ranges(*np.searchsorted(places["update"], [numbers, numbers + 1]))
    rows = places[index]
    rows["update"] = updates
    return rows


def ranges(starts: Array, ends: Array) -> tuple[Array, Array]:
    """Expand ranges into (the index of the range, the number), for each number in each range."""
    sizes = np.maximum(ends - starts, 0)
    owners = np.repeat(np.arange(len(sizes)), sizes)
    return owners, np.arange(len(owners)) + (starts - (np.cumsum(sizes) - sizes))[owners]
