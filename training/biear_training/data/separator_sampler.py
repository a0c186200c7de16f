"""The separator's examples: a scene, and sources in it whose directions a tracker has found."""

from functools import cache

import numpy as np
import torch
from torch import Tensor

from biear_ros.microphones.head import LEAD
from biear_ros.separation.steering import Steering, nearer_ear
from biear_ros.simulation.rooms import DIRECT_AND_EARLY
from biear_ros.units import Array, fold, mirror, wrap
from biear_training.data import microphones, rendering
from biear_training.data.feed import Batch, Plan, on_device
from biear_training.data.heads import Rig
from biear_training.data.sampler import SAME_PLACE_DEG, SceneSampler

TARGETS = 2  # A scene costs a third as much to make as to learn from, so it gives two examples.
MISSED_SHARE, GHOST_SHARE, MISTAKEN_SHARE = 0.15, 0.15, 0.1
Generator = np.random.Generator


class SeparatorSampler:
    """The target is a source's direct sound and early reflections, at the ear nearer to it."""

    def __init__(self, scenes: SceneSampler) -> None:
        self._scenes = scenes
        self._steering = cache(Steering)

    def draw(self, rng: Generator) -> Plan:
        """A scene's plan, with the conditioning for each of its targets."""
        while True:
            rig = self._scenes.heads.draw(rng)
            plan = self._scenes.stage(rng, rig)
            if len(sources := np.flatnonzero(plan["sounding"].any(axis=0))):
                break
        targets = np.resize(rng.permutation(sources), TARGETS)
        examples = [self._example(rng, plan, rig, target) for target in targets]
        plan.pop("agc", None)  # It would change the target's gain too, which the labels lack.
        return plan | {name: np.stack([x[name] for x in examples]) for name in examples[0]}

    def render(self, plans: list[Plan], device: torch.device) -> Batch:
        """`audio` with the nearer ear first, `target`, `steering` and `traits`, by example."""
        scenes = rendering.together([_rendered(on_device(plan, device)) for plan in plans])
        return {name: x.flatten(0, 1) for name, x in scenes.items()}

    def _example(self, rng: Generator, plan: Plan, rig: Rig, target: int) -> Plan:
        together = _one_track(plan, target)
        found = _as_tracked(rng, plan["azimuth"], 0.3 if rig.described.generic else 0.1)
        # A track is born late. Before an utterance begins, though, the others are known already.
        tracked = np.roll(plan["present"], rng.integers(0, 4), axis=0) > 0
        tracked &= (rng.random(len(together)) > MISSED_SHARE) & ~together
        ghosts = []
        if rng.random() < GHOST_SHARE:
            ghosts = [rng.choice([rng.uniform(-180, 180), found[0, target] + rng.normal(0, 25)])]
        speech = bool(plan["speech"][0, target]) != (rng.random() < MISTAKEN_SHARE)
        probability = abs(speech - 0.5 * rng.random() ** 4)
        ear, steering = nearer_ear(found[0, target]), self._steering(rig.described)
        rows = [
            steering.inputs(ear, azimuths[target], [*azimuths[known], *ghosts], probability)
            for azimuths, known in zip(found, tracked, strict=True)
        ]
        inputs = {name: np.stack([row[name] for row in rows]) for name in rows[0]}
        return inputs | {"ear": np.array(ear), "together": together.astype(np.float32)}


def _one_track(plan: Plan, target: int) -> Array:
    """Which sources share the target's track, being of its kind and in its place throughout."""
    places = fold(plan["azimuth"]) if plan["symmetric"] else plan["azimuth"]
    near = np.abs(wrap(places - places[:, [target]])).max(axis=0) < SAME_PLACE_DEG
    return near & (plan["speech"][0] == plan["speech"][0, target])


def _as_tracked(rng: Generator, azimuths: Array, mirrored_share: float) -> Array:
    """Give azimuths [updates, sources] a tracker's lag, bias, jitter and wrong side."""
    updates, sources = azimuths.shape
    steps = np.arange(updates)
    late = azimuths[np.maximum(steps - rng.integers(0, 3), 0)]
    jitter = np.cumsum(rng.normal(0, 0.15, late.shape), axis=0)
    error = (rng.standard_t(4, sources) + jitter) * (1.5 + 3 * np.sin(np.radians(late)) ** 4)
    mirrored_until = (rng.random(sources) < mirrored_share) * rng.uniform(0, 3 * updates, sources)
    return np.where(steps[:, None] < mirrored_until, mirror(late + error), late + error)


def _rendered(scene: Batch) -> Batch:
    heard = rendering.images(scene, early=LEAD + DIRECT_AND_EARLY)
    early = torch.stack([clean for _, clean in heard])
    chosen = scene["together"][:, : len(heard), None] * early[:, scene["ear"]].transpose(0, 1)
    target = _coloured(chosen.sum(dim=1), scene["colour"][scene["ear"]])
    audio = microphones.recorded(sum((ears for ears, _ in heard), scene["noise"]), scene)
    return {
        "audio": audio[torch.stack([scene["ear"], 1 - scene["ear"]], dim=1)],
        "target": target,
        "steering": scene["steering"],
        "traits": scene["traits"],
    }


def _coloured(audio: Tensor, colour: Tensor) -> Tensor:
    return torch.fft.irfft(torch.fft.rfft(audio) * colour, audio.shape[-1])
