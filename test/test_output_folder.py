"""The writer of output folders, when its run is killed, and in a folder of CLAP."""

import signal
import subprocess
import sys

import pytest

from biear_ros import BiearError
from biear_ros.models import clap_folder
from biear_ros.output_folder import OutputFolder
from biear_ros.scratch import PREFIX

NAMES = ["resume", "model"]
KILLED_RUN = """
import itertools, pathlib, signal, sys
from biear_ros.output_folder import OutputFolder

def rename_and_die(source, target):
    rename(source, target)
    if next(count) == int(sys.argv[2]):
        signal.raise_signal(signal.SIGKILL)

rename, count = pathlib.Path.rename, itertools.count(1)
with OutputFolder(pathlib.Path(sys.argv[1]), "run.json", ["resume", "model"]).replacing() as new:
    for name in ("resume", "model"):
        (new / name).write_text("new")
    pathlib.Path.rename = rename_and_die
"""


def texts(folder):
    return {x.name: x.read_text() for x in folder.iterdir() if x.name != "run.json"}


@pytest.mark.parametrize(("moves", "kept"), [(1, "old"), (3, "old"), (4, "new"), (6, "new")])
def test_a_run_that_is_killed_between_two_moves_is_whole_for_the_next(moves, kept, tmp_path):
    OutputFolder(tmp_path, "run.json", NAMES).write(dict.fromkeys(NAMES, b"old"))
    killed = subprocess.run([sys.executable, "-c", KILLED_RUN, tmp_path, str(moves)])
    assert killed.returncode == -signal.SIGKILL
    OutputFolder(tmp_path, "run.json", NAMES)
    assert texts(tmp_path) == dict.fromkeys(NAMES, kept)


def test_writing_one_file_keeps_the_others_as_the_runs_own(tmp_path):
    folder = OutputFolder(tmp_path, "run.json", NAMES)
    for name, text in (("resume", b"1"), ("model", b"2"), ("resume", b"3")):
        folder.write({name: text})
    OutputFolder(tmp_path, "run.json", NAMES)
    assert texts(tmp_path) == {"resume": "3", "model": "2"}


def test_a_link_to_nowhere_is_the_users(tmp_path):
    (tmp_path / "model").symlink_to("on a disk that is not mounted")
    with pytest.raises(BiearError, match="model would be lost"):
        OutputFolder(tmp_path, "run.json", NAMES, recognise=lambda path: True)


def test_the_first_releases_scratch_goes_and_a_users_hidden_folders_stay(tmp_path):
    mine = [f"{PREFIX}mine", ".separate-backup_1"]
    for path in (".separate-k3x_9abc/new/utterances", ".separate-k3x_9abc/old", *mine):
        (tmp_path / path).mkdir(parents=True)
    OutputFolder(tmp_path, "run.json", NAMES)
    assert sorted(x.name for x in tmp_path.iterdir()) == mine


@pytest.fixture
def saved_clap(tmp_path):
    """Saving from a saved folder only copies, so any bytes stand for the model."""
    folder = OutputFolder(tmp_path / "source", clap_folder.MANIFEST, clap_folder.CONTENTS)
    folder.write(dict.fromkeys(clap_folder.CONTENTS, b"whole"))
    return folder.path


@pytest.mark.parametrize("name", ["tokenizer.json", "audio.onnx", "clap.json"])
def test_saving_clap_replaces_no_file_of_the_user(name, saved_clap, biear, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / name).write_text("{}")
    assert f"{name} would be lost" in biear("save-clap", tmp_path / "mine", "--clap", saved_clap)[2]
    assert texts(tmp_path / "mine") == {name: "{}"}


def test_saving_clap_again_repairs_it_and_keeps_what_was_changed(saved_clap, biear, tmp_path):
    command = ["save-clap", tmp_path / "copy", "--clap", saved_clap]
    assert biear(*command)[0] == 0
    (tmp_path / "copy/audio.onnx").write_text("changed")
    assert [biear(*command)[0] for _ in range(2)] == [0, 0]
    assert texts(tmp_path / "copy") == texts(saved_clap) | {"audio.onnx.damaged": "changed"}


def test_a_note_in_the_manifest_is_kept(tmp_path):
    OutputFolder(tmp_path, "run.json", NAMES).write({"model": b"old"})
    manifest = tmp_path / "run.json"
    manifest.write_text(manifest.read_text().replace("{", '{"note": "kitchen", ', 1))
    with pytest.raises(BiearError, match=r"run\.json would be lost"):
        OutputFolder(tmp_path, "run.json", NAMES)


def test_a_file_managers_cache_is_not_in_the_way(tmp_path):
    for text in ("old", "new"):
        with OutputFolder(tmp_path, "run.json", ["clips"]).replacing() as new:
            (new / "clips").mkdir()
            (new / "clips/first").write_text(text)
        (tmp_path / "clips/.DS_Store").touch()
    assert (tmp_path / "clips/first").read_text() == "new"


def test_an_output_that_the_user_has_changed_is_kept(tmp_path):
    OutputFolder(tmp_path, "run.json", NAMES).write({"model": b"old"})
    (tmp_path / "model").write_text("mine")
    with pytest.raises(BiearError, match="model would be lost"):
        OutputFolder(tmp_path, "run.json", NAMES)
