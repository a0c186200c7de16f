"""What keeps a GPU busy: the fused front-end, the banks, and the shared pool."""

import copy

import numpy as np
import pytest
import torch

from biear_ros.models.card import FrontEndConfig
from biear_ros.models.frontend import FrontEnd
from biear_training.data.banks import ClipBank
from biear_training.data.corpus import Corpus
from biear_training.data.pool import Pool
from biear_training.data.sector_sampler import SectorSampler
from biear_training.training.fused import fuse


@pytest.mark.parametrize(
    "config",
    [FrontEndConfig(), FrontEndConfig("single", "absolute", "magnitudes", True, period=2)],
)
def test_the_fused_loop_has_the_plain_ones_outputs_and_gradients(config):
    torch.manual_seed(0)
    plain, audio = FrontEnd(config), 0.05 * torch.randn(3, 2, 1600)
    for parameter in plain.parameters():
        parameter.data += 0.01 * torch.randn_like(parameter)
    fuse(fused := copy.deepcopy(plain), backend="aot_eager")
    results = []
    for frontend in (plain, fused):
        state = frontend.initial_state(3)
        bands = frontend(*frontend.stft(audio, state), state)
        (bands.level.mean() + bands.z.square().mean()).backward()
        results.append([bands.z, bands.q, state["trace"], *(x.grad for x in frontend.parameters())])
    for wanted, found in zip(*results, strict=True):
        assert (found - wanted).norm() < 1e-4 * wanted.norm()


def test_a_short_clip_of_a_bank_is_looped():
    bank = ClipBank(np.arange(9, dtype=np.float32), np.array([6, 9]))
    assert bank.cut(torch.tensor([[6, 3, 1], [0, 6, 2]]), 4).tolist() == [
        [7, 8, 6, 7],
        [2, 3, 4, 5],
    ]


def test_the_host_draws_no_audio_and_the_papers_form_has_no_augmentation(data, tmp_path):
    corpus = Corpus(data, "train", tmp_path)
    for augment in (True, False):
        sampler = SectorSampler(corpus, ("head.sofa",), (0, 1), augment)
        plans = [sampler.draw(np.random.default_rng(seed)) for seed in range(8)]
        assert max(x.size for plan in plans for x in plan.values()) == 8
        levels = sampler.render(plans, torch.device("cpu"))["audio"].std(dim=(1, 2))
        assert torch.allclose(levels, torch.tensor(0.03 / 1.5), rtol=0.02) != augment


def test_a_pools_entries_are_made_once_for_all_who_share_it(tmp_path):
    made = []

    def make(number):
        made.append(number)
        return [{"x": np.full(2, number), "y": np.array(0.5)}] * number

    for _ in range(2):
        pool = Pool(Corpus(tmp_path, "train", tmp_path), "recipe", 3, make)
        drawn = [pool.draw(np.random.default_rng(seed)) for seed in range(20)]
    assert sorted(made) == [0, 1, 2]
    assert {(*x["x"], float(x["y"])) for x in drawn} == {(1, 1, 0.5), (2, 2, 0.5)}
