"""Visitors beside a television: the focus, the flag `background`, and the words."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from itertools import cycle

import numpy as np

from biear_ros import Update, Utterance
from biear_ros.config import TranscriberConfig
from biear_ros.simulation.scenes import activity
from biear_ros.units import SAMPLE_RATE, UPDATE_SAMPLES, Array
from biear_ros.words.transcriber import Transcriber
from biear_ros.words.wake import words_of
from biear_training.benchmark.meeting_room import (
    PAIR,
    ROOM,
    SMALL_PAIR,
    MeetingRoom,
    measure_scenes,
)
from biear_training.benchmark.protocol import Case, Settings, Suite
from biear_training.benchmark.scenes import Generator, through
from biear_training.benchmark.shoeboxes import SQUARE
from biear_training.benchmark.words import word_errors

SECONDS, SETTLED_SECONDS, SNR_DB = 60, 15, 30.0
PEOPLE = 3  # The television has the place and the voices after theirs.
STREAM = 33  # of random numbers
HEADS = {"square": SQUARE, "pair": PAIR, "room": ROOM}


@dataclass(frozen=True)
class Turn:
    """`start` is a sample index."""

    person: int
    start: int
    samples: Array

    @property
    def span(self) -> slice:
        """Its samples in the scene."""
        return slice(self.start, self.start + len(self.samples))


@dataclass(frozen=True)
class Heard:
    """A scene, and what the listener made of it."""

    turns: list[Turn]
    updates: list[Update]
    utterances: list[Utterance]
    place_of: Callable[[float], int]  # by an azimuth


def suite(settings: Settings) -> Suite:
    """The size is a number of scenes of a minute."""
    scenes = {"television": _television, "lively": _lively}
    long_talk = Case(partial(measure_scenes, settings, _long_talk, SMALL_PAIR, STREAM))
    return {"long_talk": long_talk} | {
        f"{name}_{place}": Case(partial(measure_scenes, settings, scene, head, STREAM))
        for name, scene in scenes.items()
        for place, head in HEADS.items()
    }


def turns_of(room: MeetingRoom, rng: Generator, is_lively: bool) -> Iterator[Turn]:
    """Lively talkers overlap by up to a second, and say a word or two into each other's turns."""
    start, person = 0.5 if is_lively else rng.uniform(SETTLED_SECONDS, SETTLED_SECONDS + 3), 0
    while (end := start + rng.uniform(*((1, 14) if is_lively else (2, 5)))) < SECONDS - 1:
        yield Turn(person, round(start * SAMPLE_RATE), room.speech(person, end - start))
        person = (person + int(rng.integers(1, PEOPLE))) % PEOPLE
        if is_lively and end - start > 4:
            remark = round(rng.uniform(start + 1, end - 2) * SAMPLE_RATE)
            yield Turn(person, remark, room.speech(person, 0.6))
        start = end + rng.uniform(*((-1, 0.5) if is_lively else (0.6, 5)))


