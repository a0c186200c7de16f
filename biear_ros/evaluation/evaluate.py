"""One evaluation from start to end: its truth, its warnings, and the two files that it writes."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from biear_ros import __version__
from biear_ros.bags.reading import Bag, open_bag
from biear_ros.config import ListenerConfig
from biear_ros.echo.watch import SILENT
from biear_ros.errors import BiearError
from biear_ros.evaluation.clips import Clip
from biear_ros.evaluation.interruptions import score_interruptions
from biear_ros.evaluation.log import Log
from biear_ros.evaluation.people import score_people
from biear_ros.evaluation.positions import score_places
from biear_ros.evaluation.prompt_scores import PromptScore, left_out, score_prompts
from biear_ros.evaluation.replay import speakers_topic
from biear_ros.evaluation.rows import PLACE
from biear_ros.evaluation.scorecard import Scorecard
from biear_ros.evaluation.truth import TruthSource
from biear_ros.evaluation.truth_table import TruthTable
from biear_ros.evaluation.truth_topic import TruthTopic
from biear_ros.files import json_bytes, json_keys
from biear_ros.ingest.recordings import Recording, is_bag
from biear_ros.output_folder import OutputFolder
from biear_ros.units import UPDATE_SECONDS, Array, wrap

VERSION = 1  # of metrics.json
UNSCORED = (
    *("f1", "precision", "recall", "error_deg", "owed", "misses", "false_reports", "folded_f1"),
    *("front_back", "by_direction", "by_talkers", "distance", "tracking", "metres", "positions"),
)
POOR, MUCH_BETTER = 0.3, 0.3  # These are a folded F1, and a gain in it.
METRICS, PAGE = "metrics.json", "index.html"
log = logging.getLogger("biear_ros")


@contextmanager
def noted_warnings() -> Iterator[list[str]]:
    """Collect the warnings that are logged within the block, and show each only once."""
    warnings: list[str] = []

    def note(record: logging.LogRecord) -> bool:
        if new := record.getMessage() not in warnings:
            warnings.append(record.getMessage())
        return new

    log.addFilter(note)
    try:
        yield warnings
    finally:
        log.removeFilter(note)


def find_truth(recording: Recording, path: Path | None, topic: str = "") -> TruthSource | None:
    """Read the truth from the table or bag at `path`, or else from the recording if it has any."""

    def within(bag: Bag | None) -> TruthSource | None:
        found = speakers_topic(bag, topic, "truth") if bag else None
        return TruthTopic(bag, found) if bag and found else None

    if path and not is_bag(path):
        table = TruthTable(path)
        if table.needs_yaw and not (recording.bag and recording.config.yaw_parts):
            raise table.no_yaw()
        if table.needs_odometry and not (recording.bag and recording.config.odometry_topic):
            raise table.no_odometry()
        return table
    if path:
        with open_bag(path) as bag:
            truth = within(bag)
    else:
        truth = within(recording.bag)
    if truth is None and (path or topic):
        raise BiearError(
            f"{path or recording.path} has no topic `truth`. Give a bag that has, or a CSV table."
        )
    return truth


def describe(recording: Recording, config: ListenerConfig, recorded: str = "") -> dict[str, Any]:
    """Describe what is evaluated: a listener with these settings, or a `recorded` topic."""
    hearer = {"recorded": recorded} if recorded else {"head": config.head, "model": config.model}
    name = recording.path.resolve().name
    return {"input": name, **hearer, "mounting_yaw_deg": config.mounting_yaw_deg}


def report_folder(path: Path, inputs: Iterable[Path | None] = ()) -> OutputFolder:
    """The folder for a report. It is refused if anything but an earlier report would be lost."""
    names = [PAGE, METRICS]
    return OutputFolder(path, ".biear-report.json", names, inputs=inputs, recognise=_is_report)


def _is_report(path: Path) -> bool:
    if path.name == PAGE:
        return b'content="biear_ros"' in path.read_bytes()
    return json_keys(path) >= {"version", "folded_f1", "about"}


def score(
    heard: Log, truth: TruthSource | None, yaw: float
) -> tuple[Scorecard | None, dict[str, PromptScore], Array]:
    """Score the speakers if there is truth, and each prompt. The true places come last."""
    seconds, updates = heard.seconds, len(heard.seconds)
    if not updates:
        raise BiearError("The recording is shorter than one update of 0.1 s. Record for longer.")
    # A fault takes up to two seconds to detect, so those updates may lack the problem.
    if heard.problems.total() > max(updates - 20, updates / 2):
        raise BiearError(heard.problems.most_common(1)[0][0])
    for problem, count in heard.problems.items():
        log.warning("For %.1f s: %s", count * UPDATE_SECONDS, problem)
    if heard.unanswered == updates:
        raise BiearError("No recorded message has a stamp of this audio. Stamp both by one clock.")
    if heard.unanswered:
        lacking = heard.unanswered * UPDATE_SECONDS
        log.warning("%.1f s have no recorded message, and count as nothing heard.", lacking)
    true = truth.over(seconds, heard.stamps, heard.yaws, heard.poses) if truth else None
    prompts = score_prompts(heard, true, yaw)
    if true is None:
        return None, prompts, np.zeros(0, PLACE)
    card = Scorecard(heard.speakers.table, true.speakers, updates, yaw)
    _suspect(card, true.speakers, heard.yaws, yaw)
    return card, prompts, true.places


def _suspect(card: Scorecard, sources: Array, yaws: Array, mounting_yaw: float) -> None:
    """Warn about the usual mistakes in the truth that make a score far too low."""
    if not (card.required.any() and len(card.reports) and card.folded_f1 < 1 - MUCH_BETTER):
        return
    azimuths, turns = sources["azimuth"], np.nan_to_num(yaws)[sources["update"]]
    mistakes = {
        "mirrored: positive is to the left, and channel 0 is the left ear": (
            2 * mounting_yaw - azimuths
        ),
        "taken as radians: azimuth_deg is in degrees": np.degrees(azimuths),
        "in the room's frame: give it as a table with the column room_azimuth_deg": (
            azimuths - turns
        ),
    }
    for cause, changed in mistakes.items():
        other = sources.copy()
        other["azimuth"] = wrap(changed)
        rescored = Scorecard(card.reports, other, len(yaws), mounting_yaw)
        if rescored.folded_f1 > card.folded_f1 + MUCH_BETTER:
            log.warning("The truth fits much better %s.", cause)
            return
    if card.folded_f1 < POOR:
        log.warning(
            "Little fits the truth. Check the head, and that the truth is this recording's."
        )


def conclude(
    output: OutputFolder,
    heard: Log,
    truth: TruthSource | None,
    about: dict[str, Any],
    warnings: list[str],
    clips: list[Clip] | None = None,
) -> str:
    """Write metrics.json and index.html, and sum them up. `about` says what was evaluated."""
    from biear_ros.evaluation.report.page import page

    speakers, prompts, places = score(heard, truth, about["mounting_yaw_deg"])
    metrics = {
        "version": VERSION,
        **(speakers.figures() if speakers else dict.fromkeys(UNSCORED)),
        **(score_places(speakers, heard.places, places) if speakers else {}),
        "targets": {label: x.targets.figures() for label, x in prompts.items() if x.targets},
        "events": {label: x.event_figures() for label, x in prompts.items()},
        "interruptions": score_interruptions(
            heard, speakers.true if speakers else None, about["mounting_yaw_deg"]
        ),
        "people": score_people(
            heard, speakers, truth.names if isinstance(truth, TruthTable) else []
        ),
        "prompts_left_out": left_out(heard, truth.prompts if truth else []),
        "seconds": float(heard.seconds[-1]),
        "motion_compensated_seconds": round(heard.motion_compensated * UPDATE_SECONDS, 1),
        "self_speech_seconds": round(heard.self_speech * UPDATE_SECONDS, 1),
        "heard": {x: _heard(getattr(heard, x).table) for x in ("speakers", "sounds")},
        "about": {**about, "truth": truth.name if truth else None, "release": __version__},
        "warnings": [x for x in warnings if x != SILENT or not any(heard.robot_sounding)],
    }
    html = page(metrics, heard, speakers, prompts, clips, places).encode(errors="replace")
    output.write({PAGE: html, METRICS: json_bytes(metrics)})
    lines = [summary("Speakers", metrics) if speakers else "There is no truth to score against."]
    if speakers and metrics["owed"]:
        lines.append(f"Id switches: {metrics['tracking']['id_switches']}.")
    if metrics["positions"]:
        lines.append(_positions_summary(metrics["positions"]))
    if "right" in (metrics["people"] or {}):
        lines.append(
            "People: given for {given:.0%} of the talk, and right for {right:.0%} of that.".format(
                **metrics["people"]
            )
        )
    if metrics["interruptions"]:
        figures = {"occurrences": None, "repeats": 0, **metrics["interruptions"]}
        lines.append(f"Interruptions: {_events_summary(figures)}.")
    for label, events in metrics["events"].items():
        if label in metrics["targets"]:
            lines.append(summary(f"Prompt {label!r}", metrics["targets"][label]))
        lines.append(f"Events of {label!r}: {_events_summary(events)}.")
    lines += [f"Prompt {label!r}: not listened for." for label in metrics["prompts_left_out"]]
    return "\n".join([*lines, f"The report is {output.path / PAGE}"])


def summary(name: str, figures: dict[str, Any]) -> str:
    """A scorecard's figures in one line."""
    if not figures["owed"]:
        return f"{name}: none in the truth, and {figures['false_reports']} false reports."
    line = f"{name}: F1 {figures['f1']:.3f}"
    if figures["recall"]:
        line += ", precision {precision:.3f}, recall {recall:.3f}".format(**figures)
        line += f", error {figures['error_deg']:.1f}°"
    if figures["folded_f1"] > figures["f1"] + 0.005:
        line += f". With front and back folded, as a bare pair needs, F1 {figures['folded_f1']:.3f}"
    return line + "."


def _positions_summary(figures: dict[str, float]) -> str:
    if not figures["given"]:
        return "Positions: none was given. They need odometry_topic, and a base that drives."
    return (
        "Positions: given in {given:.0%} of the required reports, with a median error of "
        "{median_error_m:.2f} m; {within_ellipse:.0%} within the 95% ellipse.".format(**figures)
    )


def _events_summary(figures: dict[str, Any] | None) -> str:
    if figures is None:
        return "not counted, because the topic `events` is missing or empty"
    if figures["occurrences"] is None:
        return f"{figures['raised']} raised"
    parts = ["none in the truth"]
    if figures["occurrences"]:
        parts = ["recall {recall:.2f} ({hits} of {occurrences})"]
    parts.append("false alarms {false_alarms} ({false_alarms_per_hour:,.1f} an hour)")
    if figures["hits"]:
        parts.append("median delay {median_delay_ms:,} ms")
    if figures["repeats"]:
        parts.append("repeats {repeats}")
    return ", ".join(parts).format(**figures)


def _heard(reports: Array) -> dict[str, float]:
    return {
        "tracks": len(np.unique(reports["id"])),
        "seconds": len(np.unique(reports["update"])) * UPDATE_SECONDS,
    }
