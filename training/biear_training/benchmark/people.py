"""Knowing people by their voices, in the measured room and on a square of four."""

import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np

from biear_ros import Listener, Utterance
from biear_ros.config import SESSION
from biear_ros.evaluation.metrics import ratio
from biear_ros.people.enrolment import enrol_clips
from biear_ros.simulation.rooms import diffuse
from biear_ros.units import SAMPLE_RATE, Array, rays
from biear_training.benchmark.protocol import Case, Figures, Settings, Suite
from biear_training.benchmark.scenes import Generator, draw, in_its_channels, load, through
from biear_training.benchmark.shoeboxes import SQUARE, Shoebox, array_of
from biear_training.data.corpus import excerpt
from biear_training.data.voice_takes import voices

SNR_DB = 15.0
PAUSE_SECONDS, HANDOVER_SECONDS = 1.2, 0.2
ENROLMENT_SECONDS, LEAST_SECONDS = 6, 9  # A voice with less speech is left out.


def suite(settings: Settings) -> Suite:
    """The size is a number of scenes, each with other people."""
    measures = {"joined": _joined, "enrolled": _enrolled, "in_line": _in_line}
    suite = {
        f"{name}_{place}": Case(
            partial(_measure, settings, measure, head), 3 if name == "in_line" else 1
        )
        for name, measure in measures.items()
        for place, head in {"room": "generic", "square": SQUARE}.items()
    }
    return suite | {"cost": Case(partial(_cost, settings))}


class _Stage:
    """One room, and a listener in it. Each voice has its speech one after the other."""

    def __init__(self, settings: Settings, head: str, rng: Generator, people: int) -> None:
        self.settings, self._head, self._rng = settings, head, rng
        known = [np.concatenate(x) for x in voices(settings.kit.corpus).values()]
        known = [x for x in known if len(x) >= LEAST_SECONDS * SAMPLE_RATE]
        self.voices = [known[x] for x in rng.permutation(len(known))[:people]]
        self._room = Shoebox.office(rng).reverberant(rng)

    def place(self) -> Array:
        """The responses of a new place."""
        if self._head != SQUARE:
            return self.settings.kit.room_places(self._rng, 1)[0][1]
        while True:
            place = self._rng.uniform(1, 2.5) * rays(
                self._rng.uniform(0, 360), self._rng.uniform(5, 25)
            )
            if self._room.holds(place):
                return self._room.responses(place, array_of(SQUARE).positions)

    def speech(self, person: int, seconds: float, after_s: float = 0) -> Array:
        """Some of a person's speech, from after its first seconds."""
        clip = self.voices[person][round(after_s * SAMPLE_RATE) :]
        return excerpt(clip, round(seconds * SAMPLE_RATE), self._rng)

    def heard(
        self, turns: list[tuple[Array, Array]], pause_s: float, people: str
    ) -> list[Counter[str | None]]:
        """For each turn of (speech, responses), its samples in the utterances of each person."""
        parts = [through(np.pad(x, (0, round(pause_s * SAMPLE_RATE))), y) for x, y in turns]
        audio = np.pad(
            np.hstack([x / x[:, : len(turns[0][0])].std() for x in parts]), ((0, 0), (8000, 8000))
        )
        microphones = array_of(SQUARE) if self._head == SQUARE else load(self.settings.kit.heads[0])
        ambience = self.settings.kit.corpus.noise[
            self._rng.integers(len(self.settings.kit.corpus.noise))
        ]
        noise = diffuse(
            microphones, np.stack([excerpt(ambience, audio.shape[1], self._rng) for _ in audio])
        )
        audio = 0.02 * (audio + noise / noise.std() * 10 ** (-SNR_DB / 20))
        audio = in_its_channels(audio, array_of(SQUARE)) if self._head == SQUARE else audio
        listener = Listener(replace(self.settings.listener, head=self._head, people=people))
        listener.separate(utterances=True)
        said = [x for update in listener.push(audio.T) for x in update.utterances]
        said += listener.end_utterances()
        starts = 0.5 + np.arange(len(turns)) * parts[0].shape[1] / SAMPLE_RATE
        return [_shares(said, x, x + len(turns[0][0]) / SAMPLE_RATE) for x in starts]


