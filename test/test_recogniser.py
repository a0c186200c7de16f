"""SelectTSL's recogniser, and the sounds that it learns from."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file

from biear_ros.models.selecttsl.config import BINS, SelectConfig
from biear_ros.models.selecttsl.model import SelectTSL
from biear_ros.models.selecttsl.recogniser import MELS, mel_filters
from biear_training.check.synthetic import random_vectors
from biear_training.data import sounds, wordings
from biear_training.data.corpus import Corpus
from biear_training.data.mixture_sampler import MixtureSampler
from biear_training.data.prompted_config import PromptedConfig
from biear_training.training.loop import Trainer
from biear_training.training.recipe import Recipe

SMALL = SelectConfig(16, 8, 2, enhancer_channels=4, estimator_width=8, votes=True, recogniser=8)


@pytest.fixture
def with_sounds(data, tmp_path):
    folder = shutil.copytree(data, tmp_path / "data")
    kinds = ("kitten", "goat bleat", "drill")
    rows = [f"noise.wav,{kind},{split},CC0\n" for kind in kinds for split in ("train", "val")]
    (folder / "sounds.csv").write_text("path,label,split,licence\n" + "".join(rows))
    return folder


def library(folder, split="train", embed=random_vectors):
    config = PromptedConfig(more_sounds_share=0.5)
    return sounds.Library(config, Corpus(folder, split, folder / "cache"), embed)


def test_only_training_takes_more_sounds_and_none_like_a_held_out_class(with_sounds):
    assert "sheep" in wordings.HELD_OUT
    assert set(library(with_sounds).clips) == {"cat", "speech", "kitten", "drill"}
    assert set(library(with_sounds, "val").clips) == {"cat", "speech"}


def test_synonyms_name_each_other_but_two_classes_never_do(with_sounds):
    def embed(corpus, clips, clap):
        vectors = {label: np.eye(512)[[int(label == "drill")]] for label in clips}
        return sounds.Vectors(vectors, vectors)

    kinship = library(with_sounds, embed=embed).kinship(
        ["cat"], ["cat", "kitten", "speech", "drill"]
    )
    assert kinship.tolist() == [[1, 1, 0, 0]]


def test_a_pitch_moves_a_tone_to_the_band_of_the_higher_tone():
    tone = np.eye(BINS)
    assert (tone[99] @ mel_filters(MELS, 1.2)).argmax() == (tone[119] @ mel_filters(MELS)).argmax()
    assert mel_filters(MELS).sum(axis=1) == pytest.approx(1)


def test_the_recognisers_odds_reach_the_mask_and_the_directions():
    torch.manual_seed(0)
    model, audio, text = SelectTSL(SMALL).eval(), torch.randn(1, 2, 8000), torch.randn(1, 512) / 22
    model.head.normal_()
    torch.nn.init.normal_(model.votes.named.weight)
    model.extraction.trust.data.zero_()
    before = model(audio, 0 * text, text)
    model.recogniser.bias.bias.data += 3
    after = model(audio, 0 * text, text)
    assert torch.equal(before.spectra, after.spectra)
    assert not torch.allclose(before.directions, after.directions)
    model.extraction.trust.data.fill_(0.3)
    assert model(audio, 0 * text, text).spectra.abs().mean() > 1.05 * before.spectra.abs().mean()


def assert_only_the_recogniser_learns(trainer):
    before = {name: x.numpy().copy() for name, x in trainer.model.state_dict().items()}
    trainer.run()
    first, last = trainer.journal.entries
    assert last["train"] < 0.8 * first["train"]
    after = load_file(trainer.output / "model.safetensors")
    changed = {name.split(".")[0] for name in before if (before[name] != after[name]).any()}
    assert changed == {"recogniser"}


def test_its_stage_teaches_it_and_changes_nothing_else(with_sounds, tmp_path, stays_on_device):
    config = PromptedConfig(trains="recognition", seconds=1.0)
    recipe = Recipe("selecttsl", 40, selecttsl=SMALL, prompted=config, batch=4, validate_every=20)
    recipe = replace(recipe, learning_rate=(0.01,), validation_scenes=8)
    sampler = MixtureSampler(config, library(with_sounds))
    trainer = Trainer(recipe, with_sounds, tmp_path / "run", scenes=lambda split: sampler)
    assert_only_the_recogniser_learns(trainer)
    assert stays_on_device(trainer)
