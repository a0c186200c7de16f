"""When the sound that no track explains begins."""


import numpy as np

from biear_ros.ingest.intake import Intake
from biear_ros.separation.untracked import UntrackedAudio


def starts(*levels):
    """The updates in which a sound begins, in noise that has these levels, one for each update."""
    rng, untracked, found = np.random.default_rng(0), UntrackedAudio(), set()
    audio = np.vstack([rng.normal(0, 1e-3 * level, (2, 1600)).T for level in levels])
    for block in Intake(()).push(audio, 16_000):
        untracked.add(block, [])
        found.add(untracked.since)
    return sorted(x for x in found if x > 0)


def test_a_steady_background_is_no_sound_and_a_pause_ends_one():
    assert starts(*[1] * 20, 10, 10, *[1] * 18, 10) == [21, 41]


def test_a_loud_sound_begins_afresh_over_an_uneven_background():
    assert starts(*[1, 1, 5, 5] * 5, *[50] * 10) == [3, 21]


def test_a_rising_attack_and_repeated_beeps_are_one_sound():
    assert starts(*[1] * 20, 5, 25, *[100, 100, 1, 1, 1] * 6) == [21]
