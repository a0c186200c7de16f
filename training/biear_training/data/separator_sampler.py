"""The separator's examples: a scene, and sources in it whose directions a tracker has found."""

from dataclasses import replace
from functools import cache

import numpy as np
import torch

from biear_ros.microphones.head import LEAD
from biear_ros.separation.steering import Steering, nearer_ear
from biear_ros.simulation.rooms import DIRECT_AND_EARLY
from biear_ros.units import ACTIVE_UPDATES, Array, fold, mirror, wrap
from biear_training.data import rendering
from biear_training.data.feed import Batch, Plan, on_device
from biear_training.data.heads import Rig
from biear_training.data.labels import SAME_PLACE_DEG, by_source, within
from biear_training.data.voting_sampler import PairScene, PairScenes

TARGETS = 2  # A scene costs a third as much to make as to learn from, so it gives two examples.
MISSED_SHARE, GHOST_SHARE, MISTAKEN_SHARE = 0.15, 0.15, 0.1
EARLY_TAPS = LEAD + DIRECT_AND_EARLY
Generator = np.random.Generator


class SeparatorSampler:
    """The target is a source's direct sound and early reflections, at the ear nearer to it."""

    def __init__(self, scenes: PairScenes) -> None:
        self._scenes = scenes
        self._steering = cache(Steering)

    def draw(self, rng: Generator) -> tuple[PairScene, Plan]:
        """A scene, with the conditioning for each of its targets."""
        while not (drawn := self._scenes.draw(rng))[1].plan.sources:
            pass
        rig, scene = drawn
        # A gain control would change the target's gain too, which the labels lack.
        assert scene.plan.electronics
        plan = replace(scene.plan, electronics=replace(scene.plan.electronics, agc=0.0))
        targets = np.resize(rng.permutation(len(plan.sources)), TARGETS)
        examples = [self._example(rng, scene, rig, target) for target in targets.tolist()]
        inputs = {name: np.stack([x[name] for x in examples]) for name in examples[0]}
        return replace(scene, plan=plan), inputs

    def render(self, plans: list[tuple[PairScene, Plan]], device: torch.device) -> Batch:
        """`audio` with the nearer ear first, `target`, `steering` and `traits`, by example."""
        renderer = rendering.Renderer(self._scenes.planner.banks, device)
        scenes = [_rendered(renderer, scene, on_device(x, device)) for scene, x in plans]
        return {name: x.flatten(0, 1) for name, x in rendering.together(scenes).items()}

    def _example(self, rng: Generator, scene: PairScene, rig: Rig, target: int) -> Plan:
        together = _one_track(scene, target)
        found = _as_tracked(rng, scene.azimuths, 0.3 if rig.described.generic else 0.1)
        # A track is born late. Before an utterance begins, though, the others are known already.
        tracked = np.roll(_present(scene), rng.integers(0, 4), axis=0)
        tracked &= (rng.random(len(together)) > MISSED_SHARE) & ~together
        ghosts = []
        if rng.random() < GHOST_SHARE:
            ghosts = [rng.choice([rng.uniform(-180, 180), found[0, target] + rng.normal(0, 25)])]
        speech = scene.plan.sources[target].speech != (rng.random() < MISTAKEN_SHARE)
        probability = abs(speech - 0.5 * rng.random() ** 4)
        ear, steering = nearer_ear(found[0, target]), self._steering(rig.described)
        rows = [
            steering.inputs(ear, azimuths[target], [*azimuths[known], *ghosts], probability)
            for azimuths, known in zip(found, tracked, strict=True)
        ]
        inputs = {name: np.stack([row[name] for row in rows]) for name in rows[0]}
        return inputs | {"ear": np.array(ear), "together": together.astype(np.float32)}


def _present(scene: PairScene) -> Array:
    """Whether each source would have an active track, as far as its plan tells."""
    envelopes = [x.sound.envelope for x in scene.plan.sources]
    gates = by_source([np.ones(1) if x is None else x for x in envelopes], scene.plan.updates)
    return within(torch.from_numpy(gates), ACTIVE_UPDATES).numpy() > 0


def _one_track(scene: PairScene, target: int) -> Array:
    """Which sources share the target's track, being of its kind and in its place throughout."""
    places = fold(scene.azimuths) if scene.symmetric else scene.azimuths
    near = np.abs(wrap(places - places[:, [target]])).max(axis=0) < SAME_PLACE_DEG
    (speech,) = by_source([np.array(x.speech) for x in scene.plan.sources], 1)
    return near & (speech == speech[target])


def _as_tracked(rng: Generator, azimuths: Array, mirrored_share: float) -> Array:
    """Give azimuths [updates, sources] a tracker's lag, bias, jitter and wrong side."""
    updates, sources = azimuths.shape
    steps = np.arange(updates)
    late = azimuths[np.maximum(steps - rng.integers(0, 3), 0)]
    jitter = np.cumsum(rng.normal(0, 0.15, late.shape), axis=0)
    error = (rng.standard_t(4, sources) + jitter) * (1.5 + 3 * np.sin(np.radians(late)) ** 4)
    mirrored_until = (rng.random(sources) < mirrored_share) * rng.uniform(0, 3 * updates, sources)
    return np.where(steps[:, None] < mirrored_until, mirror(late + error), late + error)


def _rendered(renderer: rendering.Renderer, scene: PairScene, inputs: Batch) -> Batch:
    plan, ear = scene.plan, inputs["ear"]
    assert plan.electronics
    rendered, early = renderer.render(plan), []
    for source, image in zip(plan.sources, rendered.images, strict=True):
        paths = (source.place.steady, source.place.changing)
        steady, changing = (renderer.tensor(x[..., :EARLY_TAPS]) for x in paths)
        early.append(rendering.heard(image.dry, steady, changing))
    targets = torch.tensordot(inputs["together"][:, : len(early)], torch.stack(early), 1)
    targets = renderer.filtered(targets, plan.electronics.colours)
    return {
        "audio": rendered.audio[torch.stack([ear, 1 - ear], dim=1)],
        "target": targets[torch.arange(TARGETS, device=ear.device), ear],
        "steering": inputs["steering"],
        "traits": inputs["traits"],
    }
