"""Command-line options, made from the typed configuration."""

import argparse
from dataclasses import fields, replace
from pathlib import Path

from biear_ros.config import StreamConfig, read_parameter_file

_SETTINGS = [setting for setting in fields(StreamConfig) if setting.name != "prompt"]


def indices(text: str) -> tuple[int, ...]:
    """Numbers such as 0,1."""
    return tuple(int(part) for part in text.strip("[] ").replace(",", " ").split())


def add_options(parser: argparse.ArgumentParser) -> None:
    """An option for each setting but `prompt`, and one for the node's parameter file."""
    parser.add_argument(
        "--params-file",
        type=Path,
        metavar="YAML",
        help="The node's parameter file. Options win over it.",
    )
    for setting in _SETTINGS:
        pair = isinstance(setting.default, tuple)
        parser.add_argument(
            "--" + setting.name.replace("_", "-"),
            type=indices if pair else type(setting.default),
            metavar="L,R" if pair else setting.name.split("_")[-1].upper(),
            help=setting.metadata["meaning"] + (f" [{setting.default}]" if setting.default else ""),
        )


def read_options(arguments: argparse.Namespace) -> StreamConfig:
    """The configuration that the options give."""
    config = read_parameter_file(arguments.params_file) if arguments.params_file else StreamConfig()
    given = {setting.name: getattr(arguments, setting.name) for setting in _SETTINGS}
    return replace(config, **{name: value for name, value in given.items() if value is not None})
