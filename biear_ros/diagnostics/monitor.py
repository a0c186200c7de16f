"""The one monitor of the input, for any number of microphones. It asks the rules, and acts."""

import numpy as np

from biear_ros.diagnostics.debouncer import Debouncer
from biear_ros.diagnostics.equaliser import Equaliser, inverse_filter
from biear_ros.diagnostics.layout import Layout
from biear_ros.diagnostics.measurements import Levels, Sound
from biear_ros.diagnostics.reverberation import Reverberation
from biear_ros.diagnostics.rules import BLOCK_RULES, RULES, WINDOW_RULES, Effect, Rule
from biear_ros.diagnostics.verdict import Fault, Verdict, decide
from biear_ros.diagnostics.window import WINDOW_SAMPLES, Window
from biear_ros.microphones.microphones import Microphones
from biear_ros.types import Block
from biear_ros.units import UPDATE_SAMPLES, Array

MAX_SPARE_CHANNELS = 4  # A device with more is a mixer, whose channels do not rotate.
Subject = int | None  # a microphone, or None for all of them


class Monitor:
    """`verdict` says what is wrong now, and which microphones the later stages may use."""

    def __init__(self, microphones: Microphones, knows_head: bool = True) -> None:
        self._layout = Layout(microphones, knows_head)
        self._microphones = range(len(self._layout.names))
        self._equaliser = Equaliser(len(self._microphones))
        self._debouncers: dict[tuple[Rule, Subject], Debouncer] = {}
        self._told: set[tuple[Rule, Subject]] = set()
        self._channels: tuple[int, ...] = ()
        self._room = Reverberation(0)
        self._faults: list[Fault] = []
        self.verdict = Verdict("", {})
        self.reset()

    @property
    def problem(self) -> str:
        """Cause and remedy of a fault under which no direction can be right, or nothing."""
        return self.verdict.problem

    @property
    def warnings(self) -> list[str]:
        """Cause and remedy of each present fault that does not stop the hearing."""
        return list(dict.fromkeys(self.verdict.warnings.values()))

    def reset(self) -> None:
        """Forget the last second. What is known of the wiring and the head still holds."""
        self.levels = Levels(self._layout)
        self._waiting: list[Array] = []

    def check(self, block: Block) -> tuple[Block, tuple[str, ...]]:
        """The block with its microphones equalised, and the warnings that are new."""
        if block.self_speech:  # Its audio is silenced, and the robot's own voice may well clip.
            self._waiting = []
        elif block.robot_sounding:  # The suppressor's noise says nothing of the microphones.
            self.levels.add(block, self._useless(WINDOW_RULES))
            self._waiting = []
        else:
            self.levels.add(block, self._useless(WINDOW_RULES))
            self._judge_block()
            self._collect(block)
        return self._equaliser.corrected(block), self._news()

    def _judge_block(self) -> None:
        for rule in BLOCK_RULES:
            if rule.scope == "all":
                self._note(rule, {None: rule.judge(self.levels)})
            else:
                self._note(rule, {x: rule.judge(self.levels, x) for x in self._microphones})
        self._decide()

    def _collect(self, block: Block) -> None:
        """Put blocks aside until they fill a window."""
        array, audio = self._layout.array, block.audio
        channels = array.channels if array else (0, 1)
        if array and 0 < len(block.spare) <= MAX_SPARE_CHANNELS:
            channels, audio = channels + block.spare_channels, np.vstack([audio, block.spare])
        if channels != self._channels:
            self._channels, self._waiting, self._room = channels, [], Reverberation(len(channels))
        self._waiting.append(audio)
        if len(self._waiting) * UPDATE_SAMPLES == WINDOW_SAMPLES:
            audio, self._waiting = np.hstack(self._waiting), []
            self._judge_window(audio)
            self._decide()
            self._fit_equaliser()

    def _judge_window(self, audio: Array) -> None:
        """Once a rule sees a fault, the later ones are not asked about what that fault spoils."""
        useless = self._useless(RULES)
        trusted = [x for x in self._microphones if x not in useless] or list(self._microphones)
        window = Window(audio, trusted)
        if window.has_onsets:
            self._room.add(window)
        sound = Sound(self._layout, window, self._room, self._channels, trusted)
        grave = (x for x in self._faults if x.rule.effect is not Effect.WARN)
        explained = {x.microphone for x in grave if x.rule in BLOCK_RULES}
        for rule in WINDOW_RULES:
            if None not in explained and (window.has_onsets or not rule.needs_onsets):
                opinions = self._opinions(rule, sound, explained)
                self._note(rule, opinions)
                explained |= {subject for subject, cause in opinions.items() if cause}
                sound.trusted = [x for x in trusted if x not in explained]

    def _useless(self, rules: tuple[Rule, ...]) -> list[int]:
        """The microphones that one of these rules leaves out."""
        faults = [x for x in self._faults if x.rule in rules and x.rule.effect is Effect.LEAVE_OUT]
        return [x.microphone for x in faults if x.microphone is not None]

    def _opinions(
        self, rule: Rule, sound: Sound, explained: set[Subject]
    ) -> dict[Subject, str | None]:
        if rule.scope == "all":
            return {None: rule.judge(sound)}
        if rule.scope == "pair":
            pair = self._layout.best_pair(sound.trusted)
            return {None: rule.judge(sound, pair)} if pair and self._layout.knows_head else {}
        comparable = (x for x in self._microphones if x not in explained and sound.others(x))
        return {x: rule.judge(sound, x) for x in comparable}

    def _note(self, rule: Rule, opinions: dict[Subject, str | None]) -> None:
        for subject, opinion in opinions.items():
            if opinion and (rule, subject) not in self._debouncers:
                self._debouncers[rule, subject] = Debouncer(rule.quorum)
            if debouncer := self._debouncers.get((rule, subject)):
                debouncer.add(opinion)

    def _decide(self) -> None:
        """Each microphone has one fault, and so has the best pair: the gravest, then the oldest."""
        named = [Fault(*key, x.cause) for key, x in self._debouncers.items() if x.cause]
        named.sort(key=lambda x: (-x.rule.effect, x not in self._faults, RULES.index(x.rule)))
        by_subject: dict[object, Fault] = {}
        for fault in named:
            subject = fault.rule if fault.rule.scope == "all" else fault.microphone
            by_subject.setdefault(subject, fault)
        faults = list(by_subject.values())
        if faults != self._faults:
            self._faults, self.verdict = faults, decide(faults, self._layout)

    def _fit_equaliser(self) -> None:
        equalised = self.verdict.equalised
        healthy = sorted(set(self._microphones) - self.verdict.left_out - equalised)
        self._equaliser.filters = {
            x: inverse_filter(self._room, x, healthy) for x in (equalised if healthy else ())
        }

    def _news(self) -> tuple[str, ...]:
        """A fault that comes back has other figures in its message, but is not news."""
        new = {x: text for x, text in self.verdict.warnings.items() if x[:2] not in self._told}
        self._told |= {x[:2] for x in new}
        return tuple(dict.fromkeys(new.values()))


def check_all(audio: Array, microphones: Microphones) -> Verdict:
    """The verdict at the end of some audio [microphones, samples] at 16 kHz."""
    monitor = Monitor(microphones)
    for number in range(1, audio.shape[1] // UPDATE_SAMPLES + 1):
        end = number * UPDATE_SAMPLES
        monitor.check(Block(number=number, audio=audio[:, end - UPDATE_SAMPLES : end]))
    return monitor.verdict
