"""Which sounds are scored when the engine is slow, and how scores become targets and events."""

from dataclasses import replace

import pytest

from biear_ros import ListenerConfig, Prompt, Track
from biear_ros.prompts.events import Events
from biear_ros.prompts.evidence import Evidence, Match, targets
from biear_ros.prompts.resting import awake
from biear_ros.prompts.scheduler import Scheduler
from biear_ros.prompts.sounds import OTHER_STEM, SPEECH_STEM, Sound, Sounds

PROMPT = Prompt("a dog")


def track(id_, since, heard, **more):
    fields = {"id": id_, "active": True, "active_since": since / 10, "last_heard": heard / 10}
    return Track(**dict.fromkeys(Track.__dataclass_fields__, 0) | fields | more)


def sound(id_, since, heard, **more):
    return Sound(id_, since, heard, track(id_, since, heard, **more) if id_ > 0 else None)


def backlog():
    """Ten seconds without a scorer: a talker throughout, and a knock in update 20.

    A job's segment is the update in which it was cut.
    """
    scheduler = Scheduler()
    for now in range(1, 101):
        sounds = [sound(1, 1, now), *[sound(2, 20, 21)] * (21 <= now <= 30)]
        scheduler.note(sounds, lambda _, now=now: now, now)
    return list(iter(scheduler.take, None))


def scored(evidence, source, odds, prompt=PROMPT):
    evidence.add(source, 30, {prompt: odds}, now=30)
    return evidence


def evidence_of(source, *answers):
    evidence = Evidence(ListenerConfig())
    for odds in answers:
        scored(evidence, source, odds)
    return evidence


def found(evidence, *sounds):
    return [match.sound.id for match in evidence.matches(sounds, [PROMPT], now=31)]


def test_a_long_sound_skips_and_a_knock_is_kept_until_it_is_scored():
    talker, knock = backlog()
    assert (talker.sounds[0].id, talker.segment) == (1, 100)
    assert (knock.sounds[0].id, knock.segment) == (2, 30)


def test_a_knock_that_is_scored_late_is_a_target_for_a_while():
    evidence, prompts = Evidence(ListenerConfig()), [Prompt("a knock"), Prompt("a dog")]
    evidence.add(sound(2, 20, 21), 30, dict(zip(prompts, [4.0, -4.0], strict=True)), now=100)
    [target] = targets(evidence.matches([], prompts, now=101))
    assert (target.prompt, target.source.id, target.source.active) == ("a knock", 2, False)
    assert not evidence.matches([], prompts, now=1000)


def test_a_lasting_sound_is_scored_less_and_less_often_and_a_new_one_first():
    scheduler, taken = Scheduler(), []
    for now in range(1, 72):
        sounds = [sound(1, 1, now), *[sound(2, 46, now)] * (46 <= now <= 50)]
        scheduler.note(sounds, lambda *_: "a segment", now)
        if job := scheduler.take():
            taken.append((now, job.sounds[0].id))
    assert taken == [(4, 1), (10, 1), (19, 1), (31, 1), (49, 2), (50, 1), (68, 1)]


def test_one_poor_score_does_not_end_a_target_but_several_do():
    dog = sound(1, 1, 30)
    assert found(evidence_of(dog, 3, 3, -2), dog) == [1]
    assert found(evidence_of(dog, 3, 3, -2, -2, -2), dog) == []


def test_evidence_does_not_pass_to_the_next_sound_of_a_track():
    bell, visitor = sound(1, 1, 10), sound(1, 25, 30)
    assert found(evidence_of(bell, 9, 9), visitor) == []
    assert found(scored(evidence_of(bell, 9, 9), visitor, -1), visitor) == []


def test_a_track_that_turns_to_speech_has_a_new_sound_at_once():
    sounds = Sounds()
    starts = [
        sounds.of([track(1, 1, now, speech_probability=speech)], None)[0].since
        for now, speech in [(10, 0.1), (11, 0.5), (12, 0.9), (13, 0.6), (14, 0.9)]
    ]
    assert starts == [1, 1, 10, 10, 10]


@pytest.mark.parametrize(("heard", "expected"), [(30, [1]), (10, [1, 2])])
def test_a_track_loses_to_a_better_one_only_if_they_sound_together(heard, expected):
    dog, other = sound(1, 15, 30), sound(2, 1, heard)
    assert found(scored(evidence_of(dog, 5), other, 1), dog, other) == expected


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        (sound(1, 23, 30), [1]),  # It began with the stem's sound, and is not yet scored.
        (sound(1, 23, 30, speech_probability=0.9), [OTHER_STEM]),
        (sound(1, 1, 30), [OTHER_STEM]),
    ],
)
def test_a_stems_match_names_the_track_that_began_with_it_and_no_other(other, expected):
    stem = sound(OTHER_STEM, 22, 30)
    assert found(evidence_of(stem, 4), stem, other) == expected


