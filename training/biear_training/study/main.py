"""The biear-study command."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from biear_ros.cli.running import run
from biear_ros.errors import BiearError
from biear_ros.files import write_json, write_text
from biear_ros.schema import build, read_yaml
from biear_training.train import add_workers

if TYPE_CHECKING:
    from biear_training.study.plan import Run, Study


def main(argv: list[str] | None = None) -> int:
    """Run BiEAR's study, or go on with it, and write its tables."""
    parser = argparse.ArgumentParser(prog="biear-study", description=main.__doc__)
    parser.add_argument("study", type=Path, help="a YAML file; see training/studies")
    parser.add_argument(
        "--data", type=Path, default=Path("data"), help="the data folder (default: data)"
    )
    parser.add_argument("--output", type=Path, help="the study's folder (default: runs/STUDY)")
    parser.add_argument(
        "--rows", nargs="+", metavar="ROW", help="only these, such as: fixed dual_relative"
    )
    parser.add_argument(
        "--start", type=Path, help="a sector model whose back-end every row begins from"
    )
    add_workers(parser)
    arguments = parser.parse_args(argv)
    return run(parser.prog, lambda: _study(arguments), extra="train")


def _study(arguments: argparse.Namespace) -> None:
    from biear_training.study.plan import ROWS, Study
    from biear_training.training import devices
    from biear_training.training.loop import BEST, Trainer

    study = build(Study, read_yaml(arguments.study))
    output = arguments.output or Path("runs") / arguments.study.stem
    if unknown := set(arguments.rows or ()) - set(ROWS):
        raise BiearError(f"There is no row {min(unknown)}. The rows are {', '.join(ROWS)}.")
    rows = [name for name in ROWS if name in (arguments.rows or study.rows)]
    study.check(arguments.data)

    common = arguments.start and _without_controller(arguments.start, output / "start.safetensors")
    done: set[str] = set()

    def trained(runs: list["Run"]) -> Path:
        starts = [common, *(output / name / BEST for name, _ in runs)]
        for (name, recipe), start in zip(runs, starts, strict=False):
            if name not in done:
                Trainer(recipe, arguments.data, output / name, start).run(arguments.workers)
                done.add(name)
        return output / runs[-1][0] / BEST

    with devices.joined():
        models = {
            place: {title: trained(runs) for title, runs in entries.items()}
            for place, entries in study.entries(rows).items()
        }
        first = devices.rank_and_count()[0] == 0
    if first:
        _publish(study, models, arguments.data, output)


def _without_controller(path: Path, copy: Path) -> Path:
    """A copy with fixed filters, so that no row's controller has a head start."""
    from biear_ros.models.checkpoint import load_checkpoint, save_checkpoint
    from biear_ros.models.sectors import SectorModel

    model, card = load_checkpoint(path)
    if not isinstance(model, SectorModel):
        raise BiearError(f"--start needs a model with the back-end sectors, and {path} is not one.")
    model.frontend.controller = None
    save_checkpoint(model, replace(card, frontend=replace(card.frontend, controller="none")), copy)
    return copy


def _publish(study: "Study", models: dict[str, dict[str, Path]], data: Path, output: Path) -> None:
    from biear_training.study.figures import figures
    from biear_training.study.plan import TALKERS
    from biear_training.study.tables import tables
    from biear_training.study.test_sets import TestSets
    from biear_training.training import devices

    test_sets = TestSets(study, data, output, devices.choose(study.stages[-1]))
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
    write_json(output / "results.json", numbers)
    write_text(output / "tables.md", tables(study, results))
    print(f"The tables are in {output / 'tables.md'}")


if __name__ == "__main__":
    sys.exit(main())