def _shares(said: list[Utterance], start: float, end: float) -> Counter[str | None]:
    shares: Counter[str | None] = Counter()
    for x in said:
        shares[x.person] += round(SAMPLE_RATE * max(min(x.end, end) - max(x.start, start), 0))
    return +shares


def _person(shares: Counter[str | None]) -> str | None:
    return shares.most_common(1)[0][0] if shares else None


def _joined(stage_of: Callable[[int], _Stage], rng: Generator) -> Counter[str]:
    """Four people take 24 turns of 3 s, each from a new place."""
    stage, order = stage_of(4), rng.permutation(np.arange(24) % 4)
    heard = stage.heard(
        [(stage.speech(x, 3), stage.place()) for x in order], PAUSE_SECONDS, SESSION
    )
    counts: Counter[str] = Counter()
    for (one, said), (other, other_said) in combinations(
        zip(order, map(_person, heard), strict=True), 2
    ):
        joined, same = said is not None and said == other_said, bool(one == other)
        counts.update(
            precision=joined and same, precision_of=joined, recall=joined and same, recall_of=same
        )
    return counts


def _enrolled(stage_of: Callable[[int], _Stage], rng: Generator) -> Counter[str]:
    """Eight people are enrolled from dry clips. They and eight strangers then each say 2 s."""
    stage, order = stage_of(16), rng.permutation(16).tolist()
    path = stage.settings.scratch / "people.json"
    path.unlink(missing_ok=True)
    config = replace(stage.settings.listener, people=str(path))
    for person in range(8):
        enrol_clips(f"p{person}", [stage.voices[person][: ENROLMENT_SECONDS * SAMPLE_RATE]], config)
    turns = [(stage.speech(x, 2, ENROLMENT_SECONDS), stage.place()) for x in order]
    counts = Counter(right_of=8, wrong_of=8, strangers_named_of=8)
    for person, said in zip(
        order, map(_person, stage.heard(turns, PAUSE_SECONDS, str(path))), strict=True
    ):
        if said and not said.startswith("person_"):
            counts[
                "strangers_named" if person >= 8 else "right" if said == f"p{person}" else "wrong"
            ] += 1
    return counts


def _in_line(stage_of: Callable[[int], _Stage], rng: Generator) -> Counter[str]:
    """Two people at one place take eight turns of 2 s. Each has the label that suits them best."""
    stage = stage_of(2)
    place = stage.place()
    heard = stage.heard(
        [(stage.speech(x % 2, 2), place) for x in range(8)], HANDOVER_SECONDS, SESSION
    )
    first, second = (sum(heard[x::2], Counter()) for x in range(2))
    labels = [x for x in first | second if x] + ["nobody", "nobody else"]
    best = max(first[x] + second[y] for x in labels for y in labels if x != y)
    return Counter(right=best, right_of=(first + second).total())


def _measure(
    settings: Settings, scene: Callable[..., Counter[str]], head: str, count: int
) -> Figures:
    counts: Counter[str] = Counter()
    for each in draw(
        lambda rng, _: scene(partial(_Stage, settings, head, rng), rng), count, stream=32
    ):
        counts.update(each)
    names = [x.removesuffix("_of") for x in counts if x.endswith("_of")]
    return {name: ratio(counts[name], counts[f"{name}_of"]) for name in names}


def _cost(settings: Settings, count: int) -> Figures:
    """Shares of one core, for one who talks all the time on two microphones."""
    kit, rng = settings.kit, np.random.default_rng(0)
    speech = kit.speech(rng, 100 * count)
    audio = 0.02 * through(speech, kit.room_places(rng, 1)[0][1]).T
    loads = []
    for utterances, people in ((False, ""), (True, ""), (True, SESSION)):
        listener = Listener(replace(settings.listener, people=people))
        listener.separate(utterances=utterances)
        start = time.process_time()
        listener.push(audio)
        loads.append((time.process_time() - start) / listener.time)
    return {"separating_load": loads[1] - loads[0], "people_load": loads[2] - loads[1]}
