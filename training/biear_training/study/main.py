"""The biear-study command."""

import argparse
import sys
from pathlib import Path

from biear_ros.cli.running import run
from biear_ros.schema import build, read_yaml
from biear_training.train import add_workers


def main(argv: list[str] | None = None) -> int:
    """Run BiEAR's study or SelectTSL's, or go on with it, and write its tables."""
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
        "--start",
        type=Path,
        help="a model whose back-end or extraction network all rows take",
    )
    add_workers(parser)
    arguments = parser.parse_args(argv)
    return run(parser.prog, lambda: _study(arguments), extra="train")


def _study(arguments: argparse.Namespace) -> None:
    from biear_training.study.biear import conduct as biear
    from biear_training.study.biear.plan import Study
    from biear_training.study.selecttsl import conduct as selecttsl
    from biear_training.study.selecttsl.plan import SelectStudy

    values = read_yaml(arguments.study)
    output = arguments.output or Path("runs") / arguments.study.stem
    options = (arguments.data, output, arguments.workers, arguments.start)
    if values.get("paper", "biear") != "biear":
        prompted = build(SelectStudy, values)
        selecttsl.conduct(prompted, arguments.rows or prompted.rows, *options)
    else:
        study = build(Study, values)
        biear.conduct(study, arguments.rows or study.rows, *options)
    print(f"The tables are in {output / 'tables.md'}")


if __name__ == "__main__":
    sys.exit(main())
