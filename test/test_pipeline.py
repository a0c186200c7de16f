"""Training as users run it: under torchrun, killed, stopped early, and on published sets."""

import csv
import json
import socket
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest
import soundfile
import torch
from safetensors.torch import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from biear_ros.schema import build
from biear_training import index
from biear_training.training.journal import Journal
from biear_training.training.loop import Trainer
from biear_training.training.recipe import Recipe
from biear_training.training.run_folder import run_folder
from scenery import RATE, voice

SETTINGS = {
    "backend": "auralnet",
    "heads": ["head.sofa"],
    "steps": 24,
    "batch": 4,
    "learning_rate": [0.001],
    "validate_every": 4,
    "validation_scenes": 4,
    "device": "cpu",
}
RECIPE = build(Recipe, SETTINGS)


def command(data, output, **changes):
    (recipe := output.with_suffix(".yaml")).write_text(json.dumps({**SETTINGS, **changes}))
    return ["-m", "biear_training.train", recipe, "--data", data, "--output", output]


def weights(folder, name="model"):
    return load_file(folder / f"{name}.safetensors")


def test_a_killed_run_ends_with_the_same_weights(data, tmp_path):
    Trainer(RECIPE, data, tmp_path / "whole").run()
    killed = tmp_path / "killed"
    with subprocess.Popen([sys.executable, *command(data, killed)]) as process:
        while not (killed / "resume.safetensors").exists():
            assert process.poll() is None
            time.sleep(0.01)
        process.kill()
    resumed = Trainer(RECIPE, data, killed)
    assert 0 < resumed.step < RECIPE.steps
    resumed.run(workers=1)
    torch.testing.assert_close(weights(killed), weights(tmp_path / "whole"), atol=0, rtol=0)
    board = EventAccumulator(str(killed / "tensorboard")).Reload()
    assert [event.step for event in board.Scalars("val")] == [4, 8, 12, 16, 20, 24]


def test_tensorboard_keeps_the_order_of_quick_validations(tmp_path):
    journal = Journal(run_folder(tmp_path), 0, writes=True)
    for step in range(1, 121):
        journal.add({"step": step, "val": 1 / step})
    board = EventAccumulator(str(tmp_path / "tensorboard")).Reload()
    assert [event.step for event in board.Scalars("val")] == list(range(1, 121))


def test_two_processes_learn_what_one_does(data, tmp_path):
    one = Trainer(replace(RECIPE, steps=2), data, tmp_path / "one")
    one.run()
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = ["--master-addr", "127.0.0.1", "--master-port", str(free.getsockname()[1])]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2", *address]
    subprocess.run([*torchrun, *command(data, tmp_path / "two", steps=2)], check=True, timeout=200)
    two = json.loads((tmp_path / "two/log.jsonl").read_text())
    assert two["val"] == pytest.approx(one.journal.entries[0]["val"], rel=0.01)
    first, second = weights(tmp_path / "one"), weights(tmp_path / "two")
    # Adam turns rounding in a gradient near zero into a whole step.
    assert torch.cat([(first[x] - second[x]).flatten() for x in first]).abs().mean() < 1e-5


def test_it_stops_early_and_keeps_the_best(data, tmp_path):
    recipe = replace(RECIPE, learning_rate=(0, 0, 0, 1, 1, 1, 1), patience=2)
    trainer = Trainer(recipe, data, tmp_path / "run")
    first = {name: x.clone() for name, x in trainer.model.state_dict().items()}
    trainer.run()
    assert (trainer.step, trainer.conclude().stem) == (12, "best")
    torch.testing.assert_close(weights(tmp_path / "run", "best"), first)
    assert not torch.equal(weights(tmp_path / "run")["ear.place"], first["ear.place"])
    assert Trainer(recipe, data, tmp_path / "run").finished


@pytest.mark.parametrize(
    "backend", ["sectors", "deepear", "auralnet", "voting", "describer", "separator"]
)
def test_a_step_stays_on_the_training_device(backend, data, tmp_path, stays_on_device):
    scenes = replace(RECIPE.scenes, seconds=1.0, head_variants=1, moving_share=0.5, pool=8)
    recipe = replace(RECIPE, backend=backend, scenes=scenes)
    assert stays_on_device(Trainer(recipe, data, tmp_path / "run"))


def test_published_sets_are_indexed_and_train(data, tmp_path, capsys):
    sets, speech = tmp_path / "sets", voice(1, 1.5)

    def write(name, kind=None):
        (sets / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(sets / name, speech, RATE, format=kind)

    for subset, speaker in (("train-clean-100", 19), ("train-clean-100", 26), ("dev-clean", 84)):
        write(f"LibriSpeech/{subset}/{speaker}/198/{speaker}-198-0000.flac")
    write("timit/TRAIN/DR1/FCJF0/SA1.WAV", "NIST")
    write("timit/TRAIN/DR1/FCJF0/SA1.WAV.wav")
    write("timit/test/dr2/mabw0/si1230.wav", "NIST")
    lines = ["filename,fold,target,category,esc10,src_file,take"]
    for fold in (1, 4, 5):
        write(f"ESC-50-master/audio/{fold}-7-A-20.wav")
        lines.append(f"{fold}-7-A-20.wav,{fold},20,crying_baby,{fold == 1},7,A")
    (sets / "ESC-50-master/meta").mkdir()
    (sets / "ESC-50-master/meta/esc50.csv").write_text("\n".join(lines))
    (sets / "head.sofa").symlink_to(data / "head.sofa")
    (sets / "broken.sofa").write_text("no")
    arguments = [str(sets), "--output", str(folder := tmp_path / "data")]
    assert index.main(arguments) == 0

    def column(table, *names):
        with (folder / f"{table}.csv").open() as file:
            return [" ".join(row[x] for x in names) for row in csv.DictReader(file)]

    assert sorted(column("speech", "speaker", "split")) == [
        *("libri_19 train", "libri_26 train", "libri_84 val"),
        *("timit_fcjf0 train", "timit_mabw0 test"),
    ]
    assert column("events", "label", "split", "licence")[:2] == [
        "crying baby train CC BY 3.0",
        "crying baby val CC BY-NC 3.0",
    ]
    assert column("responses", "kind", "split") == ["head train", "head val", "head test"]
    scenes = replace(RECIPE.scenes, seconds=1.0, head_variants=1)
    trainer = Trainer(
        replace(RECIPE, backend="voting", scenes=scenes, steps=1), folder, tmp_path / "r"
    )
    trainer.run()
    assert np.isfinite(trainer.journal.entries[0]["val"])
    (folder / "events.csv").unlink()
    assert index.main(arguments) == 0
    with (folder / "events.csv").open("a") as edited:
        edited.write("\n")
    assert index.main(arguments) == index.main([str(folder)]) == 2
    error = capsys.readouterr().err
    assert "events.csv would be lost" in error
    assert "holds no" in error
