"""biear enrol: give a voice a name, from clips of that person alone."""

import argparse
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import soxr

from biear_ros.audio.pcm import Packet, as_floats
from biear_ros.cli.options import add_options, read_options
from biear_ros.cli.people import people_path
from biear_ros.cli.running import say
from biear_ros.config import RecordingConfig, StreamConfig
from biear_ros.errors import BiearError
from biear_ros.ingest.recordings import read_packets, rechunk
from biear_ros.ingest.stream import Stream
from biear_ros.listener import Listener
from biear_ros.people.enrolment import enrol_clips, holds_speech
from biear_ros.people.people_file import MAX_TAKES, tidy_name
from biear_ros.people.register import Register
from biear_ros.units import SAMPLE_RATE, Array

HEARING = ("people", "voice_model", "head", "head_receivers", "channels", "reference_channel")
OTHERS_SHARE = 0.7  # If a second track has this share of the first's talk, either may be meant.
LONGEST_SECONDS = 60  # The rest of a longer clip is not heard.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command."""
    parser.add_argument("name", help="A name that is enrolled already gains these clips.")
    parser.add_argument(
        "clips",
        type=Path,
        nargs="+",
        metavar="CLIP",
        help="Five seconds or more of their speech: mono, or with the --head that recorded it.",
    )
    add_options(parser, only=[*HEARING, *vars(RecordingConfig())])


def execute(arguments: argparse.Namespace) -> None:
    """Add the person to the file."""
    config = read_options(arguments)
    tidy_name(arguments.name)
    known = Register(people_path(config)).names  # A foreign file is refused before any wait.
    if len(arguments.clips) > MAX_TAKES:
        raise BiearError(f"Give at most {MAX_TAKES} clips. Only so many are kept of one person.")
    name = enrol_clips(arguments.name, [_speech(x, config) for x in arguments.clips], config)
    if name in known:
        say(f"Added to the voice of {name} in {config.people}. To start afresh, forget them first.")
    else:
        say(f"Enrolled {name} in {config.people}.")


def _speech(path: Path, config: StreamConfig) -> Array:
    packets, seconds = [], 0.0
    for packet in rechunk(read_packets(path, config), 1.0):
        packets.append(packet)
        seconds += packet.format.duration_ns(len(packet.data)) / 1e9
        if seconds >= LONGEST_SECONDS:
            break
    pcm = packets[0].format
    speech = _separated(path, packets, config) if pcm.channels > 1 else None
    if speech is None:  # It is mono, or has one voice in two equal channels.
        data = b"".join(x.data for x in packets)
        samples = as_floats(pcm.decode(data[: len(data) - len(data) % pcm.frame_bytes]))
        speech = soxr.resample(np.nan_to_num(samples).mean(axis=1), pcm.sample_rate, SAMPLE_RATE)
    if not holds_speech(speech):
        raise BiearError(f"No speech was heard in {path}. Record five seconds of talk or more.")
    return speech


def _separated(path: Path, packets: list[Packet], config: StreamConfig) -> Array | None:
    """All that the one who talks the longest says, if the listener hears anybody."""
    listener = Listener(replace(config, people="", prompt=""))
    listener.separate(utterances=True)
    stream, said = Stream(listener), defaultdict(list)
    updates = [update for packet in packets for update in stream.push(packet)]
    if updates and updates[-1].problem:
        return None
    for utterance in (
        *(x for update in updates for x in update.utterances),
        *listener.end_utterances(),
    ):
        said[utterance.id].append(utterance.samples)
    talks = sorted(map(np.concatenate, said.values()), key=len, reverse=True)
    if len(talks) > 1 and len(talks[1]) > OTHERS_SHARE * len(talks[0]):
        raise BiearError(
            f"{path} has talk from several places. Give a clip of that person alone, and the "
            "--head that recorded it."
        )
    return talks[0] if talks else None
