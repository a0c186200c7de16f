"""One block through the alignment, the loudspeaker's curve and the linear filter."""

from dataclasses import dataclass

import numpy as np

from biear_ros.dsp.cues import power
from biear_ros.dsp.filters import convolve_valid
from biear_ros.echo.alignment import Alignment
from biear_ros.echo.delay import EARLIEST, LATEST, jumped_delay
from biear_ros.echo.distortion import Distortion
from biear_ros.echo.linear import BINS, HOP, PARTITIONS, LinearCanceller, padded_spectra
from biear_ros.ingest.reference import Reference
from biear_ros.units import UPDATE_SAMPLES, Array

PEAK_MARGIN = 1.3  # Later sound is mostly louder than the first.
CONVERGED = 8.0  # The curve learns only where the estimate has this many times the error's power.
PAUSE = 0.1  # of the estimate's usual power
MEMORY = 0.8  # in each update
HARMFUL = 2.0  # The error has this many times the power of the audio.
LEAST_JUMP = 1.0  # samples. The PLL follows smaller changes.
PRIMING_UPDATES = 4  # This is longer than the filter.
_RADIANS = np.linspace(0, np.pi, BINS, dtype=np.float32)  # in one sample, for each bin


@dataclass(frozen=True)
class Cancelled:
    """A block's signals."""

    played: Array  # the aligned reference
    echo: Array  # its estimate [microphones, samples]
    error: Array  # what is left of the microphones' audio
    misfit_power: Array  # [hops, BINS]: of the echo that the filter expects to have left
    gain: float  # the echo's power over the reference's, roughly


class Canceller:
    """It begins once the delay is known. `gain` is the echo's power over the reference's."""

    def __init__(self, microphones: int, delay: float, gain: float, peak: float) -> None:
        self.alignment = Alignment(delay)
        self.linear = LinearCanceller(microphones, gain)
        self._distortion = Distortion(max(PEAK_MARGIN * peak, 1e-3))
        self._next_start: int | None = None
        # These are running sums of the estimate times the audio, and of the three signals' powers.
        self._sums = np.zeros(4)

    @property
    def presence(self) -> float:
        """How much of the estimated echo the microphones have lately heard, from about 0 to 1."""
        return float(self._sums[0] / (self._sums[1] + 1e-20))

    @property
    def removed_db(self) -> float:
        """By how much it has lately lowered the level: the ERLE, while nobody else talks."""
        return float(10 * np.log10((self._sums[2] + 1e-20) / (self._sums[3] + 1e-20)))

    def follow_a_jump(self, audio: Array, start: int, reference: Reference) -> bool:
        """Move the delay to where the known echo fits this block, if it fits somewhere else."""
        length = PARTITIONS * HOP
        first = start - LATEST + round(self.alignment.headroom)
        played = reference.read(first - length + 1, first + LATEST - EARLIEST + UPDATE_SAMPLES)
        echo = convolve_valid(self._distortion.curve(played), self.linear.response)
        delay = jumped_delay(audio[0], echo)
        if delay is None or abs(delay - self.alignment.delay) < LEAST_JUMP:
            return False
        self.alignment.delay = delay
        return True

    def _prime(self, start: int, reference: Reference) -> None:
        """Give the filter the reference before this index, in place of what it last had."""
        first = start - PRIMING_UPDATES * UPDATE_SAMPLES
        self.alignment.delay -= (start - first) * self.alignment.drift
        for earlier in range(first, start, UPDATE_SAMPLES):
            for hop in self.alignment.read(reference, earlier).reshape(-1, HOP):
                self.linear.estimate(self._distortion.distorted(hop))

    def cancel(self, audio: Array, start: int, reference: Reference) -> Cancelled:
        """Cancel a block [microphones, samples] from this index, and learn from it."""
        if start != self._next_start:  # after a pause, a gap or a jump
            self._prime(start, reference)
        self._next_start = start + UPDATE_SAMPLES
        played, linear = self.alignment.read(reference, start), self.linear
        echoes, misfits, lateness, information = [], [], 0.0, 1e-9
        for first in range(0, UPDATE_SAMPLES, HOP):
            hop = slice(first, first + HOP)
            echo = linear.estimate(self._distortion.distorted(played[hop]))
            errors, estimates = padded_spectra(np.stack([audio[:, hop] - echo, echo]))
            linear.adapt(errors)
            if power(estimates[0]).sum() > CONVERGED * power(errors[0]).sum():
                self._distortion.adapt(linear.weights[0], echo[0], errors[0], linear.error_power)
            # An echo that comes late leaves minus its own derivative as the error.
            slopes = -1j * _RADIANS * estimates[0]
            weights = 1 / (linear.error_power + power(errors[0]) + 1e-12)
            lateness += float(weights @ (slopes.conj() * errors[0]).real)
            information += float(weights @ power(slopes))
            echoes.append(echo)
            misfits.append(linear.misfit_power)
        self.alignment.correct(lateness / information, 1 / information)
        echo = np.hstack(echoes)
        error = audio - echo
        expected, heard, left = np.diff([echo[0], audio[0], error[0]])  # without rumble
        sums = np.array([expected @ heard, expected @ expected, heard @ heard, left @ left])
        # A pause says nothing of the echo, so it leaves the sums as they are.
        self._sums += (
            (1 - MEMORY) * min(sums[1] / (PAUSE * self._sums[1] + 1e-20), 1) * (sums - self._sums)
        )
        if sums[3] > HARMFUL * sums[2]:  # The echo has gone, so subtracting it would put one in.
            error = audio
        return Cancelled(played, echo, error, np.array(misfits), linear.gain)
