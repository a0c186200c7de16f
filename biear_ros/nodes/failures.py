"""Exceptions that nobody foresaw. They are logged and shown, and the node goes on."""

import math
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from rclpy.node import Node

from biear_ros.nodes.diagnostics import Status

LOG_PERIOD_SECONDS = 60.0  # A line of code that keeps failing is logged once in this time.
RECENT_SECONDS = 10.0  # A failure stays in the status for this long.


class Failures:
    """A count of them, and the latest."""

    def __init__(self, node: Node) -> None:
        self._logger = node.get_logger()
        self._logged: dict[tuple[str, int | None], float] = {}  # when, by file and line
        self._when, self._doing, self.latest = -math.inf, "", ""
        self.count = 0

    @contextmanager
    def caught(self, doing: str) -> Iterator[None]:
        """Note any exception in the block, and go on after it. `doing` is such as "hearing"."""
        try:
            yield
        except Exception as error:
            self.note(doing, error)

    def note(self, doing: str, error: Exception) -> None:
        """Count an exception, and log it with its traceback unless that was done lately."""
        self._when, self._doing = time.monotonic(), doing
        self.latest = f"{type(error).__name__}: {error}"
        self.count += 1
        frame = traceback.extract_tb(error.__traceback__)[-1]
        line = (frame.filename, frame.lineno)
        if self._when - self._logged.get(line, -math.inf) >= LOG_PERIOD_SECONDS:
            self._logged[line] = self._when
            trace = "".join(traceback.format_exception(error)).rstrip()
            self._logger.error(f"Failure {self.count}, while {doing}. Please report it.\n{trace}")

    @property
    def notice(self) -> str:
        """What to tell a user after a recent failure; else empty."""
        if time.monotonic() - self._when > RECENT_SECONDS:
            return ""
        return f"The localizer failed while {self._doing}. Its log has the traceback."

    def status(self) -> Status:
        """An error for a while after each failure."""
        values = {"count": self.count, "latest": self.latest}
        if notice := self.notice:
            return Status("ERROR", f"{notice} {self.latest}", values)
        return Status("OK", "Nothing has failed lately.", values)
