"""A stateful property test: random sequences of a listener's public methods.

Each listener runs many sequences in a row, so that a cheap one still starts from a rich state.
It has its own head and its own mix of calls (swarm testing), and its seed and number replay it.
"""

import time
import warnings
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any, TypeVar
from unittest.mock import patch

import numpy as np
import soundfile
from tqdm import trange

from biear_ros import BiearError, Listener, ListenerConfig, Update
from biear_ros.microphones.array_loading import load_array
from biear_ros.microphones.loading import load_head
from biear_ros.models.card import stored_generic_head
from biear_ros.separation import utterances as cutting
from biear_ros.separation.stage import Wanted
from biear_ros.simulation.rooms import Room
from biear_ros.simulation.scenes import Source, render
from biear_ros.units import SAMPLE_RATE, UPDATE_SAMPLES, Array
from biear_training.benchmark.ledger import ROUNDING, Ledger, index, require
from biear_training.benchmark.protocol import Case, Figures, Settings, Suite

T = TypeVar("T")
HEADS = (
    *("generic", "array:respeaker_usb", "pair:0.15", "array:ps_eye"),
    *("generic", "array:respeaker_usb", "generic", "array:respeaker_v1"),
)
SEQUENCES_PER_LISTENER = 25
CALLS_PER_SEQUENCE = 10
SCENE_SECONDS = 12
LONGEST_UTTERANCE_SECONDS = 4.0  # It stands in for the true limit, which few would reach.
RESAMPLER_SAMPLES = 3200  # The resampler holds back fewer than this.
RATES = (8_000, 11_025, 22_050, 44_100, 48_000, 96_000)
# These sizes lie on the edges of a frame, of the separator's delay, and of a block.
EDGE_FRAMES = (0, 1, 399, 400, 799, 800, 801, 1599, 1600, 1601)
ODD_NUMBERS = (np.nan, np.inf, -np.inf, 1e30, -1e9, 0.0)
FAULTS: tuple[Callable[[Array, np.random.Generator], Any], ...] = (
    *[lambda audio, _: 0] * 4,
    lambda audio, rng: rng.normal(0, 0.05, audio.shape),
    lambda audio, _: np.nan,
    lambda audio, _: 0.5,
    lambda audio, _: -audio,
    lambda audio, _: np.clip(300 * audio, -1, 1),
    lambda audio, _: audio[:, :1],
    lambda audio, _: audio[:, ::-1],
)


def suite(settings: Settings) -> Suite:
    """The size is a number of sequences."""
    return {"listener": Case(lambda count: measure(count, settings.seed, settings.first_listener))}


def measure(
    sequences: int, seed: int = 0, first_listener: int = 0, voices: Path = Path("demo/voices")
) -> Figures:
    """A crash, a warning of NumPy's or a broken promise is raised, with the last calls."""
    counts: Counter[str] = Counter()
    start = time.process_time()
    shorter = patch.object(cutting, "MAX_SECONDS", LONGEST_UTTERANCE_SECONDS)
    with shorter, warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        for done in trange(0, sequences, SEQUENCES_PER_LISTENER, leave=False, disable=None):
            number = first_listener + done // SEQUENCES_PER_LISTENER
            head = HEADS[number % len(HEADS)]
            caller = Caller(head, conversation(head, voices), np.random.default_rng((seed, number)))
            try:
                caller.run(min(SEQUENCES_PER_LISTENER, sequences - done))
            except Exception as error:
                calls = "\n".join(caller.calls[-2 * CALLS_PER_SEQUENCE :])
                replay = f"seed {seed}, listener {number} ({head})"
                raise RuntimeError(f"With {replay}, after:\n{calls}") from error
            counts += caller.counts
    return {**counts, "seconds_per_sequence": (time.process_time() - start) / sequences}


def microphones(head: str) -> list[int]:
    """The channels of a head's microphones."""
    array = load_array(head)
    return list(array.channels) if array else [0, 1]


