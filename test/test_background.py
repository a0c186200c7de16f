"""Background talk and the focus, on tracks that are scripted without any audio."""

from dataclasses import replace

import numpy as np
import pytest

from biear_ros import BiearError, ListenerConfig, Track
from biear_ros.people.background import MAX_PLACES, Background
from biear_ros.people.focus import Focus
from biear_ros.types import Block, Pose

BLANK = Track(**dict.fromkeys(Track.__annotations__, 0) | {"speech_probability": 1.0})
TV, VISITOR, OTHER = (1, 90), (2, -30), (3, 30)


class Room:
    """A talker is an id, an azimuth, and maybe other fields of their track."""

    def __init__(self, **settings):
        config = ListenerConfig(**settings)
        self.background = Background(config)
        self.focus = Focus(config, self.background)
        self.number, self.tracks, self.marked = 0, {}, set()

    def talk(self, seconds, *talkers, **fields):
        """Give the ids that had the focus meanwhile."""
        focused = set()
        for _ in range(round(10 * seconds)):
            self.number += 1
            block = Block(number=self.number, audio=np.zeros((2, 0)), **fields)
            for id_, azimuth, *more in talkers:
                track = replace(BLANK, id=id_, azimuth_deg=azimuth, last_heard=block.time)
                self.tracks[id_] = replace(track, **more[0]) if more else track
            alive = [x for x in self.tracks.values() if block.time - x.last_heard < 8]
            tracks = self.background.marked(block, alive)
            self.marked = {x.id for x in tracks if x.background}
            chosen = self.focus.choose(tracks, tracks, (), block.time)
            focused.add(chosen.id if chosen else 0)
        return focused

    def attend(self, id_, person=""):
        self.focus.attend(id_, person, self.number / 10)


@pytest.fixture
def room():
    """The television has talked through a visitor."""
    room = Room()
    room.talk(15, TV)
    assert room.talk(3, TV, VISITOR) == {2}
    assert room.marked == {1}
    return room


def test_between_turns_the_focus_does_not_fall_back_to_the_television(room):
    assert 1 not in room.talk(25, TV)
    assert room.talk(1, TV, OTHER) == {3}
    room.talk(31, TV)
    assert room.talk(1, TV) == {1}
    assert room.talk(1, TV, VISITOR) == {2}


def test_a_long_talk_is_followed_and_is_no_background_even_with_questions():
    room = Room()
    for _ in range(4):
        room.talk(6, TV)
        assert room.talk(40, TV) == {1}
        room.talk(0.9, TV, VISITOR)
        room.talk(3, VISITOR)
        assert not room.marked


def test_a_remark_does_not_hand_the_focus_straight_back_to_a_monologue():
    room = Room()
    room.talk(15, TV)
    room.talk(0.6, TV, VISITOR)
    assert room.talk(4, TV) == {2}


def test_a_person_keeps_the_focus_until_they_pause():
    room = Room()
    room.talk(2, VISITOR)
    assert room.talk(3, VISITOR, (*OTHER, {"level_db": 10})) == {2}
    room.talk(0.3, OTHER)
    assert room.talk(1, OTHER) == {3}


@pytest.mark.parametrize("levels_db", [(-20, -30), (-30, -20)])
def test_of_two_who_begin_together_the_louder_gets_the_focus(levels_db):
    talkers = [(n, 60 * n, {"level_db": x}) for n, x in enumerate(levels_db, 1)]
    assert Room().talk(1, *talkers) == {1 + levels_db.index(-20)}


def test_who_talks_long_over_the_television_is_not_to_blame(room):
    room.talk(25, VISITOR)
    room.talk(25, VISITOR, TV)
    assert room.marked == {1}


@pytest.mark.parametrize("echo", [(2, 70), (2, -40, {"level_db": -10})])
def test_a_talker_does_not_talk_through_their_own_echo(echo):
    room = Room()
    room.talk(15, TV)
    room.talk(5, TV, echo)
    assert not room.marked


