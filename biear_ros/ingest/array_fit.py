"""What half a second of sound shows about an array's channels, by GCC-PHAT of its onsets.

Working microphones all hear one talker's onsets. And if the channels are in the right order, a
single direction explains the delays of all pairs at once.
"""

from dataclasses import dataclass

import numpy as np
from scipy import fft

from biear_ros.dsp.cues import power
from biear_ros.dsp.stft import hann, stft
from biear_ros.heads.array import MicArray, rays
from biear_ros.ingest.head_fit import longest_delay
from biear_ros.ingest.intake import spare_channels
from biear_ros.ingest.observation import SIZE, USED
from biear_ros.units import SAMPLE_RATE, SPEED_OF_SOUND, Array

FINE = 4  # Delays are found in steps of a sample divided by this.
LEAST_ONSETS = 80
CLEAR, DOMINANT = 0.35, 0.55  # The usual peak, if any source stands out, and if just one does.
ODD, SOUND = 0.45, 0.7  # A microphone's own peak, as a share of the usual one.
MISFIT = 0.72  # One direction explains less than this share of the pairs' own peaks.
STEADY_DB = 3.0
_STEPS = SIZE * FINE
_LAGS = np.abs(np.fft.fftfreq(_STEPS, 1 / _STEPS)) / FINE / SAMPLE_RATE
_WINDOW = hann(SIZE)
_DIRECTIONS = rays(np.arange(0.0, 360, 4)[:, None], np.array([-40, -20, 0, 20, 35, 50, 70]))


@dataclass(frozen=True)
class Opinion:
    """A message is empty if its fault is absent, and None if this sound cannot show it."""

    odd: dict[int, str]  # the microphones that do not hear what the others do, with the cause
    sound: list[int]  # those that do
    rotated: str | None
    misfit: str | None


class ArrayFit:
    """What one array's geometry allows."""

    def __init__(self, array: MicArray) -> None:
        self._array = array
        spans = array.positions[:, None] - array.positions
        reach = np.linalg.norm(spans, axis=-1) / SPEED_OF_SOUND
        self._within_reach = np.vectorize(longest_delay)(reach)[..., None] >= _LAGS
        leads = spans @ _DIRECTIONS.reshape(-1, 3).T / SPEED_OF_SOUND
        self._steps = np.round(-leads * SAMPLE_RATE * FINE).astype(int) % _STEPS
        self._rows = {x: row for row, x in enumerate((*array.channels, *spare_channels(array)))}

    def opinion(self, audio: Array, working: list[int], channel_count: int) -> Opinion | None:
        """Judge the microphones and then the spare channels [channels, samples], if one talks."""
        count = len(self._array.channels)
        spectra = stft(audio, _WINDOW, SIZE // 2)
        powers = power(spectra[:count])
        usual = np.sort(powers[working], axis=0)[(len(working) - 1) // 2]
        onsets = np.zeros(usual.shape, bool)
        before = np.maximum(np.maximum(usual[:-6], usual[2:-4]), usual[4:-2])
        onsets[6:, USED] = (usual[6:] > 5 * before + 1e-7 * usual.max())[:, USED]
        if onsets.sum() < LEAST_ONSETS or onsets.any(axis=0).sum() < 25:
            return None
        phasors = (spectra * (onsets / (np.abs(spectra) + 1e-12))).T  # [bins, frames, channels]
        cross = (phasors.swapaxes(1, 2) @ phasors.conj()).transpose(1, 2, 0) / onsets.sum()
        correlations = fft.irfft(cross, _STEPS) * (_STEPS / 2)
        reachable = correlations[:count, :count] * self._within_reach
        peaks, troughs = (x.max(axis=-1) * (1 - np.eye(count)) for x in (reachable, -reachable))
        own = np.sort(peaks, axis=1)[:, -2 if len(working) > 3 else -1]
        typical = np.sort(own)[-2]
        if typical < CLEAR:
            return None
        odd = {}
        for x in np.flatnonzero(own < ODD * typical).tolist():
            inverted = troughs[x].max() > SOUND * typical
            odd[x] = "inverted" if inverted else "noise" if _steady(powers[x]) else "processed"
        sound = np.flatnonzero(own > SOUND * typical).tolist()
        if typical < DOMINANT:
            return Opinion(odd, sound, None, None)
        rotated = self._rotated(correlations, channel_count)
        heard = [x for x in working if x in sound]
        if len(heard) < 3:
            return Opinion(odd, sound, rotated, None)
        apart = peaks[np.ix_(heard, heard)].sum() / (len(heard) * (len(heard) - 1))
        fits = self._joint(correlations, heard, heard) > MISFIT * apart
        return Opinion(odd, sound, rotated, "" if fits else self._misfit())

    def _joint(self, correlations: Array, microphones: list[int], rows: list[int]) -> float:
        """The mean correlation at the best direction, if these rows were of these microphones."""
        first, second = np.triu_indices(len(rows), 1)
        at, of = np.array(microphones), np.array(rows)
        steps = self._steps[at[first], at[second]]
        return float(correlations[of[first, None], of[second, None], steps].mean(axis=0).max())

    def _rotated(self, correlations: Array, channel_count: int) -> str:
        """A driver may begin each frame at the wrong channel, which moves all by the same step."""
        microphones, fits = list(range(len(self._array.channels))), {}
        for step in range(min(channel_count, len(self._rows))):
            rows = [self._rows.get((x + step) % channel_count, -1) for x in self._array.channels]
            if min(rows) >= 0:
                fits[step] = self._joint(correlations, microphones, rows)
        # On a ring, the microphones of a rotated order fit as well as the right ones do.
        good = [step for step, fit in fits.items() if fit > 0.9 * max(fits.values())]
        if not fits or max(fits.values()) < max(CLEAR + 0.1, fits[0] / MISFIT):
            return ""
        first = min(self._array.channels)
        return (
            f"The channels have rotated: the microphone of channel {first} is on channel "
            f"{(first + good[0]) % channel_count}, and so on, so all angles would be wrong. Stop "
            "and start the recording. If it stays so, correct the array's table, or set `channels`."
        )

    def _misfit(self) -> str:
        return (
            f"No direction fits the delays between the microphones of {self._array.name}, so the "
            "angles are probably wrong. Check the order of its channels, its positions in metres, "
            "and the sample rate."
        )


def _steady(powers: Array) -> bool:
    """Whether a channel [frames, bins] keeps its level, as noise does and speech does not."""
    levels = powers[:60, USED].reshape(10, -1).sum(axis=1) + 1e-20
    return bool(10 * np.log10(levels.max() / levels.min()) < STEADY_DB)
