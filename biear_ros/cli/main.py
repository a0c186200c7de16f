"""The biear command."""

import argparse
import sys

from biear_ros import __version__
from biear_ros.cli import calibrate, doctor, evaluate, export, localize, save_clap, simulate
from biear_ros.cli.running import run

COMMANDS = {
    "doctor": (doctor, "Check the installation, a microphone or a recording, and the speed."),
    "localize": (localize, "Find the speakers in a recording, or the sounds that prompts name."),
    "evaluate": (evaluate, "Score what is heard in a bag against the truth, and write a report."),
    "simulate": (simulate, "Write a bag of simulated audio, with its truth."),
    "calibrate": (
        calibrate,
        "Make a SOFA head from clips at known angles, or from a turning robot.",
    ),
    "export": (export, "Write the ONNX twin that makes a checkpoint of yours fast."),
    "save-clap": (save_clap, "Save the prompts' model to a folder, for use without internet."),
}


def main(argv: list[str] | None = None) -> int:
    """Hearing for robots with two microphones."""
    parser = argparse.ArgumentParser(prog="biear", description=main.__doc__)
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    for name, (module, summary) in COMMANDS.items():
        module.add_arguments(commands.add_parser(name, help=summary, description=summary))
    arguments = parser.parse_args(argv)
    return run(parser.prog, lambda: COMMANDS[arguments.command][0].execute(arguments))


if __name__ == "__main__":
    sys.exit(main())
