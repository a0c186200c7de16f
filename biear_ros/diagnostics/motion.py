"""The warning that the head's yaw is expected, and is not known."""

from biear_ros.types import Block

PATIENCE_UPDATES = 10  # The yaw may be missing for this long without a warning.


class YawWatch:
    """It gives each cause once."""

    def __init__(self) -> None:
        self._missing_updates = 0
        self._told: set[str] = set()

    def check(self, block: Block) -> tuple[str, ...]:
        """The warning, if it is new."""
        self._missing_updates = self._missing_updates + 1 if block.yaw_problem else 0
        if self._missing_updates < PATIENCE_UPDATES or block.yaw_problem in self._told:
            return ()
        self._told.add(block.yaw_problem)
        return (block.yaw_problem,)
