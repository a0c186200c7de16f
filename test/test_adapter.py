"""The adapter's examples and fit, and the weights that are shipped."""

import json

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import save_file

from biear_ros import ListenerConfig
from biear_ros.models.clap import SIZE, unit
from biear_ros.prompts.adapter import WEIGHTS, Adapter
from biear_training.adapter.__main__ import fit, leaning, main
from biear_training.adapter.examples import Examples
from biear_training.adapter.scenes import Scenes
from biear_training.data.corpus import Corpus
from biear_training.data.pitch import MAN, WOMAN, caption_by_pitch
from scenery import RATE, voice


def test_the_fit_takes_out_a_disturbance_that_the_inner_layers_show(tmp_path):
    rng = np.random.default_rng(0)
    dry, room = unit(rng.normal(size=(600, SIZE))), rng.normal(size=(600, 2))
    heard = dry + room @ unit(rng.normal(size=(2, SIZE)))
    features = np.hstack([heard, room]).astype(np.float32)
    save_file(fit(features[:500], dry[:500].astype(np.float32), [""] * 500), tmp_path / "adapter")
    adapted = Adapter(tmp_path / "adapter")(features[500:])
    assert np.square(adapted - dry[500:]).sum() < 0.05 * np.square(heard - dry)[500:].sum()


def test_only_voices_of_a_plain_pitch_lean_towards_their_text():
    man, woman = np.eye(2)
    leant = leaning(np.zeros((3, 2)), [MAN, WOMAN, ""], man, woman)
    assert np.sign(leant @ (man - woman)).tolist() == [1, -1, 0]


def test_the_shipped_adapter_brings_unheard_sounds_nearer_to_their_dry_clips(kit, clap, tmp_path):
    scenes, rng = Scenes(Corpus(kit, "val", tmp_path)), np.random.default_rng(0)
    examples = Examples(ListenerConfig(clap=str(clap)))
    pairs = [pair for _ in range(4) for pair in examples.of(scenes.draw(rng), rng)]
    features, dry = (np.stack([pair[column] for pair in pairs]) for column in (0, 1))
    before, after = (np.square(x - dry).sum() for x in (features[:, :SIZE], Adapter()(features)))
    assert after < 0.85 * before


@pytest.mark.parametrize("name", ["adapter.safetensors", "vocabulary.safetensors"])
def test_a_users_file_is_refused_before_clap_is_loaded(name, tmp_path, capsys):
    save_file({}, tmp_path / name)
    assert main(["--output", str(tmp_path), "--clap", "absent"]) == 2
    assert f"{name} would be lost" in capsys.readouterr().err


def test_the_shipped_adapter_states_its_origin():
    with safe_open(WEIGHTS, "np") as file:
        notes = file.metadata()
    assert "CC BY-SA" in notes["licence"]
    assert "No non-commercial data" in notes["data"]
    assert json.loads(notes["recipe"]).keys() >= {"scenes", "seed"}


@pytest.mark.parametrize("option", [["--scenes", "0"], ["--seed", "-1"]])
def test_a_bad_number_is_refused(option, tmp_path, capsys):
    assert main(["--output", str(tmp_path), *option]) == 2
    assert option[0] in capsys.readouterr().err


def test_pitch_tells_the_demos_man_from_its_woman_and_silence_from_both():
    clips = [voice(2, 5), voice(1, 5), np.zeros(RATE)]
    assert [caption_by_pitch(clip) for clip in clips] == [MAN, WOMAN, ""]
