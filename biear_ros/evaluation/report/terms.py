"""How the report names, formats and explains each figure of metrics.json."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

from biear_ros.evaluation.events import EARLY_SECONDS, LATE_SECONDS, PAUSE_SECONDS

Figures = dict[str, Any]


class Term(NamedTuple):
    """A figure's title and format. One that is shown as a tile also says what it means."""

    title: str
    form: str
    meaning: str = ""


TERMS = {
    "f1": Term("F1 within 10°", "{:.3f}", "Precision and recall in one; 1 is perfect"),
    "precision": Term("Precision", "{:.3f}", "The share of reports that were right"),
    "recall": Term("Recall", "{:.3f}", "The share of the truth that was found"),
    "error_deg": Term("Mean error", "{:.1f}°", "How far off the right reports were"),
    "front_back": Term("Front-back errors", "{:.1%}", "Heard ahead when behind, or the reverse"),
    "folded_f1": Term("F1, folded", "{:.3f}", "F1 if front and back count as the same"),
    "updates": Term("Updates", "{:,}"),
    "misses": Term("Misses", "{:,}"),
    "false_reports": Term("False reports", "{:,}"),
    "accuracy": Term("Right class", "{:.0%}", "How often the class of distance was the true one"),
    "constant_guess": Term(
        "Best constant guess", "{:.0%}", "What always naming the commonest class would score"
    ),
    "given": Term("Given", "{:.0%}", "The share of the truth for which one was reported"),
    "exact": Term("Exact", "{:.0%}", "Of the classes that were given, those that were right"),
    "within_one": Term("Within one class", "{:.0%}", "Those that were right, or next to it"),
    "median_factor": Term("Median factor", "{:.2f}", "How far off the metres were; 1 is perfect"),
    "constant_factor": Term(
        "Best constant's factor", "{:.2f}", "What always naming the median distance would score"
    ),
    "median_error_m": Term("Median error", "{:.2f} m", "How far from the truth a position was"),
    "within_ellipse": Term("Within the ellipse", "{:.0%}", "95% if the uncertainty is honest"),
    "mota": Term("MOTA", "{:.3f}", "Tracking accuracy: 1 is no miss, false report or switch"),
    "id_switches": Term("Id switches", "{:,}", "Times that a talker's id changed as they talked"),
    "id_kept_after_pause": Term(
        "Id kept after a pause", "{:.0%}", "How often a talker came back with the same id"
    ),
    "spells": Term("Segments of talk", "{:,}", "Stretches with no pause of a second"),
    "spells_missed": Term("Segments missed", "{:,}", "Those in which the talker was never found"),
    "onset_ms": Term("Median onset", "{:.0f} ms", "From the first sound to the first report"),
    "raised": Term("Events", "{:,}"),
    "repeats": Term("Repeats", "{:,}"),
    "false_alarms": Term("False alarms", "{:,}"),
    "false_alarms_per_hour": Term("False alarms an hour", "{:,.1f}"),
    "median_delay_ms": Term("Median delay", "{:,} ms"),
}
HEADLINE = ("f1", "precision", "recall", "error_deg", "front_back", "folded_f1")
GLOSSARY = {
    "Azimuth": "The direction of a sound: 0° is ahead, 90° is left, and −90° is right.",
    "Truth": "What was really there, from the table or the topic that you gave.",
    "Track": "One source of sound, followed over time. Its id, such as #3, names the track and "
    "not a person. A track of speech is a speaker.",
    "Update, report": "The listener answers ten times a second, and each answer is an update. "
    "Each active track in an update is one report.",
    "Miss, false report": "A true source with no report within 10° is a miss. A report with no "
    "source within 10° is false. Both are counted in each update.",
    "Utterance": "What one speaker said between two pauses, separated from the other sound.",
    "Prompt, target": "A prompt names a sound to find. A target is a track that it names.",
    "Event": "One message that says that a prompt's sound has begun. It needs no direction.",
    "Occurrence": "One time that a prompt's sound was truly there. A pause of under "
    f"{PAUSE_SECONDS:g} s does not end it.",
    "Hit, delay": f"The first event from {EARLY_SECONDS:g} s before an occurrence to "
    f"{LATE_SECONDS:g} s after it is a hit. Its delay is counted from the sound's start.",
    "Repeat, false alarm": "A further event for the same occurrence is a repeat. An event "
    "that belongs to no occurrence is a false alarm.",
}


def number(figures: Figures | None, name: str) -> str:
    """One figure as text. It is a dash if there is none."""
    value = figures[name] if figures else None
    return "–" if value is None or math.isnan(value) else TERMS[name].form.format(value)


def numbers(figures: Figures | None, names: Iterable[str]) -> list[str]:
    """Several figures as text."""
    return [number(figures, name) for name in names]


def titles(names: Iterable[str]) -> list[str]:
    """The titles of several figures."""
    return [TERMS[name].title for name in names]


def explained(figures: Figures, names: Iterable[str]) -> list[tuple[str, str, str]]:
    """Some figures, each between its title and its meaning."""
    return [(TERMS[x].title, number(figures, x), TERMS[x].meaning) for x in names]


def direction(azimuth_deg: float) -> str:
    """An azimuth in words, such as 35° right."""
    if not math.isfinite(azimuth_deg):
        return "no direction"
    degrees = round(azimuth_deg)
    side = {0: "ahead", 180: "behind"}.get(abs(degrees), "left" if degrees > 0 else "right")
    return f"{abs(degrees)}° {side}"
