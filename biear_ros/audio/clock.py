"""Tying a count of samples to a clock."""

from collections import deque

WINDOW_SECONDS = 1.0


class Origin:
    """The clock's time at sample zero, from chunks that may come late but never early.

    It is the least that the last second's chunks imply, so it ignores bursts and follows drift.
    """

    def __init__(self) -> None:
        self._rising: deque[tuple[float, int]] = deque()

    def update(self, seconds: float, now_ns: int) -> int:
        """Take in that this many seconds of audio had come by `now_ns`."""
        implied, rising = now_ns - round(seconds * 1e9), self._rising
        while rising and rising[-1][1] >= implied:
            rising.pop()
        if not rising or rising[-1][0] < seconds:
            rising.append((seconds, implied))
        while rising[0][0] < seconds - WINDOW_SECONDS:
            rising.popleft()
        return rising[0][1]