def test_a_track_that_disagrees_with_its_stem_weakens_it_and_a_weak_one_is_raised():
    stem, cat = sound(OTHER_STEM, 22, 30), sound(1, 23, 30)
    for own, sure in ((-3, False), (1.5, True)):
        [match] = scored(evidence_of(stem, 2.8), cat, own).matches([stem, cat], [PROMPT], now=31)
        assert (match.sound, match.sure) == (cat, sure)


def test_the_mixture_of_two_tracks_lends_its_score_to_neither():
    stem, one, other = sound(OTHER_STEM, 22, 30), sound(1, 23, 30), sound(2, 22, 30)
    assert found(scored(evidence_of(stem, 4), one, -1), stem, one, other) == []


def test_only_what_is_new_or_what_a_prompt_is_about_is_scored():
    def ids(*sounds, about_voices=False, prompted=1):
        return [x.id for x in awake(sounds, about_voices, prompted, now=100)]

    talker, fan = sound(1, 90, 100, speech_probability=0.9), sound(2, 1, 100)
    voice, bell = sound(SPEECH_STEM, 90, 100), sound(OTHER_STEM, 98, 100)
    assert ids(talker, fan, voice) == []
    assert ids(talker, fan, voice, about_voices=True) == [1]
    assert ids(voice, about_voices=True) == [SPEECH_STEM]
    assert ids(talker, fan, prompted=95) == [2]
    assert ids(talker, fan, bell) == [1, 2, OTHER_STEM]


def test_a_target_whose_track_has_ended_turns_with_the_head():
    knock = sound(1, 20, 22, azimuth_deg=40, mirror_azimuth_deg=140)
    evidence = Evidence(ListenerConfig())
    for yaw in (0, 10):  # The head turns by 10° while the segment waits for its score.
        evidence.move_on(yaw, paused=False)
    evidence.add(knock, 29, {PROMPT: 4.0}, now=30)
    evidence.move_on(30, paused=False)
    [target] = targets(evidence.matches([], [PROMPT], now=31))
    assert (target.source.azimuth_deg, target.source.mirror_azimuth_deg) == (10, 110)


@pytest.mark.parametrize(
    ("odds", "threshold", "expected"),
    [(-1, None, []), (1, None, [False]), (5, None, [True]), (-1, 0.2, [True]), (3, 0.99, [])],
)
def test_an_event_needs_more_than_a_target_unless_the_prompt_has_its_own_threshold(
    odds, threshold, expected
):
    dog, prompt = sound(1, 1, 30), Prompt("a dog", threshold=threshold)
    evidence = scored(Evidence(ListenerConfig()), dog, odds, prompt)
    assert [x.sure for x in evidence.matches([dog], [prompt], now=31)] == expected


def match(source, sure=True):
    return Match("a dog", 0.9, sure, source.heard, source)


def test_a_sound_raises_one_event_however_long_it_lasts_and_another_after_a_long_pause():
    events = Events()
    barks = [(1, 5), (1, 20), (40, 45)]
    raised = [events.raised([match(sound(1, *bark))]) for bark in barks]
    raised += [events.raised([match(sound(1, 60, now))]) for now in range(65, 200, 18)]
    raised += [events.raised([match(sound(1, 240, 245))])]
    assert [x.start for found in raised for x in found] == [0.0, 23.9]


def test_a_weak_match_raises_no_event_but_keeps_one_going():
    events = Events()
    assert not events.raised([match(sound(1, 1, 5), sure=False)])
    assert events.raised([match(sound(1, 1, 10))])
    for now in range(20, 100, 10):
        assert not events.raised([match(sound(1, 1, now), sure=False)])
    assert not events.raised([match(sound(1, 1, 100))])


def test_a_sound_with_a_track_and_its_stem_are_one_event_with_the_track():
    [event] = Events().raised([match(sound(0, 1, 5)), match(sound(3, 1, 5))])
    assert event.source.id == 3


def test_a_sound_that_lasts_through_the_robots_own_speech_is_one_event():
    events, before = Events(), sound(1, 1, 10)
    assert events.raised([match(before)])
    for _ in range(50):
        events.pause()
    assert not events.raised([match(replace(before, since=62, heard=66))])


def test_a_prompt_that_is_removed_and_set_again_raises_a_new_event():
    events, bark = Events(), match(sound(1, 1, 10))
    assert events.raised([bark])
    events.keep_only({"a dog"})
    assert not events.raised([bark])
    events.keep_only({"a cat"})
    assert events.raised([bark])


def test_a_target_stays_through_a_dip_that_would_not_begin_one():
    dog = sound(1, 1, 30)
    evidence = evidence_of(dog, 1.0)
    assert found(evidence, dog) == [1]
    assert found(scored(evidence, dog, -2.0), dog) == [1]
    assert not found(evidence_of(dog, 1.0, -2.0), dog)
    assert not found(scored(evidence, dog, -6.0), dog)


def test_a_raised_threshold_applies_at_once():
    dog = sound(1, 1, 30)
    evidence = evidence_of(dog, 1.0)
    assert found(evidence, dog) == [1]
    evidence.config = ListenerConfig(prompt_threshold=0.8)
    assert not found(evidence, dog)
