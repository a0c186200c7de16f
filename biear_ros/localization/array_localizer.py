"""The localisation stage of an array: two pairs' models, the votes of all, and their fusion."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
from scipy.special import expit

from biear_ros.config import ListenerConfig
from biear_ros.localization.array_votes import ArrayVotes
from biear_ros.localization.pair_localizer import PairLocalizer, locate_together
from biear_ros.localization.peaks import FAINTEST, LOCAL_PEAK, MAX_SOURCES, SEPARATION_DEG
from biear_ros.localization.state_rotation import KEPT
from biear_ros.microphones.array import MicArray
from biear_ros.microphones.microphones import Ears, Microphones
from biear_ros.microphones.pairs import listening_pairs
from biear_ros.models import io
from biear_ros.models.card import FUSION_CHECKPOINT
from biear_ros.models.onnx_twin import open_shipped
from biear_ros.models.streaming import StreamingNetwork
from biear_ros.types import Block, Detection
from biear_ros.units import Array, fold, wrap

PLACE_DEG = 360 / io.ARRAY_PLACES
NEAR_SINE = 0.2  # A pair's detection this near to a source is taken to be of that source.
VOTE_MEMORY = 0.8
_AROUND = np.arange(-2, 3)


@dataclass(frozen=True)
class ArrayInputs:
    """One block, as the array's pairs and its votes show it."""

    detections: list[list[Detection]]  # of each pair, in its own frame
    q: Array  # of the first pair
    maps: Array | None  # None while both pairs' models idle


class ArrayEvidence:
    """All that comes before the fusion network. Training uses it too."""

    def __init__(self, config: ListenerConfig, array: MicArray) -> None:
        self._config = config
        self._prepared: dict[tuple[int, int], PairLocalizer] = {}  # by the pair's microphones
        self._localizers: list[PairLocalizer] = []
        self.use(array)

    def prepare(self, pairs: Sequence[Ears]) -> None:
        """Load what these pairs need."""
        for pair in pairs:
            if pair.ears not in self._prepared:
                self._prepared[pair.ears] = PairLocalizer(self._config, pair.head)

    def use(self, array: MicArray) -> None:
        """Listen with the working microphones of this array. A pair that stays keeps its memory."""
        self.pairs = listening_pairs(array)
        self.prepare(self.pairs)
        before, self._localizers = self._localizers, [self._prepared[x.ears] for x in self.pairs]
        for localizer in before:
            if localizer not in self._localizers:
                localizer.reset()
                localizer.rebalance()
        self._votes = ArrayVotes(array, self.pairs)
        self.traits = self._votes.traits

    def rebalance(self) -> None:
        """See PairLocalizer."""
        for localizer in self._localizers:
            localizer.rebalance()

    def reset(self) -> None:
        """Forget all audio so far."""
        self._votes.reset()
        for localizer in self._localizers:
            localizer.reset()

    def of(
        self, block: Block, known: list[float], usable: bool = True, may_rest: bool = True
    ) -> ArrayInputs:
        """Hear a block. `known` holds the azimuths of the tracks, in the frame of the array."""
        blocks = [replace(block, audio=block.audio[list(pair.ears)]) for pair in self.pairs]
        own_known = [[pair.azimuth(x) for x in known] for pair in self.pairs]
        answers = locate_together(self._localizers, blocks, usable, own_known)
        detections, q = [found for _, found, _ in answers], answers[0][2]
        if may_rest and all(localizer.idled for localizer in self._localizers):
            self._votes.skip(block.audio)
            return ArrayInputs(detections, q, None)
        return ArrayInputs(detections, q, self._votes.maps(block.audio * usable, detections))


