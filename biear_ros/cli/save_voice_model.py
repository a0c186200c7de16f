"""biear save-voice-model: the voice model in a folder, for a robot without internet."""

import argparse
from pathlib import Path

from biear_ros.cli.running import say
from biear_ros.models.voice_model import save_default
from biear_ros.paths import user_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command."""
    parser.add_argument("folder", type=Path, help="The model takes 6 MB in it.")


def execute(arguments: argparse.Namespace) -> None:
    """Download the model, and convert it."""
    save_default(folder := user_path(arguments.folder))
    say(f"Saved the voice model. Name the folder in the setting `voice_model`: {folder.resolve()}")
