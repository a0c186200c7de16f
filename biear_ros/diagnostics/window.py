"""What half a second of sound shows about any number of microphones, measured without a model.

A cell is one frequency in one frame. Onset cells hold the direct sound, and decaying cells hold
the room's reverberation. A phasor is a cell's spectrum at length one, as in GCC-PHAT. In a matrix
of pairs, [a, b] compares the microphone `a` with `b`. A delay is the seconds by which `a` leads.
"""

import math
from functools import cache, cached_property

import numpy as np
from scipy import fft

from biear_ros.dsp.cues import power
from biear_ros.dsp.gcc import cross_correlation, phase_transform
from biear_ros.dsp.stft import hann, stft
from biear_ros.units import SAMPLE_RATE, UPDATE_SAMPLES, WINDOW, Array

WINDOW_SAMPLES = 5 * UPDATE_SAMPLES
FRAME_SAMPLES = 256
HERTZ = np.fft.rfftfreq(FRAME_SAMPLES, 1 / SAMPLE_RATE).astype(np.float32)
LAGS_PER_SAMPLE = 4
LAG_STEP_S = 1 / LAGS_PER_SAMPLE / SAMPLE_RATE
# Sound crosses the widest pair, of one metre, in this many samples.
_MAX_LAG = 48
LAGS_S = np.arange(-_MAX_LAG * LAGS_PER_SAMPLE, _MAX_LAG * LAGS_PER_SAMPLE + 1) * LAG_STEP_S
STANDS_OUT = 5.0  # A cell has this many times the power of its past or of the noise.
CLEAR_PEAK = 0.3  # The onsets' GCC-PHAT is this high when one source stands out.
MIN_CELLS = 20  # A mean over fewer cells is not trusted.
_PAST_FRAMES = 6
_TAPER = hann(FRAME_SAMPLES)
_LONG_SAMPLES = 8192  # One transform of the whole window finds long delays.
_LONG_LAGS_S = np.fft.fftfreq(_LONG_SAMPLES, SAMPLE_RATE / _LONG_SAMPLES)
_LONG_HERTZ = np.fft.rfftfreq(_LONG_SAMPLES, 1 / SAMPLE_RATE)
_LONG_SPEECH = (_LONG_HERTZ > 100) & (_LONG_HERTZ < 7000)
_LONG_BASS = _LONG_SPEECH & (_LONG_HERTZ < 400)


@cache
def band(low_hz: float, high_hz: float) -> slice:
    """The bins from one frequency up to another."""
    return slice(*np.searchsorted(HERTZ, [low_hz, high_hz]))


SPEECH, BASS, TREBLE = band(200, 7000), band(100, 800), band(3000, 7000)


