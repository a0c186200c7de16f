"""Whether the turns of a conversation come out whole, once, in time, and with the right id."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from biear_ros import Listener, ListenerConfig, Utterance
from biear_ros.units import SAMPLE_RATE, Array
from biear_training.benchmark.protocol import Figures
from biear_training.benchmark.voice_scenes import VoiceScene

FIRST_WORD = 4800  # A turn's first 300 ms stand for its first word,
KEPT_GAIN = 0.5  # which is kept if the output has it at this gain or more.
IN_TIME = 0.7  # seconds from a turn's last sound to its utterance


@dataclass(frozen=True)
class _Turn:
    talker: int
    start: int
    end: int


def measure(scenes: Iterable[VoiceScene], config: ListenerConfig) -> Figures:
    """Shares of the utterances and of the turns, and delays."""
    marks: dict[str, list[float]] = defaultdict(list)
    for scene in scenes:
        listener = Listener(replace(config, head=scene.head))
        listener.separate(utterances=True, focus=True)
        updates = listener.push(scene.audio.T)
        published = {x: update.time for update in updates for x in update.utterances}
        live = [update.focus for update in updates if update.focus]
        focus = np.concatenate([x.samples for x in live])[round(-live[0].start * SAMPLE_RATE) :]
        for name, values in judged(scene, published, focus).items():
            marks[name] += values
    delays = marks.pop("delay")
    return {name: float(np.mean(values)) for name, values in marks.items()} | {
        "turns_published_within_700_ms": float(np.mean(np.array(delays) <= IN_TIME)),
        "median_delay_s": float(np.median(delays)),
        "longest_delay_s": max(delays),
    }


def judged(
    scene: VoiceScene, published: dict[Utterance, float], focus: Array
) -> dict[str, list[float]]:
    """An utterance belongs to the turn that it overlaps most, and a talker has their usual id."""
    turns = [
        _Turn(index, place, place + len(phrase))
        for index, talker in enumerate(scene.talkers)
        for place, phrase in talker.phrases
    ]
    turn_of = {x: max(turns, key=lambda t: _overlap(x, t.start, t.end)) for x in published}
    ids: dict[int, int] = {}
    for (talker, id_), _ in Counter((t.talker, x.id) for x, t in turn_of.items()).most_common():
        if id_ not in ids.values():
            ids.setdefault(talker, id_)

    marks: dict[str, list[float]] = defaultdict(list)
    for utterance, turn in turn_of.items():
        earlier = (x for x in published if (x.start, x.id) < (utterance.start, utterance.id))
        repeated = (_overlap(utterance, *_places(x)) for x in earlier if turn_of[x] == turn)
        marks["utterances_with_the_right_id"].append(utterance.id == ids.get(turn.talker))
        marks["utterances_published_twice"].append(any(x > FIRST_WORD for x in repeated))
    for turn in turns:
        own = [x for x in published if turn_of[x] == turn]
        first_word = slice(turn.start, turn.start + FIRST_WORD)
        reference = scene.talkers[turn.talker].early[:, first_word]
        audio = np.zeros(scene.audio.shape[1])
        for utterance in own:
            audio[slice(*_places(utterance))] = utterance.samples
        begun = any(_places(x)[0] <= turn.start for x in own)
        marks["turns_published"].append(bool(own))
        marks["first_words_kept"].append(begun and _kept(audio[first_word], reference))
        marks["first_words_in_focus"].append(_kept(focus[first_word], reference))
        if own:
            marks["delay"].append(max(published[x] for x in own) - turn.end / SAMPLE_RATE)
    return marks


def _places(utterance: Utterance) -> tuple[int, int]:
    return round(utterance.start * SAMPLE_RATE), round(utterance.end * SAMPLE_RATE)


def _overlap(utterance: Utterance, start: int, end: int) -> int:
    first, last = _places(utterance)
    return min(last, end) - max(first, start)


def _kept(output: Array, reference: Array) -> bool:
    """The reference has both ears, and the louder one counts."""
    ear = max(reference, key=lambda x: x @ x)
    return bool(output @ ear >= KEPT_GAIN * (ear @ ear))
