"""Frozen CLAP's patches, and the layers that guide SelectTSL with them."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from biear_ros import BiearError
from biear_ros.microphones.geometric import pair
from biear_ros.models.clap import SIZE, Clap, unit
from biear_ros.models.clap_patches import EMBEDDINGS, RANGE_DB, ClapPatches
from biear_ros.models.selecttsl.config import SelectConfig
from biear_ros.models.selecttsl.guide import on_our_patches
from biear_training.check.synthetic import random_vectors
from biear_training.data.corpus import Corpus
from biear_training.data.guide_sampler import GuideSampler
from biear_training.data.prompted_config import PromptedConfig
from biear_training.data.prompted_sampler import PromptedSampler
from biear_training.training.loop import Trainer
from biear_training.training.recipe import Recipe
from scenery import siren
from test_recogniser import assert_only_the_recogniser_learns

SMALL = SelectConfig(16, 8, 2, enhancer_channels=4, estimator_width=8, votes=True, clap_guide=8)


def test_the_patches_come_with_claps_own_embedding_of_each_clip(clap):
    signal = siren(4)
    rows = ClapPatches(str(clap))(signal)
    embeddings = rows[:, -np.prod(EMBEDDINGS) :].reshape(2, *EMBEDDINGS)
    wanted = Clap(str(clap)).features(signal[len(signal) // 2 :], RANGE_DB)[:SIZE]
    assert unit(embeddings[1, 0]) @ wanted > 0.999


@pytest.mark.parametrize(("filled", "loudest"), [(1.0, 4), (0.5, 9)])
def test_a_token_lands_where_it_was_heard_also_in_a_clip_that_was_looped(filled, loudest):
    tokens = torch.zeros(1, 1, 4, 16, 1)
    tokens[0, 0, 2, 4] = 1
    ours = on_our_patches(tokens, filled, times=16)[0, ..., 0]
    assert divmod(int(ours.argmax()), 16) in {(loudest, 12), (loudest - 1, 12)}


def test_the_guide_learns_alone_from_a_pool(data, clap, tmp_path):
    config = PromptedConfig(trains="recognition", seconds=1.0, pool=6, clap=str(clap))
    recipe = Recipe("selecttsl", 40, selecttsl=SMALL, prompted=config, batch=4, validate_every=20)
    recipe = replace(recipe, learning_rate=(0.01,), validation_scenes=4)
    scenes = PromptedSampler(config, Corpus(data, "train", tmp_path), pair(0.2), random_vectors)
    sampler = GuideSampler(scenes, ClapPatches(str(clap)), config.pool)
    trainer = Trainer(recipe, data, tmp_path / "run", scenes=lambda split: sampler)
    assert_only_the_recogniser_learns(trainer)


def test_a_recipe_that_cannot_train_the_guide_is_refused():
    with pytest.raises(BiearError, match="Set either"):
        replace(SMALL, recogniser=8)
    with pytest.raises(BiearError, match=r"needs a prompted\.pool"):
        Recipe("selecttsl", 1, selecttsl=SMALL, prompted=PromptedConfig(trains="recognition"))
