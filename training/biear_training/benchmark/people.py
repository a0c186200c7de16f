"""Knowing people by their voices, in the measured room and on a square of four."""

from collections import Counter
from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np

from biear_ros import Listener, Utterance
from biear_ros.config import SESSION
from biear_ros.people.enrolment import enrol_clips
from biear_ros.units import SAMPLE_RATE, Array
from biear_training.benchmark.meeting_room import ROOM, MeetingRoom, measure_scenes
from biear_training.benchmark.protocol import Case, Figures, Settings, Suite
from biear_training.benchmark.scenes import Generator, through
from biear_training.benchmark.shoeboxes import SQUARE
from biear_training.benchmark.speed import processor_seconds

SNR_DB = 15.0
PAUSE_SECONDS, HANDOVER_SECONDS = 1.2, 0.2
STREAM = 32  # of random numbers
ENROLMENT_SECONDS = 6


def suite(settings: Settings) -> Suite:
    """The size is a number of scenes, each with other people."""
    measures = {"joined": _joined, "enrolled": _enrolled, "in_line": _in_line}
    suite = {
        f"{name}_{place}": Case(
            partial(measure_scenes, settings, measure, head, STREAM), 3 if name == "in_line" else 1
        )
        for name, measure in measures.items()
        for place, head in {"room": ROOM, "square": SQUARE}.items()
    }
    return suite | {"cost": Case(partial(_cost, settings))}


def _heard(
    room: MeetingRoom, turns: list[tuple[Array, Array]], pause_s: float, people: str
) -> list[Counter[str | None]]:
    """For each turn of (speech, responses), its samples in the utterances of each person."""
    length = len(turns[0][0])
    parts = [through(np.pad(x, (0, round(pause_s * SAMPLE_RATE))), y) for x, y in turns]
    audio = np.hstack([x / x[:, :length].std() for x in parts])
    audio = np.pad(audio, ((0, 0), (SAMPLE_RATE // 2, SAMPLE_RATE // 2)))
    listener = room.listener(people)
    said = [x for update in listener.push(room.recorded(audio, SNR_DB)) for x in update.utterances]
    said += listener.end_utterances()
    starts = 0.5 + np.arange(len(turns)) * parts[0].shape[1] / SAMPLE_RATE
    return [_shares(said, x, x + length / SAMPLE_RATE) for x in starts]


def _place(room: MeetingRoom) -> Array:
    return room.places(1)[0][1]


def _shares(said: list[Utterance], start: float, end: float) -> Counter[str | None]:
    counts: Counter[str | None] = Counter()
    for x in said:
        counts[x.person] += round(SAMPLE_RATE * max(min(x.end, end) - max(x.start, start), 0))
    return +counts


def _person(counts: Counter[str | None]) -> str | None:
    return counts.most_common(1)[0][0] if counts else None


def _joined(room: MeetingRoom, rng: Generator) -> Counter[str]:
    """Four people take 24 turns of 3 s, each from a new place."""
    order = rng.permutation(np.arange(24) % 4)
    heard = _heard(room, [(room.speech(x, 3), _place(room)) for x in order], PAUSE_SECONDS, SESSION)
    counts: Counter[str] = Counter()
    for (one, said), (other, other_said) in combinations(
        zip(order, map(_person, heard), strict=True), 2
    ):
        joined, same = said is not None and said == other_said, bool(one == other)
        counts.update(
            precision=joined and same, precision_of=joined, recall=joined and same, recall_of=same
        )
    return counts


def _enrolled(room: MeetingRoom, rng: Generator) -> Counter[str]:
    """Eight people are enrolled from dry clips. They and eight strangers then each say 2 s."""
    order = rng.permutation(16).tolist()
    path = room.settings.scratch / "people.json"
    path.unlink(missing_ok=True)
    config = replace(room.settings.listener, people=str(path))
    for person in range(8):
        enrol_clips(f"p{person}", [room.voices[person][: ENROLMENT_SECONDS * SAMPLE_RATE]], config)
    turns = [(room.speech(x, 2, ENROLMENT_SECONDS), _place(room)) for x in order]
    counts = Counter(right_of=8, wrong_of=8, strangers_named_of=8)
    for person, said in zip(
        order, map(_person, _heard(room, turns, PAUSE_SECONDS, str(path))), strict=True
    ):
        if said and not said.startswith("person_"):
            counts[
                "strangers_named" if person >= 8 else "right" if said == f"p{person}" else "wrong"
            ] += 1
    return counts


def _in_line(room: MeetingRoom, rng: Generator) -> Counter[str]:
    """Two people at one place take eight turns of 2 s. Each has the label that suits them best."""
    place = _place(room)
    heard = _heard(
        room, [(room.speech(x % 2, 2), place) for x in range(8)], HANDOVER_SECONDS, SESSION
    )
    first, second = (sum(heard[x::2], Counter()) for x in range(2))
    labels = [x for x in first | second if x] + ["nobody", "nobody else"]
    best = max(first[x] + second[y] for x in labels for y in labels if x != y)
    return Counter(right=best, right_of=(first + second).total())


def _cost(settings: Settings, count: int) -> Figures:
    """Shares of one core, for one who talks all the time on two microphones."""
    kit, rng = settings.kit, np.random.default_rng(0)
    speech = kit.speech(rng, 100 * count)
    audio = 0.02 * through(speech, kit.room_places(rng, 1)[0][1]).T
    listeners = [Listener(replace(settings.listener, people=x)) for x in ("", "", SESSION)]
    for listener in listeners[1:]:
        listener.separate(utterances=True)
    seconds = np.zeros(len(listeners))
    for piece in np.array_split(audio, 10 * count):  # They take turns, to meet the same load.
        seconds += [processor_seconds(partial(x.push, piece)) for x in listeners]
    separating, people = np.diff(seconds / listeners[0].time).tolist()
    return {"separating_load": separating, "people_load": people}
