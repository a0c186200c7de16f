"""Several cues for one label, and teaching the sound that the robot has just heard."""

import numpy as np
import pytest

from biear_ros import BiearError, Listener, Prompt
from biear_ros.prompts.prompt import MAX_CUES
from biear_ros.prompts.recent_sound import RecentSound
from biear_ros.prompts.signature import signature
from scenery import RATE, scene, siren, voice


def ding_dong(first_hz, second_hz):
    """Two notes that die away, after a second and a half of silence."""
    seconds = np.arange(RATE) / RATE
    notes = [
        np.exp(-3 * seconds) * sum(np.sin(2 * np.pi * x * hertz * seconds) / x for x in (1, 2.7))
        for hertz in (first_hz, second_hz)
    ]
    return np.concatenate([np.zeros(3 * RATE // 2), *notes, np.zeros(RATE)])


def events(listener, *sources):
    listener.reset()
    return [x.prompt for update in listener.push(scene(*sources)) for x in update.events]


def test_a_bell_that_is_taught_by_ringing_is_told_from_other_bells(clap):
    listener, own = Listener(), ding_dong(660, 523)
    for azimuth in (40, 30, 50):
        listener.push(scene((own, azimuth)))
        taught = listener.teach("my bell")
    assert (len(taught.cues), listener.prompts) == (3, (taught,))
    assert events(listener, (own, -60)) == ["my bell"]
    assert events(listener, (own, -60), (voice(1, 4.5), 20)) == ["my bell"]
    assert not events(listener, (ding_dong(784, 622), 40))
    assert not events(listener, (ding_dong(587, 466), 40))


def test_teaching_keeps_a_prompts_text_and_threshold_and_never_uses_one_ring_twice(clap):
    listener = Listener()
    listener.set_prompts([Prompt("a doorbell", label="door", threshold=0.7), "a dog"])
    listener.push(scene((ding_dong(660, 523), 0)))
    taught = listener.teach("door")
    assert (taught.text, taught.threshold, len(taught.cues)) == ("a doorbell", 0.7, 1)
    with pytest.raises(BiearError, match="No new audio"):
        listener.teach("door")
    assert [x.label for x in listener.prompts] == ["door", "a dog"]
    with pytest.raises(BiearError, match="Give the sound a label"):
        listener.teach(" ", siren(1))


def test_only_cues_of_one_sound_have_a_signature_and_a_stray_one_is_left_out():
    own, other = ding_dong(660, 523), ding_dong(784, 622)
    sets = [[own], [own, other], [own, own], [own, other, own], [own, own, other, siren(2)]]
    assert [len(signature(cues)) for cues in sets] == [0, 0, 2, 2, 0]


def recently(*sounds):
    recent = RecentSound()
    audio = np.concatenate(sounds)
    audio += np.random.default_rng(0).normal(0, 1e-4, len(audio))
    for update in audio.reshape(-1, 1600):
        recent.add(update.astype(np.float32))
    return recent


def test_the_ring_is_taken_and_not_a_louder_word_before_it_or_a_click_after_it():
    word, bell, click = voice(2, 1), 0.01 * ding_dong(660, 523), np.eye(1, RATE, RATE // 2)[0]
    cue = recently(np.zeros(RATE), 0.2 * word / word.std(), bell, 0.1 * click).loudest()
    assert len(cue) == pytest.approx(2.2 * RATE, abs=0.25 * RATE)
    assert np.abs(np.fft.rfft(cue, 10 * RATE)).argmax() in (5230, 6600)
    with pytest.raises(BiearError, match="but speech"):
        recently(np.zeros(RATE), word, np.zeros(RATE)).loudest()


def test_cues_are_limited_in_number_and_each_is_checked():
    prompt = Prompt("a bell")
    with pytest.raises(BiearError, match="silent"):
        prompt.with_cue(np.zeros(RATE), RATE)
    with pytest.raises(BiearError, match="with_cue"):
        Prompt(cue=[siren(1), siren(2)])
    for _ in range(MAX_CUES):
        prompt = prompt.with_cue(siren(1), RATE)
    with pytest.raises(BiearError, match="which is the limit"):
        prompt.with_cue(siren(1), RATE)