def hear(room: MeetingRoom, rng: Generator, is_lively: bool) -> Heard:
    """The programme is 0 to 10 dB under the visitors, and has a new voice every 3 to 9 s."""
    places, turns = room.places(PEOPLE + 1), list(turns_of(room, rng, is_lively))
    signals = np.zeros((PEOPLE + 1, SECONDS * SAMPLE_RATE), np.float32)
    for turn in turns:
        signals[turn.person, turn.span] += turn.samples
    voices = cycle(range(PEOPLE, len(room.voices)))
    programme = [room.speech(next(voices), rng.uniform(3, 9)) for _ in range(SECONDS // 3)]
    gain = 0 if is_lively else 10 ** (rng.uniform(-10, 0) / 20)
    signals[PEOPLE] = gain * np.concatenate(programme)[: signals.shape[1]]
    reference = room.speech(0, 3)
    audio = sum(
        through(x, y) / through(reference, y).std()
        for x, (_, y) in zip(signals, places, strict=True)
    )
    listener = room.listener()
    listener.separate(utterances=True, focus=not is_lively)
    updates = listener.push(room.recorded(np.asarray(audio), SNR_DB))
    said = [*(x for update in updates for x in update.utterances), *listener.end_utterances()]
    return Heard(turns, updates, said, partial(room.nearest, places=places))


def _lively(room: MeetingRoom, rng: Generator) -> Counter[str]:
    said = hear(room, rng, is_lively=True).utterances
    return Counter(marked=sum(x.background for x in said), marked_of=len(said))


def _long_talk(room: MeetingRoom, rng: Generator) -> Counter[str]:
    places, talk = room.places(1), room.speech(0, SECONDS)
    audio, listener = through(talk, places[0][1]), room.listener()
    updates = listener.push(room.recorded(audio / audio.std(), SNR_DB))
    talking = [x for x in updates if any(track.last_heard == x.time for track in x.speakers)]
    said = [*(x for update in updates for x in update.utterances), *listener.end_utterances()]
    counts = Counter(marked=sum(x.background for x in said), marked_of=len(said))
    counts.update(followed=sum(map(_follows_the_loudest, talking)), followed_of=len(talking))
    return counts


def _follows_the_loudest(update: Update) -> bool:
    active = (x for x in update.speakers if x.active)
    return max(active, key=lambda x: x.level_db).id == update.focus_id


def _television(room: MeetingRoom, rng: Generator) -> Counter[str]:
    heard = hear(room, rng, is_lively=False)
    counts = attention(heard)
    counts.update(_words(heard, _transcriber(room.settings.whisper)))
    return counts


def attention(heard: Heard) -> Counter[str]:
    """What the live stream carries in each 100 ms, and which utterances are marked."""
    carried = {}
    for update in heard.updates:
        voice = update.focus
        for track in (x for x in update.speakers if voice and x.id == voice.id):
            assert voice
            carried[round(voice.start * SAMPLE_RATE) // UPDATE_SAMPLES] = heard.place_of(
                track.azimuth_deg
            )
    counts: Counter[str] = Counter()
    for turn in heard.turns:
        for number in turn.start // UPDATE_SAMPLES + np.flatnonzero(activity(turn.samples)):
            counts.update(carried=carried.get(int(number)) == turn.person, carried_of=1)
    later = range(heard.turns[0].start // UPDATE_SAMPLES, len(heard.updates))
    counts.update(
        on_programme=sum(carried.get(x) == PEOPLE for x in later), on_programme_of=len(later)
    )
    for said in (x for x in heard.utterances if x.end > SETTLED_SECONDS):
        name = (
            "programme_marked" if heard.place_of(said.azimuth_deg) == PEOPLE else "visitors_marked"
        )
        counts.update({name: said.background, f"{name}_of": 1})
    return counts


def _words(heard: Heard, transcriber: Transcriber) -> Counter[str]:
    """Against Whisper's reading of the dry turns. The focus is cut at the turns' true ends."""

    def words(samples: Array) -> list[str]:
        return words_of(transcriber.transcribe(samples).text) if samples.any() else []

    voices = [x.focus for x in heard.updates if x.focus]
    focus = np.concatenate([x.samples for x in voices])[round(-voices[0].start * SAMPLE_RATE) :]
    given = [
        (x, words(x.samples))
        for x in heard.utterances
        if not x.background and x.end > SETTLED_SECONDS
    ]
    counts: Counter[str] = Counter()
    for turn in heard.turns:
        true, start, end = (
            words(turn.samples),
            turn.start / SAMPLE_RATE,
            turn.span.stop / SAMPLE_RATE,
        )
        during = [
            (heard.place_of(x.azimuth_deg), y) for x, y in given if x.start < end and x.end > start
        ]
        own = [word for place, said in during if place == turn.person for word in said]
        others = {word for place, said in during if place != turn.person for word in said}
        counts.update(
            utterance_errors=word_errors(true, own),
            focus_errors=word_errors(true, words(focus[turn.start : turn.span.stop + 3200])),
            wrong_track=sum(x in others and x not in own for x in true),
        )
        counts.update(
            {f"{x}_of": len(true) for x in ("utterance_errors", "focus_errors", "wrong_track")}
        )
    return counts


@cache
def _transcriber(whisper: str) -> Transcriber:
    return Transcriber(TranscriberConfig(whisper=whisper))
