"""When the sound that no track explains begins."""

import numpy as np

from biear_ros.ingest.intake import Intake
from biear_ros.separation.streams import KeptAudio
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


def test_what_a_track_explains_is_taken_out_and_the_rest_is_kept():
    seconds = np.arange(16_000) / 16_000
    tracked, other = (0.1 * np.sin(2 * np.pi * hertz * seconds) for hertz in (500, 2000))
    track, untracked, block = KeptAudio(), UntrackedAudio(), None
    track.keep(tracked, len(tracked))
    for new in Intake(()).push(np.stack([tracked + other] * 2, axis=1), 16_000):
        untracked.add(block := new.after(block), [track])
    left = untracked.samples(4000, 12_000)
    gains = [left @ x[4000:12_000] / (x[4000:12_000] @ x[4000:12_000]) for x in (tracked, other)]
    np.testing.assert_allclose(gains, [0.05, 1], atol=0.02)
