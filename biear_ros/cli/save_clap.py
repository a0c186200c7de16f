"""biear save-clap: CLAP in a folder, for a robot without internet."""

import argparse
from pathlib import Path

from biear_ros.cli.running import say
from biear_ros.config import CLAP_HUB_NAME
from biear_ros.models import clap_files, clap_folder
from biear_ros.paths import user_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command."""
    parser.add_argument(
        "folder",
        type=Path,
        help="A new or empty folder, or one that this command wrote before. CLAP takes 290 MB.",
    )
    parser.add_argument(
        "--clap",
        metavar="SOURCE",
        help="A hub name, or a folder that this command wrote before. The default is the "
        f"checkpoint in the folder itself if it has one, and else {CLAP_HUB_NAME}.",
    )


def execute(arguments: argparse.Namespace) -> None:
    """Download the model if need be, and convert it."""
    folder = user_path(arguments.folder)
    clap_folder.save(arguments.clap, folder)
    say(f"Saved CLAP. Name the folder in the setting `clap`: {folder.resolve()}")
    if (folder / clap_files.WEIGHTS).exists():
        say(f"Its {clap_files.WEIGHTS} is kept. Only older versions of biear_ros need that file.")
