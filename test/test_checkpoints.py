import json
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from scipy.special import logit

from biear_ros import BiearError, Listener, ListenerConfig
from biear_ros.dsp.erb import BASELINE_Q
from biear_ros.ingest.intake import Intake
from biear_ros.microphones import steering
from biear_ros.models.card import (
    DEFAULT_CHECKPOINT,
    DESCRIBER_CHECKPOINT,
    FORMAT_VERSION,
    SEPARATOR_CHECKPOINT,
    Card,
    FrontEndConfig,
    read_card,
)
from biear_ros.models.checkpoint import load_checkpoint, new_model, save_checkpoint
from biear_ros.models.onnx_twin import open_export
from biear_ros.tracking import directional_features
from biear_ros.tracking.describer import Describer
from biear_training.average import average
from scenery import active, generic, hear


def vote(model, audio, pieces=1):
    head = [torch.from_numpy(f(generic()))[None] for f in (steering.vote_table, steering.traits)]
    state = model.initial_state(1)
    with torch.no_grad():
        parts = torch.from_numpy(audio.T.copy())[None].chunk(pieces, dim=-1)
        return torch.cat([model(part, *head, state).lateral for part in parts], dim=1)


def test_the_onnx_file_matches_its_checkpoint(two_talkers, tmp_path):
    alone = shutil.copy(DEFAULT_CHECKPOINT, tmp_path)
    audio = np.vstack([np.zeros((4000, 2)), two_talkers[:32000]])  # as from a muted microphone
    fast, slow = hear(audio), hear(audio, model=str(alone))
    assert active(fast[-1])
    for a, b in zip(fast, slow, strict=True):
        np.testing.assert_allclose(a.q, b.q, atol=0.01)
        assert [t.id for t in a.speakers] == [t.id for t in b.speakers]
        for x, y in zip(a.speakers, b.speakers, strict=True):
            assert (x.azimuth_deg, x.confidence) == pytest.approx(
                (y.azimuth_deg, y.confidence), abs=0.02
            )


def test_the_describers_onnx_file_matches_its_checkpoint(two_talkers):
    describer = Describer(ListenerConfig(), generic())
    for block in Intake(()).push(two_talkers, 16_000):
        describer.hear(block)
    window = directional_features.cells(two_talkers.T[:, -(80 * 320 + 192) :])
    model = load_checkpoint(DESCRIBER_CHECKPOINT)[0]
    extractor = directional_features.DirectionalFeatures(generic(), spatial=bool(model.cells))
    features = extractor(window, 50, [-30])
    speech = model(*(torch.from_numpy(x)[None] for x in features)).item()
    assert logit(describer.describe(50, [-30])) == pytest.approx(speech, abs=4e-3)
    assert describer.describe(50, [-30]) > 0.8


def test_export_gives_a_checkpoint_its_fast_twin(biear, tmp_path):
    path = shutil.copy(DESCRIBER_CHECKPOINT, tmp_path)
    assert not open_export(Path(path), 1)
    assert biear("export", path)[0] == 0
    assert open_export(Path(path), 1)
    assert "PyTorch only" in biear("export", DEFAULT_CHECKPOINT.with_stem("paper"))[2]


def test_a_model_and_a_describer_cannot_stand_for_each_other():
    with pytest.raises(BiearError, match="is a describer"):
        Listener(ListenerConfig(model=str(DESCRIBER_CHECKPOINT)))
    with pytest.raises(BiearError, match="is not a describer"):
        Listener(ListenerConfig(describer=str(DEFAULT_CHECKPOINT)))


def test_the_default_model_runs_without_torch():
    code = "import sys, biear_ros; biear_ros.Listener(); sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_streaming_gives_what_training_saw(two_talkers):
    model, _ = load_checkpoint(DEFAULT_CHECKPOINT)
    audio = two_talkers[:9600]
    torch.testing.assert_close(vote(model, audio, 6), vote(model, audio), atol=0.02, rtol=0)


