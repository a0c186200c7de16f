"""Ground truth from a CSV table."""

import logging
import math
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from biear_ros.errors import BiearError
from biear_ros.evaluation.events import Span
from biear_ros.evaluation.rows import PLACE, ROW, ranges
from biear_ros.evaluation.truth import MAX_SOURCES, Sounding, too_many
from biear_ros.prompts.prompt import tidy
from biear_ros.tables import Row, read_table
from biear_ros.units import UPDATE_SECONDS, Array, distance_index, wrap

IN_HEAD, IN_ROOM = "azimuth_deg", "room_azimuth_deg"
COLUMNS = ("start", "end", "id", f"{IN_HEAD} or {IN_ROOM} or x_m")
OPTIONAL = ("distance_m", "prompt")
SLACK_SECONDS = 0.05  # Two rows of one source may overlap by this much.
log = logging.getLogger("biear_ros")


class _Span(NamedTuple):
    source: str
    prompt: str
    start: float
    end: float
    azimuth: float  # NaN for a prompt's sound that has no direction
    in_room: bool  # The azimuth is the one at a yaw of zero.
    metres: float  # NaN if it is not given
    position: tuple[float, float]  # in the odometry's frame; NaN likewise
    place: str


class TruthTable:
    """A TruthSource. A row with a prompt is a target, and may or may not be a speaker."""

    def __init__(self, path: Path) -> None:
        self.name = path.name
        self._path = path
        self._spans = spans = sorted(map(_span, read_table(path, COLUMNS, optional=OPTIONAL)))
        self.prompts = sorted({span.prompt for span in spans} - {""})
        self.names = list(dict.fromkeys(span.source for span in spans))
        self.needs_yaw = any(span.in_room for span in spans)
        self.needs_odometry = any(math.isfinite(span.position[0]) for span in spans)
        for one, other in pairwise(spans):
            if one[:2] == other[:2] and other.start < one.end - SLACK_SECONDS:
                raise BiearError(
                    f"{other.place}: the id {other.source} is already sounding, in "
                    f"{one.place.rsplit(', ', 1)[-1]}. Mend the times, or give it another id."
                )
        self._starts, self._ends = np.array([(x.start, x.end) for x in spans]).reshape(-1, 2).T
        over = np.searchsorted(np.sort(self._ends), np.sort(self._starts), "right")
        if (np.arange(len(spans)) - over >= MAX_SOURCES).any():
            raise too_many(str(path))

    def over(
        self, seconds: Array, stamps: Array, yaws: Array | None = None, poses: Array | None = None
    ) -> Sounding:
        """Sample the truth. A row applies to each update whose middle it covers."""
        spans = self._spans
        if late := int((self._starts >= seconds[-1]).sum()):
            cause = f"the audio ends, at {seconds[-1]:.1f} s. Times are seconds from its start."
            if late == len(spans):
                raise BiearError(f"Every row of {self._path} starts after {cause}")
            log.warning("%d rows of %s start after %s", late, self._path, cause)
        ids = {name: n for n, name in enumerate(self.names)}
        table = np.array([(0, ids[x.source], x.azimuth, 0, 1, 1) for x in spans], ROW)
        middles = seconds - UPDATE_SECONDS / 2 + 1e-6
        firsts, ends = np.searchsorted(middles, [self._starts, self._ends])
        owners, updates = ranges(firsts, np.where(np.isnan(table["azimuth"]), firsts, ends))
        rows = table[owners]
        rows["update"] = updates
        if self.needs_yaw:
            self._turn(rows, np.array([x.in_room for x in spans])[owners], yaws)
        places = np.zeros(len(rows), PLACE)
        places["update"], places["id"] = updates, rows["id"]
        given = np.reshape([(x.metres, *x.position) for x in spans], (-1, 3))[owners]
        places["metres"], places["x"], places["y"] = given.T
        if self.needs_odometry:
            self._sight(rows, places, poses)
        rows["distance"] = np.where(places["metres"] > 0, 1 + distance_index(places["metres"]), 0)
        numbers = {prompt: n for n, prompt in enumerate(["", *self.prompts])}
        named = np.array([numbers[x.prompt] for x in spans], int)[owners]
        targets = {prompt: rows[named == numbers[prompt]] for prompt in self.prompts}
        rows["required"] &= named == 0
        begun = [x for x in spans if x.prompt and x.start < seconds[-1]]
        undirected = [x for x in begun if math.isnan(x.azimuth)]
        return Sounding(rows, targets, _by_prompt(begun), _by_prompt(undirected), places)

    def no_yaw(self) -> BiearError:
        """The error for rows in the room's frame, if the head's yaw is never known."""
        return BiearError(
            f"{self._path} has {IN_ROOM}, which needs a bag with the audio and the head's yaw. "
            f"Set joint or odometry_topic (--joint, --odometry-topic). If the head stood still, "
            f"name the column {IN_HEAD}."
        )

    def no_odometry(self) -> BiearError:
        """The error for rows with a position, if the head's pose is never known."""
        return BiearError(
            f"{self._path} has x_m and y_m, which need a bag with the audio and the odometry. "
            f"Set odometry_topic (--odometry-topic), or give {IN_HEAD} in their place."
        )

    def _sight(self, rows: Array, places: Array, poses: Array | None) -> None:
        """Give rows with a position their azimuth and distance, wherever the pose is known."""
        if poses is None or np.isnan(poses).all():
            raise self.no_odometry()
        placed, known = np.isfinite(places["x"]), np.isfinite(poses[:, 0])
        updates, have = rows["update"][placed], np.flatnonzero(known)
        x, y, yaw = poses[have[np.minimum(np.searchsorted(have, updates), len(have) - 1)]].T
        seen = places["x"][placed] - x + 1j * (places["y"][placed] - y)
        rows["azimuth"][placed] = wrap(np.angle(seen, deg=True) - yaw)
        rows["required"][placed], places["metres"][placed] = known[updates], np.abs(seen)

    def _turn(self, rows: Array, in_room: Array, yaws: Array | None) -> None:
        """Move rows from the room's frame to the head's. Without a yaw, they are not required."""
        if yaws is None or np.isnan(yaws).all():
            raise self.no_yaw()
        known, updates = ~np.isnan(yaws), rows["update"][in_room]
        bridged = np.interp(updates, np.flatnonzero(known), yaws[known])
        rows["azimuth"][in_room] = wrap(rows["azimuth"][in_room] - bridged)
        rows["required"][in_room] = known[updates]
        if unknown := len(np.unique(updates[~known[updates]])):
            log.warning(
                "The yaw is not known for %.1f s of the truth, so no report is required there.",
                unknown * UPDATE_SECONDS,
            )


