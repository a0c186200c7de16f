"""The command that checks a GPU, here on the processor."""

from typing import get_args

import pytest
import torch

from biear_ros.models.card import BackEnd
from biear_training.check import training
from biear_training.check.main import main
from biear_training.training import resume


def test_every_back_end_passes(capsys):
    assert main(["--device", "cpu"]) == 0
    output = capsys.readouterr().out
    assert all(f"| {name} |" in output for name in get_args(BackEnd))
    assert output.endswith("All checks passed.\n")


def test_a_device_with_wrong_gradients_fails(monkeypatch, capsys):
    step, scales = training._step, iter([1, 1.05])

    def faulty(trainer, batch):
        losses, gradients = step(trainer, batch)
        return losses, gradients * next(scales)

    monkeypatch.setattr(training, "_step", faulty)
    assert main(["--device", "cpu", "--backends", "deepear"]) == 2
    assert "These failed: deepear." in capsys.readouterr().err


def test_a_run_that_loses_its_weights_fails(monkeypatch, capsys):
    monkeypatch.setattr(resume, "load", lambda path, *_: resume.read_progress(path))
    assert main(["--device", "cpu", "--backends", "deepear"]) == 2
    assert "| no |" in capsys.readouterr().out


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_a_missing_gpu_is_named(capsys):
    assert main(["--device", "cuda"]) == 2
    assert "PyTorch finds 0" in capsys.readouterr().err
