"""A microphone array: where its microphones are, and what each hears from any direction."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from biear_ros.microphones.geometric import FADE
from biear_ros.microphones.head import AZIMUTHS, FREQUENCIES, LEAD, TAPS, delay_phase
from biear_ros.microphones.microphones import Ears, Microphones
from biear_ros.microphones.pairs import listening_pairs, usable_pairs
from biear_ros.units import SPEED_OF_SOUND, Array, rays, wrap

THIN_M = 0.012  # An array tells nothing along an axis in which it is no thicker than this.


@dataclass(frozen=True, eq=False)
class MicArray(Microphones):
    """A microphone is an index into these."""

    name: str
    channels: tuple[int, ...]  # of the audio
    positions: Array  # [microphones, 3] in metres, about their centre
    # What a shell adds to each microphone's free-field response [360, microphones, FREQUENCIES].
    shell: Array | None = None
    channel_count: int = 0  # of a known device, with the channels that are no microphones
    left_out: frozenset[int] = frozenset()  # the microphones that have failed

    @cached_property
    def working(self) -> list[int]:
        return [x for x in range(len(self.channels)) if x not in self.left_out]

    @cached_property
    def labels(self) -> list[str]:
        return [f"channel {channel}" for channel in self.channels]

    @cached_property
    def pairs(self) -> list[Ears]:
        return [*usable_pairs(self)]

    @cached_property
    def listening_pairs(self) -> list[Ears]:
        return [*listening_pairs(self)] if self.pairs else []

    @cached_property
    def max_delays_s(self) -> Array:
        return np.linalg.norm(self.positions[:, None] - self.positions, axis=-1) / SPEED_OF_SOUND

    def without(self, microphones: frozenset[int]) -> "MicArray":
        return replace(self, left_out=microphones)

    def reordered(self, order: list[int]) -> "MicArray":
        """The same array, with its microphones numbered in this order."""
        return replace(
            self,
            channels=tuple(self.channels[x] for x in order),
            positions=self.positions[order],
            shell=None if self.shell is None else self.shell[:, order],
        )

    @cached_property
    def symmetric(self) -> bool:
        """Whether it is a line when seen from above, so that its two sides sound alike."""
        return bool(_extents(self.positions[self.working, :2])[0][1] < THIN_M)

    @cached_property
    def facing_deg(self) -> float:
        """Where a line's broadside faces, from -90 to 90. Any other array faces ahead."""
        if not self.symmetric:
            return 0.0
        x, y = _extents(self.positions[self.working, :2])[1][0]
        return float(wrap(2 * round(np.degrees(np.arctan2(-x, y)), 3)) / 2)

    @cached_property
    def flat(self) -> bool:
        """Whether all microphones are at one height, so that above and below sound alike."""
        return bool(np.ptp(self.positions[self.working, 2]) < THIN_M)

    @cached_property
    def hears_elevation(self) -> bool:
        """A line cannot, and a shell has been measured in the horizontal plane only."""
        return self.shell is None and bool(_extents(self.positions[self.working])[0][1] >= THIN_M)

    def spectra(self, towards: Array, hertz: Array = FREQUENCIES) -> Array:
        """The transfer functions [rays, microphones, hertz] of plane waves from unit vectors."""
        spectra = plane_waves(towards, self.positions, hertz)
        if self.shell is None:
            return spectra
        degrees = np.round(np.degrees(np.arctan2(towards[:, 1], towards[:, 0]))).astype(int) % 360
        nearest = np.abs(hertz[:, None] - FREQUENCIES).argmin(axis=1)
        return spectra * self.shell[degrees][..., nearest]

    def arriving(self, towards: Array) -> Array:
        """The same as impulse responses [rays, microphones, TAPS], centred on sample LEAD."""
        delayed = self.spectra(towards) * (FADE * delay_phase(np.array(LEAD)))
        return np.fft.irfft(delayed, TAPS).astype(np.float32)

    @cached_property
    def responses(self) -> Array:
        """Those of each degree in the horizontal plane, as a Head has them."""
        return self.arriving(rays(AZIMUTHS))


def plane_waves(towards: Array, positions: Array, hertz: Array = FREQUENCIES) -> Array:
    """Free-field steering vectors [rays, microphones, hertz]. The nearest microphone leads."""
    leads = towards @ positions.T / SPEED_OF_SOUND
    phase = (2 * np.pi * leads[..., None] * hertz).astype(np.float32)
    return np.cos(phase) + 1j * np.sin(phase)


def _extents(points: Array) -> tuple[Array, Array]:
    """The size of some points along each of their principal axes, longest first, and the axes."""
    axes = np.linalg.svd(points - points.mean(axis=0))[2]
    return np.ptp(points @ axes.T, axis=0), axes
