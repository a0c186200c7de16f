"""biear forget: remove all of a person from a file."""

import argparse

from biear_ros.cli import people
from biear_ros.cli.running import say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command."""
    parser.add_argument("name")
    people.add_arguments(parser)


def execute(arguments: argparse.Namespace) -> None:
    """A node that runs on the file forgets them within a second."""
    say(f"Forgot {people.existing_register(arguments).forget(arguments.name)}.")
