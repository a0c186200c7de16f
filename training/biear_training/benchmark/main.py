"""The biear-benchmark command. It prints Markdown tables."""

import argparse
import sys
import tempfile
from pathlib import Path

from biear_ros.cli.running import run
from biear_ros.config import ListenerConfig
from biear_ros.errors import BiearError

MAX_SCENES = 10_000
MAX_MINUTES = 10_000


def main(argv: list[str] | None = None) -> int:
    """Measure a model through the streaming listener."""
    parser = argparse.ArgumentParser(prog="biear-benchmark", description=main.__doc__)
    commands = parser.add_subparsers(required=True)
    accuracy = commands.add_parser(
        "accuracy", help="directions, distances and tracks, beside peers"
    )
    accuracy.add_argument(
        "--data", type=Path, default=Path("data"), help="the data folder (default: data)"
    )
    accuracy.add_argument(
        "--split",
        choices=("val", "test"),
        default="val",
        help="choose on val (the default), report on test",
    )
    accuracy.add_argument("--scenes", type=int, default=60, help="for each case (default: 60)")
    accuracy.add_argument("--cases", nargs="+", metavar="NAME", help="only these")
    accuracy.add_argument("--no-peers", action="store_true", help="leave out the classical methods")
    accuracy.set_defaults(command=_accuracy)
    speed = commands.add_parser("speed", help="processor time and memory")
    speed.add_argument("--minutes", type=int, default=60, help="of audio (default: 60)")
    speed.set_defaults(command=_speed)
    for command in (accuracy, speed):
        command.add_argument("--model", default="default", help="a checkpoint")
        command.add_argument("--describer", default="default", help="a describer's checkpoint")
    arguments = parser.parse_args(argv)
    return run(parser.prog, lambda: arguments.command(arguments), extra="train")


def _accuracy(arguments: argparse.Namespace) -> None:
    from biear_training.benchmark import accuracy
    from biear_training.benchmark.cases import Cases
    from biear_training.benchmark.peers import PEERS
    from biear_training.benchmark.suite import suite
    from biear_training.corpus import Corpus

    if not 1 <= arguments.scenes <= MAX_SCENES:
        raise BiearError(f"--scenes must be from 1 to {MAX_SCENES}.")
    with tempfile.TemporaryDirectory() as folder:
        corpus = Corpus(arguments.data, arguments.split, Path(folder), non_commercial=True)
        cases = suite(Cases(corpus), Path(folder))
        if unknown := set(arguments.cases or ()) - set(cases):
            raise BiearError(f"There is no case {min(unknown)}. Choose from {', '.join(cases)}.")
        chosen = {name: cases[name] for name in arguments.cases or cases}
        ours = {}
        _header("Case", "Scenes", "Figures")
        for name, case in chosen.items():
            count = max(round(case.share * arguments.scenes), 1)
            ours[name] = figures = accuracy.ours(case.maker, count, _config(arguments))
            _row(name, count, ", ".join(f"{key} {_number(figures[key])}" for key in case.shown))
        compared = [name for name, case in chosen.items() if case.peers]
        if compared and not arguments.no_peers:
            print()
            _header("Folded F1 (F1)", "Ours", *PEERS)
            for name in compared:
                results = [ours[name], *accuracy.theirs(chosen[name].maker, arguments.scenes)]
                _row(name, *(f"{x['folded_f1']:.3f} ({x['f1']:.3f})" for x in results))


def _speed(arguments: argparse.Namespace) -> None:
    from biear_training.benchmark.speed import measure

    if not 1 <= arguments.minutes <= MAX_MINUTES:
        raise BiearError(f"--minutes must be from 1 to {MAX_MINUTES}.")
    figures = measure(_config(arguments), arguments.minutes)
    _header("Figure", "Value")
    for name, value in figures.items():
        _row(name, f"{value:.1f}")


def _config(arguments: argparse.Namespace) -> ListenerConfig:
    return ListenerConfig(model=arguments.model, describer=arguments.describer)


def _number(value: float) -> str:
    return f"{value:.0f}" if isinstance(value, int) or value >= 100 else f"{value:.3f}"


def _header(*titles: str) -> None:
    _row(*titles)
    _row(*["---"] * len(titles))


def _row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


if __name__ == "__main__":
    sys.exit(main())
