"""Scoring a row on the benchmark's scenes of the paper's setting, each heard whole."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from tqdm import tqdm, trange

from biear_ros.evaluation.metrics import Score
from biear_ros.models.checkpoint import load_checkpoint
from biear_ros.models.clap import Clap
from biear_ros.models.selecttsl.model import Peaks, Selecting, SelectTSL
from biear_ros.models.selecttsl.peaks import DEGREES
from biear_ros.units import Array
from biear_training.benchmark.prompted_scenes import PromptedScene, Scenario, prompted_scene
from biear_training.benchmark.prompts import Marks, linked
from biear_training.benchmark.scenes import Kit
from biear_training.data.corpus import Corpus
from biear_training.data.prompted_config import PromptedConfig
from biear_training.training.baselines import any_model
from biear_training.training.prompted_baselines import PromptedBaseline
from biear_training.training.prompted_tasks import baseline_input

COLUMNS = ("F1 10°", "F1 5°", "Error", "MOTA* 10°", "MOTA* 5°", "OSPA-T", "False target")
THRESHOLDS = np.arange(1, 19) / 20
VALIDATION_CLIPS = 100


@dataclass(frozen=True)
class Result:
    """`counts` [clips, 3] has each clip's hits, misses and false reports within 10°."""

    figures: list[float]  # as in COLUMNS
    counts: Array
    threshold: float


class Scorer:
    """A baseline's threshold is chosen on `val`. SelectTSL has the paper's peak picker."""

    def __init__(self, data: Path, cache: Path, clips: int, clap: str) -> None:
        self._scenes: dict[str, list[PromptedScene]] = {}
        for split, count in (("val", min(clips, VALIDATION_CLIPS)), ("test", clips)):
            kit = Kit(Corpus(data, split, cache, non_commercial=True))
            numbers = trange(count, desc=f"Making {split} clips", leave=False, disable=None)
            self._scenes[split] = [prompted_scene(kit, Scenario(), number) for number in numbers]
        texts = sorted({x.prompts[0].text for own in self._scenes.values() for x in own})
        self._texts = dict(zip(texts, Clap(clap).texts(texts), strict=True))

    def of(self, path: Path, config: PromptedConfig) -> Result:
        """Score a checkpoint with the input and the prompts that it was trained with."""
        model = load_checkpoint(path, any_model)[0]
        assert isinstance(model, Selecting)
        model.use_clap(config.clap)
        threshold = 0.0
        if isinstance(model, PromptedBaseline):
            heard = self._heard(model, config, "val")
            sums = [_counts(heard, self._scenes["val"], x).sum(axis=0) for x in THRESHOLDS]
            threshold = float(THRESHOLDS[np.argmax(f1(np.array(sums)))])
        heard, marks = self._heard(model, config, "test"), Marks()
        for peaks, scene in zip(heard, self._scenes["test"], strict=True):
            marks.add(linked(_above(peaks, threshold)), scene.truths)
        counts = _counts(heard, self._scenes["test"], threshold)
        return Result(list(marks.figures().values()), counts, threshold)

    def _heard(self, model: Selecting, config: PromptedConfig, split: str) -> list[Peaks]:
        scenes = tqdm(self._scenes[split], f"Scoring on {split}", leave=False, disable=None)
        return [self._peaks(model, config, scene) for scene in scenes]

    @torch.inference_mode()
    def _peaks(self, model: Selecting, config: PromptedConfig, scene: PromptedScene) -> Peaks:
        clean, level = scene.images[: len(scene.truths)].sum(axis=0), scene.audio.std()
        audio, target = (torch.from_numpy(x[None] / level) for x in (scene.audio, clean))
        text = torch.from_numpy(self._texts[scene.prompts[0].text])[None] * config.prompts
        cue = torch.zeros_like(text)
        if isinstance(model, SelectTSL):
            return model.peaks(audio[0], cue, text)[0]
        assert isinstance(model, PromptedBaseline)
        output = model(baseline_input(model, config, audio, target, (cue, text)), text)
        heights, places = (x[0].tolist() for x in model.candidates(output))
        # Where two tracks name one azimuth, the higher comes last and is kept.
        return [
            {float(DEGREES[place]): height for height, place in sorted(zip(*row, strict=True))}
            for row in zip(heights, places, strict=True)
        ]


def f1(counts: Array) -> Array:
    """F1 from hits, misses and false reports on the last axis."""
    return 2 * counts[..., 0] / np.maximum(counts[..., 0] + counts.sum(axis=-1), 1)


def difference(one: Result, other: Result) -> tuple[float, float]:
    """One's F1 less the other's, and half the width of its 95% interval by a paired bootstrap."""
    clips = len(one.counts)
    weights = np.random.default_rng(0).multinomial(clips, np.full(clips, 1 / clips), 2000)
    spread = np.std(f1(weights @ one.counts) - f1(weights @ other.counts))
    return float(f1(one.counts.sum(axis=0)) - f1(other.counts.sum(axis=0))), 1.96 * float(spread)


def _above(peaks: Peaks, threshold: float) -> list[list[float]]:
    return [[azimuth for azimuth, height in row.items() if height > threshold] for row in peaks]


def _counts(heard: Sequence[Peaks], scenes: Sequence[PromptedScene], threshold: float) -> Array:
    rows = []
    for peaks, scene in zip(heard, scenes, strict=True):
        score = Score(folded=True)
        score.add(_above(peaks, threshold), scene.truths)
        rows.append((len(score.errors), score.misses, score.false_reports))
    return np.array(rows)
