"""What is said of one track: its share of the sound, its side and its kind."""

import numpy as np
import pytest

from biear_ros import ListenerConfig
from biear_ros.ingest.intake import Intake
from biear_ros.microphones.head import Head
from biear_ros.tracking.describer import Describer
from biear_ros.tracking.directional_features import FINE_HZ, DirectionalFeatures, cells
from biear_ros.tracking.track_classifier import TrackClassifier
from biear_ros.tracking.tracker import Tracker
from biear_ros.types import Block, Detection
from scenery import RATE, generic, scene, voice


def describer_of(audio, head):
    describer = Describer(ListenerConfig(), head)
    for block in Intake(()).push(audio, RATE):
        describer.hear(block)
    return describer


@pytest.mark.parametrize("azimuth", [8, 50, 172, -130])
def test_exact_fit_tells_the_side_on_a_measured_head_in_a_dry_room(azimuth):
    measured = Head(generic().responses, "measured")
    odds = describer_of(scene((voice(1, 2), azimuth), room=None), measured).odds_ahead(azimuth)
    assert odds * np.sign(90 - abs(azimuth)) > 1


def test_exact_fit_says_nothing_on_the_generic_head():
    assert describer_of(scene((voice(1, 2), 50), room=None), generic()).odds_ahead(50) == 0


def test_the_mask_takes_an_interferer_out_of_a_tracks_features():
    time = np.arange(2 * RATE) / RATE
    own, other = (0.1 * np.sin(2 * np.pi * hertz * time) for hertz in (1000, 1500))
    window = cells(scene((own, 50), (other, -40), room=None).T)[:, -80:]
    features = DirectionalFeatures(generic(), spatial=True)
    bands = [np.abs(FINE_HZ - hertz).argmin() for hertz in (1000, 1500)]

    def lead_db(interferers):
        levels = features(window, 50, interferers)[0][:, bands].mean(axis=0)
        return (levels[0] - levels[1]) * 4 * 10 / np.log(10)

    assert lead_db([-40]) > lead_db([]) + 15


def test_a_voice_from_elsewhere_does_not_make_a_noise_speech():
    noise = np.random.default_rng(0).normal(0, 0.02, 2 * RATE)
    describer = describer_of(scene((voice(1, 2), 50), (noise, -40)), generic())
    assert describer.describe(50, [-40]) > 0.9
    assert describer.describe(-40, [50]) < 0.1


def classified(monkeypatch, said):
    """A track's speech probabilities and its descriptions, if both models give `said` in turn."""
    classifier, asked, probabilities = TrackClassifier(ListenerConfig(), generic()), [], []
    tracker = Tracker(ListenerConfig(), generic())

    def describe(*_):
        asked.append(number)
        return said[number - 1]

    monkeypatch.setattr(Describer, "describe", describe)
    for number, speech in enumerate(said, 1):
        block = Block(number=number, audio=np.zeros((2, 1600), np.float32))
        tracker.update(block, [Detection(20, 1, 2, 0.95, 1, speech, -30)])
        tracker.observe(classifier.classify(block, tracker.states))
        probabilities += [track.speech_probability for track in tracker.report(block)]
    return np.array(probabilities), asked


def test_a_doubtful_start_is_a_sound_and_a_clear_one_a_speaker(monkeypatch):
    assert classified(monkeypatch, [0.55] * 10)[0].max() < 0.5
    assert classified(monkeypatch, [0.9] * 10)[0].min() > 0.5


def test_a_speaker_stays_one_through_a_doubtful_stretch(monkeypatch):
    assert classified(monkeypatch, [0.9] * 10 + [0.42] * 40)[0].min() > 0.5


def test_a_sure_track_is_seldom_described_but_a_change_is_noticed_at_once(monkeypatch):
    probabilities, asked = classified(monkeypatch, [0.02] * 37 + [0.99] * 10)
    assert [x for x in asked if x < 38] == [2, 3, 4, 5, 25]
    assert probabilities[40:].min() > 0.5