@pytest.mark.parametrize(("music_before", "marked"), [(False, {1}), (True, set())])
def test_talking_through_the_robot_counts_unless_the_robot_was_first(music_before, marked):
    room = Room()
    room.talk(2, robot_sounding=music_before)
    room.talk(25, TV, robot_sounding=music_before)
    room.talk(3, TV, robot_sounding=True)
    assert room.marked == marked


@pytest.mark.parametrize(("voices", "marked"), [(2, set()), (3, {1})])
def test_many_voices_show_a_television_that_is_alone(voices, marked):
    room = Room()
    for turn in range(6):
        room.talk(3, (*TV, {"person": f"person_{turn % voices}"}))
    assert room.marked == marked


def test_the_place_is_remembered_through_a_pause_a_turn_and_the_robots_speech(room):
    room.talk(12)
    room.talk(60, self_speech=True)
    room.talk(0.1, (7, 20), yaw=70)
    assert room.marked == {7}
    room.talk(100, yaw=70)
    room.talk(3, (8, 20), yaw=70)
    assert not room.marked
    room.talk(9, (8, 20), yaw=70)
    assert room.marked == {8}


def test_a_flip_between_front_and_back_is_no_move_and_a_walk_is_one():
    room = Room()
    room.talk(15, (1, 50))
    room.talk(3, (1, 130), VISITOR)
    assert room.marked == {1}
    room.talk(1, (1, 90))
    assert not room.marked


def test_a_base_that_drives_keeps_the_track_marked_and_leaves_the_place_behind(room):
    for step in range(1, 8):
        room.talk(1, (1, 90 + 8 * step), pose=Pose(0.3 * step, 0, 0))
    assert room.marked == {1}
    room.talk(9, pose=Pose(5, 0, 0))
    room.talk(1, (9, 146), pose=Pose(5, 0, 0))
    assert not room.marked


def test_memory_is_bounded():
    room = Room()
    for id_ in range(1, 3 * MAX_PLACES):
        room.talk(0.1, (id_, 0), pose=Pose(2.0 * id_, 0, 0))
    assert len(room.background._places) == len(room.background._place_of) == MAX_PLACES


@pytest.mark.parametrize("ignore", ["60 to 100", " 100° TO 60°; 170..\N{MINUS SIGN}170,"])
def test_an_ignored_sector_is_background_at_once_and_never_has_the_focus(ignore):
    room = Room(ignore=ignore)
    assert room.talk(0.1, TV) == {0}
    assert room.marked == {1}
    assert room.talk(60, (1, 0), yaw=90) == {0}
    assert room.talk(1, (2, -90), yaw=90) == {2}


@pytest.mark.parametrize("ignore", ["60", "60-100", "60 to 60", "60,5 to 100", "0 to 400"])
def test_an_unclear_sector_is_refused(ignore):
    with pytest.raises(BiearError, match=r"ignore.*60 to 100"):
        ListenerConfig(ignore=ignore)


def test_who_is_attended_to_keeps_the_focus_until_a_while_after_their_last_word():
    room = Room(attention_seconds=5)
    room.talk(1, VISITOR)
    room.talk(1, OTHER)
    room.attend(2)
    assert room.talk(4, OTHER) | room.talk(1, VISITOR) | room.talk(4.9, OTHER) == {2}
    room.talk(0.2, OTHER)
    assert room.talk(1, OTHER) == {3}


def test_attention_follows_the_person_and_not_who_takes_their_place():
    room = Room()
    room.talk(1, VISITOR)
    room.attend(2)
    room.talk(1, (*VISITOR, {"person": "Ada"}))
    assert room.talk(1, (5, 120, {"person": "Ada"}), (*VISITOR, {"person": "Bob"})) == {5}


def test_a_television_that_has_said_the_wake_phrase_loses_the_attention():
    room = Room()
    room.talk(15, TV)
    room.attend(1)
    room.talk(2.2, TV, VISITOR)
    assert room.talk(1, TV, VISITOR) == {2}
