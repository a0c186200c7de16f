"""Writes files.zip beside itself: what release c7197e4 stored, and what it computed from that.

test_released.py reads the archive. This script imports that release's modules, so it runs only
against a checkout of it, with the extra `train` installed:

    git worktree add ../release c7197e4
    PYTHONPATH=../release:../release/training:../release/test python test/released/make.py

The checkpoints have the shipped models' cards and sizes. Their weights repeat a short random
pattern, so that 36 MB compress to 1 MB. All audio is simulated from the voices in demo/voices.
Never make the archive again with later code: it stands for the files that users already have.
"""

import io
import json
import re
import shutil
import zipfile
from contextlib import redirect_stdout, suppress
from dataclasses import asdict, fields
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile
import torch
from biear_ros.heads import signature
from biear_ros.heads.geometric import sphere
from biear_ros.heads.head import Head
from biear_ros.heads.sofa import read_head
from biear_ros.hearing.describing import Describing
from biear_training.muon import Muon
from biear_training.recipe import Recipe

import biear_ros
from biear_ros.cli.main import COMMANDS, main
from biear_ros.config import ListenerConfig, read_parameter_file
from biear_ros.models.card import Card, read_card
from biear_ros.models.checkpoint import new_model, save_checkpoint
from biear_ros.models.export import export
from biear_ros.schema import build, read_yaml
from biear_training import resume
from scenery import RATE, ROOT, scene, voice

PERIOD = 61
ROBOT = sphere(0.11, ear_azimuth=100)
HEAD = Head(np.round(ROBOT.responses * 256) / 256, "generic", generic=True)
SHIPPED = {
    "voting": "default",
    "describer": "describer",
    "sectors": "paper",
    "selecttsl": "selecttsl",
}
PROGRAMS = ("index", "train", "transfer.main", "study.main", "benchmark.main")


def patterned(card):
    """A model whose every tensor repeats the first of its seeded random values."""
    torch.manual_seed(0)
    model = new_model(card)
    with torch.no_grad():
        for parameter in model.parameters():
            pattern = parameter.flatten()[:PERIOD]
            pattern = pattern + 0.02 * torch.randn_like(pattern)  # No layer stays at zero.
            parameter.copy_(torch.from_numpy(np.resize(pattern.numpy(), parameter.shape)))
        for name, buffer in model.named_buffers():
            if name.endswith("head"):
                buffer.copy_(torch.from_numpy(HEAD.responses))
    return model.eval()


@torch.no_grad()
def checkpoints(folder):
    soundfile.write(folder / "clip.flac", scene((voice(1, 1), 50), head=ROBOT)[4800:11200], RATE)
    clip = soundfile.read(folder / "clip.flac", dtype="float32")[0]
    audio = torch.from_numpy(clip.T.copy())[None]
    models = {}
    for backend, name in SHIPPED.items():
        card = read_card(ROOT / f"biear_ros/weights/{name}.safetensors")
        models[backend] = patterned(card)
        save_checkpoint(models[backend], card, folder / f"{backend}.safetensors")
    export(folder / "voting.safetensors")
    export(folder / "describer.safetensors")

    head = [torch.from_numpy(f(HEAD))[None] for f in (signature.vote_table, signature.traits)]
    votes = models["voting"](audio, *head, models["voting"].initial_state(1))
    sectors = models["sectors"](audio)
    cue, text = torch.eye(512)[:2, None]
    selection = models["selecttsl"](audio / audio.std(), cue, text)
    describing = Describing(ListenerConfig(describer=str(folder / "describer.safetensors")), HEAD)
    for block in np.split(clip.T, 4, axis=1):
        describing.hear(block)
    return {
        **{f"voting/{x}": getattr(votes, x) for x in ("lateral", "fields", "q")},
        **{f"sectors/{x}": getattr(sectors, x) for x in ("presence", "position", "distance")},
        **{f"selecttsl/{x}": getattr(selection, x) for x in ("directions", "count")},
        "describer/answer": np.hstack(describing.describe(50, [-30])),
    }


