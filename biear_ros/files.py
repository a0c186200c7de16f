"""Writing files so that a crash never leaves half of one."""

import hashlib
import json
import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from biear_ros.errors import BiearError
from biear_ros.scratch import scratch_folder


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` once the block has succeeded."""
    with reported_as_unwritable(path), scratch_folder(path.parent) as new:
        yield new / path.name
        (new / path.name).replace(path)


@contextmanager
def reported_as_unwritable(path: Path) -> Iterator[None]:
    """Turn the system's errors within the block into a message about this output."""
    try:
        yield
    except OSError as error:
        raise BiearError(
            f"Cannot write {path}: {error.strerror or error}. Choose another output path."
        ) from error


def write_together(contents: dict[Path, bytes]) -> None:
    """Write files that belong together. None is replaced until all have been written."""
    with ExitStack() as stack:
        for path, content in contents.items():
            stack.enter_context(atomic(path)).write_bytes(content)


def write_text(path: Path, text: str) -> None:
    """Write a text file in UTF-8."""
    write_together({path: text.encode(errors="replace")})


def fingerprint(path: Path) -> str:
    """A file's SHA-256."""
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while piece := file.read(2**20):
            digest.update(piece)
    return digest.hexdigest()


def json_keys(path: Path) -> set[str]:
    """The keys of the JSON object in a file. Any other file has none."""
    try:
        return set(json.loads(path.read_bytes()).keys())
    except (ValueError, AttributeError, RecursionError):
        return set()


def json_bytes(figures: Any) -> bytes:
    """JSON with numbers rounded to four decimals. NaN, which JSON lacks, becomes null."""
    return (json.dumps(_plain(figures), indent=1) + "\n").encode()


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return round(value, 4) if math.isfinite(value) else None
    return value
