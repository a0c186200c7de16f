"""The study's results as Markdown."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

from biear_ros.units import Array
from biear_training.study.biear import published
from biear_training.study.biear.figures import differences, figures
from biear_training.study.biear.plan import AGAIN, NOISE, ROWS, TALKERS, TRANSFERRED, Study
from biear_training.study.runs import table

Results = dict[str, dict[str, Array]]  # counts, by test set and then by the row's title

_OURS = {  # heading, factor and decimals
    "f1": ("F1", 1, 3),
    "precision": ("Precision", 1, 3),
    "recall": ("Recall", 1, 3),
    "error_deg": ("Error (°)", 1, 2),
    "front_back": ("Front-back (%)", 100, 1),
    "distance": ("Distance (%)", 100, 1),
}
_PAPERS = {
    "paper_detection": ("detection (%)", 100, 2),
    "paper_error_deg": ("error (°)", 1, 2),
    "paper_distance": ("distance (%)", 100, 2),
}
_FORMS = _OURS | _PAPERS
_PAPER_HEAD = ["Model", *(f"{n}: {form[0]}" for n in TALKERS for form in _PAPERS.values())]
_COMPARED = ("f1", "error_deg", "distance")


def tables(study: Study, results: Results) -> str:
    """The whole page of tables."""
    return "\n\n".join(_parts(study, results)) + "\n"


def _parts(study: Study, results: Results) -> Iterator[str]:
    clips = " + ".join(f"{stage.steps * stage.batch:,}" for stage in study.stages)
    yield "# The study's tables"
    yield (
        f"Written by `biear-study`. Each row trained on at most {clips} clips, and each test set "
        f"has {study.test_clips:,}.\nA number in a heading is a count of talkers. "
        "`README.md` in `training/studies` defines the metrics."
    )
    seen, unseen = results["seen"], results["unseen"]
    if summary := _over_seeds(results):
        yield "## F1 with both seeds"
        yield (
            "A cell has each seed's F1. For a controller it then has the gain of both over fixed "
            "filters,\nwith its 95% interval over test clips."
        )
        yield summary
    yield "## Anechoic, unseen voices"
    yield _ours(unseen, seen)
    yield "### Differences"
    yield "Each has its 95% interval over test clips, which leaves out the luck of training."
    yield _compared(unseen)
    yield "### In the paper's style: seen / unseen voices"
    yield table(_PAPER_HEAD, (_both(x, _styled(seen[x]), _styled(unseen[x])) for x in unseen))
    yield "### The paper's own figures, on its data: seen / unseen voices"
    yield table(
        _PAPER_HEAD,
        (_both(ROWS[x].title, *map(str.split, lines)) for x, lines in published.ANECHOIC.items()),
    )
    if study.changing_noise:
        yield "## In changing noise, unseen voices"
        yield _ours(results[NOISE], {})
    for room in study.rooms:
        yield f"## The room {Path(room).stem}, unseen voices"
        yield _ours(results[room], {})
        yield "### In the paper's style"
        yield table(_PAPER_HEAD, ([title, *_styled(x)] for title, x in results[room].items()))
    yield "## The paper's own figures, in its rooms"
    for room, rows in published.ROOMS.items():
        yield f"### {room}"
        yield table(
            _PAPER_HEAD,
            (
                [ROWS[name].title + suffix, *line.split()]
                for name, lines in rows.items()
                for suffix, line in zip(("", TRANSFERRED), lines, strict=True)
            ),
        )


def _over_seeds(results: Results) -> str:
    """Nothing, unless fixed filters and a controller have both been trained twice."""
    fixed = ROWS["fixed"].title
    twice = [row.title for row in ROWS.values() if row.title + AGAIN in results["unseen"]]
    if fixed not in twice or len(twice) < 2:
        return ""
    tests = {name: x for name, x in results.items() if name != "seen" and fixed + AGAIN in x}

    def cell(rows: dict[str, Array], title: str) -> str:
        seeds = ", ".join(_number("f1", figures(rows[x])["f1"]) for x in (title, title + AGAIN))
        if title == fixed:
            return seeds
        both, others = (rows[x] + rows[x + AGAIN] for x in (title, fixed))
        gain, interval = differences(both, others)["f1"]
        return f"{seeds}: {_number('f1', gain, '+')} ± {_number('f1', interval)}"

    head = ["Model", *("anechoic" if name == "unseen" else Path(name).stem for name in tests)]
    return table(head, ([title, *(cell(x, title) for x in tests.values())] for title in twice))


def _ours(rows: dict[str, Array], seen: dict[str, Array]) -> str:
    head = ["Model", *(form[0] for form in _OURS.values()), *(f"{n}: F1" for n in TALKERS)]
    return table(
        head + ["F1, seen voices"] * bool(seen),
        (
            [
                title,
                *(_number(name, figures(clips)[name]) for name in _OURS),
                *(_number("f1", figures(part)["f1"]) for part in clips),
                *([_number("f1", figures(seen[title])["f1"])] if seen else []),
            ]
            for title, clips in rows.items()
        ),
    )


def _compared(rows: dict[str, Array]) -> str:
    title = {name: row.title for name, row in ROWS.items()}
    controlled = [row.title for row in ROWS.values() if row.frontend.controller != "none"]
    others = ("single_relative", "dual_absolute", "deepear", "auralnet")
    pairs = [
        *((x + AGAIN, x) for x in title.values()),
        *((x, title["fixed"]) for x in controlled),
        *((title["dual_relative"], title[x]) for x in others),
    ]
    lines = []
    for one, other in pairs:
        if one in rows and other in rows:
            apart = differences(rows[one], rows[other])
            cells = (
                f"{_number(x, apart[x][0], '+')} ± {_number(x, apart[x][1])}" for x in _COMPARED
            )
            lines.append([one, other, *cells])
    return table(["Model", "Less", *(_FORMS[name][0] for name in _COMPARED)], lines)


def _styled(clips: Array) -> list[str]:
    return [_number(name, figures(part)[name]) for part in clips for name in _PAPERS]


def _both(title: str, seen: Sequence[str], unseen: Sequence[str]) -> list[str]:
    return [title, *map(" / ".join, zip(seen, unseen, strict=True))]


def _number(name: str, value: float, sign: str = "") -> str:
    _, factor, decimals = _FORMS[name]
    return "–" if math.isnan(value) else f"{factor * value:{sign}.{decimals}f}"