def resume_file(folder, backend, optimiser_name):
    """A run at step 4, and each tensor's first weights after one more step."""
    scenes = {"seconds": 1, "head_variants": 1, "pool": 8}
    settings = {"backend": backend, "optimiser": optimiser_name, "steps": 5, "scenes": scenes}
    settings |= {"batch": 2, "validation_scenes": 2, "learning_rate": [0.01]}
    (folder / f"{backend}_run.yaml").write_text(json.dumps(settings))
    recipe = build(Recipe, settings)
    model = patterned(Card(backend, recipe.frontend))
    optimiser = torch.optim.Adam(model.parameters(), 0)
    if optimiser_name == "muon":
        optimiser = Muon(model.named_parameters(), 0, 0, False)
    for parameter in model.parameters():
        parameter.grad = parameter.detach().clone()
    for _ in range(4):
        optimiser.step()
    path = folder / f"{backend}_run/resume.safetensors"
    resume.save(path, model, optimiser, 4, (json.dumps(asdict(recipe)),))
    for group in optimiser.param_groups:
        group["lr"] = 0.01
    for parameter in model.parameters():
        parameter.grad = 0.1 * (100 * parameter.detach()).cos()
    optimiser.step()
    return {f"{backend}_run": torch.cat([x.detach().flatten()[:8] for x in model.parameters()])}


def biear(*arguments, program=main):
    with redirect_stdout(io.StringIO()) as output, suppress(SystemExit):
        assert program([str(x) for x in arguments]) == 0
    return output.getvalue()


def calibrated_head(folder, scratch):
    rng, angles = np.random.default_rng(0), range(0, 360, 30)
    for angle in angles:
        audio = scene((rng.normal(0, 0.05, RATE), angle), head=ROBOT, distance=1)
        soundfile.write(scratch / f"{angle}.wav", audio, RATE)
    table = scratch / "clips.csv"
    table.write_text("path,azimuth_deg\n" + "".join(f"{x}.wav,{x}\n" for x in angles))
    biear("calibrate", table, "--output", scratch / "head.sofa")
    shutil.copy(scratch / "head.sofa", folder)
    return {"head": read_head(folder / "head.sofa").responses[::45]}


def bags(folder, scratch):
    truth, heard, head = folder / "simulated", folder / "predictions", "pair:0.2"
    options = ["--seconds", 3, "--talkers", 1, "--turn-speed", 90, "--responses", head]
    biear("simulate", "--data", ROOT / "demo/voices", *options, "--output", truth)
    listening = [truth, "--head", head, "--joint", "head_yaw"]
    biear("evaluate", *listening, "--output", scratch, "--predictions", heard)
    biear("evaluate", heard, "--recorded", "--truth", truth, "--output", scratch)
    return {
        "metrics": json.loads((scratch / "metrics.json").read_text()),
        "updates": [json.loads(x) for x in biear("localize", *listening, "--jsonl").splitlines()],
    }


def settings(folder):
    shutil.copy(ROOT / "config/localizer.yaml", folder)
    shutil.copytree(ROOT / "training/recipes", folder / "recipes")
    recipes = sorted((folder / "recipes").iterdir())
    return {
        "parameters": asdict(read_parameter_file(folder / "localizer.yaml")),
        "recipes": {x.name: asdict(build(Recipe, read_yaml(x))) for x in recipes},
    }


def interfaces():
    helps = {f"biear_ros.cli.main {x}": biear(x, "--help") for x in COMMANDS}
    for module in (f"biear_training.{x}" for x in PROGRAMS):
        helps[module] = biear("--help", program=import_module(module).main)
    classes = ("ListenerConfig", "Prompt", "Target", "Track", "Update")
    return {
        "flags": {x: sorted({*re.findall(r"^  (--[\w-]+)", helps[x], re.M)}) for x in helps},
        "fields": {x: [field.name for field in fields(getattr(biear_ros, x))] for x in classes},
    }


with TemporaryDirectory() as kept, TemporaryDirectory() as temporary:
    folder, scratch = Path(kept), Path(temporary)
    arrays = checkpoints(folder) | calibrated_head(folder, scratch)
    arrays |= resume_file(folder, "voting", "muon") | resume_file(folder, "describer", "adam")
    np.savez(folder / "expected.npz", **arrays)
    values = bags(folder, scratch) | settings(folder) | interfaces()
    (folder / "expected.json").write_text(json.dumps(values))
    with zipfile.ZipFile(Path(__file__).with_name("files.zip"), "w", zipfile.ZIP_LZMA) as archive:
        for path in sorted(folder.rglob("*.*")):
            archive.write(path, path.relative_to(folder))
