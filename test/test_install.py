import json
import shutil
import subprocess
import sys

from scenery import ROOT


def test_pip_gives_the_command_and_the_weights_without_ros(tmp_path):
    source, target = tmp_path / "source", tmp_path / "installed"
    shutil.copytree(
        ROOT,
        source,
        ignore=shutil.ignore_patterns(
            ".*", "runs", "data", "build", "install", "log", "*.egg-info"
        ),
    )
    pip = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-build-isolation",
        "--no-index",
    ]
    subprocess.run([*pip, "--quiet", "--target", target, source], check=True)
    shutil.rmtree(source)
    code = f"""
import sys
sys.path.insert(0, {str(target)!r})
from biear_ros.cli.main import main
from biear_ros.models.card import DEFAULT_CHECKPOINT
main(["localize", {str(ROOT / "demo/clip.flac")!r}, "--jsonl"])
assert DEFAULT_CHECKPOINT.is_relative_to(sys.path[0])
assert not {{"rclpy", "torch"}} & set(sys.modules)
"""
    lines = subprocess.check_output(
        [sys.executable, "-c", code], cwd=tmp_path, text=True
    ).splitlines()
    assert sorted(round(s["azimuth_deg"] / 30) for s in json.loads(lines[110])["speakers"]) == [
        -1,
        2,
    ]
    assert (target / "bin/biear").exists()
    assert (target / "biear_ros/weights/NOTICE").exists()
    assert (target / "biear_training/benchmark/main.py").exists()
