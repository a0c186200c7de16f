"""The README's first commands, from the wheel, with the newest packages that it admits.

In `.venv`, the packages for training and for ROS hold some versions back, and supply others that
the wheel may have forgotten to ask for.
"""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from scenery import ROOT

CLIP = ROOT / "demo/clip.flac"
# These would let the new environment see the checkout, the workspace or ROS.
LEAKS = ("PYTHONPATH", "VIRTUAL_ENV", "LD_LIBRARY_PATH", "AMENT_PREFIX_PATH")
ENVIRONMENT = {name: value for name, value in os.environ.items() if name not in LEAKS}
PIP = (sys.executable, "-m", "pip", "--quiet")


def run(*command, folder):
    ran = subprocess.run(command, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True)
    # The doctor's verdict on this computer's speed may be a problem, which is status 2.
    allowed = (0, 2) if "doctor" in command else (0,)
    assert ran.returncode in allowed, ran.stdout[-2000:] + ran.stderr[-2000:]
    return ran.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    probe = [*PIP, "download", "--no-deps", "--retries", "0", "--dest", folder / "probe", "tqdm"]
    if subprocess.run(probe, capture_output=True).returncode and "CI" not in os.environ:
        pytest.skip("pip cannot reach a package index")
    made_here = shutil.ignore_patterns(
        ".*", "runs", "data", "build", "install", "log", "*.egg-info"
    )
    shutil.copytree(
        ROOT,
        folder / "source",
        ignore=lambda at, names: made_here(at, names) if at == str(ROOT) else (),
    )
    run(*PIP, "wheel", "--no-deps", "./source", folder=folder)
    shutil.rmtree(folder / "source")
    [wheel] = folder.glob("*.whl")
    return wheel


@pytest.fixture
def install(wheel, tmp_path):
    """Installs the wheel with some extras, and gives a function that runs one of its commands."""
    environment = tmp_path / "venv"

    def with_extras(extras=""):
        run(sys.executable, "-m", "venv", "--without-pip", environment, folder=tmp_path)
        pip = (*PIP, "--python", environment / "bin/python")
        run(*pip, "install", "--no-compile", f"{wheel}{extras}", folder=tmp_path)
        return lambda name, *options: run(environment / "bin" / name, *options, folder=tmp_path)

    return with_extras


def test_each_extra_that_the_readme_names_has_a_test_here():
    assert set(re.findall(r'pip install "?\.\[(.+?)\]', (ROOT / "README.md").read_text())) == {
        "clap"
    }


def test_with_no_extra(install, tmp_path):
    command = install()
    update = json.loads(command("biear", "localize", CLIP, "--jsonl").splitlines()[110])
    assert sorted(round(x["azimuth_deg"] / 30) for x in update["speakers"]) == [-1, 2]
    command("biear", "separate", CLIP, "--output", "said")
    assert list(tmp_path.glob("said/*/*.wav"))
    options = ["--data", ROOT / "demo/voices", "--seconds", "4", "--talkers", "1"]
    command("biear", "simulate", *options, "--output", "sim")
    command("biear", "evaluate", "sim", "--output", "report")
    assert (tmp_path / "report/index.html").exists()
    assert "Prompts would need: pip install tokenizers" in command("biear", "doctor")

    [packages] = tmp_path.glob("venv/lib/*/site-packages")
    assert (packages / "biear_ros/weights/NOTICE").exists()
    assert (packages / "biear_training/data/corpus.py").exists()
    assert not any((packages / name).exists() for name in ("torch", "rclpy"))


def test_with_the_extra_clap(install, request):
    command = install("[clap]")
    # This much needs no model: the doctor loads the packages, and tokenizes a text.
    assert "prompts are installed" in command("biear", "doctor")
    command("python", "-c", "import biear_ros.models.clap_export")

    request.getfixturevalue("clap")  # It skips the rest if CLAP cannot be downloaded.
    command("biear", "save-clap", "clap")
    for saved in ([], ["--clap", "clap"]):
        heard = command("biear", "localize", CLIP, *saved, "--prompt", "a woman speaking")
        assert "a woman speaking (0." in heard or "a woman speaking (1." in heard
    assert "prompts are installed" in command("biear", "doctor", "--clap", "clap")
