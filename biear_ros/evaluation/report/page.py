"""The report as one HTML page, which loads nothing else. page.html.j2 lays it out."""

import base64
import io
import math
from pathlib import Path

import jinja2
import numpy as np
import soundfile
from matplotlib.figure import Figure

from biear_ros.evaluation.clips import Clip
from biear_ros.evaluation.log import Log
from biear_ros.evaluation.prompt_scores import PromptScore
from biear_ros.evaluation.report import plots, prompts, terms
from biear_ros.evaluation.report.filters import FilterPlots
from biear_ros.evaluation.report.floor_plan import floor_plan
from biear_ros.evaluation.scorecard import MOST_TALKERS, Scorecard
from biear_ros.messages import DISTANCES
from biear_ros.prompts.prompt import MAX_PROMPTS
from biear_ros.units import SAMPLE_RATE, UPDATE_SECONDS, Array

MAX_TRACKS = 50  # in the list of tracks
MAX_EVENTS = 100  # in one prompt's list


def page(
    metrics: terms.Figures,
    heard: Log,
    speakers: Scorecard | None,
    scores: dict[str, PromptScore],
    clips: list[Clip] | None,
    true_places: Array,
) -> str:
    """Make the page from the figures of metrics.json and the data behind them.

    `clips` is None if no audio was to be separated.
    """
    has_places = metrics["positions"] or np.isfinite(heard.places["x"]).any()
    tracks, track_count = _longest_tracks(heard)
    return _template().render(
        metrics=metrics,
        heard=heard,
        card=speakers,
        scores=scores,
        clips=clips,
        all_updates=range(len(heard.seconds)),
        counts=[
            (f"{kind.capitalize()}: {name}", f"{value:,.0f}", "")
            for kind, figures in metrics["heard"].items()
            for name, value in figures.items()
        ],
        tracks=tracks,
        track_count=track_count,
        floor_plan=floor_plan(heard.poses, heard.places, true_places) if has_places else None,
        excerpt=FilterPlots(heard.excerpt) if heard.excerpt else None,
    )


def _template() -> jinja2.Template:
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters.update(
        png=_png, flac=_flac, seconds="{:,.1f} s".format, count_of="{:,}".format
    )
    environment.globals.update(
        plots=plots,
        isnan=math.isnan,
        direction=terms.direction,
        explained=terms.explained,
        numbers=terms.numbers,
        titles=terms.titles,
        fault=prompts.fault,
        found=prompts.found,
        list_of_events=prompts.list_of_events,
        HEADLINE=terms.HEADLINE,
        GLOSSARY=terms.GLOSSARY,
        DISTANCES=[*DISTANCES[1:], DISTANCES[0]],
        MAX_EVENTS=MAX_EVENTS,
        MAX_PROMPTS=MAX_PROMPTS,
        MOST_TALKERS=MOST_TALKERS,
    )
    return environment.from_string(Path(__file__).with_suffix(".html.j2").read_text("utf-8"))


def _longest_tracks(heard: Log) -> tuple[list[list[str]], int]:
    """A row for each of the longest tracks, and the number of all tracks."""
    speakers, seconds = heard.speakers.table, heard.seconds
    reports = np.concatenate([speakers, heard.sounds.table])
    ids, counts = np.unique(reports["id"], return_counts=True)
    rows = []
    for id_ in sorted(ids[np.argsort(-counts, kind="stable")[:MAX_TRACKS]]):
        own = np.sort(reports[reports["id"] == id_], order="update")
        speech = 2 * np.count_nonzero(speakers["id"] == id_) >= len(own)
        times = (*seconds[own["update"][[0, -1]]], len(own) * UPDATE_SECONDS)
        rows.append(
            [f"#{id_}", "speech" if speech else "other sound"]
            + [f"{time:,.1f} s" for time in times]
            + [terms.direction(float(own["azimuth"][len(own) // 2]))]
        )
    return rows, len(ids)


def _png(figure: Figure) -> str:
    file = io.BytesIO()
    figure.savefig(file, format="png", dpi=130, metadata={"Software": None})
    figure.clear()
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"


def _flac(samples: Array) -> str:
    """Mono samples at 16 kHz, scaled to a peak just below full scale."""
    file = io.BytesIO()
    loud = 0.9 * samples / max(float(np.abs(samples).max()), 1e-9)
    soundfile.write(file, loud, SAMPLE_RATE, "PCM_16", format="FLAC")
    return f"data:audio/flac;base64,{base64.b64encode(file.getvalue()).decode()}"
