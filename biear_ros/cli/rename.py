"""biear rename: give somebody who is enrolled another name."""

import argparse

from biear_ros.cli import people
from biear_ros.cli.running import say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command."""
    parser.add_argument("name")
    parser.add_argument("new_name")
    people.add_arguments(parser)


def execute(arguments: argparse.Namespace) -> None:
    """Change the file."""
    old, new = people.existing_register(arguments).rename(arguments.name, arguments.new_name)
    say(f"{old} is now {new}.")
