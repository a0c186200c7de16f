"""biear people: list those who are enrolled in a file."""

import argparse
from pathlib import Path

from biear_ros.cli.options import add_options, read_options
from biear_ros.cli.running import say
from biear_ros.config import SESSION, ListenerConfig
from biear_ros.errors import BiearError
from biear_ros.paths import user_path
from biear_ros.people.register import Register


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command."""
    add_options(parser, only=["people"])


def execute(arguments: argparse.Namespace) -> None:
    """Print a name on each line."""
    for name in existing_register(arguments).names:
        say(name)


def people_path(config: ListenerConfig) -> Path:
    """The file that the setting `people` names."""
    if config.people in ("", SESSION):
        raise BiearError("Name the file of those who are enrolled: --people FILE.")
    return user_path(config.people)


def existing_register(arguments: argparse.Namespace) -> Register:
    """The people in a file that must be there."""
    if not (path := people_path(read_options(arguments))).exists():
        raise BiearError(f"{path} does not exist. `biear enrol` makes it.")
    return Register(path)
