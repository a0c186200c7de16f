"""The list of rules. One fault sets off several of them, and the first in a list is its cause."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum, auto
from typing import Literal

from biear_ros.diagnostics import head_rules, level_rules, microphone_rules, order_rules


class Effect(IntEnum):
    """What follows from a fault, beside its message. The later ones are the graver."""

    WARN = auto()
    SPARE = auto()  # The microphone is left out if it can be spared, and else used as it is.
    EQUALISE = auto()  # The same, but if it stays it is equalised.
    LEAVE_OUT = auto()  # With fewer than two microphones left, no direction can be right.
    BLANK = auto()  # No direction can be right.


@dataclass(frozen=True, eq=False)
class Rule:
    """`judge` takes the measurements and, unless its scope is `all`, a microphone or a pair."""

    judge: Callable[..., str | None]
    scope: Literal["microphone", "pair", "all"]
    effect: Effect
    quorum: int  # The fault is named once it is seen this many times more than it is denied.
    remedy: str
    needs_onsets: bool = True


_RAW = "or choose raw microphones with `channels`."
_CABLE = f"Check its microphone, its cable and its level in the mixer, {_RAW}"
_STEREO = f"Record in stereo, or with all of an array's channels, {_RAW}"
_LOWER = "Lower the microphone's gain."
_SHIFT = "Lower the microphone's gain, or the shift by which its driver scales the samples."
_FIRMWARE = "Check the device's firmware and mixer, or name the microphones with `channels`."
_FORMAT = "Check that its sample format is the one that it declares."
_ONE_CARD = f"A processed channel comes late. Record all through one sound card, {_RAW}"
_WIRES = "Swap that microphone's two signal wires, or turn off its phase switch."
_UNPROCESSED = f"Turn off noise suppression and automatic gain, {_RAW}"
_GAIN = f"Give all microphones the same gain in the mixer, {_RAW}"
_UNCOVER = "Take off any tape or film that covers it, and clean its hole."
_ORDER = "Check the array's table, its wiring and `channels`."
_MIXING = f"Check the cable and its ground, turn off any stereo mixing or lossy codec, {_RAW}"
_LOSSLESS = "Record raw PCM, WAV or FLAC."
_HEAD = (
    "pair:METRES is for bare microphones, and generic for a human-like head. "
    "Measure anything else with `biear calibrate`."
)

# These judge each block, and so take the Levels.
BLOCK_RULES = (
    Rule(level_rules.elsewhere, "all", Effect.BLANK, 5, _FIRMWARE),
    Rule(level_rules.silent, "microphone", Effect.LEAVE_OUT, 2, _CABLE),
    Rule(level_rules.doubled, "microphone", Effect.LEAVE_OUT, 2, _STEREO),
    Rule(level_rules.saturated, "all", Effect.BLANK, 2, _LOWER),
    Rule(level_rules.damaged, "all", Effect.WARN, 1, _FORMAT),
    Rule(level_rules.wrapping, "all", Effect.WARN, 2, _SHIFT),
    Rule(level_rules.clipping, "all", Effect.WARN, 1, _LOWER),
)
# These judge each window, and so take the Sound.
WINDOW_RULES = (
    Rule(order_rules.shifted, "all", Effect.BLANK, 2, _ORDER),
    Rule(microphone_rules.noisy, "microphone", Effect.LEAVE_OUT, 2, _CABLE, needs_onsets=False),
    Rule(microphone_rules.copied, "microphone", Effect.LEAVE_OUT, 2, _STEREO),
    Rule(microphone_rules.late, "microphone", Effect.LEAVE_OUT, 2, _ONE_CARD),
    Rule(microphone_rules.inverted, "microphone", Effect.LEAVE_OUT, 3, _WIRES),
    Rule(microphone_rules.weak, "microphone", Effect.EQUALISE, 3, _GAIN),
    Rule(microphone_rules.muffled, "microphone", Effect.EQUALISE, 3, _UNCOVER),
    Rule(microphone_rules.gated, "microphone", Effect.SPARE, 3, _UNPROCESSED),
    Rule(order_rules.swapped, "all", Effect.WARN, 3, _ORDER),
    Rule(microphone_rules.unrelated, "microphone", Effect.LEAVE_OUT, 3, _UNPROCESSED),
    Rule(order_rules.misfit, "all", Effect.WARN, 4, _ORDER),
    Rule(head_rules.wider, "pair", Effect.WARN, 3, _HEAD),
    Rule(head_rules.crosstalk, "pair", Effect.WARN, 4, _MIXING),
    Rule(head_rules.coded, "pair", Effect.WARN, 3, _LOSSLESS),
    Rule(head_rules.narrower, "pair", Effect.WARN, 3, _HEAD),
    Rule(head_rules.shadowed, "pair", Effect.WARN, 4, _HEAD),
    Rule(head_rules.unshadowed, "pair", Effect.WARN, 4, _HEAD),
)
RULES = (*BLOCK_RULES, *WINDOW_RULES)
