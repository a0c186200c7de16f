"""The report as one HTML page, which loads nothing else."""

import math
from collections.abc import Iterator
from html import escape

import numpy as np

from biear_ros.evaluation.clips import Clip
from biear_ros.evaluation.log import Log
from biear_ros.evaluation.prompt_scores import PromptScore
from biear_ros.evaluation.report import plots, prompts
from biear_ros.evaluation.report.filters import Excerpt
from biear_ros.evaluation.report.floor_plan import floor_plan
from biear_ros.evaluation.report.markup import (
    STYLE,
    definitions,
    folded,
    heading,
    paragraph,
    picture,
    player,
    table,
)
from biear_ros.evaluation.report.terms import (
    GLOSSARY,
    HEADLINE,
    TERMS,
    Figures,
    direction,
    number,
    tiles,
)
from biear_ros.evaluation.scorecard import MOST_TALKERS, Scorecard
from biear_ros.messages import DISTANCES
from biear_ros.units import UPDATE_SECONDS, Array

MOST_TRACKS = 50  # in the list of tracks


def page(
    metrics: Figures,
    heard: Log,
    speakers: Scorecard | None,
    scores: dict[str, PromptScore],
    clips: list[Clip] | None,
    true_places: Array,
) -> str:
    """Make the page from the figures of metrics.json and the data behind them.

    `clips` is None if no audio was to be separated.
    """
    about = {name: value for name, value in metrics["about"].items() if value}
    title = escape(f"What was heard in {about.pop('input')}")
    facts = (f"{name.replace('_', ' ')}: {value}" for name, value in about.items())
    parts = [
        '<!DOCTYPE html>\n<html lang="en"><meta charset="utf-8">',
        '<meta name="generator" content="biear_ros">',
        '<meta name="viewport" content="width=device-width"><link rel="icon" href="data:,">',
        f"<title>{title}</title><style>{STYLE}</style><h1>{title}</h1>",
        paragraph(" · ".join([f"{metrics['seconds']:,.1f} s", *facts])),
        *(paragraph(warning, "warning") for warning in metrics["warnings"]),
        *prompts.headline(metrics),
        *_speakers(metrics, heard, speakers),
        *_tracks(heard),
        *_positions(metrics, heard, true_places),
        *_utterances(clips, "recorded" in about),
        *prompts.sections(metrics, heard, scores),
        *(_breakdowns(metrics) if speakers else ()),
        heading("Terms"),
        definitions(GLOSSARY.items(), "terms"),
        heading("The adaptive filters"),
        folded("How the model tuned its filters", _filters(heard)),
    ]
    return "\n".join(parts) + "\n</html>\n"


def _speakers(metrics: Figures, heard: Log, card: Scorecard | None) -> Iterator[str]:
    yield heading("Speakers")
    if card:
        yield tiles(metrics, HEADLINE)
    else:
        counts = (
            (f"{kind.capitalize()}: {name}", f"{value:,.0f}")
            for kind, figures in metrics["heard"].items()
            for name, value in figures.items()
        )
        yield definitions(counts, "tiles")
        yield paragraph("There is no truth, so nothing is scored. Give a table with --truth.")
    seconds, reports, sounds = heard.seconds, heard.speakers.table, heard.sounds.table
    whole = plots.over_time(seconds, reports, card, sounds, range(len(seconds)))
    yield picture(whole, "Azimuth over time")
    if card and len(seconds) > 3 * plots.CLOSE_UP:
        worst = plots.over_time(
            seconds, reports, card, sounds, plots.worst_span(card, len(seconds))
        )
        yield heading("The worst 30 seconds")
        yield picture(worst, "Azimuth over the worst 30 seconds")


