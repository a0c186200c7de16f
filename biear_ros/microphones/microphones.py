"""The one interface of a head, a bare pair and an array. No stage asks which of them it has."""

import math
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Protocol

from biear_ros.units import Array

if TYPE_CHECKING:
    from biear_ros.microphones.head import Head

Direction = tuple[float, float]  # azimuth and elevation in degrees; the elevation may be NaN


class Ears(Protocol):
    """Two microphones as a head, which is what the networks listen with."""

    @property
    def ears(self) -> tuple[int, int]:
        """The left and the right microphone."""

    @property
    def head(self) -> "Head":
        """Their HRTF, in their own frame."""

    @property
    def bare_span_m(self) -> Array | None:
        """The vector from the right microphone to the left, if nothing stands between them."""

    def azimuth(self, azimuth_deg: float, elevation_deg: float = math.nan) -> float:
        """The azimuth in their own frame that a source in this direction seems to have."""


class Microphones(ABC):
    """A microphone is a row of a block's audio. The frame is REP-103's: x ahead, y left, z up."""

    name: str

    @property
    @abstractmethod
    def labels(self) -> list[str]:
        """What messages call each microphone, such as "channel 3"."""

    @property
    @abstractmethod
    def working(self) -> list[int]:
        """The microphones that are in use."""

    @property
    @abstractmethod
    def pairs(self) -> list[Ears]:
        """Every pair of working microphones that the networks can listen with, the best first."""

    @property
    @abstractmethod
    def listening_pairs(self) -> list[Ears]:
        """The one or two of them that find and describe the sources."""

    @property
    @abstractmethod
    def max_delays_s(self) -> Array:
        """The longest delay between each two microphones."""

    @property
    @abstractmethod
    def symmetric(self) -> bool:
        """Whether front and back sound alike, as on a bare pair, a sphere or a line."""

    @property
    def facing_deg(self) -> float:
        """Where that front is. Detections and tracks count their azimuths from it."""
        return 0.0

    @property
    def front_back_cue(self) -> str:
        """How well it tells front from back: "none", "smooth", "generic" or "exact"."""
        return "none" if self.symmetric else "exact"

    @abstractmethod
    def without(self, microphones: frozenset[int]) -> "Microphones":
        """The same, with just these left out."""

    @abstractmethod
    def arriving(self, towards: Array) -> Array:
        """The impulse responses [rays, microphones, TAPS] to sound from unit vectors [rays, 3]."""

    @property
    def standby_pairs(self) -> list[Ears]:
        """The pairs that take over when one microphone fails.

        A pair takes several updates to prepare, so the stages prepare these at the start.
        """
        listening = {ear for pair in self.listening_pairs for ear in pair.ears}
        smaller = (self.without(frozenset([x])) for x in sorted(listening))
        return [pair for others in smaller for pair in others.listening_pairs]
