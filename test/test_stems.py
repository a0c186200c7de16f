"""The mixture's speech and its other sound, and when a new sound begins."""

import numpy as np

from biear_ros.ingest.intake import Intake
from biear_ros.separation.stems import Stem, Stems
from biear_training.data.speech_filter_sampler import present
from scenery import RATE, scene, siren, voice


def starts(*levels):
    """The updates in which a sound begins, in a stem that sounds where its level is above one."""
    stem, found = Stem(), set()
    for number, level in enumerate(levels, 1):
        spectra = np.full((2, 4, 401), level, np.complex64)
        stem.add(number, spectra, np.abs(spectra) ** 2, np.ones((4, 401)), float(level > 1))
        found.add(stem.since)
    return sorted(x for x in found if x > 0)


def split(audio):
    """The stems after this audio, and the updates in which the other sound was new."""
    stems, block, new = Stems(threads=1), None, set()
    for following in Intake(()).push(audio, RATE):
        stems.add(block := following.after(block), (0, 1), with_speech=True)
        new.add(stems.other.heard)
    return stems, new


def test_a_pause_ends_a_sound():
    assert starts(*[1] * 20, 2, 2, *[1] * 18, 2) == [21, 41]


def test_a_loud_sound_begins_afresh_over_an_uneven_background():
    assert starts(*[1, 1, 5, 5] * 5, *[50] * 10) == [3, 21]


def test_a_rising_attack_and_repeated_beeps_are_one_sound():
    assert starts(*[1] * 20, 5, 25, *[100, 100, 1, 1, 1] * 6) == [21]


def test_a_tone_over_a_talker_is_new_and_each_stem_keeps_its_own_part():
    talker = scene((voice(1, 5), 30))
    seconds = np.arange(len(talker)) / RATE
    tone = talker.std() * np.sin(2 * np.pi * 1300 * seconds) * (seconds > 3)
    stems, new = split(talker + tone[:, None])
    assert 31 <= min(x for x in new if x > 12) <= 34
    span = slice(56_000, 72_000)
    other, speech = (x.audio.samples(span.start, span.stop) for x in (stems.other, stems.speech))
    assert np.corrcoef(other, tone[span])[0, 1] > 0.85
    assert np.corrcoef(speech, talker[span, 0])[0, 1] > 0.85


def test_plain_speech_and_a_steady_noise_are_nothing_new_but_a_siren_is():
    noise = np.random.default_rng(0).normal(0, 0.01, (8 * RATE, 2))
    assert max(split(scene((voice(2, 5), -20)))[1]) <= 12
    assert max(split(noise)[1]) <= 12
    assert max(split(scene((siren(3), -20)))[1]) >= 28


def test_a_steady_sound_is_labelled_new_only_until_it_has_become_the_background():
    other = np.ones((400, 200))
    other[160:] = 100
    new, speech = present(np.zeros_like(other), other).T
    assert np.flatnonzero(new).tolist() == [*range(10), *range(40, 69)]
    assert not speech.any()
