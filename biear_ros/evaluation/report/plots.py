"""The report's pictures of what was heard. No text of the user's goes into them."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from biear_ros.evaluation.events import EventScore
from biear_ros.evaluation.scorecard import DIRECTION_DEG, Scorecard
from biear_ros.units import Array

RIGHT, WRONG, TRUE, MISSED, SOUND = "#1769aa", "#d1361f", "#c9d3dc", "#f6c35c", "#8a8a8a"
TRACKS = np.array([RIGHT, "#e07b00", "#2e8b57", "#8e44ad", "#a0522d", "#d1478c"])
MOST_POINTS = 4000  # A plot with more points of one kind is thinned evenly.
CLOSE_UP = 300  # updates
MOST_IDS = 40  # Only this many of a plot's longest runs are labelled with their track's id.


def figure(height: float) -> Figure:
    """A new figure that is as wide as the page."""
    return Figure(figsize=(10, height), layout="constrained")


def _timeline(height: float) -> tuple[Figure, Axes]:
    """A figure over time. Its margins are fixed, so that one lines up with the next."""
    picture = Figure(figsize=(10, height))
    return picture, picture.add_axes((0.13, 0.5 / height, 0.86, (height - 0.9) / height))


def over_time(
    seconds: Array, reports: Array, card: Scorecard | None, sounds: Array | None, span: range
) -> Figure:
    """Azimuth through a span of updates: against the truth, or else coloured by track."""
    picture, axes = _timeline(3.3)
    stride = len(span) // MOST_POINTS + 1

    def draw(rows: Array, label: str, colour: str | None, size: float) -> None:
        when = rows["update"]
        rows = rows[(when >= span.start) & (when < span.stop) & (when % stride == 0)]
        if len(rows):
            colours = colour or TRACKS[rows["id"] % len(TRACKS)]
            axes.scatter(seconds[rows["update"]], rows["azimuth"], size, colours, label=label, lw=0)

    dot = 11 if len(span) <= 3 * CLOSE_UP else 3
    if card:
        draw(card.true[card.found], "True", TRUE, 9 * dot)
        draw(card.true[card.required & ~card.found], "True, and missed", MISSED, 9 * dot)
    if sounds is not None:
        draw(sounds, "Not speech", SOUND, dot / 2)
    if card:
        draw(reports[~card.false], "Heard within 10°", RIGHT, dot)
        draw(reports[card.false], "False report", WRONG, dot)
    else:
        draw(reports, "Heard, coloured by track", None, dot)
    _label_ids(axes, seconds, [reports] if sounds is None else [reports, sounds], span)
    axes.set(xlim=(seconds[span.start] - 0.1, seconds[span.stop - 1]), xlabel="Seconds")
    axes.set(ylim=(-190, 190), ylabel="Azimuth")
    axes.set_yticks(
        range(-180, 181, 90), ["behind −180°", "right −90°", "ahead 0°", "left 90°", "behind 180°"]
    )
    _plain(axes)
    _legend(axes)
    return picture


def _label_ids(axes: Axes, seconds: Array, tables: list[Array], span: range) -> None:
    """Write a track's id where each of its runs begins, unless another label is in the way."""
    rows = np.sort(np.concatenate(tables), order=("id", "update"))
    rows = rows[(rows["update"] >= span.start) & (rows["update"] < span.stop)]
    breaks = (np.diff(rows["id"]) != 0) | (np.diff(rows["update"]) > len(span) / 50)
    runs = sorted(np.split(rows, np.flatnonzero(breaks) + 1), key=len, reverse=True)
    taken: list[tuple[int, float]] = []
    for first in (run[0] for run in runs[:MOST_IDS] if len(run)):
        update, azimuth = int(first["update"]), float(first["azimuth"])
        if not any(abs(update - x) < len(span) / 25 and abs(azimuth - y) < 16 for x, y in taken):
            taken.append((update, azimuth))
            place = (seconds[update], azimuth)
            axes.annotate(f"#{first['id']}", place, (0, 6), textcoords="offset points", size=8)


def events_over_time(seconds: float, raised: list[float], score: EventScore | None) -> Figure:
    """When a prompt's sound was truly there, and when its events were raised."""
    picture, axes = _timeline(1.3)
    marks = {("Event", RIGHT): raised}
    if score:
        for label, colour, found in (("True", TRUE, True), ("True, and missed", MISSED, False)):
            bars = [
                (x.start, x.end - x.start) for x in score.occurrences if bool(x.events) == found
            ]
            if bars:
                axes.broken_barh(bars, (-1, 2), color=colour, label=label)
        marks = {
            ("Hit", RIGHT): [x.events[0] for x in score.occurrences if x.events],
            ("Repeat", SOUND): score.repeats,
            ("False alarm", WRONG): list(score.false_alarms),
        }
    for (label, colour), times in marks.items():
        if times:
            axes.scatter(times, np.zeros(len(times)), 70, colour, marker="v", label=label, lw=0)
    axes.set(xlim=(0, seconds), ylim=(-1, 1), yticks=[0], yticklabels=["events"], xlabel="Seconds")
    _plain(axes)
    _legend(axes)
    return picture


def worst_span(card: Scorecard, updates: int) -> range:
    """The span of CLOSE_UP updates that has the most misses and false reports."""
    wrong = [card.true["update"][card.required & ~card.found], card.reports["update"][card.false]]
    total = np.cumsum(np.bincount(np.concatenate(wrong) + 1, minlength=updates + 1))
    start = int(np.argmax(total[CLOSE_UP:] - total[:-CLOSE_UP]))
    return range(start, start + CLOSE_UP)


def by_direction(bins: list[dict[str, Any]]) -> Figure:
    """Recall, error and false reports around the head."""
    picture = figure(2.5)
    panels = {
        "recall": ("Recall", RIGHT, 1),
        "error_deg": ("Error of those found (°)", RIGHT, 10),
        "false_reports": ("False reports", WRONG, max(1, *(x["false_reports"] for x in bins))),
    }
    centres = [x["azimuth_deg"] for x in bins]
    for axes, (name, (title, colour, top)) in zip(
        picture.subplots(1, 3), panels.items(), strict=True
    ):
        if name == "recall":
            axes.bar(centres, [x["owed"] > 0 for x in bins], DIRECTION_DEG - 4, color=MISSED)
        axes.bar(centres, np.nan_to_num([x[name] for x in bins]), DIRECTION_DEG - 4, color=colour)
        axes.set(title=title, ylim=(0, top), xticks=range(-90, 181, 90), xlabel="Azimuth (°)")
        _plain(axes)
    return picture


def _legend(axes: Axes) -> None:
    if axes.collections:
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncol=5, frameon=False)


def _plain(axes: Axes) -> None:
    axes.grid(axis="y", color="#e6e6e6")
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)
