"""Enrolling somebody from clips of their speech."""

from collections.abc import Sequence

import numpy as np

from biear_ros.config import ListenerConfig
from biear_ros.models.voice_model import VoiceModel
from biear_ros.paths import user_path
from biear_ros.people.chunks import chunks_of
from biear_ros.people.plda import Take
from biear_ros.people.register import Register
from biear_ros.units import Array

LEAST_SWING_DB = 8.0  # Speech rises and falls by far more than this, and steady noise does not.


def enrol_clips(name: str, clips: Sequence[Array], config: ListenerConfig) -> str:
    """Add mono clips at 16 kHz to the file `config.people`. The answer is the stored name."""
    model = VoiceModel(config.voice_model, config.threads)
    takes = []
    for clip in filter(holds_speech, clips):
        if chunks := [Take(x.embedding, x.seconds) for x in chunks_of(model, clip, 0, True)]:
            takes.append(Take.joined(chunks))
    return Register(user_path(config.people), model.name, model.size).enrol(name, takes)


def holds_speech(clip: Array) -> bool:
    """Whether its level swings as that of speech does."""
    powers = np.diff(clip)[: (len(clip) - 1) // 400 * 400].reshape(-1, 400).var(axis=1)
    if len(powers) < 10:
        return False
    quiet, loud = np.quantile(powers, [0.1, 0.95])
    return bool(loud > quiet * 10 ** (LEAST_SWING_DB / 10))
