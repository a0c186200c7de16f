"""The biear-benchmark command."""

import argparse
import sys
from pathlib import Path
from typing import Any

from biear_ros.cli.running import run
from biear_ros.config import ENGINES
from biear_training.benchmark.catalogue import BENCHMARKS

OPTIONS: dict[str, dict[str, Any]] = {
    "--data": {"type": Path, "help": "the data folder (default: data)"},
    "--split": {"choices": ("val", "test"), "help": "choose on val, and report on test"},
    "--cases": {"nargs": "+", "metavar": "NAME", "help": "only these"},
    "--scenes": {"type": int, "help": "for a full case"},
    "--minutes": {"type": int, "help": "of audio"},
    "--count": {"type": int, "help": "of random trials"},
    "--model": {"help": "a checkpoint"},
    "--describer": {"help": "a describer's checkpoint"},
    "--separator": {"help": "a separator's checkpoint"},
    "--selecttsl": {"help": "a SelectTSL checkpoint"},
    "--clap": {"help": "CLAP's hub name, or its folder"},
    "--threshold": {"type": float, "help": "the listener's setting"},
    "--event-threshold": {"type": float, "help": "the listener's setting"},
    "--engines": {"nargs": "+", "choices": ENGINES, "help": "only these prompt engines"},
    "--no-peers": {"action": "store_true", "help": "leave out the classical methods"},
    "--whisper": {"help": "Whisper's hub name or folder (default: openai/whisper-base)"},
    "--bfloat16": {"action": "store_true", "help": "run Whisper faster, if supported"},
    "--beside": {"type": Path, "help": "also measure the checkout in this folder"},
    "--seed": {"type": int, "help": "(default: 0)"},
    "--first-listener": {"type": int, "help": "replay from this one"},
    "table": {"type": Path, "help": "a table of recordings; see docs/results.md"},
    # Each of these chooses a case.
    "--separate": {"dest": "cases", "action": "append_const", "const": "separated"},
    "--faults": {"dest": "cases", "action": "append_const", "const": "faults"},
    "--engine": {"dest": "cases", "action": "append", "choices": ENGINES},
}
OPTIONS_OF_GATE = (
    *("--data", "--model", "--describer", "--separator", "--selecttsl"),
    *("--clap", "--whisper", "--bfloat16"),
)
OPTIONS_OF_ALL = (*OPTIONS_OF_GATE, "--split", "--scenes", "--minutes", "--count", "--beside")


def main(argv: list[str] | None = None) -> int:
    """Measure the models through the streaming listener."""
    parser = argparse.ArgumentParser(prog="biear-benchmark", description=main.__doc__)
    commands = parser.add_subparsers(dest="command", required=True)

    def add(name: str, summary: str, flags: tuple[str, ...]) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=summary, description=summary)
        for flag in flags:
            command.add_argument(flag, default=argparse.SUPPRESS, **OPTIONS[flag])
        return command

    for name, x in BENCHMARKS.items():
        summary = x.summary + f" (default: --{x.unit} {x.size})" * bool(x.unit)
        add(name, summary, ("--cases", *[f"--{x.unit}"] * bool(x.unit), *x.options))
    every = add("all", "run them on test, store the figures, and write the tables", OPTIONS_OF_ALL)
    every.add_argument("--results", type=Path, help="store the figures here, and write no tables")
    gate = add("gate", "check that other weights do no worse than the shipped", OPTIONS_OF_GATE)
    gate.add_argument("--results", type=Path, required=True, help="store the new figures here")
    for command in (every, gate):
        command.add_argument(
            "names", nargs="*", metavar="NAME", help="only these, such as talkers/word"
        )
        command.add_argument("--again", action="store_true", help="also run those already done")
    add("tables", "write the manual's tables from the stored figures", ())
    options = vars(parser.parse_args(argv))
    return run(parser.prog, lambda: _command(options), extra="train")


def _command(options: dict[str, Any]) -> None:
    from biear_training.benchmark import pages, runner

    if options["command"] == "tables":
        pages.write_tables()
    elif options["command"] == "all":
        runner.run_and_store(options)
    elif options["command"] == "gate":
        runner.run_gate(options)
    else:
        runner.run_and_print(options["command"], options)


if __name__ == "__main__":
    sys.exit(main())
