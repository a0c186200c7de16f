"""The study's test sets, and the kinds of model that are scored on them."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from biear_ros.config import ListenerConfig
from biear_ros.files import atomic
from biear_ros.listener import Listener
from biear_ros.microphones.sofa import read_head
from biear_ros.models.card import DEFAULT_CHECKPOINT
from biear_ros.models.checkpoint import load_checkpoint
from biear_ros.models.sectors import SECTOR_DEG
from biear_ros.units import DISTANCE_CLASSES, Array
from biear_training.data.changing_noise import InChangingNoise
from biear_training.data.corpus import Corpus
from biear_training.data.feed import Scenes, batches
from biear_training.data.sector_sampler import SectorSampler
from biear_training.study.biear.figures import UNKNOWN, Place, counts
from biear_training.study.biear.plan import NOISE, TALKERS, Study
from biear_training.training.baselines import any_model

Predictor = Callable[[Tensor], list[list[Place]]]  # It takes clips [batch, 2, samples].
BATCH = 50


class TestSets:
    """It gives and caches counts [TALKERS, clips, COUNTS] on `seen`, `unseen` or a room."""

    def __init__(self, study: Study, data: Path, output: Path, device: torch.device) -> None:
        self._study, self._data, self._output, self._device = study, data, output, device

    def of_checkpoint(self, path: Path, test: str) -> Array:
        """Score a checkpoint that has the sector back-end."""
        model = load_checkpoint(path, any_model)[0].to(self._device)

        def hear(audio: Tensor) -> list[list[Place]]:
            said = model(audio)
            # A position of exactly one would fall into the next sector.
            return _places(
                said.presence > 0, said.position.clamp(max=0.9999), said.distance.argmax(dim=-1)
            )

        return self._scored(hear, test, path.read_bytes())

    def of_default(self, test: str) -> Array:
        """Score the shipped listener. It gets the head's own HRTF, but `generic` in a room."""
        heads = self._study.stages[-1].heads
        head = "generic" if test in self._study.rooms else self._data / heads[len(heads) // 2]
        listener = cache(lambda: Listener(ListenerConfig(head=str(head))))
        classes = {name: index for index, name in enumerate(DISTANCE_CLASSES)}

        def hear_one(clip: Array) -> list[Place]:
            listener().reset()
            speakers = listener().push(clip.T)[-1].speakers
            return [
                (x.azimuth_deg, classes.get(x.distance_class, UNKNOWN))
                for x in sorted(speakers, key=lambda x: -x.confidence)
                if x.active
            ]

        return self._scored(
            lambda audio: list(map(hear_one, audio.cpu().numpy())),
            test,
            DEFAULT_CHECKPOINT.read_bytes(),
        )

    def of_nobody(self, test: str) -> Array:
        """Score a baseline that never reports anyone."""
        return self._scored(lambda audio: [[] for _ in audio], test, b"")

    @torch.inference_mode()
    def _scored(self, hear: Predictor, test: str, weights: bytes) -> Array:
        study, recipe = self._study, self._study.stages[-1]
        heads = (test,) if test in study.rooms else recipe.heads
        clips_of = (test, heads, study.test_clips, recipe.scenes.augment)
        key = hashlib.sha256(weights + repr(clips_of).encode())
        path = self._output / "scores" / f"{key.hexdigest()[:16]}.npy"
        if path.exists():
            return np.load(path)
        split = "train" if test == "seen" else "test"
        corpus = Corpus(self._data, split, self._output / "cache", recipe.non_commercial)
        clips = range(study.test_clips // len(TALKERS))
        rows: list[list[float]] = []
        for talkers in tqdm(TALKERS, f"Scoring on {test}", leave=False, disable=None):
            counted = (0,) * talkers + (1,)
            scenes: Scenes = SectorSampler(corpus, heads, counted, recipe.scenes.augment)
            if test == NOISE:
                scenes = InChangingNoise(scenes, read_head(self._data / heads[len(heads) // 2]))
            keys = ([(0, 4, talkers, n) for n in clips[i : i + BATCH]] for i in clips[::BATCH])
            for batch in batches(scenes, keys, self._device):
                true = _places(batch["present"] > 0, batch["position"], batch["distance"])
                rows += map(counts, hear(batch["audio"]), true)
        scores = np.reshape(rows, (len(TALKERS), len(clips), -1))
        with atomic(path) as scratch:
            np.save(scratch, scores)
        return scores


def _places(present: Tensor, position: Tensor, distance: Tensor) -> list[list[Place]]:
    return [
        [((k + at[k]) * SECTOR_DEG, classes[k]) for k, found in enumerate(sectors) if found]
        for sectors, at, classes in zip(
            present.tolist(), position.tolist(), distance.tolist(), strict=True
        )
    ]