def _tracks(heard: Log) -> Iterator[str]:
    speakers, seconds = heard.speakers.table, heard.seconds
    reports = np.concatenate([speakers, heard.sounds.table])
    ids, counts = np.unique(reports["id"], return_counts=True)
    rows = []
    for id_ in sorted(ids[np.argsort(-counts, kind="stable")[:MOST_TRACKS]]):
        own = np.sort(reports[reports["id"] == id_], order="update")
        speech = 2 * np.count_nonzero(speakers["id"] == id_) >= len(own)
        times = (*seconds[own["update"][[0, -1]]], len(own) * UPDATE_SECONDS)
        rows.append(
            [f"#{id_}", "speech" if speech else "other sound"]
            + [f"{time:,.1f} s" for time in times]
            + [direction(float(own["azimuth"][len(own) // 2]))]
        )
    if rows:
        which = (
            f"The {len(rows)} longest of {len(ids):,}" if len(ids) > len(rows) else "The list of"
        )
        head = ["Track", "Mostly", "From", "To", "Active for", "Direction halfway"]
        yield folded(f"{which} tracks", [table(head, rows)])


def _positions(metrics: Figures, heard: Log, true: Array) -> Iterator[str]:
    said = heard.places
    if not (metrics["positions"] or np.isfinite(said["x"]).any()):
        return
    yield heading("Positions")
    if metrics["positions"]:
        yield tiles(metrics["positions"], metrics["positions"])
    yield paragraph("From above, in the odometry's frame: each track's last 95% ellipse.")
    yield picture(floor_plan(heard.poses, said, true), "Positions from above")


def _utterances(clips: list[Clip] | None, recorded: bool) -> Iterator[str]:
    yield heading("Utterances")
    if clips is None and not recorded:
        yield paragraph("This page holds no voices. The option --audio, or audio:=true, adds some.")
        return
    if not clips:
        cause = "Recorded messages are only scored" if recorded else "Nobody spoke for long enough"
        yield paragraph(f"{cause}, so there is nothing to play.")
        return
    yield paragraph(
        "A few voices as a speech recogniser would get them, alone and among others. "
        "Long ones are cut short."
    )
    yield table(
        ["Track", "Seconds", "Direction", "Also heard", "Separated", "The nearer microphone"],
        (
            [
                f"#{clip.id}",
                f"{clip.start:,.1f}–{clip.end:,.1f}",
                direction(clip.azimuth_deg),
                ", ".join(f"#{id_}" for id_ in clip.others) or "–",
                player(clip.separated, f"Track {clip.id}, separated"),
                player(clip.microphone, f"Track {clip.id}, at the microphone"),
            ]
            for clip in clips
        ),
    )


def _breakdowns(metrics: Figures) -> Iterator[str]:
    yield heading("Speakers by direction")
    yield picture(plots.by_direction(metrics["by_direction"]), "Recall and errors by direction")
    yield heading("By number of talkers")
    names = ("updates", *HEADLINE[:4], "misses", "false_reports")
    yield table(
        ["Talkers", *(TERMS[name].title for name in names)],
        (
            [f"{x['talkers']}{'+' * (x['talkers'] == MOST_TALKERS)}"]
            + [number(x, name) for name in names]
            for x in metrics["by_talkers"]
        ),
    )
    yield heading("Distance")
    distance = metrics["distance"]
    if math.isnan(distance["accuracy"]):
        yield paragraph("The truth gives no distance.")
    else:
        yield tiles(distance, ("accuracy", "constant_guess", "given", "exact", "within_one"))
        if metrics["metres"]:
            yield tiles(metrics["metres"], ("median_factor", "constant_factor"))
        yield paragraph("A row is a true class, and counts what was reported in its updates.")
        said = (*DISTANCES[1:], DISTANCES[0])
        rows = distance["confusions"].items()
        yield table(["", *said], ([true, *(f"{row[x]:,}" for x in said)] for true, row in rows))
    yield heading("Tracking")
    yield tiles(metrics["tracking"], metrics["tracking"])


def _filters(heard: Log) -> Iterator[str]:
    if not heard.excerpt:
        yield paragraph("The messages hold no Q. Set the node's publish_q to record it.")
        return
    excerpt = Excerpt(heard.excerpt)
    yield paragraph(
        "BiEAR's Figure 3, for the two seconds in which the most was heard. A higher Q is a "
        "narrower filter, and a passive filter keeps its resting Q."
        + ("" if excerpt.adaptive else " This model has no controller, so its filters are passive.")
    )
    yield picture(excerpt.q_maps(), "Q over time and frequency, for each ear")
    yield paragraph(f"Three of the filters: their Q, and their shapes at {excerpt.instant:.2f} s.")
    yield picture(excerpt.three_bands(), "Q and shape of three filters")
    if levels := excerpt.levels():
        yield paragraph("The level in each band, passive against active.")
        yield picture(levels, "Band levels, passive against active")
