"""Figure 3 of the BiEAR paper, for an excerpt of the audio."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from biear_ros.dsp.erb import BANDS, BASELINE_Q, BIN_HZ, CENTRES_HZ
from biear_ros.dsp.stft import hann, stft
from biear_ros.evaluation.report.plots import RIGHT, SOUND, WRONG, figure
from biear_ros.evaluation.timeline import Moment
from biear_ros.units import HOP, SAMPLE_RATE, WINDOW, Array

# These are the three bands that the paper shows.
SHOWN = [int(np.abs(CENTRES_HZ - hertz).argmin()) for hertz in (159, 821, 3860)]
EARS = {"Left ear": RIGHT, "Right ear": WRONG}


def shape(q: Array, centres: Array, hertz: Array) -> Array:
    """The weights [..., hertz] of filters with this Q, as in the front-end's Eq. 1."""
    return np.exp(-0.5 * (q[..., None] * (hertz / centres[..., None] - 1)) ** 2)


class FilterPlots:
    """Q [2, frames, BANDS] over a few updates, and their audio if there is any."""

    def __init__(self, updates: list[tuple[Moment, Array]]) -> None:
        self._q = np.concatenate([q for _, q in updates], axis=1)
        frames = self._q.shape[1]
        self.seconds = updates[-1][0].seconds - np.arange(frames)[::-1] * HOP / SAMPLE_RATE
        self.adaptive = not np.allclose(self._q, BASELINE_Q, rtol=1e-3)
        self._spectra, loudest = None, frames // 2
        blocks = [moment.audio[:2] for moment, _ in updates if moment.audio is not None]
        if blocks:
            audio = np.concatenate([np.zeros((2, HOP)), *blocks], axis=1)
            self._spectra = np.abs(stft(audio, hann(WINDOW), HOP, remove_dc=True))
            loudest = int(self._spectra.sum(axis=(0, 2)).argmax())
        self._frame, self.instant = loudest, float(self.seconds[loudest])

    def q_maps(self) -> Figure:
        """Q against its resting value, over time and frequency."""
        picture = figure(2.8)
        panels = picture.subplots(1, 2, sharey=True)
        change = 100 * (self._q / BASELINE_Q - 1)
        top = max(float(np.percentile(np.abs(change), 99)), 1.0)
        for axes, ear, values in zip(panels, EARS, change, strict=True):
            image = self._map(axes, ear, values, "RdBu_r", -top, top)
        panels[0].set_ylabel("Hz")
        picture.colorbar(image, ax=panels, label="Q against passive (%)")
        return picture

    def three_bands(self) -> Figure:
        """Q over time, and the filter's shape in the loudest frame."""
        picture = figure(4.6)
        for (above, below), band in zip(picture.subplots(2, 3).T, SHOWN, strict=True):
            centre, resting = CENTRES_HZ[band], BASELINE_Q[band]
            hertz = np.linspace(max(1 - 4 / resting, 0), 1 + 4 / resting, 200) * centre
            above.axhline(resting, color=SOUND, ls="--", label="Passive")
            above.axvline(self.instant, color="#dddddd", zorder=0)
            below.plot(hertz, shape(resting, centre, hertz), color=SOUND, ls="--")
            for (ear, colour), q in zip(EARS.items(), self._q[:, :, band], strict=True):
                above.plot(self.seconds, q, color=colour, lw=1, label=ear)
                below.plot(hertz, shape(q[self._frame], centre, hertz), color=colour, lw=1)
            above.set(title=f"{centre:.0f} Hz", xlabel="Seconds", ylabel="Q")
            below.set(xlabel="Hz", ylabel="Weight")
        picture.axes[0].legend(fontsize="small")
        return picture

    def levels(self) -> Figure | None:
        """The bands' levels through the passive filters, and through the active ones."""
        if self._spectra is None:
            return None
        passive = self._spectra @ shape(BASELINE_Q, CENTRES_HZ, BIN_HZ).T
        pairs = zip(self._q.swapaxes(0, 1), self._spectra.swapaxes(0, 1), strict=True)
        active = np.stack([(shape(q, CENTRES_HZ, BIN_HZ) @ x[..., None])[..., 0] for q, x in pairs])
        passive, active = (20 * np.log10(x + 1e-9) for x in (passive, active.swapaxes(0, 1)))
        picture, top = figure(4.6), passive.max()
        panels = picture.subplots(2, 3, sharex=True, sharey=True)
        most = max(float(np.percentile(np.abs(active - passive), 99)), 0.5)
        for row, ear, still, moving in zip(panels, EARS, passive, active, strict=True):
            self._map(row[0], f"{ear}, passive", still - top, "magma", -60, 0)
            level = self._map(row[1], f"{ear}, active", moving - top, "magma", -60, 0)
            change = self._map(row[2], "Active less passive", moving - still, "RdBu_r", -most, most)
            row[0].set_ylabel("Hz")
        for axes in panels[0]:
            axes.set_xlabel("")
        picture.colorbar(level, ax=panels[:, :2], label="dB", aspect=35)
        picture.colorbar(change, ax=panels[:, 2], label="dB", aspect=35)
        return picture

    def _map(self, axes: Axes, title: str, values: Array, colours: str, *limits: float) -> Any:
        extent = (self.seconds[0] - HOP / SAMPLE_RATE, self.seconds[-1], -0.5, BANDS - 0.5)
        ticks = [100, 300, 1000, 3000, 7000]
        axes.set(title=title, xlabel="Seconds")
        image = axes.imshow(values.T, colours, aspect="auto", origin="lower", extent=extent)
        image.set_clim(*limits)
        axes.set_yticks(np.interp(ticks, CENTRES_HZ, np.arange(BANDS)), map(str, ticks))
        return image
