"""Which of an array's microphones have failed, and whether its channels fit its geometry."""

from collections import deque

import numpy as np

from biear_ros.heads.array import MicArray
from biear_ros.heads.pairs import usable_pairs
from biear_ros.ingest.array_fit import ArrayFit, Opinion
from biear_ros.ingest.health import AUDIBLE_DB, SILENT_DB, powers_of
from biear_ros.ingest.mismatch import Kind, Verdict
from biear_ros.ingest.observation import SAMPLES
from biear_ros.types import Block
from biear_ros.units import UPDATE_SAMPLES, Array

LASTING = 3  # A fault of the level must last for so many updates.
WEAKER_DB, LOUDER_DB = 20.0, 15.0  # than the others; a shell shadows a microphone by less
RECALL = 50  # updates, over which loud moments are compared with pauses
LIVELY_DB, PUMPING_DB = 10.0, 9.0
COPY = 1e-6  # Two channels are one if their difference has this share of their power.
OPINIONS = 2  # So many in a row leave a microphone out, or take it back.
CAUSES = {
    "silent": "is silent",
    "weak": "is dead, or far weaker than the others",
    "noise": "carries only noise",
    "copy": "is a copy of another",
    "inverted": "is inverted",
    "processed": "is late or processed, and not a raw microphone",
}


class ArrayHealth:
    """It has the attributes of MismatchWatch. `array` is without the failed microphones."""

    def __init__(self, array: MicArray) -> None:
        self.array, self._fit = array, ArrayFit(array)
        self._faults: dict[int, str] = {}
        self._suspects: deque[dict[int, str]] = deque(maxlen=LASTING)
        self._opinions: deque[Opinion] = deque(maxlen=OPINIONS)
        self._levels_db: deque[Array] = deque(maxlen=RECALL)
        self._blocks: list[Array] = []
        self._rotated = Verdict(Kind(2, alike=True))
        self._misfit = Verdict(Kind(4, stops=False, warns=True, least_share=0.4))
        self._too_few = False

    @property
    def warnings(self) -> list[str]:
        """Each microphone that is left out, with the cause."""
        if self.problem:
            return []
        return [f"{x}. It is left out, and hearing goes on." for x in self._named()]

    @property
    def verdict(self) -> Verdict | None:
        """That of a fault in the order of the channels, if one is named."""
        return next((x for x in (self._rotated, self._misfit) if x.message), None)

    @property
    def problem(self) -> str:
        """Cause and remedy of a fault that makes directions meaningless, or nothing."""
        if self._too_few and not self._rotated.message:
            named = ". ".join(self._named())
            return f"{named}. Too few microphones are left. Check the device and its mixer."
        return self._rotated.message

    def check(self, block: Block) -> None:
        """Take in a block of the array's microphones."""
        levels_db = 10 * np.log10(powers_of(block.audio) + 1e-20)
        if levels_db.max() < AUDIBLE_DB:
            return
        self._levels_db.append(levels_db)
        self._suspects.append(_by_level(block.audio, levels_db))
        faults = self._faults | _in_all(list(self._suspects), LASTING)
        self._blocks.append(np.vstack([block.audio, block.spare]))
        if len(self._blocks) * UPDATE_SAMPLES == SAMPLES:
            audio, self._blocks = np.hstack(self._blocks), []
            if opinion := self._fit.opinion(audio, self.array.working, block.channel_count):
                faults = self._judged(opinion, faults)
        if faults != self._faults:
            self._faults, smaller = faults, self.array.without(frozenset(faults))
            self._too_few = not usable_pairs(smaller)
            self.array = self.array if self._too_few else smaller

    def _judged(self, opinion: Opinion, faults: dict[int, str]) -> dict[int, str]:
        """A microphone comes back only once it is seen to hear what the others hear."""
        for verdict, message in ((self._rotated, opinion.rotated), (self._misfit, opinion.misfit)):
            if message is not None:
                verdict.add(message)
        self._opinions.append(opinion)
        odd = _in_all([x.odd for x in self._opinions], OPINIONS)
        sound = _in_all([dict.fromkeys(x.sound, "") for x in self._opinions], OPINIONS)
        kept = {
            x: cause for x, cause in faults.items() if x not in sound or x in self._suspects[-1]
        }
        return odd | self._pumping() | kept

    def _pumping(self) -> dict[int, str]:
        """Noise suppression makes one channel fall far below the others in the pauses."""
        levels_db = np.array(self._levels_db)
        usual_db = np.median(levels_db[:, self.array.working], axis=1)
        order, fifth = np.argsort(usual_db), max(len(usual_db) // 5, 2)
        if usual_db[order[-fifth]] - usual_db[order[fifth - 1]] < LIVELY_DB:
            return {}
        relative_db = (levels_db - usual_db[:, None])[order]
        loud_db, pause_db = (
            np.median(x, axis=0) for x in (relative_db[-fifth:], relative_db[:fifth])
        )
        return dict.fromkeys(np.flatnonzero(loud_db - pause_db > PUMPING_DB).tolist(), "processed")

    def _named(self) -> list[str]:
        faults = sorted((self.array.channels[x], cause) for x, cause in self._faults.items())
        return [f"Channel {channel} {CAUSES[cause]}" for channel, cause in faults]


def _by_level(audio: Array, levels_db: Array) -> dict[int, str]:
    """What one block's levels say against each microphone."""
    live_db = np.sort(levels_db[levels_db > SILENT_DB])
    usual_db, suspects = live_db[len(live_db) // 2], {}
    for microphone, level_db in enumerate(levels_db.tolist()):
        alike = np.flatnonzero(np.abs(levels_db[:microphone] - level_db) < 0.01)
        if level_db <= SILENT_DB:
            suspects[microphone] = "silent"
        elif level_db < usual_db - WEAKER_DB:
            suspects[microphone] = "weak"
        elif level_db > usual_db + LOUDER_DB:
            suspects[microphone] = "noise"
        elif (powers_of(audio[alike] - audio[microphone]) < COPY * 10 ** (level_db / 10)).any():
            suspects[microphone] = "copy"
    return suspects


def _in_all(recent: list[dict[int, str]], count: int) -> dict[int, str]:
    """The latest entries of those microphones that each of `count` dictionaries has."""
    if len(recent) < count:
        return {}
    return {x: cause for x, cause in recent[-1].items() if all(x in other for other in recent)}
