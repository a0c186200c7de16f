"""Cuts speech into chunks that end at pauses, so that a change of voice falls between two."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from biear_ros.models.voice_model import VoiceModel
from biear_ros.units import SAMPLE_RATE, Array

FRAME = 400  # samples. All other lengths count these frames.
RANGE_DB = 27.0  # A frame has voice if it is this near to the level of the loud ones.
FULL, ENOUGH, LEAST = 36, 20, 12  # of voice: in a chunk, in one before a pause, and in the last
PAUSE = 5
DIP_WITHIN = 12  # A full chunk ends at the quietest frame this far before or after.


@dataclass(frozen=True)
class Chunk:
    """Its ends are sample indices, and `seconds` counts only its voice."""

    start: int
    end: int
    seconds: float
    embedding: Array


def chunks_of(model: VoiceModel, samples: Array, start: int, has_ended: bool) -> Iterator[Chunk]:
    """The chunks that are complete in some speech, which begins at the index `start`."""
    frames = samples[: len(samples) // FRAME * FRAME].reshape(-1, FRAME)
    powers = np.square(frames, dtype=float).mean(axis=1)
    loud = np.sum(powers**2) / (powers.sum() + 1e-30)
    voiced, first = powers > loud * 10 ** (-RANGE_DB / 10), 0
    while end := _end(powers[first:], voiced[first:], has_ended):
        own = frames[first : first + end][voiced[first : first + end]].ravel()
        span = (start + first * FRAME, start + (first + end) * FRAME)
        yield Chunk(*span, len(own) / SAMPLE_RATE, model.embed(own))
        first += end


def _end(powers: Array, voiced: Array, has_ended: bool) -> int:
    """How many frames the first chunk has, or 0 if it is not complete."""
    counts = np.cumsum(voiced)
    if not len(counts):
        return 0
    pauses = (counts[PAUSE:] == counts[:-PAUSE]) & (counts[PAUSE:] >= ENOUGH)
    full = int(np.searchsorted(counts, FULL))
    if pauses[: full + DIP_WITHIN - PAUSE].any():
        return int(pauses.argmax()) + PAUSE
    if full + DIP_WITHIN <= len(counts):
        first = full - DIP_WITHIN
        return first + int(powers[first : full + DIP_WITHIN].argmin()) + 1
    return len(counts) if has_ended and counts[-1] >= LEAST else 0