class ArrayLocalizer:
    """It has PairLocalizer's methods. Its azimuths are counted from the array's `facing_deg`."""

    def __init__(self, config: ListenerConfig, array: MicArray) -> None:
        self.head = array
        self._evidence = ArrayEvidence(config, array)
        self._evidence.prepare(array.standby_pairs)
        self._fusion = StreamingNetwork(open_shipped(FUSION_CHECKPOINT, config.threads))
        self._forget_directions()

    def reset(self) -> None:
        """Forget all audio so far."""
        self._evidence.reset()
        self._forget_directions()

    def use(self, microphones: Microphones) -> None:
        """The array has lost a microphone, or has one back."""
        self.head = cast(MicArray, microphones)
        self._evidence.use(self.head)
        self._forget_directions()

    def rebalance(self) -> None:
        """See PairLocalizer."""
        self._evidence.rebalance()

    def _forget_directions(self) -> None:
        self._state = self._fusion.initial_state()
        self._onset_votes = np.zeros((len(io.ARRAY_AZIMUTHS), len(io.ARRAY_ELEVATIONS)))
        self._unturned = 0.0
        self._last: list[Detection] = []

    def locate(
        self, block: Block, usable: bool, known: list[float]
    ) -> tuple[Block, list[Detection], Array]:
        """The block, its detections, and the Q of the first pair's filters."""
        self._turn(block.turn)
        in_the_array = [x + self.head.facing_deg for x in known]
        evidence = self._evidence.of(block.for_directions or block, in_the_array, usable)
        if evidence.maps is not None:
            inputs = {"maps": evidence.maps[None, None], "traits": self._evidence.traits[None]}
            [fields] = self._fusion.step(inputs, self._state)
            found = peaks(fields[0], self.head)
            if self.head.hears_elevation and not self.head.flat:
                onset_votes = evidence.maps[..., : io.VOTE_BANDS].sum(axis=-1)
                self._onset_votes = VOTE_MEMORY * self._onset_votes + onset_votes
                found = [replace(x, elevation=self._voted_elevation(x.azimuth)) for x in found]
            self._last = self._described(found, evidence, block)
        return block, self._last if usable else [], evidence.q

    def _turn(self, degrees: float) -> None:
        """Turn the memory with the head. On a line, the two sides would turn opposite ways."""
        steps = round((self._unturned + degrees) / PLACE_DEG)
        self._unturned += degrees - steps * PLACE_DEG
        if not steps:
            return
        for name, x in self._state.items():
            faded = self.head.symmetric
            self._state[name] = KEPT * x if faded else np.roll(x, -steps, axis=1)
        azimuth_steps = round(steps * PLACE_DEG / io.OFFSET_UNIT_DEG)
        self._onset_votes = np.roll(self._onset_votes, -azimuth_steps, axis=0)

    def _voted_elevation(self, azimuth: float) -> float:
        """The network has met few sources below, so an array with height goes by the votes."""
        near = np.abs(wrap(io.ARRAY_AZIMUTHS - azimuth)) < SEPARATION_DEG
        weights = self._onset_votes[near].sum(axis=0) ** 3 + 1e-12
        return float(np.average(io.ARRAY_ELEVATIONS, weights=weights))

    def _described(
        self, found: list[Detection], evidence: ArrayInputs, block: Block
    ) -> list[Detection]:
        """Add what the pairs say of each source: whether it is speech, and how loud.

        Where two sources share a pair's angle, that pair speaks only of the surer one.
        """
        said: list[list[Detection]] = [[] for _ in found]
        for pair, own in zip(self._evidence.pairs, evidence.detections, strict=True):
            directions = ((x.azimuth + self.head.facing_deg, x.elevation) for x in found)
            sines = [_sine(pair.azimuth(*direction)) for direction in directions]
            for detection in own:
                sine = _sine(detection.azimuth)
                if near := [n for n, x in enumerate(sines) if abs(x - sine) < NEAR_SINE]:
                    said[near[0]].append(detection)
        described = []
        for detection, own in zip(found, said, strict=True):
            if own:
                speech = sum(x.speech * x.confidence for x in own) / sum(x.confidence for x in own)
                level_db = max(x.level_db for x in own)
            else:
                speech = detection.speech
                level_db = 10 * math.log10(
                    block.audio[self.head.working].var() / len(found) + 1e-12
                )
            described.append(replace(detection, speech=speech, level_db=level_db))
        return described


def peaks(fields: Array, array: MicArray) -> list[Detection]:
    """The sources in the fusion network's fields [azimuths, ARRAY_FIELDS], strongest first."""
    fields = fields.astype(np.float64)
    present = expit(fields[:, io.PRESENT])
    detections: list[Detection] = []
    for index in np.argsort(-present, kind="stable").tolist():
        if present[index] < FAINTEST or len(detections) == MAX_SOURCES:
            break
        around = (index + _AROUND) % len(present)
        if present[index] < LOCAL_PEAK * present[around].max():
            continue
        weights = present[around] ** 2 / np.sum(present[around] ** 2)
        mean = weights @ fields[around]
        shift = (weights @ _AROUND + mean[io.OFFSET]) * io.OFFSET_UNIT_DEG
        azimuth = float(wrap(io.ARRAY_AZIMUTHS[index] + shift))
        azimuth = fold(azimuth) if array.symmetric else azimuth
        elevation = mean[io.ELEVATION] * io.ELEVATION_UNIT_DEG
        if any(_is_one_source(x, azimuth, elevation) for x in detections):
            continue
        detections.append(
            Detection(
                azimuth=azimuth,
                side=0.5 if array.symmetric else 1.0,
                stddev=float(1.4 * np.exp(min(mean[io.SPREAD], 2)) * io.OFFSET_UNIT_DEG),
                confidence=float(present[index]),
                sounding=float(expit(mean[io.SOUNDING])),
                speech=0.5,
                level_db=math.nan,
                elevation=float(elevation) if array.hears_elevation else math.nan,
                has_mirror=array.symmetric,
            )
        )
    return detections


def _is_one_source(stronger: Detection, azimuth: float, elevation: float) -> bool:
    """Two peaks are one source if they are near. Overhead, that spans more degrees of azimuth."""
    lower = 0.0 if math.isnan(stronger.elevation) else min(stronger.elevation, elevation)
    sharpness = min(max(2 * math.cos(math.radians(lower)), 1 / io.MAX_OVERHEAD_BLUR), 1)
    return bool(abs(wrap(azimuth - stronger.azimuth)) * sharpness < SEPARATION_DEG)


def _sine(degrees: float) -> float:
    return math.sin(math.radians(degrees))
