"""The describer's examples: one track at one moment, with its direction roughly known."""

from dataclasses import replace
from functools import cache

import numpy as np
import torch

from biear_ros.models.io import FRAMES
from biear_ros.tracking.directional_features import SIZE, STEP, DirectionalFeatures, cells
from biear_ros.units import UPDATE_SAMPLES, Array, mirror
from biear_training.data.feed import Batch, Plan, on_device, stacked
from biear_training.data.pool import Pool
from biear_training.data.sampler import SceneSampler, rendered
from biear_training.data.scene_config import happens

MOMENTS = 4  # Each source of a scene gives this many examples.
NO_DISTANCE = -2  # This labels a ghost track, which has no source and so no distance.
GHOST_APART = 0.25  # A ghost is this far from every source, in the sine of the azimuth.
_STEPS = UPDATE_SAMPLES // STEP


class DescriberSampler:
    """A scene costs far more to make than to learn from, so a pool of them is kept and reused."""

    def __init__(self, scenes: SceneSampler, pool: int, spatial: bool) -> None:
        self._scenes = scenes
        recipe = ("describer", replace(scenes.config, pool=0), spatial)
        self._pool = Pool(scenes.corpus, recipe, pool, self._make)
        self._features = cache(lambda head: DirectionalFeatures(head, spatial))

    def draw(self, rng: np.random.Generator) -> Plan:
        """The directional features, their labels, and a seed for their augmentation."""
        example = self._pool.draw(rng)
        seed = rng.integers(1, 2**62) if self._scenes.corpus.split == "train" else 0
        return {**example, "seed": np.array(seed)}

    def render(self, plans: list[Plan], device: torch.device) -> Batch:
        """Stack the examples. The listener's own NumPy code has computed their features."""
        return stacked(plans, device)

    def _make(self, number: int) -> list[Plan]:
        rng = np.random.default_rng((0, 4 + (self._scenes.corpus.split != "train"), number))
        config, rig = self._scenes.config, self._scenes.heads.draw(rng)
        plan = on_device(self._scenes.stage(rng, rig), torch.device("cpu"))
        scene = {name: x.numpy() for name, x in rendered(plan, with_masks=False).items()}
        all_cells = cells(np.pad(scene["audio"], ((0, 0), (FRAMES * STEP + SIZE - STEP, 0))))

        def example(update: int, source: int | None, ghost: float = 0.0) -> Plan:
            found = _as_found(rng, scene["azimuth"][update], 0.3 if rig.described.generic else 0.1)
            tracked = (scene["present"][update] > 0) & (rng.random(len(found)) < 0.85)
            if source is None:
                azimuth, speech, distance = ghost, np.float32(0), np.int64(NO_DISTANCE)
            else:
                azimuth, tracked[source] = found[source], False
                speech, distance = (scene[name][update, source] for name in ("speech", "distance"))
            interferers = [*found[tracked], *rng.uniform(-180, 180, int(rng.random() < 0.15))]
            window = all_cells[:, (update + 1) * _STEPS :][:, :FRAMES]
            frames, summary = self._features(rig.described)(window, azimuth, interferers)
            features = {"frames": frames.astype(np.float16), "summary": summary}
            return features | {"speech": np.array(speech), "distance": np.array(distance)}

        examples = []
        for source in np.flatnonzero(scene["sounding"].any(axis=0)).tolist():
            sounding = np.flatnonzero(scene["sounding"][:, source])
            for _ in range(MOMENTS):
                early = rng.random() < config.onset_share
                examples.append(example(rng.choice(sounding[:6] if early else sounding), source))
        if happens(rng, config.ghost_share):
            # A track may also follow an echo, or diffuse noise. That is no speaker.
            update, ghost = int(rng.integers(len(scene["present"]))), rng.uniform(-180, 180)
            sources = scene["azimuth"][update][scene["present"][update] > 0]
            if np.all(np.abs(_sine(sources) - _sine(np.array(ghost))) > GHOST_APART):
                examples.append(example(update, None, ghost))
        return examples


def _as_found(rng: np.random.Generator, azimuths: Array, mirrored_share: float) -> Array:
    """Add the DOA errors and front-back confusions that the voting model makes."""
    azimuths = azimuths + rng.normal(0, 1 + 3 * _sine(azimuths) ** 4)
    return np.where(rng.random(len(azimuths)) < mirrored_share, mirror(azimuths), azimuths)


def _sine(degrees: Array) -> Array:
    return np.sin(np.radians(degrees))