class Window:
    """Audio [channels, WINDOW_SAMPLES]. The `trusted` channels decide which cells count."""

    def __init__(self, audio: Array, trusted: list[int]) -> None:
        self.audio = audio
        self._means_db: dict[tuple[int, int, int], tuple[Array, Array]] = {}  # with their cells
        spectra = stft(audio, _TAPER, FRAME_SAMPLES // 2, remove_dc=True)
        powers = power(spectra) + 1e-18
        level = powers[trusted].mean(axis=0)
        level += 1e-7 * level.max()  # Fainter cells may hold only the taper's leakage.
        floor = level[1:].reshape(-1, _PAST_FRAMES, len(HERTZ)).mean(axis=1).min(axis=0)
        before = np.maximum(np.maximum(level[:-_PAST_FRAMES], level[2:-4]), level[4:-2])

        # All of these are [..., frames, bins], without the first frames, which have no past.
        self.spectra, self.powers = spectra[:, _PAST_FRAMES:], powers[:, _PAST_FRAMES:]
        self._level = level = level[_PAST_FRAMES:]
        self.onsets = level > STANDS_OUT * before
        self.loud = level > STANDS_OUT * floor
        self.quiet = level < 2 * floor
        self.decays = self.loud & (level < before / 2)

    @cached_property
    def has_onsets(self) -> bool:
        """Whether sound began at enough frequencies to show a delay. A tone fits many delays."""
        counts = self.onsets[:, SPEECH].sum(axis=0)
        return bool(counts.sum() >= 2 * MIN_CELLS and np.count_nonzero(counts) >= MIN_CELLS)

    @cached_property
    def phasors(self) -> Array:
        """[channels, frames, bins]."""
        return self.spectra * (1 / np.sqrt(self.powers))

    @cached_property
    def slopes(self) -> Array:
        """The differences of neighbouring samples [channels, frames, samples], which have no DC."""
        return np.diff(self.audio.reshape(len(self.audio), -1, WINDOW)) / math.sqrt(2)

    @cached_property
    def levels_db(self) -> Array:
        """[channels, frames, bins]."""
        return 10 * np.log10(self.powers)

    @cached_property
    def correlations(self) -> Array:
        """GCC-PHAT of the onsets [channels, channels, LAGS_S]. One perfect delay gives 1."""
        sums = np.zeros((len(self.audio), len(self.audio), len(HERTZ)), np.complex64)
        sums[..., SPEECH] = pair_sums((self.phasors * self.onsets)[..., SPEECH])
        return cross_correlation(sums, LAGS_PER_SAMPLE, _MAX_LAG) / max(self._onset_count, 1)

    @cached_property
    def peaks(self) -> Array:
        """The height of each pair's correlation."""
        return self.correlations.max(axis=-1)

    @property
    def at_no_delay(self) -> Array:
        """Each pair's correlation at a delay of zero."""
        return self.correlations[..., len(LAGS_S) // 2]

    def clear(self, peak: float) -> bool:
        """Whether a peak of this height is one source's. Few onsets may agree by chance."""
        return bool(peak > max(CLEAR_PEAK, 3.5 / math.sqrt(self._onset_count + 1)))

    def delay_s(self, a: int, b: int) -> float:
        """The delay of a pair's peak, between the lags by a parabola."""
        correlation = self.correlations[a, b]
        best = int(correlation[1:-1].argmax()) + 1
        earlier, top, later = correlation[best - 1 : best + 2].tolist()
        vertex = (earlier - later) / (2 * (earlier - 2 * top + later) or 1)
        return float(LAGS_S[best] + min(max(vertex, -1), 1) * LAG_STEP_S)

    def in_phase(self, a: int, b: int, cells: Array, bins: slice) -> float:
        """The mean cosine of a pair's phase difference in some cells, or NaN if they are few."""
        cosines = (self.phasors[a, :, bins] * self.phasors[b, :, bins].conj()).real
        return _mean(cosines[cells[:, bins]])

    def least_in_phase(self, a: int, b: int) -> float:
        """The mean cosine in the treble, in the frame where it is nearest to zero."""
        cosines = (self.phasors[a, :, TREBLE] * self.phasors[b, :, TREBLE].conj()).real
        return float(np.abs(cosines.mean(axis=1)).min())

    @cached_property
    def rings(self) -> bool:
        """Whether there is reverberation: levels rise suddenly, but seldom fall so."""
        bands = self._level[:, 1:].reshape(len(self._level), -1, 8).sum(axis=-1)
        earlier, later = bands[:-4], bands[4:]
        return bool((earlier > 100 * later).sum() < 0.1 * ((later > 100 * earlier).sum() + 1))

    def mean_db(self, cells: Array, bins: slice) -> Array:
        """Each channel's mean level in some cells, or NaN if they are few."""
        key = (id(cells), bins.start, bins.stop)
        if key not in self._means_db:  # The rules ask for the same for each microphone.
            count = np.count_nonzero(cells[:, bins])
            sums = (self.levels_db[..., bins] * cells[:, bins]).sum(axis=(1, 2), dtype=float)
            self._means_db[key] = (cells, sums / count if count >= MIN_CELLS else sums * math.nan)
        return self._means_db[key][1]

    def shadow_db(self, a: int, b: int) -> float:
        """How much more treble the direct sound has at `a` than at `b`. Unequal gains cancel."""
        turned_back = np.exp(np.complex64(-2j * np.pi * self.delay_s(a, b)) * HERTZ)
        aligned = (self.phasors[a] * self.phasors[b].conj() * turned_back).real > 0.6
        brightness_db = self.mean_db(self.onsets & aligned, TREBLE) - self.mean_db(self.loud, BASS)
        return float(brightness_db[a] - brightness_db[b])

    def long_delay_s(self, a: int, b: int) -> float:
        """A delay beyond LAGS_S and up to 250 ms, if a pair matches best at one. Otherwise 0."""
        first, second = fft.rfft(self.audio[[a, b]], _LONG_SAMPLES)
        phasors = phase_transform(first.conj() * second) * _LONG_SPEECH
        correlation = np.abs(fft.irfft(phasors))
        least = max(1.3 * correlation[np.abs(_LONG_LAGS_S) <= LAGS_S[-1]].max(), 0.08)
        # The far ear of a head may hear an echo better than the direct sound, but not in the bass.
        bass = np.abs(fft.irfft(phasors * _LONG_BASS)) * (_LONG_SAMPLES / 2 / _LONG_BASS.sum())
        correlation *= bass > max(bass[0], CLEAR_PEAK)
        best = correlation.argmax()
        return float(_LONG_LAGS_S[best]) if correlation[best] > least else 0.0

    @cached_property
    def coherences(self) -> Array:
        """Each pair's magnitude-squared coherence, at the frequency where it is highest."""
        powers = self.powers.sum(axis=1)
        coherences = power(pair_sums(self.spectra)) / powers[:, None] / powers
        return coherences[..., 1:-1].max(axis=-1)

    @cached_property
    def swings_db(self) -> Array:
        """How far each channel's level rises and falls. Speech swings, and noise does not."""
        frames = self.powers[..., SPEECH].sum(axis=-1)
        levels = frames.reshape(len(frames), -1, 5).sum(axis=-1)
        return 10 * np.log10(levels.max(axis=1) / levels.min(axis=1))

    @cached_property
    def _onset_count(self) -> int:
        return int(self.onsets[:, SPEECH].sum())


def pair_sums(spectra: Array) -> Array:
    """The cross-spectra [channels, channels, bins] of [channels, frames, bins], over all frames."""
    by_bin = np.ascontiguousarray(spectra.transpose(2, 0, 1))
    return (by_bin @ by_bin.conj().swapaxes(1, 2)).transpose(1, 2, 0)


def _mean(values: Array) -> float:
    return float(values.sum()) / len(values) if len(values) >= MIN_CELLS else math.nan
