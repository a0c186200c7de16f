"""Writing a rosbag2 without ROS."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from rosbags import interfaces
from rosbags.rosbag2 import StoragePlugin, Writer

from biear_ros.bags.types import DEFINITIONS, typestore
from biear_ros.errors import BiearError
from biear_ros.messages import Maker
from biear_ros.output_folder import OutputFolder, read_manifest

_NAMES = {
    name.rsplit("/", 1)[-1]: name
    for name in (*DEFINITIONS, "builtin_interfaces/msg/Time", "std_msgs/msg/Header")
}
MAKER = Maker(lambda name: typestore().types[_NAMES[name]], lambda x: x.astype(np.float32).ravel())
_NEVER = interfaces.QosTime(9223372036, 854775807)
_LATCHED = interfaces.Qos(
    history=interfaces.QosHistory.KEEP_LAST,
    depth=1,
    reliability=interfaces.QosReliability.RELIABLE,
    durability=interfaces.QosDurability.TRANSIENT_LOCAL,
    deadline=_NEVER,
    lifespan=_NEVER,
    liveliness=interfaces.QosLiveliness.AUTOMATIC,
    liveliness_lease_duration=_NEVER,
    avoid_ros_namespace_conventions=False,
)


class BagWriter:
    """Writes the messages that MAKER makes to a bag."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._connections: dict[str, interfaces.Connection] = {}

    def write(self, topic: str, time_ns: int, message: Any, latched: bool = False) -> None:
        """Write one message. The first message on a topic creates that topic."""
        kind, store = message.__msgtype__, typestore()
        if topic not in self._connections:
            self._connections[topic] = self._writer.add_connection(
                topic, kind, typestore=store, offered_qos_profiles=[_LATCHED] * latched
            )
        self._writer.write(self._connections[topic], time_ns, store.serialize_cdr(message, kind))


@contextmanager
def new_bag(
    path: Path, kind: str = "bag", inputs: Iterable[Path | None] = ()
) -> Iterator[BagWriter]:
    """Write an MCAP bag, whose files appear in `path` only once it is complete.

    It replaces an earlier bag of the same `kind`, unless that is one of the `inputs`.
    """
    manifest, stem = f".biear-{kind}.json", Path(os.path.realpath(path)).name
    names = ["metadata.yaml", f"{stem}.mcap"]
    read = [x / names[0] if x and x.is_dir() else x for x in inputs]
    output = OutputFolder(path, manifest, names, inputs=read)
    if others := {x.name for x in path.glob("[!.]*")} - read_manifest(path / manifest).keys():
        raise BiearError(
            f"{path} exists already, with other files in it, such as {min(others)}. "
            "A bag needs a folder of its own, so choose another name."
        )
    with output.replacing() as new:
        # Humble cannot read version 9, which has another form of QoS.
        with Writer(new / "bag" / stem, version=8, storage_plugin=StoragePlugin.MCAP) as writer:
            yield BagWriter(writer)
        for name in names:
            (new / "bag" / stem / name).rename(new / name)
