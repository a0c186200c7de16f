"""BiEAR's study from start to end: training, scoring and its tables."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from biear_ros.errors import BiearError
from biear_ros.models.card import Card
from biear_ros.models.checkpoint import Model, load_checkpoint
from biear_ros.models.sectors import SectorModel
from biear_training.study.biear.figures import figures
from biear_training.study.biear.plan import ROWS, TALKERS, Study
from biear_training.study.biear.tables import tables
from biear_training.study.biear.test_sets import TestSets
from biear_training.study.runs import Runner, known_rows
from biear_training.training import devices
from biear_training.training.baselines import any_model

START = "start.safetensors"


def conduct(
    study: Study,
    chosen: Collection[str],
    data: Path,
    output: Path,
    workers: int,
    start: Path | None,
) -> None:
    """Train what is missing, and write results.json and tables.md."""
    chosen = known_rows(chosen, ROWS)
    study.check(data)
    starts = {START: _without_controller(start)} if start else {}
    runner = Runner(data, output, workers, start, starts)
    rows = runner.tabled_rows(chosen, {row: study.all_runs(row) for row in ROWS})
    copy = output / START if start else None
    with devices.joined():
        runner.begin()
        models = {
            place: {title: runner.trained(runs, copy) for title, runs in entries.items()}
            for place, entries in study.entries(rows).items()
        }
        if devices.rank_and_count()[0]:
            return
    _publish(study, models, runner)


def _without_controller(path: Path) -> tuple[Model, Card]:
    """A copy with fixed filters, so that no row's controller has a head start."""
    model, card = load_checkpoint(path, any_model)
    if not isinstance(model, SectorModel):
        raise BiearError(f"--start needs a model with the back-end sectors, and {path} is not one.")
    model.frontend.controller = None
    return model, replace(card, frontend=replace(card.frontend, controller="none"))


def _publish(study: Study, models: dict[str, dict[str, Path]], runner: Runner) -> None:
    test_sets = TestSets(study, runner.data, runner.output, devices.choose(study.stages[-1]))
    results = {
        test: {
            "Always empty": test_sets.of_nobody(test),
            **{title: test_sets.of_checkpoint(path, test) for title, path in paths.items()},
            "Our default model": test_sets.of_default(test),
        }
        for test, paths in models.items()
    }
    numbers = {
        test: {
            title: {**figures(x), "by_talkers": dict(zip(TALKERS, map(figures, x), strict=True))}
            for title, x in rows.items()
        }
        for test, rows in results.items()
    }
    runner.publish(numbers, tables(study, results))
