"""Stores what the listener hears in a bag, or compares two such files from two computers."""

import platform
import sys
from pathlib import Path

import numpy as np

from biear_ros import Listener
from biear_ros.config import StreamConfig
from biear_ros.ingest.recordings import read_packets
from biear_ros.ingest.stream import Stream

MOST_DEG, MOST_ERROR_DB = 0.1, -40.0


def hear(head: str, bag: str, output: str) -> None:
    """Store every report of a speaker, and their separated audio."""
    config = StreamConfig(head=head)
    listener = Listener(config)
    listener.separate(voices=True)
    stream = Stream(listener)
    updates = [x for packet in read_packets([Path(bag)], config) for x in stream.push(packet)]
    np.savez(
        output,
        name=f"{head} on {platform.machine()}",
        reports=[(x.time, y.id, y.azimuth_deg) for x in updates for y in x.speakers],
        audio=np.concatenate([y.samples for x in updates for y in x.voices]),
    )


def compare(first: str, second: str) -> None:
    """Say how far the two differ, and fail if that is more than rounding explains."""
    one, other = np.load(first), np.load(second)
    names = f"{one['name']} and {other['name']}"
    if not np.array_equal(one["reports"][:, :2], other["reports"][:, :2]):
        sys.exit(f"{names} have other speakers.")
    apart_deg = np.abs(one["reports"] - other["reports"]).max()
    error_db = 20 * np.log10((one["audio"] - other["audio"]).std() / one["audio"].std() + 1e-10)
    print(
        f"{names} give the same {len(one['reports'])} reports, within {apart_deg:.1g}°. "
        f"Their audio differs by {error_db:.0f} dB."
    )
    if apart_deg > MOST_DEG or error_db > MOST_ERROR_DB:
        sys.exit("That is more than rounding explains.")


if __name__ == "__main__":
    if sys.argv[1] == "hear":
        hear(*sys.argv[2:])
    else:
        compare(*sys.argv[2:])
