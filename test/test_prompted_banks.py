"""SelectTSL's scenes from banks on the device, against those that the host draws."""

import numpy as np
import pytest
import torch

from biear_ros.evaluation.metrics import Truth
from biear_ros.microphones.geometric import pair
from biear_ros.models.selecttsl.model import stft
from biear_ros.simulation import scenes
from biear_training.check.synthetic import random_vectors
from biear_training.data.corpus import Corpus
from biear_training.data.prompted_banks import BankedScenes, activity, bridged
from biear_training.data.prompted_config import PromptedConfig
from biear_training.data.prompted_sampler import PromptedSampler

CPU = torch.device("cpu")


def sampler(data, tmp_path, **changes):
    config = PromptedConfig(seconds=1.0, banked_rooms=1, **changes)
    return PromptedSampler(config, Corpus(data, "train", tmp_path), pair(0.2), random_vectors)


def plans(source, count):
    return [source.draw(np.random.default_rng(seed)) for seed in range(count)]


def test_the_labels_are_those_of_the_host():
    rng = np.random.default_rng(0)
    gates = np.repeat(rng.random((40, 50)) ** 60, 1600, axis=1)
    signals = rng.normal(size=gates.shape) * gates
    sounding = activity(torch.from_numpy(signals))
    assert np.array_equal(sounding, [scenes.activity(x) for x in signals])
    for heard, found in zip(sounding.numpy(), bridged(sounding), strict=True):
        segments = Truth(np.zeros(50), heard).segments()
        assert found.nonzero()[:, 0].tolist() == [n for x in segments for n in range(*x)]


def test_the_host_draws_no_audio_and_the_batch_has_the_samplers_form(data, tmp_path):
    host = sampler(data, tmp_path)
    banked = BankedScenes(host)
    assert all(x.size <= 1024 for plan in plans(banked, 3) for x in plan.values())
    wanted, found = (x.render(plans(x, 3), CPU) for x in (host, banked))
    forms = [{name: (x.shape, x.dtype) for name, x in batch.items()} for batch in (wanted, found)]
    assert forms[0] == forms[1]
    assert all(x.is_meta for x in banked.render(plans(banked, 2), torch.device("meta")).values())


def test_each_target_is_in_the_mixture_and_comes_from_its_label(data, tmp_path):
    banked = BankedScenes(sampler(data, tmp_path, pair_share=0, absent_share=0))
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
    banked = BankedScenes(host)
    excerpt = [*banked._excerpt(np.random.default_rng(0), "cat", 0, 1.1)[:-1], 0]
    sources = {"excerpt": [excerpt], "speed": [1.1], "colour": [[0.0] * 8]}
    (dry,) = banked._dry({name: torch.tensor(x) for name, x in sources.items()})
    spectrum = torch.fft.rfft(dry).abs() / 8000
    assert (spectrum.argmax(), float(spectrum.max())) == (1100, pytest.approx(1, abs=0.03))
