"""What the stated microphones allow: their names, their longest delays, and their shadows."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from biear_ros.diagnostics.reverberation import apparent_spacing_m
from biear_ros.diagnostics.window import BASS, FRAME_SAMPLES, TREBLE
from biear_ros.dsp.cues import ild_db, power
from biear_ros.microphones.array import MicArray
from biear_ros.microphones.head import Head
from biear_ros.microphones.pairs import BothEars, Ears, usable_pairs
from biear_ros.units import SPEED_OF_SOUND, Array

HUMAN_DELAY_S = 7e-4  # This stands in for the head of a model that has learned one by heart.
# Sound bends round a case or a board, so real delays exceed the stated ones by a share and a sum.
DELAY_SHARE, DELAY_MARGIN_S = 1.25, 5e-5


@dataclass(frozen=True, eq=False)
class Layout:
    """A head or an array, as the rules see it. A microphone is a row of a block's audio."""

    microphones: Head | MicArray | None

    @cached_property
    def array(self) -> MicArray | None:
        """The array, if it is one."""
        return self.microphones if isinstance(self.microphones, MicArray) else None

    @cached_property
    def names(self) -> list[str]:
        """What a sentence that begins with each microphone calls it."""
        if self.array:
            return [f"Channel {channel}" for channel in self.array.channels]
        return ["The left channel", "The right channel"]

    @cached_property
    def stated_delays_s(self) -> Array:
        """The longest delay between each two microphones, as the head states it."""
        if self.array:
            spans = self.array.positions[:, None] - self.array.positions
            return np.linalg.norm(spans, axis=-1) / SPEED_OF_SOUND
        delay_s = (
            self.microphones.max_delay if isinstance(self.microphones, Head) else HUMAN_DELAY_S
        )
        return delay_s * (1 - np.eye(2))

    @cached_property
    def longest_delays_s(self) -> Array:
        """The longest that is believed."""
        return DELAY_SHARE * self.stated_delays_s + DELAY_MARGIN_S

    def best_pair(self, microphones: list[int]) -> Ears | None:
        """The pair among these that hears directions best, if they have one whose head is known."""
        if self.array:
            pairs = (x for x in self._pairs if set(x.ears) <= set(microphones))
            return next(pairs, None)
        if isinstance(self.microphones, Head) and len(microphones) == 2:
            return BothEars(self.microphones)
        return None

    def dimensions(self, left_out: frozenset[int]) -> int:
        """2 if the other microphones hear all round, 1 if they are a line, and 0 if too few."""
        if not self.array:
            return 0 if left_out else 1
        if all(left_out & set(pair.ears) for pair in self._pairs):
            return 0
        return 1 if self.array.without(left_out).symmetric else 2

    @cached_property
    def _pairs(self) -> list[Ears]:
        return [*usable_pairs(self.array)] if self.array else []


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
    levels_db = ild_db(power(np.fft.rfft(head.responses, FRAME_SAMPLES)).swapaxes(0, 1))
    shadows_db = levels_db[:, TREBLE].mean(axis=1) - levels_db[:, BASS].mean(axis=1)
    return HeadTraits(shadows_db, apparent_spacing_m(head))
