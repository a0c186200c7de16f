"""SelectTSL's parts, its switches and its training."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch

from biear_ros.microphones.geometric import pair
from biear_ros.models.checkpoint import load_checkpoint
from biear_ros.models.selecttsl.config import SelectConfig
from biear_ros.models.selecttsl.model import Selection, SelectTSL, istft, stft
from biear_ros.models.selecttsl.peaks import DEGREES, pick
from biear_training.data import wordings
from biear_training.data.corpus import Corpus
from biear_training.data.prompted_sampler import PromptedConfig, PromptedSampler
from biear_training.data.sounds import Vectors
from biear_training.training.loop import Trainer
from biear_training.training.prompted_losses import FLOOR, direction_losses, separation_loss
from biear_training.training.recipe import Recipe

SMALL = SelectConfig(embedding=16, width=8, blocks=2, enhancer_channels=4, estimator_width=8)
SWITCHES = {
    "fusion": ["concatenate"],
    "cross_attention": [False],
    "eie_blocks": [0, 1],
    "magnitude": ["mixture"],
    "cues": ["ipd", "ild", "none"],
    "enhancer": ["semantic", "acoustic", "none", "angle"],
    "refinement_blocks": [0, 3],
    "refinement_without": ["convolution", "excitation", "residual"],
    "count": ["attention", "embedding", "none"],
    "votes": [True],
    "recogniser": [8],
    "compression": ["none"],
    "decoder": ["magnitude"],
}


def answer(config):
    torch.manual_seed(0)
    audio, cue, text = torch.randn(2, 2, 8000), torch.randn(2, 512), torch.randn(2, 512)
    model = SelectTSL(config)
    model.head.normal_()
    return model, model(audio, cue, text), audio


@pytest.mark.parametrize(("name", "value"), [(k, v) for k, x in SWITCHES.items() for v in x])
def test_each_ablation_changes_the_model_and_can_be_trained(name, value):
    model, selection, audio = answer(replace(SMALL, **{name: value}))
    usual = answer(SMALL)[1]
    assert selection.directions.shape == (2, 5, 180)
    assert (selection.count is None) == (value == "none" and name == "count")
    assert not torch.equal(selection.directions, usual.directions)
    labels = {"azimuth": torch.zeros(2, 5, 2), "present": torch.ones(2, 5, 2)}
    terms = direction_losses(selection, labels).values()
    (sum(terms) + separation_loss(istft(selection.spectra), audio.flip(0))).backward()
    assert all(x.grad.isfinite().all() for x in model.parameters() if x.grad is not None)
    assert all(x.grad.any() for x in model.guidance.parameters())


def test_the_papers_decoder_can_give_more_than_the_mixture_holds():
    spectra, vector = stft(torch.randn(1, 2, 3200) / 10), torch.randn(1, 512)
    most = [
        SelectTSL(replace(SMALL, decoder=x)).extract(spectra, vector, vector).shares.max()
        for x in ("mask", "magnitude")
    ]
    assert most[0] < 1 < most[1]


def test_the_exact_si_snr_is_scale_invariant():
    target, noise = torch.randn(2, 1, 1, 1600)
    losses = [separation_loss(gain * (target + noise), target, floor=0) for gain in (1, 0.02)]
    assert torch.allclose(*losses, atol=1e-3)


def test_the_papers_label_is_one_bin():
    logits = torch.zeros(1, 1, 180, requires_grad=True)
    labels = {"azimuth": torch.tensor([[[30.4, 0]]]), "present": torch.tensor([[[1.0, 0]]])}
    direction_losses(Selection(None, logits, None), labels, 0)["direction"].backward()
    assert DEGREES[logits.grad[0, 0] < 0].tolist() == [30]


def test_a_cue_is_never_heard_in_its_scene(data, tmp_path):
    def embed(corpus, clips, clap):
        return Vectors(*[dict.fromkeys(clips, np.eye(512)[:2])] * 2)

    config = PromptedConfig(cue_shares=(0, 1, 0), held_out=())
    sampler = PromptedSampler(config, Corpus(data, "train", tmp_path), pair(0.2), embed)
    long = np.random.default_rng(0).normal(size=3 * 16_000).astype(np.float32)
    sampler.clips["cat"] = [long, long[-8000:]]
    for rng in map(np.random.default_rng, range(10)):
        assert sampler._sound(rng, "cat", 0).start == 16_000
        assert sampler._prompt(rng, "cat", [1])[0].argmax() == 0
    sampler.clips["cat"] = [long[-8000:]]
    assert not sampler._prompt(rng, "cat", [0])[0].any()


def test_the_decoder_inverts_the_encoder():
    audio = torch.sin(torch.arange(3200) * 0.7)[None]
    assert torch.allclose(istft(stft(audio))[:, 400:-400], audio[:, 400:-400], atol=1e-3)


def test_the_separation_loss_is_si_snr_and_an_absent_target_asks_for_silence():
    time = torch.arange(1600)[None, None] * torch.pi / 8
    target, noise = time.sin() * 2**0.5, time.cos() * 2**0.5
    expected = -10 * np.log10(1 / (0.25 + FLOOR))
    assert separation_loss(target + noise / 2, 3 * target) == pytest.approx(expected, abs=1e-3)
    assert separation_loss(noise / 10, 0 * target) < separation_loss(noise, 0 * target)


def test_the_peak_picker_takes_the_highest_peaks_that_pass():
    bumps = {-40: 0.6, 10: 0.9, 60: 0.25}
    posterior = sum(y * np.exp(-0.5 * ((DEGREES - x) / 5) ** 2) for x, y in bumps.items())
    assert [pick(posterior, count) for count in (0, 1, 3)] == [[], [10], [10, -40]]
    ends = np.exp(-0.5 * (np.minimum(DEGREES + 90, 90 - DEGREES) / 5) ** 2)
    assert (pick(ends, 2), pick(ends, 2, wrap_around=True)) == ([-90, 89], [-90])


def test_ten_classes_and_all_paraphrases_stay_out_of_training():
    assert len(PromptedConfig().held_out) == 10
    for label in ("dog", "speech", *wordings.HELD_OUT):
        assert not set(wordings.paraphrases(label)) & set(wordings.for_training(label))


def test_it_learns_on_any_head_and_its_checkpoint_opens(data, clap, tmp_path, stays_on_device):
    scenes = PromptedConfig(head="generic", seconds=1.0, third_class_share=0)
    recipe = Recipe("selecttsl", 96, selecttsl=SMALL, prompted=scenes, batch=2, validate_every=4)
    recipe = replace(recipe, learning_rate=(0.005,), validation_scenes=4)
    trainer = Trainer(recipe, data, tmp_path / "run")
    trainer.run()
    log = [json.loads(line) for line in (tmp_path / "run/log.jsonl").read_text().splitlines()]
    assert log[-1]["val"] < log[0]["val"] - 1
    assert load_checkpoint(tmp_path / "run/model.safetensors")[1].selecttsl == SMALL
    assert stays_on_device(trainer)
