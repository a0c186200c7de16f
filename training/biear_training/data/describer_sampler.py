"""The describer's examples: one track at one moment, with its direction roughly known."""

from dataclasses import replace
from functools import cache

import numpy as np
import torch

from biear_ros.config import ListenerConfig
from biear_ros.localization.engines import Engine, open_engine
from biear_ros.microphones.head import Head
from biear_ros.models.io import FRAMES
from biear_ros.tracking.directional_features import SIZE, STEP, DirectionalFeatures, cells
from biear_ros.units import UPDATE_SAMPLES, Array, mirror
from biear_training.data.feed import CPU, Batch, Plan, stacked
from biear_training.data.pool import Pool
from biear_training.data.voting_sampler import PairScenes

MOMENTS = 4  # Each source of a scene gives this many examples.
GHOST_APART = 0.25  # A ghost is this far from every source, in the sine of the azimuth.
FALSE_PEAKS = 3  # A scene gives up to this many examples of the voting model's own false peaks,
FALSE_PEAK_CONFIDENCE = 0.3  # if they have this confidence.
_STEPS = UPDATE_SAMPLES // STEP


class DescriberSampler:
    """A scene costs far more to make than to learn from, so a pool of them is kept and reused."""

    def __init__(self, scenes: PairScenes, pool: int, spatial: bool) -> None:
        self._scenes, self._config = scenes, scenes.planner.config
        self._training = scenes.planner.corpus.split == "train"
        recipe = ("describer", replace(self._config, pool=0), spatial)
        self._pool = Pool(scenes.planner.corpus, recipe, pool, self._make)
        self._features = cache(lambda head: DirectionalFeatures(head, spatial))
        self._engine: Engine | None = None  # The next one shares its network.

    def draw(self, rng: np.random.Generator) -> Plan:
        """The directional features, their labels, and a seed for their augmentation."""
        example = self._pool.draw(rng)
        seed = rng.integers(1, 2**62) if self._training else 0
        return {**example, "seed": np.array(seed)}

    def render(self, plans: list[Plan], device: torch.device) -> Batch:
        """Stack the examples. The listener's own NumPy code has computed their features."""
        return stacked(plans, device)

    def _make(self, number: int) -> list[Plan]:
        rng = np.random.default_rng((0, 4 + (not self._training), number))
        config, (rig, plan) = self._config, self._scenes.draw(rng)
        rendered, labels = self._scenes.render(plan, CPU)
        scene = {name: x.numpy() for name, x in {"audio": rendered.audio, **labels}.items()}
        all_cells = cells(np.pad(scene["audio"], ((0, 0), (FRAMES * STEP + SIZE - STEP, 0))))

        def example(update: int, source: int | None, ghost: float = 0.0) -> Plan:
            found = _as_found(rng, scene["azimuth"][update], 0.3 if rig.described.generic else 0.1)
            tracked = (scene["present"][update] > 0) & (rng.random(len(found)) < 0.85)
            if source is None:
                azimuth, speech = ghost, np.float32(0)
            else:
                azimuth, tracked[source] = found[source], False
                speech = scene["speech"][update, source]
            interferers = [*found[tracked], *rng.uniform(-180, 180, int(rng.random() < 0.15))]
            window = all_cells[:, (update + 1) * _STEPS :][:, :FRAMES]
            frames, summary = self._features(rig.described)(window, azimuth, interferers)
            features = {"frames": frames.astype(np.float16), "summary": summary}
            return features | {"speech": np.array(speech)}

        examples = []
        for source in np.flatnonzero(scene["sounding"].any(axis=0)).tolist():
            sounding = np.flatnonzero(scene["sounding"][:, source])
            for _ in range(MOMENTS):
                early = rng.random() < config.onset_share
                examples.append(example(rng.choice(sounding[:6] if early else sounding), source))
        if rng.random() < config.ghost_share:
            # A track may also follow an echo, or diffuse noise. That is no speaker.
            peaks = self._peaks(rig.described, scene["audio"])
            false_peaks = [x for x in peaks if _is_apart(scene, *x)]
            ghosts = [false_peaks[x] for x in rng.permutation(len(false_peaks))[:FALSE_PEAKS]]
            ghosts.append((int(rng.integers(len(scene["present"]))), rng.uniform(-180, 180)))
            examples += [example(x, None, y) for x, y in ghosts if _is_apart(scene, x, y)]
        return examples

    def _peaks(self, head: Head, audio: Array) -> list[tuple[int, float]]:
        """The update and the azimuth of each sounding peak that the shipped voting model finds."""
        self._engine = engine = open_engine(ListenerConfig(), head)
        return [
            (update, detection.azimuth)
            for update, samples in enumerate(np.hsplit(audio, self._scenes.planner.updates))
            for detection in engine.step(samples)[0]
            if detection.sounds and detection.confidence >= FALSE_PEAK_CONFIDENCE
        ]


def _is_apart(scene: dict[str, Array], update: int, azimuth: float) -> bool:
    sources = scene["azimuth"][update][scene["present"][update] > 0]
    return bool(np.all(np.abs(_sine(sources) - _sine(np.array(azimuth))) > GHOST_APART))


def _as_found(rng: np.random.Generator, azimuths: Array, mirrored_share: float) -> Array:
    """Add the DOA errors and front-back confusions that the voting model makes."""
    azimuths = azimuths + rng.normal(0, 1 + 3 * _sine(azimuths) ** 4)
    return np.where(rng.random(len(azimuths)) < mirrored_share, mirror(azimuths), azimuths)


def _sine(degrees: Array) -> Array:
    return np.sin(np.radians(degrees))
