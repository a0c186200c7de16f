"""Telling the noise of a turn from the room's sounds: it stays where it is on the head."""

from biear_ros.hearing.detection import Detection
from biear_ros.units import fold

BRISK_DEG = 1.5  # in one update
TELLING_DEG = 4.0  # from which a source in the room has clearly moved on the head
RIDING_SHARE = 0.4  # of that turn, by which the noise may seem to
NEAR_DEG = 5.0
AFTER_UPDATES = 3  # for which the model still hears it


class ServoFilter:
    """`shaken` holds during a brisk turn, and for a moment after it."""

    def __init__(self) -> None:
        self._left = 0
        self._before: list[float] = []  # lateral angles
        self._riding: list[float] = []

    @property
    def shaken(self) -> bool:
        """Whether detections are to be doubted."""
        return self._left > 0

    def clean(self, detections: list[Detection], turn: float) -> list[Detection]:
        """Those of an update, in which the head turned by so much, that did not turn with it."""
        self._left = AFTER_UPDATES + 1 if abs(turn) >= BRISK_DEG else max(self._left - 1, 0)
        before, self._before = self._before, [fold(x.azimuth) for x in detections if x.sounds]
        if abs(turn) >= TELLING_DEG:
            slack = RIDING_SHARE * abs(turn)
            self._riding = [x for x in self._before if any(abs(x - y) <= slack for y in before)]
        elif not self.shaken:
            self._riding = []
        riding = self._riding
        return [x for x in detections if all(abs(fold(x.azimuth) - y) > NEAR_DEG for y in riding)]
