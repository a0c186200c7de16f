"""Ground truth from a SpeakerArray topic, and any PositionArray that is named after it."""

import logging
import math
from array import array
from collections import defaultdict

import numpy as np

from biear_ros.audio.pcm import nanoseconds
from biear_ros.bags.reading import Bag
from biear_ros.errors import BiearError
from biear_ros.evaluation.events import Span
from biear_ros.evaluation.replay import recorded_positions
from biear_ros.evaluation.rows import PLACE, Rows, at_updates, place_rows, ranges
from biear_ros.evaluation.truth import MAX_SOURCES, Sounding, too_many
from biear_ros.messages import DISTANCES
from biear_ros.prompts.prompt import tidy
from biear_ros.units import UPDATE_SECONDS, Array, wrap

EARLY_NS = 5_000_000  # The message for an update may be stamped this much after it.
SMOOTH_NS = 1_000_000_000  # Azimuth is interpolated between messages that are this close.
log = logging.getLogger("biear_ros")


class TruthTopic:
    """A TruthSource. A message applies until the next, and its `active` sources are sounding."""

    def __init__(self, bag: Bag, topic: str) -> None:
        self.name = topic
        stamps = array("q")
        # Until `over` samples them, the column `update` counts messages.
        rows: dict[str, Rows] = defaultdict(Rows, {"": Rows()})
        for index, (_, arrival, message) in enumerate(bag.messages([topic])):
            stamps.append(nanoseconds(message.header.stamp) or arrival)
            sources = [("", x) for x in message.speakers]
            sources += [(tidy(x.prompt), x.source) for x in message.targets if x.prompt.strip()]
            if len(sources) > MAX_SOURCES:
                raise too_many(topic)
            if len({(prompt, x.id) for prompt, x in sources}) < len(sources):
                raise BiearError(f"A message on {topic} has one id twice. Give each its own.")
            for prompt, x in sources:
                undirected = prompt and math.isnan(x.azimuth)
                if not (undirected or abs(x.azimuth) <= 2 * math.pi + 1e-3):
                    raise BiearError(f"{topic} has the azimuth {x.azimuth:g}. It must be radians.")
                distance = x.distance_class * (x.distance_class < len(DISTANCES))
                rows[prompt].add([(index, x.id, math.degrees(x.azimuth), distance, True, x.active)])
            for prompt in message.prompts:
                rows.setdefault(tidy(prompt), Rows())
        self._places, self._place_stamps = Rows(PLACE), array("q")
        for number, message in enumerate(recorded_positions(bag, f"{topic}_positions")):
            self._places.add(place_rows(message, number))
            self._place_stamps.append(nanoseconds(message.header.stamp))
        self._stamps = np.array(stamps)
        self._tables = {prompt: x.table for prompt, x in rows.items()}
        self.prompts = sorted(set(rows) - {""})
        flags = np.concatenate([x["sounds"] for x in self._tables.values()])
        self._all_sound = bool(len(flags) and not flags.any())
        if self._all_sound:
            log.warning("No source on %s is `active`, so each sounds while it is listed.", topic)

    def over(
        self, seconds: Array, stamps: Array, yaws: Array | None = None, poses: Array | None = None
    ) -> Sounding:
        """Sample the truth by the messages' stamps."""
        order = np.argsort(self._stamps, kind="stable")
        ordered = self._stamps[order]
        if ordered[0] > stamps.max() or ordered[-1] < stamps.min() - 3600 * 10**9:
            raise BiearError(
                f"{self.name} is stamped from {ordered[0] / 1e9:.0f} s, and the audio from "
                f"{stamps[0] / 1e9:.0f} s. Stamp both by one clock, or give the truth as a table."
            )
        latest = np.searchsorted(ordered, stamps + EARLY_NS, "right") - 1
        current = np.where(latest < 0, -1, order[latest])
        tables = {x: self._laid(table, current, stamps) for x, table in self._tables.items()}
        speakers = tables.pop("")
        targets, spans, undirected = {}, {}, {}
        for prompt, rows in tables.items():
            nowhere = np.isnan(rows["azimuth"])
            targets[prompt] = rows[~nowhere]
            spans[prompt] = _spans(rows, seconds)
            undirected[prompt] = _spans(rows[nowhere], seconds)
        places = at_updates(self._places.table, self._place_stamps, stamps.tolist())
        return Sounding(speakers, targets, spans, undirected, places)

    def _laid(self, table: Array, current: Array, stamps: Array) -> Array:
        speeds = self._speeds(table)
        updates, index = ranges(*np.searchsorted(table["update"], [current, current + 1]))
        rows = table[index]
        since = stamps[updates] - self._stamps[rows["update"]]
        rows["azimuth"] = wrap(rows["azimuth"] + speeds[index] * since)
        rows["update"] = updates
        rows["sounds"] |= self._all_sound
        return rows

    def _speeds(self, table: Array) -> Array:
        """Each row's speed towards its azimuth in the next message, in degrees per nanosecond."""
        order = np.lexsort((table["update"], table["id"]))
        rows = table[order]
        gaps = np.diff(self._stamps[rows["update"]])
        smooth = (np.diff(rows["id"]) == 0) & (np.diff(rows["update"]) == 1)
        smooth &= (gaps > 0) & (gaps <= SMOOTH_NS) & np.isfinite(np.diff(rows["azimuth"]))
        speeds = np.zeros(len(table))
        speeds[order[:-1][smooth]] = wrap(np.diff(rows["azimuth"]))[smooth] / gaps[smooth]
        return speeds


def _spans(rows: Array, seconds: Array) -> list[Span]:
    """The runs of updates in which any of these rows sounds."""
    updates = np.unique(rows["update"][rows["sounds"]])
    runs = np.split(updates, np.flatnonzero(np.diff(updates) > 1) + 1)
    ends = (seconds[run[[0, -1]]].tolist() for run in runs if len(run))
    return [(round(first - UPDATE_SECONDS, 4), last) for first, last in ends]
