"""What the stated microphones allow: their names, their longest delays, and their shadows."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from biear_ros.diagnostics.reverberation import apparent_spacing_m
from biear_ros.diagnostics.window import BASS, FRAME_SAMPLES, TREBLE
from biear_ros.dsp.cues import ild_db, power
from biear_ros.microphones.array import MicArray
from biear_ros.microphones.head import Head
from biear_ros.microphones.microphones import Ears, Microphones
from biear_ros.units import Array

# Sound bends round a case or a board, so real delays exceed the stated ones by a share and a sum.
DELAY_SHARE, DELAY_MARGIN_S = 1.25, 5e-5


@dataclass(frozen=True, eq=False)
class Layout:
    """`knows_head` is false for a model that has learned its head by heart."""

    microphones: Microphones
    knows_head: bool = True

    @cached_property
    def array(self) -> MicArray | None:
        """The array, if the channels have positions, and so an order that can be wrong."""
        return self.microphones if isinstance(self.microphones, MicArray) else None

    @property
    def name(self) -> str:
        """That of the head."""
        return self.microphones.name

    @cached_property
    def names(self) -> list[str]:
        """What a sentence that begins with each microphone calls it."""
        return [label.capitalize() for label in self.microphones.labels]

    @cached_property
    def stated_delays_s(self) -> Array:
        """The longest delay between each two microphones, as the head states it."""
        return self.microphones.max_delays_s

    @cached_property
    def longest_delays_s(self) -> Array:
        """The longest that is believed."""
        return DELAY_SHARE * self.stated_delays_s + DELAY_MARGIN_S

    def best_pair(self, microphones: Collection[int]) -> Ears | None:
        """The pair among these that hears directions best, if they have one."""
        return next((x for x in self.microphones.pairs if set(x.ears) <= set(microphones)), None)

    def dimensions(self, left_out: frozenset[int]) -> int:
        """2 if the other microphones hear all round, 1 if they are a line, and 0 if too few."""
        if not self.best_pair(set(self.microphones.working) - left_out):
            return 0
        return 1 if self.microphones.without(left_out).symmetric else 2


@dataclass(frozen=True)
class HeadTraits:
    """What a pair's head does to sound."""

    shadows_db: Array  # for each degree: the level difference in the treble, less that in the bass
    spacing_m: float  # of the bare pair that hears reverberation most alike

    @property
    def bare(self) -> bool:
        """Whether nothing stands between the microphones."""
        return bool(np.abs(self.shadows_db).max() < 1)


@lru_cache(maxsize=8)
def traits_of(head: Head) -> HeadTraits:
    """Measure a head."""
    levels_db = ild_db(power(head.transfer(FRAME_SAMPLES)))
    shadows_db = levels_db[:, TREBLE].mean(axis=1) - levels_db[:, BASS].mean(axis=1)
    return HeadTraits(shadows_db, apparent_spacing_m(head))