@cache
def conversation(name: str, voices: Path) -> Array:
    """Two talkers [frames, channels], who are alone, overlap and pause."""
    files = sorted(voices.glob("*.flac"))
    if len(files) < 2:
        raise BiearError(f"{voices} needs two .flac files of speech. Run this in the checkout.")
    array = load_array(name)
    head = array or load_head(name, (), stored_generic_head())
    channels = microphones(name)
    room = Room(np.array([6.2, 5.1, 2.8]), np.array([2.7, 2.4, 1.4]), facing=20, t60=0.3)
    rng, frames = np.random.default_rng(0), SCENE_SECONDS * SAMPLE_RATE
    audio = rng.normal(0, 1e-4, (frames, (array and array.channel_count) or len(channels)))
    for file, azimuth, (start, end) in zip(files, (50, -30), ((0, 7), (6, 10)), strict=False):
        speech = np.resize(soundfile.read(file, dtype="float32")[0], index(end - start))
        signal = np.pad(speech, (index(start), frames - index(end)))
        source = Source(signal, np.full(frames // UPDATE_SAMPLES, float(azimuth)), 1.5)
        audio[:, channels] += render(source, head, room, rng).T
    return audio.astype(np.float32)


class Caller:
    """A program that calls one listener at random, and shows a ledger all that comes back."""

    def __init__(self, head: str, scene: Array, rng: np.random.Generator) -> None:
        self._scene, self._rng = scene, rng
        self._listener = Listener(ListenerConfig(head=head))
        self._ledger = Ledger()
        self._frame = int(rng.integers(len(scene)))  # of the scene
        self._rate, self._held_back, self._robot_speaking = SAMPLE_RATE, 0, False
        self._microphones = microphones(head)
        self._failed: list[int] = []
        self._fault = FAULTS[0]
        self._moving: set[str] = set()  # These parts report before every push.
        self._pose = np.zeros(3)  # x and y in metres, and the yaw in degrees
        self._speed = np.zeros(3)
        self.calls: list[str] = []
        self.counts: Counter[str] = Counter()

    def run(self, sequences: int) -> None:
        """Half of the kinds of call are rare for this listener, so the others meet more often."""
        weights = {
            self._push: 12.0,
            self._end_utterances: 1.5,
            self._flush: 0.5,
            self._reset: 0.3,
            self._separate: 0.5,
            self._set_focus: 0.5,
            self._change_rate: 0.5,
            self._change_robot_speaking: 0.3,
            self._change_microphones: 0.6,
            self._change_motion: 0.5,
            self._misreport_motion: 0.5,
            self._push_nonsense: 0.3,
        }
        shares = np.array([*weights.values()])
        shares[1:] *= self._rng.choice([0.1, 1], len(shares) - 1)
        self._want(Wanted(utterances=True, focus=True, voices=True))
        for _ in range(sequences):
            for chosen in self._rng.choice(len(shares), CALLS_PER_SEQUENCE, p=shares / sum(shares)):
                [*weights][chosen]()
            self.counts["sequences"] += 1
        self._flush()
        self._end_utterances()
        self.counts["utterances"] += sum(map(len, self._ledger.given.values()))
        self.counts["cut_utterances"] += self._ledger.continued

    def _call(self, method: str, *arguments: Any, **options: Any) -> Any:
        shown = [getattr(x, "shape", None) or x for x in arguments]
        self.calls.append(f"{self._listener.time:.4f} s: {method} {shown} {options or ''}")
        self.counts["calls"] += 1
        return getattr(self._listener, method)(*arguments, **options)

    def _one_of(self, choices: tuple[T, ...]) -> T:
        return choices[int(self._rng.integers(len(choices)))]

    def _push(self) -> None:
        rng, rate = self._rng, self._rate
        seconds = rng.exponential(0.12)
        frames = self._one_of(EDGE_FRAMES) if rng.random() < 0.3 else round(seconds * rate)
        rows = self._frame + np.arange(frames) * SAMPLE_RATE // rate
        self._frame += frames * SAMPLE_RATE // rate
        audio = self._scene[rows % len(self._scene)]
        audio[:, self._failed] = self._fault(audio[:, self._failed], rng)
        if rng.random() < 0.1:
            audio = (np.nan_to_num(audio).clip(-1, 1) * 32767).astype(np.int16)
        self._report_motion(frames / rate)
        expected = self._listener.time + frames / rate
        self._held_back = 0 if rate == SAMPLE_RATE else RESAMPLER_SAMPLES
        self._take(self._call("push", audio, rate, robot_speaking=self._robot_speaking))
        require(abs(self._listener.time - expected) < 1e-6, "Time counts the samples.")

    def _push_nonsense(self) -> None:
        audio, before = self._scene[:900], self._listener.time
        wrong = (
            *((x, SAMPLE_RATE) for x in (audio[:, 0], audio[None], audio.T, audio > 0)),
            *((audio, x) for x in (0, -16_000, 10**9, np.nan)),
        )
        try:
            self._call("push", *self._one_of(wrong))
        except BiearError:
            self.counts["refusals"] += 1
        require(self._listener.time == before, "Bad audio is refused whole.")

    def _flush(self) -> None:
        self._held_back = 0
        self._take(self._call("flush"))

    def _take(self, updates: Iterable[Update]) -> None:
        for update in updates:
            self._ledger.add_update(update)
            self.counts["updates"] += 1
            self.counts["updates_with_a_speaker"] += bool(update.speakers)
            self.counts["updates_with_a_fault"] += bool(update.problem or update.warnings)
        waiting = index(self._listener.time) - self._ledger.now
        most = UPDATE_SAMPLES + self._held_back + ROUNDING
        require(-ROUNDING <= waiting < most, "Every block gets its update.")

    def _end_utterances(self) -> None:
        self._ledger.add_break(self._listener.time, self._held_back)
        self._ledger.add_utterances(self._call("end_utterances"))
        self._ledger.settle()

    def _reset(self) -> None:
        self._ledger.add_break(self._listener.time, self._held_back)
        self._call("reset")
        self._ledger.add_reset()

    def _separate(self) -> None:
        self._want(Wanted(*(self._rng.random(3) < 0.7).tolist()))

    def _want(self, wanted: Wanted) -> None:
        self._call("separate", **asdict(wanted))
        self._ledger.wanted = wanted

    def _set_focus(self) -> None:
        ids = (*range(-1, 6), *self._ledger.given, 10**30)
        try:
            self._call(
                "set_focus", self._one_of((*ids, "talker", "talker", "", "#2", "²", "a cat"))
            )
        except BiearError:
            self.counts["refusals"] += 1

    def _change_rate(self) -> None:
        self._rate = self._one_of(RATES) if self._rng.random() < 0.5 else SAMPLE_RATE

    def _change_robot_speaking(self) -> None:
        self._robot_speaking = not self._robot_speaking and self._rng.random() < 0.7

    def _change_microphones(self) -> None:
        """One, two or more channels fail in the same way, or all return."""
        count = 0 if self._failed else self._one_of((1, 1, 2, 2, 2, 3, 8))
        self._failed = self._rng.permutation(self._microphones)[:count].tolist()
        self._fault = self._one_of(FAULTS)
        self.calls.append(f"Channels {self._failed} have fault {FAULTS.index(self._fault)}.")

    def _change_motion(self) -> None:
        self._moving = {x for x in ("yaw", "odometry") if self._rng.random() < 0.7}
        self._speed = self._rng.normal(0, [0.5, 0.5, 60]) * self._rng.integers(2, size=3)
        if self._rng.random() < 0.3:  # The odometry starts from zero again.
            self._pose[:] = 0

    def _report_motion(self, seconds: float) -> None:
        """Readings come every 50 ms or sooner, until the end of the next push."""
        count = int(seconds / 0.05) + 1
        for step in range(1, count + 1):
            now = self._listener.time + step * seconds / count
            self._pose += self._speed * seconds / count
            if "yaw" in self._moving:
                self._listener.add_yaw(now, float(self._pose[2]))
            if "odometry" in self._moving:
                self._listener.add_odometry(now, *self._pose.tolist())

    def _misreport_motion(self) -> None:
        reading = [self._listener.time + self._rng.normal(0, 0.5), *self._pose.tolist()]
        reading[int(self._rng.integers(4))] = self._one_of(ODD_NUMBERS)
        if self._rng.random() < 0.5:
            self._call("add_odometry", *reading)
        else:
            self._call("add_yaw", reading[0], reading[3])
