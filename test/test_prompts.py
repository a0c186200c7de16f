"""Prompts through the library and the command, with the real CLAP."""

from unittest.mock import patch

import numpy as np
import pytest

from biear_ros import BiearError, Listener, ListenerConfig, Prompt
from biear_ros.microphones.geometric import pair
from biear_ros.models.card import DEFAULT_CHECKPOINT
from biear_ros.prompts.prompt import distinct
from biear_training.data.prompted_sampler import paper_room
from scenery import RATE, scene, siren, voice

MAN, WOMAN = "a man speaking", "a woman speaking"
SIREN, DOG = "a siren wailing", "a dog barking"


@pytest.fixture(scope="module")
def listener(clap):
    listener = Listener()
    yield listener
    listener.close()


def ask(listener, audio, *prompts, chunk=RATE):
    listener.reset()
    listener.set_prompts(prompts)
    return [u for at in range(0, len(audio), chunk) for u in listener.push(audio[at : at + chunk])]


def found(update):
    """Each target's prompt, and its azimuth to the nearest 10°."""
    return [(x.prompt, round(x.source.azimuth_deg, -1)) for x in update.targets]


def test_each_prompt_finds_its_own_source_and_an_absent_sound_none(listener, talker_and_siren):
    updates = ask(listener, talker_and_siren, WOMAN, SIREN, DOG)
    assert found(updates[-1]) == [(WOMAN, 50), (SIREN, -40)]
    assert updates[-1].targets[0].source in updates[-1].speakers
    assert not any(x.prompt == DOG for update in updates for x in update.targets)


@pytest.mark.parametrize(("number", "right", "wrong"), [(1, WOMAN, MAN), (2, MAN, WOMAN)])
def test_a_man_and_a_woman_are_told_apart_with_both_prompts_or_one(listener, number, right, wrong):
    audio = scene((voice(number, 3), 30))
    assert found(ask(listener, audio, right, wrong)[-1]) == [(right, 30)]
    assert found(ask(listener, audio, wrong)[-1]) == []


def test_a_siren_that_gets_no_track_still_raises_one_event(clap):
    trackless = Listener(ListenerConfig(threshold=0.99))
    updates = ask(trackless, scene((np.append(np.zeros(RATE), siren(3)), -40)), SIREN, DOG)
    [event] = [event for update in updates for event in update.events]
    assert (event.prompt, event.source, round(event.start)) == (SIREN, None, 1)


def test_clap_and_the_separator_rest_through_talk_unless_a_prompt_is_about_voices(listener):
    def scorings(prompt):
        listener.reset()
        listener.set_prompts([prompt])
        listener.push(scene((voice(2, 3), 30)))
        with patch.object(worker := listener.selector.worker, "submit", wraps=worker.submit) as spy:
            listener.push(scene((voice(1, 5), -30)))
        return spy.call_count, bool(listener._separation._audio)

    assert scorings(SIREN) == (0, False)
    assert scorings(WOMAN) >= (3, True)


def test_a_cue_finds_its_source_at_any_rate_and_level(listener, talker_and_siren):
    cue = Prompt(cue=np.repeat(siren(1), 3) / 20, cue_sample_rate=48_000, label="サイレン")
    assert found(ask(listener, talker_and_siren, cue)[-1]) == [("サイレン", -40)]


def test_chunks_do_not_change_targets_and_prompts_do_not_change_speakers(
    listener, talker_and_siren
):
    whole, cut = (ask(listener, talker_and_siren, SIREN, chunk=n) for n in (10**6, 333))
    scores = [[[x.score for x in u.targets] for u in updates] for updates in (whole, cut)]
    assert scores[0] == scores[1]
    assert any(scores[0])
    plain = ask(listener, talker_and_siren)
    azimuths = [[[x.azimuth_deg for x in u.speakers] for u in run] for run in (whole, plain)]
    assert azimuths[0] == azimuths[1]


def test_a_new_prompt_is_answered_within_two_seconds_of_audio(listener, talker_and_siren):
    ask(listener, talker_and_siren)
    listener.set_prompts([SIREN])
    assert (SIREN, -40) in found(listener.push(talker_and_siren[: 2 * RATE])[-1])


def test_selecttsl_finds_a_talker_on_its_own_head_and_warns_on_another(clap):
    room = paper_room(np.random.default_rng(0))
    audio = scene((voice(1, 3), 50), (siren(3), -40), head=pair(0.2), room=room)
    own = Listener(ListenerConfig(head="pair:0.2", prompt_engine="selecttsl"))
    assert found(ask(own, audio, "a person speaking")[-1]) == [("a person speaking", 50)]
    assert own.prompt_status == ("ready", "")
    other = Listener(ListenerConfig(prompt_engine="selecttsl", prompt=DOG))
    assert "trained for the head pair:0.2, not generic" in other.prompt_status[1]


def test_another_kind_of_checkpoint_is_not_taken_for_selecttsl():
    config = ListenerConfig(prompt_engine="selecttsl", selecttsl=str(DEFAULT_CHECKPOINT))
    with pytest.raises(BiearError, match="not SelectTSL"):
        Listener(config).set_prompts([DOG])


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"text": " \n"}, "empty"),
        ({"text": "dog " * 100}, "limit of 300"),
        ({"cue": np.full(RATE, 0.5)}, "silent"),
        ({"cue": siren(0.05)}, "must last"),
        ({"cue": siren(31)}, "must last"),
        ({"cue": np.full(RATE, np.nan)}, "NaN"),
        ({"cue": np.ones((RATE, 2))}, "mono"),
        ({"cue": siren(1), "cue_sample_rate": 0}, "cue_sample_rate"),
        ({"cue": "bell.wav"}, "not a file's name"),
        ({"text": siren(1)}, "cue=samples"),
    ],
)
def test_a_bad_prompt_is_refused_with_its_cause(fields, cause):
    with pytest.raises(BiearError, match=cause):
        Prompt(**fields)


def test_different_prompts_with_one_label_are_all_kept():
    cues = [Prompt(cue=siren(seconds)) for seconds in (1, 2, 1, 3, 2)]
    kept = distinct(cues)
    assert [x.label for x in kept] == ["cue", "cue 2", "cue 3"]
    assert distinct(kept) == kept
    assert {x.label for x in cues} == {"cue"}


def test_prompts_are_limited_in_number_but_not_by_their_repeats():
    assert [x.label for x in distinct([DOG, f" {DOG}\n"] * 20)] == [DOG]
    with pytest.raises(BiearError, match="limit of 16"):
        distinct(map(str, range(17)))
