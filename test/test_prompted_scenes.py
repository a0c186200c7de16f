"""SelectTSL's training scenes."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from biear_ros.evaluation.metrics import Truth
from biear_ros.microphones.geometric import pair
from biear_ros.models.selecttsl.model import stft
from biear_training.check.synthetic import random_vectors
from biear_training.data.corpus import Corpus
from biear_training.data.feed import CPU
from biear_training.data.prompted_config import PromptedConfig
from biear_training.data.prompted_sampler import PromptedSampler, bridged
from biear_training.data.rendering import Renderer


def sampler(data, tmp_path, **changes):
    config = PromptedConfig(seconds=1.0, banked_rooms=1, **changes)
    return PromptedSampler(config, Corpus(data, "train", tmp_path), pair(0.2), random_vectors)


def plans(source, count):
    return [source.draw(np.random.default_rng(seed)) for seed in range(count)]


def test_a_target_is_present_where_the_scorer_requires_it():
    sounding = np.random.default_rng(0).random((40, 50)) < 0.12
    for heard, found in zip(sounding, bridged(torch.from_numpy(sounding)), strict=True):
        segments = Truth(np.zeros(50), heard).segments()
        assert found.nonzero()[:, 0].tolist() == [n for x in segments for n in range(*x)]


def test_banked_rooms_are_simulated_once_and_rendered_on_the_device(data, tmp_path):
    banked = sampler(data, tmp_path)
    drawn = plans(banked, 30)
    assert len({id(x.place) for plan, _ in drawn for x in plan.sources}) <= 12
    assert all(x.is_meta for x in banked.render(drawn[:2], torch.device("meta")).values())


def test_each_target_is_in_the_mixture_and_comes_from_its_label(data, tmp_path):
    banked = sampler(data, tmp_path, pair_share=0, absent_share=0)
    batch = banked.render(plans(banked, 8), CPU)
    assert (batch["audio"] - batch["target"].sum(dim=1)).std(dim=(1, 2)).median() < 0.2
    spectra = stft(batch["target"])
    cross = torch.sgn(spectra[:, :, 0] * spectra[:, :, 1].conj()).sum(dim=2)
    lags = torch.fft.irfft(torch.nn.functional.pad(cross, (1, 0))).roll(16, -1)[..., :33].argmax(-1)
    wanted = 16 - batch["azimuth"][..., 5, 0].deg2rad().sin() * 0.2 / 343 * 16_000
    heard = batch["present"][..., 0].any(dim=-1)
    assert heard.sum() > 10
    assert (lags - wanted)[heard].abs().median() < 0.6


def test_a_clip_is_played_at_its_speed_and_without_its_cue(data, tmp_path):
    host = sampler(data, tmp_path)
    tone = np.sin(2 * np.pi * 1000 * np.arange(48_000) / 16_000).astype(np.float32)
    tone[:16_000] = np.nan
    host.clips["cat"] = [tone]
    plan, _ = host.draw(np.random.default_rng(0))
    sound = host._sound(np.random.default_rng(0), "cat", 0)
    sound = replace(sound, offset=0, samples=17_600, colour=None, envelope=None)
    plan = replace(plan, sources=[replace(plan.sources[0], sound=sound)])
    spectrum = torch.fft.rfft(Renderer(host._banks, CPU).render(plan).images[0].dry).abs()
    assert spectrum.argmax() == 1100
    assert float(spectrum.max() / spectrum.norm()) == pytest.approx(1, abs=0.01)