def test_the_published_q_moves_and_shapes_the_answer(two_talkers):
    q = np.concatenate([update.q for update in hear(two_talkers)], axis=1)
    assert np.abs(q - BASELINE_Q).mean() > 0.05
    assert q[:, 10:].std(axis=1).max() > 0.05
    assert np.abs(q[0] - q[1]).max() > 0.05
    model, _ = load_checkpoint(DEFAULT_CHECKPOINT)
    adaptive = vote(model, two_talkers[:16000])
    model.frontend.controller = None
    assert (adaptive - vote(model, two_talkers[:16000])).abs().max() > 0.05


@pytest.mark.parametrize("path", [DEFAULT_CHECKPOINT, DESCRIBER_CHECKPOINT, SEPARATOR_CHECKPOINT])
def test_shipped_weights_state_their_origin(path):
    card = read_card(path)
    assert "CC BY-SA" in card.licence
    assert "LibriSpeech" in card.data
    assert [json.loads(recipe)["non_commercial"] for recipe in card.recipes] == [False] * len(
        card.recipes
    )
    assert all(file.stat().st_size < 10e6 for file in DEFAULT_CHECKPOINT.parent.iterdir())


def test_an_export_of_another_checkpoint_is_not_used(two_talkers, tmp_path):
    model, card = load_checkpoint(DEFAULT_CHECKPOINT)
    model.reader.last.bias.data[0] = -100  # deaf
    save_checkpoint(model, card, tmp_path / "deaf.safetensors")
    shutil.copy(DEFAULT_CHECKPOINT.with_suffix(".onnx"), tmp_path / "deaf.onnx")
    assert not hear(two_talkers[:32000], model=str(tmp_path / "deaf.safetensors"))[-1].speakers


def test_a_sector_checkpoint_chooses_the_papers_back_end(two_talkers, tmp_path):
    card, path = Card("sectors", FrontEndConfig()), tmp_path / "sectors.safetensors"
    model = new_model(card)
    for index, sector in enumerate(model.sectors):
        for head, bias in zip(sector.heads, (9 if index == 6 else -9, 0, 0), strict=True):
            head[1].weight.data.zero_()
            head[1].bias.data.fill_(bias)
    save_checkpoint(model, card, path)
    [track] = hear(two_talkers[:8000], model=str(path))[-1].speakers
    assert track.azimuth_deg == pytest.approx(6.5 * 45 - 360, abs=0.5)
    with pytest.raises(BiearError, match="knows only the head"):
        hear(two_talkers, model=str(path), head="pair:0.2")


def rewritten(path, **changes):
    card = {"backend": "voting", "frontend": {}, "version": 1, **changes}
    save_file(
        {"generic_head": load_file(DEFAULT_CHECKPOINT)["generic_head"]},
        path,
        {"biear": json.dumps(card)},
    )


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda path: None, "does not exist"),
        (lambda path: path.write_bytes(pickle.dumps({"a": 1})), "not a biear_ros checkpoint"),
        (lambda path: path.write_bytes(DEFAULT_CHECKPOINT.read_bytes()[:99999]), "damaged"),
        (lambda path: save_file({"a": torch.ones(1)}, path), "not a biear_ros checkpoint"),
        (rewritten, "do not fit"),
        (lambda path: rewritten(path, version=FORMAT_VERSION + 1), "Upgrade"),
    ],
)
def test_a_wrong_checkpoint_is_named(write, cause, tmp_path, two_talkers):
    write(tmp_path / "wrong.safetensors")
    with pytest.raises(BiearError, match=cause):
        hear(two_talkers, model=str(tmp_path / "wrong.safetensors"))


def test_two_checkpoints_are_averaged_and_nothing_is_overwritten(tmp_path):
    model, card = load_checkpoint(DEFAULT_CHECKPOINT)
    model.load_state_dict({name: 3 * x for name, x in model.state_dict().items()})
    later, mean = tmp_path / "later.safetensors", tmp_path / "mean.safetensors"
    save_checkpoint(model, card, later)
    average(DEFAULT_CHECKPOINT, later, 0.25, mean)
    before, after = load_file(DEFAULT_CHECKPOINT), load_file(mean)
    for name, weight in before.items():
        assert np.allclose(after[name], (3 if ".controller." in name else 1.5) * weight)
    with pytest.raises(BiearError, match="exists"):
        average(DEFAULT_CHECKPOINT, later, 0.5, mean)
