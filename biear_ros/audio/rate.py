"""Measuring a stream's true sample rate, since a wrong one gives confident but wrong directions."""

import numpy as np

from biear_ros.audio.pcm import Packet, PcmFormat
from biear_ros.units import Array

# Sound cards run at these rates. A stream that comes at any other is only late or has losses.
USUAL_RATES = (
    *(8_000, 16_000, 24_000, 32_000, 48_000, 64_000, 96_000, 192_000),
    *(11_025, 22_050, 44_100, 88_200, 176_400),
)
NEAR = 0.04  # The closest two of them are twice this far apart.
DRIFT = 0.002  # No sound card's clock is further out than this.
PRECISION = 0.007  # A window ends when its rate's standard error is as small as this.
STAMPED_SECONDS, UNSTAMPED_SECONDS, LONGEST_SECONDS = 0.25, 1.0, 3.0  # lengths of a window
FEWEST_CHUNKS, MOST_CHUNKS = 4, 10_000  # in a window


class RateMeter:
    """Counts frames against their stamps or, without stamps, against their time of sending.

    Stamps tell the rate at whatever speed a bag is played. The time of sending cannot tell a wrong
    rate from a fast or slow player.
    """

    def __init__(self) -> None:
        self.wrong_rate = 0  # the true rate, while it is not the declared one
        self.stamped = False
        self._format: PcmFormat | None = None
        self._previous: Packet | None = None
        self._sequence: int | None = None
        self._candidate = 0  # Two windows in a row must agree.
        self._frames = 0.0
        self._window: list[tuple[int, float]] = []  # times, and the count of frames at each
        self._fitted_ns = 0  # the length of the window when it was last looked at

    def add(self, packet: Packet, sent_ns: int = 0, sequence: int | None = None) -> None:
        """Count a packet, and those that are missing by the publisher's `sequence` numbers.

        With neither a stamp nor `sent_ns`, nothing is measured.
        """
        lost = max(sequence - self._sequence - 1, 0) if sequence and self._sequence else 0
        previous, self._previous, self._sequence = self._previous, packet, sequence
        stamp, pcm = packet.stamp_ns, packet.format
        if previous and stamp and (stamp, packet.data) == (previous.stamp_ns, previous.data):
            return
        if (pcm, bool(stamp)) != (self._format, self.stamped):
            self._format, self.stamped = pcm, bool(stamp)
            self.wrong_rate = self._candidate = 0
            self._window = []
        frames = len(packet.data) / pcm.frame_bytes
        before = self._frames + lost * frames
        self._frames = before + frames
        # A stamp is the time of the first frame, and a chunk is sent after its last.
        if stamp or sent_ns:
            self._note(stamp or sent_ns, before if stamp else self._frames, pcm.sample_rate)

    def _note(self, time_ns: int, frames: float, declared: int) -> None:
        if self._window and time_ns == self._window[-1][0]:
            return
        if not self._window or time_ns < self._window[-1][0] or len(self._window) > MOST_CHUNKS:
            self._window, self._fitted_ns = [], 0
        self._window.append((time_ns, frames))
        length_ns = time_ns - self._window[0][0]
        step = STAMPED_SECONDS if self.stamped else UNSTAMPED_SECONDS
        if len(self._window) < FEWEST_CHUNKS or length_ns - self._fitted_ns < step * 1e9:
            return
        self._fitted_ns = length_ns
        seconds = np.array([(x - time_ns) / 1e9 for x, _ in self._window])
        rate, error = _fit(seconds, np.array([x - frames for _, x in self._window]), declared)
        if error > PRECISION and length_ns < LONGEST_SECONDS * 1e9:
            return
        usual = min(USUAL_RATES, key=lambda x: abs(rate / x - 1))
        tolerance = NEAR if usual == self.wrong_rate else DRIFT + 2 * min(error, PRECISION)
        fits = abs(rate / usual - 1) < tolerance and abs(usual / declared - 1) > NEAR
        wrong = usual if fits else 0
        if wrong == self._candidate:
            self.wrong_rate = wrong
        self._candidate = wrong
        self._window, self._fitted_ns = [(time_ns, frames)], 0


def _fit(seconds: Array, frames: Array, declared: int) -> tuple[float, float]:
    """Frames a second by least squares, and the relative standard error of that rate."""
    # Lost chunks lower the mean rate, but the others still follow each other at the declared one.
    steps = np.diff(frames) / np.diff(seconds)
    if np.mean(np.abs(steps / declared - 1) < NEAR) >= 0.5 or not np.ptp(frames):
        return declared, 0.0
    (period, _), covariance = np.polyfit(frames, seconds, 1, cov=True)
    return float(1 / period), float(np.sqrt(covariance[0, 0]) / period)
