"""ROS 1 and ROS 2 bags, whole or cut short, read without ROS."""

import logging
import re
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import gettempdir
from typing import Any

from rosbags import rosbag1

from biear_ros.bags.storage import Folder, McapFile, SqliteFile
from biear_ros.bags.types import typestore_for
from biear_ros.errors import BiearError
from biear_ros.scratch import scratch_folder

REPAIRS = {
    ".mcap": "`mcap recover`",
    ".db3": "sqlite3's `.recover`",
    ".bag": "`rosbag reindex`",
}
_READERS = {".mcap": McapFile, ".db3": SqliteFile, ".bag": rosbag1.Reader}
_MAGIC = b"\x89MCAP0\r\n"
_FOOTER = b"\x02\x14" + bytes(27) + _MAGIC  # This ends an MCAP file that has no index.
log = logging.getLogger("biear_ros")


class Bag:
    """An open bag. Its parts are read one after another."""

    def __init__(self, path: Path, parts: list[Any]) -> None:
        self.path, self._parts = path, parts
        self._warned = False

    @property
    def seconds(self) -> float:
        """The time from the first message to the last."""
        spans = (x if isinstance(x, rosbag1.Reader) else x.metadata for x in self._parts)
        return sum(max(span.duration, 0) for span in spans) / 1e9

    def topics(self, *types: str) -> set[str]:
        """The topics that hold messages of one of these types."""
        connections = (x for part in self._parts for x in part.connections)
        return {x.topic for x in connections if x.msgtype in types and x.msgcount}

    def messages(self, topics: Collection[str]) -> Iterator[tuple[str, int, Any]]:
        """Topic, time of arrival and message, in the order of recording."""
        count = 0
        for part in self._parts:
            connections = [x for x in part.connections if x.topic in topics]
            try:
                for connection, arrival, raw in part.messages(connections) if connections else ():
                    yield connection.topic, arrival, _decoded(connection, raw)
                    count += 1
            except Exception as error:  # Each storage and compression has its own kinds of error.
                if not count:
                    raise _unreadable(self.path, error) from error
                if not self._warned:
                    log.warning("%s is damaged (%s). What is readable is used.", self.path, error)
                self._warned = True


@contextmanager
def open_bag(path: Path) -> Iterator[Bag]:
    """Open a bag's folder, a folder of its parts, or one part."""
    with ExitStack() as stack:
        parts = []
        if (path / "metadata.yaml").exists():
            with suppress(Exception):  # If this fails, the parts may still be readable.
                parts = [_opened(Folder(path), stack)]
        yield Bag(path, parts or _loose_parts(path, stack))


def _opened(reader: Any, stack: ExitStack) -> Any:
    reader.open()
    stack.callback(reader.close)
    return reader


def _decoded(connection: Any, raw: bytes) -> Any:
    """Decode a message. A definition is parsed only here, so that unused topics cannot fail."""
    store = typestore_for(connection.msgtype, connection.msgdef.data)
    if isinstance(connection.owner, rosbag1.Reader):
        return store.deserialize_ros1(raw, connection.msgtype)
    return store.deserialize_cdr(raw, connection.msgtype)


def _loose_parts(path: Path, stack: ExitStack) -> list[Any]:
    files = [x for x in path.iterdir() if x.name[0] != "."] if path.is_dir() else [path]
    files.sort(key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(20), file.name))
    for file in files:
        if file.suffix == ".zstd" and not file.with_suffix("").exists():
            raise BiearError(
                f"{file} is compressed. Name its folder, if that has a whole metadata.yaml, "
                "or else unpack it with `zstd -d`."
            )
        if file.suffix == ".active":
            raise BiearError(
                f"{file} was cut short. Run `rosbag reindex` on it, and take .active off its name."
            )
        if file.name.endswith(".db3-wal") and file.stat().st_size:
            log.warning("The end of the bag is still in %s. Run `ros2 bag reindex`.", file)
    parts, failures = [], []
    for file in (x for x in files if x.suffix in REPAIRS):
        try:
            parts.append(_opened(_READERS[file.suffix](_whole(file, stack)), stack))
        except Exception as error:
            failures.append(_unreadable(file, error))
    if parts and not any(x.msgcount for part in parts for x in part.connections):
        raise _unreadable(path, "it ends before its first whole chunk of messages")
    if not parts:
        raise failures[0] if failures else _unreadable(path, "it has no .mcap or .db3 file")
    for failure in failures:
        log.warning("%s It is left out.", failure)
    if path.is_dir() and not failures and not isinstance(parts[0], rosbag1.Reader):
        log.warning("%s lacks a metadata.yaml that fits. Its files are read in order.", path)
    return parts


def _whole(path: Path, stack: ExitStack) -> Path:
    """The file itself, or a copy of the whole records of an MCAP file that has lost its end."""
    size = path.stat().st_size
    with path.open("rb") as file:
        if file.read(len(_MAGIC)) != _MAGIC:
            return path
        file.seek(size - len(_MAGIC))
        if file.read() == _MAGIC:
            return path
        copy = stack.enter_context(scratch_folder(Path(gettempdir()))) / "whole.mcap"
        file.seek(len(_MAGIC))
        with copy.open("wb") as whole:
            whole.write(_MAGIC)
            # A record is its kind, its length and its content. Kind 15 ends the data, and a
            # power cut may leave zeros.
            while len(head := file.read(9)) == 9 and head[0] not in (0, 15):
                if (length := int.from_bytes(head[1:], "little")) > size - file.tell():
                    break
                whole.write(head + file.read(length))
            whole.write(_FOOTER)
    log.warning("%s was cut short. What is readable is used.", path)
    return copy


def _unreadable(path: Path, cause: object) -> BiearError:
    repair = REPAIRS.get(path.suffix, "`ros2 bag reindex`")
    return BiearError(
        f"Cannot read {path} as a bag ({' '.join(str(cause).split())}). Name the bag's folder. "
        f"If recording was cut short, repair it with {repair}."
    )
