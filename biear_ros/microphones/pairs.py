"""Two microphones of an array as a head, which is what the networks listen with."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np

from biear_ros.microphones.geometric import SPACING_LIMITS_M, pair
from biear_ros.microphones.head import AZIMUTHS, Head
from biear_ros.microphones.microphones import Direction, Ears
from biear_ros.units import SPEED_OF_SOUND, Array, mirror, rays

if TYPE_CHECKING:
    from biear_ros.microphones.array import MicArray

BEST_SPACING_M = 0.2  # A wider pair is no more exact, and hears the room less alike.
SQUARE_BONUS = 1.02  # Of two equal pairs, the one that faces ahead is taken.


@dataclass(frozen=True, eq=False)
class Pair:
    """`ears` are the left and the right microphone. The left is the one further to the left."""

    array: "MicArray"
    ears: tuple[int, int]

    @cached_property
    def span(self) -> Array:
        """From the right microphone to the left one, in metres."""
        left, right = self.array.positions[list(self.ears)]
        return left - right

    @property
    def bare_span_m(self) -> Array | None:
        """See Ears."""
        return self.span if self.array.shell is None else None

    @cached_property
    def spacing(self) -> float:
        """In metres."""
        return float(np.linalg.norm(self.span))

    @cached_property
    def facing_deg(self) -> float:
        """Where it faces, in the frame of the array."""
        return math.degrees(math.atan2(-self.span[0], self.span[1]))

    @cached_property
    def head(self) -> Head:
        """Its HRTF, in its own frame."""
        if self.array.shell is None:
            return _bare(round(self.spacing, 4))
        responses = self.array.arriving(rays(AZIMUTHS + self.facing_deg))[:, list(self.ears)]
        level = np.sqrt(np.mean(np.sum(responses**2, axis=-1)))
        return Head(responses / level, self.array.name)

    def azimuth(self, azimuth_deg: float, elevation_deg: float = math.nan) -> float:
        """The azimuth in its own frame that a source in this direction seems to have."""
        azimuth, (x, y, z) = math.radians(azimuth_deg), self.span.tolist()
        elevation = 0.0 if math.isnan(elevation_deg) else math.radians(elevation_deg)
        level = x * math.cos(azimuth) + y * math.sin(azimuth)
        sine = (level * math.cos(elevation) + z * math.sin(elevation)) / self.spacing
        lateral = math.degrees(math.asin(min(max(sine, -1), 1)))
        ahead = math.cos(math.radians(azimuth_deg - self.facing_deg)) >= 0
        return lateral if ahead else mirror(lateral)


def usable_pairs(array: "MicArray") -> list[Pair]:
    """Every pair of working microphones whose spacing the networks know, the best first."""
    low, high = SPACING_LIMITS_M
    pairs = []
    for ears in combinations(array.working, 2):
        x, y, _ = array.positions[ears[0]] - array.positions[ears[1]]
        candidate = Pair(array, ears if (round(y, 4), -x) > (0, 0) else (ears[1], ears[0]))
        if math.hypot(x, y) >= low - 1e-6 and candidate.spacing <= high:
            pairs.append(candidate)
    # The channels settle a tie, so that the order of a table's rows does not matter.
    pairs.sort(key=lambda x: [array.channels[ear] for ear in x.ears])
    return sorted(pairs, key=lambda x: -round(_merit(x), 5))


def listening_pairs(array: "MicArray") -> list[Pair]:
    """The best pair, and the best that lies across it. On a line, that is the second best."""
    first, *others = usable_pairs(array)

    def across(other: Pair) -> float:
        turn = math.radians(other.facing_deg - first.facing_deg)
        return round(_merit(other) * (0.1 + abs(math.sin(turn))), 5)

    return [first, max(others, key=across)] if others else [first]


def separation(ears: Ears, target: Direction, interferers: Sequence[Direction]) -> float:
    """How well a pair tells a source from the nearest of some others, as a delay in seconds."""
    sine, *others = (math.sin(math.radians(ears.azimuth(*x))) for x in (target, *interferers))
    width = min(ears.head.max_delay, BEST_SPACING_M / SPEED_OF_SOUND)
    return round(width * min([1.0, *(abs(sine - other) for other in others)]), 6)


def _merit(candidate: Pair) -> float:
    width = math.hypot(*candidate.span[:2])
    merit = min(width, BEST_SPACING_M) - 0.1 * max(candidate.spacing - BEST_SPACING_M, 0)
    return merit * (SQUARE_BONUS if abs(candidate.facing_deg) < 1 else 1)


_bare = cache(pair)
