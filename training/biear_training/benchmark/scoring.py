"""Hearing a scene, and the figures that several benchmarks take from what was heard."""

import itertools
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from biear_ros import Listener, ListenerConfig, Track, Update, Utterance
from biear_ros.evaluation.metrics import TOLERANCE_DEG, Score, Truth, ratio
from biear_ros.units import SAMPLE_RATE, UPDATE_SECONDS, Array, mirror, wrap
from biear_training.benchmark.protocol import Figures
from biear_training.benchmark.scenes import Scene

WORST_SI_SDR_DB = -10.0  # A talker without any utterance has this, and no method has less.


def hear(audio: Array, head: str, config: ListenerConfig) -> list[Update]:
    """What a new listener says of audio [channels, samples]."""
    return Listener(replace(config, head=head)).push(audio.T)


def separated(audio: Array, config: ListenerConfig) -> list[Utterance]:
    """All the utterances that a new listener gives."""
    listener = Listener(config)
    listener.separate(utterances=True)
    found = [x for update in listener.push(audio.T) for x in update.utterances]
    return [*found, *listener.end_utterances()]


def talking(update: Update) -> list[Track]:
    """The speakers who are active."""
    return [track for track in update.speakers if track.active]


def azimuths(updates: Iterable[Update]) -> list[list[float]]:
    """Those of the active speakers in each update."""
    return [[track.azimuth_deg for track in talking(update)] for update in updates]


def timeline(utterances: Iterable[Utterance], samples: int) -> Array:
    """The utterances at their times. Any that overlap are added."""
    audio = np.zeros(samples, np.float32)
    for utterance in utterances:
        start = round(utterance.start * SAMPLE_RATE)
        audio[start : start + len(utterance.samples)] += utterance.samples
    return audio


def si_sdr(output: Array, reference: Array) -> float:
    """The scale-invariant signal-to-distortion ratio, in decibels."""
    wanted = reference * (output @ reference) / (reference @ reference)
    power_ratio = (wanted @ wanted) / (np.square(output - wanted).sum() + 1e-20)
    return max(float(10 * np.log10(power_ratio + 1e-20)), WORST_SI_SDR_DB)


def best_match(outputs: Iterable[Array], references: Array) -> tuple[Array, Array]:
    """The output and the reference that are most alike."""
    return max(itertools.product(outputs, references), key=lambda pair: si_sdr(*pair))


def directions(scenes: Iterable[Scene], config: ListenerConfig) -> Figures:
    """The Tally of scenes, each of which a new listener hears."""
    tally = Tally()
    for scene in scenes:
        tally.add(hear(scene.audio, scene.head, config), scene.truths)
    return tally.figures()


class Tally:
    """Sums over one case. Ids are matched with front and back folded."""

    def __init__(self) -> None:
        self._score, self._folded = Score(), Score(folded=True)
        self._counts: Counter[str] = Counter()
        self._onset_seconds: list[float] = []

    def add(self, updates: Sequence[Update], truths: Sequence[Truth]) -> None:
        """Take in a scene."""
        active, reports = list(map(talking, updates)), azimuths(updates)
        self._score.add(reports, truths)
        pairings = self._folded.add(reports, truths)
        self._counts.update(
            scenes=1,
            warned=int(any(update.warnings or update.problem for update in updates)),
            updates=len(updates),
            with_speaker=sum(map(bool, active)),
            reports=sum(map(len, active)),
            flagged=sum(track.front_back_ambiguous for tracks in active for track in tracks),
        )
        for source, truth in enumerate(truths):
            found = {n: active[n][x[source]] for n, x in enumerate(pairings) if source in x}
            self._follow(truth, found)

    def _follow(self, truth: Truth, found: dict[int, Track]) -> None:
        counts = self._counts
        counts["id_switches"] += sum(a.id != b.id for a, b in itertools.pairwise(found.values()))
        for update, track in found.items():
            true = truth.azimuths[update]
            error, mirrored = (abs(wrap(track.azimuth_deg - x)) for x in (true, mirror(true)))
            wrong = error > max(TOLERANCE_DEG, mirrored)
            counts["wrong_side"] += int(wrong and not track.front_back_ambiguous)
        for start, end in truth.segments():
            first = next((update for update in range(start, end + 5) if update in found), np.inf)
            self._onset_seconds.append((first + 1 - start) * UPDATE_SECONDS)

    def figures(self) -> Figures:
        """Shares run from 0 to 1, and are NaN where there is nothing to share."""
        counts = self._counts
        return {
            "f1": self._score.f1,
            "precision": self._score.precision,
            "recall": self._score.recall,
            "error_deg": self._score.error,
            "folded_f1": self._folded.f1,
            "folded_recall": self._folded.recall,
            "folded_error_deg": self._folded.error,
            "flagged": ratio(counts["flagged"], counts["reports"]),
            "wrong_side": ratio(counts["wrong_side"], counts["reports"]),
            "id_switches": counts["id_switches"],
            "onset_ms": 1000 * float(np.median(self._onset_seconds or np.nan)),
            "with_speaker": counts["with_speaker"] / counts["updates"],
            "warned": counts["warned"] / counts["scenes"],
        }
