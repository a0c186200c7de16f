"""Command-line options, made from the typed configuration."""

import argparse
from collections.abc import Collection, Iterator
from dataclasses import fields, replace
from pathlib import Path

from biear_ros.audio.pcm import Packet
from biear_ros.config import StreamConfig, read_parameter_file
from biear_ros.errors import BiearError
from biear_ros.ingest.recordings import rechunk
from biear_ros.prompts.prompt import Prompt, read_cue
from biear_ros.prompts.prompt_list import listed_prompts

_SETTINGS = [x for x in fields(StreamConfig) if x.name not in ("prompt", "prompts")]


def indices(text: str) -> tuple[int, ...]:
    """Parse a list of numbers, such as 0,1."""
    return tuple(int(part) for part in text.strip("[] ").replace(",", " ").split())


def add_options(parser: argparse.ArgumentParser, only: Collection[str] = ()) -> None:
    """Add --params-file, and an option for each setting but the prompts, or for `only` some."""
    parser.add_argument(
        "--params-file",
        type=Path,
        metavar="YAML",
        help="The node's parameter file. Options win over it.",
    )
    for setting in (x for x in _SETTINGS if x.name in only or not only):
        pair = isinstance(setting.default, tuple)
        parser.add_argument(
            "--" + setting.name.replace("_", "-"),
            type=indices if pair else type(setting.default),
            metavar="N,N" if pair else setting.name.split("_")[-1].upper(),
            help=setting.metadata["meaning"] + (f" [{setting.default}]" if setting.default else ""),
        )


def read_options(arguments: argparse.Namespace) -> StreamConfig:
    """The configuration that the options give.

    The list of prompts is set aside for `read_prompts`, so that no listener loads it unasked.
    """
    config = read_parameter_file(arguments.params_file) if arguments.params_file else StreamConfig()
    options = vars(arguments)
    given = {x.name: options[x.name] for x in _SETTINGS if options.get(x.name) is not None}
    arguments.listed_prompts = config.prompts
    return replace(config, prompts=(), **given)


def add_input(parser: argparse.ArgumentParser) -> None:
    """Add the recording, as a list of paths for `open_recording`."""
    parser.add_argument(
        "input",
        type=Path,
        nargs="+",
        help="An audio file, a bag, - for a pipe, or one mono file for each channel in turn.",
    )


def add_listening(parser: argparse.ArgumentParser) -> None:
    """Add the options of a command that listens to a recording."""
    parser.add_argument(
        "--chunk-ms", type=float, metavar="N", help="Feed the listener as a live stream would."
    )
    parser.add_argument(
        "--prompt", action="append", metavar="TEXT", help="A sound to find. May be repeated."
    )
    parser.add_argument(
        "--cue", action="append", type=Path, metavar="FILE", help="A recording of a sound to find."
    )
    add_options(parser)


def read_prompts(arguments: argparse.Namespace, config: StreamConfig) -> list[Prompt]:
    """The prompts that the options give, or else those in the parameter file."""
    prompts = [*map(Prompt, arguments.prompt or []), *map(read_cue, arguments.cue or [])]
    return prompts or list(listed_prompts(replace(config, prompts=arguments.listed_prompts)))


def chunked(packets: Iterator[Packet], arguments: argparse.Namespace) -> Iterator[Packet]:
    """Cut the packets to the length that --chunk-ms asks for."""
    if arguments.chunk_ms is None:
        return packets
    if not 0 < arguments.chunk_ms <= 3_600_000:
        raise BiearError("--chunk-ms must be above 0 and at most an hour, such as 10.")
    return rechunk(packets, arguments.chunk_ms / 1000)
