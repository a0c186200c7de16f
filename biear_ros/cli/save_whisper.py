"""biear save-whisper: Whisper in a folder, for a robot without internet."""

import argparse
from pathlib import Path

from biear_ros.cli.running import say
from biear_ros.config import WHISPER_HUB_NAME
from biear_ros.models import whisper_folder
from biear_ros.paths import user_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command."""
    parser.add_argument("folder", type=Path, help="The default model takes 80 MB in it.")
    parser.add_argument(
        "--whisper",
        default=WHISPER_HUB_NAME,
        metavar="SOURCE",
        help=f"A hub name, or a folder with such a checkpoint. [{WHISPER_HUB_NAME}]",
    )


def execute(arguments: argparse.Namespace) -> None:
    """Download the model if need be, and convert it."""
    whisper_folder.save(arguments.whisper, folder := user_path(arguments.folder))
    say(f"Saved Whisper. Name the folder in the setting `whisper`: {folder.resolve()}")
