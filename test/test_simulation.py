from dataclasses import replace

import numpy as np
import pyroomacoustics
import pytest
from scipy import signal

from biear_ros.microphones.geometric import pair, sphere
from biear_ros.simulation.rooms import diffuse
from biear_ros.simulation.scenes import Source, activity, render
from scenery import OFFICE, RATE, voice


def response(room, distance=1.5, **source):
    click = np.zeros(2 * RATE, np.float32)
    click[100] = 1
    return render(
        Source(click, np.full(20, 40.0), distance, **source),
        pair(0.2),
        room,
        np.random.default_rng(0),
    )


def test_image_sources_are_those_of_pyroomacoustics():
    source = OFFICE.position(40, 1.5)
    room = pyroomacoustics.ShoeBox(OFFICE.size, max_order=4)
    room.add_source(source).add_microphone(OFFICE.listener).image_source_model()
    ours, theirs = OFFICE.images(source)[0], room.sources[0].images.T
    assert len(ours) == len(theirs)
    assert np.linalg.norm(ours[:, None] - theirs, axis=-1).min(axis=0).max() < 1e-4


@pytest.mark.parametrize("t60", [0.4, 0.9])
def test_a_room_rings_for_its_t60(t60):
    heard = response(replace(OFFICE, t60=t60, treble=1.0))[0]
    assert pyroomacoustics.experimental.measure_rt60(heard, RATE, 30) == pytest.approx(t60, rel=0.2)


def test_reverberation_grows_6_db_against_the_direct_sound_as_distance_doubles():
    near, far = (np.sum(response(OFFICE, distance)[:, 1500:] ** 2) for distance in (0.5, 1.0))
    assert 10 * np.log10(far / near) == pytest.approx(6, abs=1)


def test_a_loudspeaker_sends_less_treble_into_the_room():
    mouth, loudspeaker = (
        np.abs(np.fft.rfft(response(OFFICE, beaming_db=x)[0, 300:])) ** 2 for x in (0, 8)
    )
    assert loudspeaker[:400].sum() / mouth[:400].sum() > 0.8
    assert 10 * np.log10(loudspeaker[8000:].sum() / mouth[8000:].sum()) == pytest.approx(-7, abs=1)


def test_a_source_on_the_left_reaches_the_left_ear_first():
    left, right = np.abs(response(None)).argmax(axis=1)
    assert right - left == round(0.2 * np.sin(np.radians(40)) / 343 * RATE)


def test_a_sphere_has_woodworths_delay_and_a_shadow():
    head = sphere(0.18)
    assert head.delays[90] == pytest.approx(0.09 / 343 * (1 + np.pi / 2), rel=0.1)
    assert np.sum(head.responses[60, 0] ** 2) > 4 * np.sum(head.responses[60, 1] ** 2)


def test_diffuse_noise_has_the_coherence_of_a_diffuse_field():
    left, right = diffuse(pair(0.1), np.random.default_rng(0).standard_normal((2, 20 * RATE)))
    hertz, coherence = signal.coherence(left, right, RATE)
    np.testing.assert_allclose(
        coherence[1:100], np.sinc(2 * hertz[1:100] * 0.1 / 343) ** 2, atol=0.05
    )


def test_activity_follows_the_signal():
    sounding = activity(voice(1, 4, [(1, 3)]))
    assert not sounding[:10].any()
    assert not sounding[30:].any()
    assert sounding[10:30].mean() > 0.7