def _by_prompt(spans: list[_Span]) -> dict[str, list[Span]]:
    times: dict[str, list[Span]] = {}
    for span in spans:
        times.setdefault(span.prompt, []).append((span.start, span.end))
    return times


def _span(row: Row) -> _Span:
    start, end = row.number("start"), row.number("end")
    if not 0 <= start < end:
        raise BiearError(
            f"{row.place}: start is {start:g} and end is {end:g}. Both are seconds from the first "
            "sample, and end must be the later."
        )
    metres = row.number("distance_m") if row.cells.get("distance_m") else None
    if metres is not None and not 0 < metres < 50:
        raise BiearError(f"{row.place}: distance_m is {metres:g}. Give metres, or leave it empty.")
    try:
        prompt = tidy(normalize("NFC", row.cells.get("prompt", "")))
    except BiearError as error:
        raise BiearError(f"{row.place}: {error}") from error
    source = normalize("NFKC", row.text("id")).lstrip("'").casefold().removesuffix(".0")
    position, azimuth, in_room = (math.nan, math.nan), 0.0, False
    if row.cells.get("x_m") or row.cells.get("y_m"):
        position = (row.number("x_m"), row.number("y_m"))
    else:
        azimuth, in_room = _direction(row, prompt)
    metres = metres or math.nan
    return _Span(source, prompt, start, end, azimuth, in_room, metres, position, row.place)


def _direction(row: Row, prompt: str) -> tuple[float, bool]:
    """A row's azimuth, and whether it is in the room's frame."""
    column = IN_ROOM if IN_ROOM in row.cells and not row.cells.get(IN_HEAD) else IN_HEAD
    if prompt and not row.cells.get(column):
        return math.nan, False
    try:
        azimuth = row.number(column)
    except BiearError as error:
        raise BiearError(
            f"{error} For a sound with no direction, leave it empty and give a prompt."
        ) from error
    if abs(azimuth) > 360:
        raise BiearError(f"{row.place}: {column} is {azimuth:g}. Give -180 to 180, or 0 to 360.")
    return wrap(azimuth), column == IN_ROOM
