"""A robot that speaks or plays, and a person who talks over it."""

from functools import cache

import numpy as np

from biear_ros.microphones.geometric import pair
from biear_ros.simulation.loudspeaker import played
from scenery import RATE, scene, voice

PAIR, SECONDS, PERSON_DEG, MOUTH_DEG = "pair:0.15", 9, 50, -20


def robots_voice(spans=((0.3, SECONDS),)):
    return 2 * voice(2, SECONDS, spans)


@cache
def person(azimuth=PERSON_DEG, start=6.0):
    """Audio [frames, 2], with the microphones' noise."""
    talk = np.roll(voice(1, SECONDS, [(0, SECONDS - start)]), round(start * RATE))
    return 0.2 * scene((talk, azimuth), head=pair(0.15)) + noise()


def noise():
    return np.random.default_rng(1).normal(0, 1e-4, (SECONDS * RATE, 2)).astype(np.float32)


def echo_of(reference, delay_s=0.08, drift_ppm=0, drive=2, azimuth=MOUTH_DEG):
    """It is some 18 dB over the person."""
    output = played(reference, delay_s, drift_ppm, drive)
    return scene((output, azimuth), head=pair(0.15), distance=0.25) * np.float32(1.3)


def with_reference(heard, reference):
    return np.column_stack([heard, reference]).astype(np.float32)


def interruptions(updates):
    return [(x.time, y.source.azimuth_deg) for x in updates for y in x.interruptions]


def level_db(audio):
    return 10 * np.log10(np.mean(np.square(audio)))
