"""`biear separate` replaces an earlier run whole or not at all, and loses nothing else."""

import io
import itertools
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import soundfile

from biear_ros import BiearError
from biear_ros.cli.main import main
from biear_ros.cli.separate import INDEX, MANIFEST, UTTERANCES
from biear_ros.ingest.recordings import Recording
from biear_ros.output_folder import OutputFolder
from full_disk import file_size_limit
from scenery import RATE, scene, voice

RAW = ["--sample-format", "F32LE", "--sample-rate", RATE, "--channel-count", 2]


@pytest.fixture(scope="module")
def talk(tmp_path_factory):
    """A file whose one utterance is over well before its end."""
    path = tmp_path_factory.mktemp("talk") / "talk.wav"
    soundfile.write(path, scene((voice(1, 2.5, [(0, 1)]), 50)), RATE, "FLOAT")
    return path


@pytest.fixture(scope="module")
def first_run(talk):
    folder = talk.with_name("run")
    assert main(["separate", str(talk), "--output", str(folder), "--focus", "talker"]) == 0
    (folder / "notes.txt").write_text("mine")
    return folder


@pytest.fixture
def folder(first_run, tmp_path):
    return shutil.copytree(first_run, tmp_path / "out")


def new_run(folder):
    return OutputFolder(folder, MANIFEST, [INDEX, UTTERANCES]).replacing()


def contents(folder):
    paths = folder.rglob("*")
    return {str(x.relative_to(folder)): x.is_file() and x.read_bytes() for x in paths}


def test_a_run_replaces_the_earlier_one_and_keeps_other_files(biear, wav, folder):
    assert len(list(folder.glob("utterances/*.wav"))) == 1
    assert biear("separate", wav(np.zeros((RATE, 2))), "--output", folder)[0] == 0
    left = contents(folder)
    assert left.keys() == {"notes.txt", "separation.json", "utterances", "utterances.jsonl"}
    assert (left["notes.txt"], left["utterances.jsonl"]) == (b"mine", b"")


def test_a_pipe_in_other_chunks_gives_the_same_bytes(biear, talk, folder, monkeypatch):
    before = contents(folder)
    next(folder.glob("utterances/*")).unlink()
    samples = soundfile.read(talk, dtype="float32")[0]
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(samples.tobytes())))
    options = [*RAW, "--chunk-ms", 7.3, "--focus", "talker"]
    assert biear("separate", "-", *options, "--output", folder)[0] == 0
    assert contents(folder) == before


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("utterances.jsonl", "with my transcripts", "would be lost"),
        ("utterances/words.txt", "mine", "would be lost"),
        ("focus.wav", "edited", "would be lost"),
        ("separation.json", "[1]", "would be lost"),
        ("separation.json", '{"version": 2, "sha256": {}}', "Upgrade"),
    ],
)
def test_a_file_that_is_not_a_runs_is_refused_at_once(name, text, cause, folder):
    (folder / name).write_text(text)
    before = contents(folder)
    with pytest.raises(BiearError, match=f"{name} .*{cause}"), new_run(folder):
        pytest.fail("The run has begun.")
    assert contents(folder) == before


def test_a_file_that_comes_during_the_run_is_not_lost(folder):
    with pytest.raises(BiearError, match="would be lost"), new_run(folder):
        (folder / "utterances/words.txt").write_text("mine")
    assert (folder / "utterances/words.txt").exists()


def test_a_users_focus_wav_is_in_the_way_only_of_a_focus(biear, wav, tmp_path):
    audio = wav(np.zeros((RATE, 2)), "focus.wav")
    before = audio.read_bytes()
    assert biear("separate", audio, "--output", tmp_path)[0] == 0
    assert biear("separate", audio, "--output", tmp_path, "--focus", "talker")[0] == 2
    assert audio.read_bytes() == before


def test_each_refusal_is_one_line_and_leaves_nothing(biear, wav, talk, tmp_path):
    mono, new = wav(np.zeros(RATE)), tmp_path / "new/deep"
    for arguments, cause in (
        ([tmp_path / "absent.wav", "--output", new], "does not exist"),
        ([mono, "--output", new], "mono"),
        ([talk, "--output", new, "--separator", talk], "checkpoint"),
        ([talk, "--output", mono], "is a file"),
        ([talk, "--output", mono / "below"], "is a file"),
    ):
        status, output, error = biear("separate", *arguments)
        assert (status, output, error.count("\n")) == (2, "", 1), error
        assert cause in error
        assert list(tmp_path.iterdir()) == [mono]


@pytest.mark.parametrize("options", [[], ["--focus", "talker"]])
def test_a_full_disk_keeps_the_earlier_run(biear, talk, folder, options):
    before = contents(folder)
    with file_size_limit(10_000):
        status, _, error = biear("separate", talk, "--output", folder, *options)
    assert (status, error.count("\n")) == (2, 1)
    assert "File too large" in error
    assert contents(folder) == before


def test_an_input_that_fails_half_way_keeps_the_earlier_run(biear, talk, folder, monkeypatch):
    def failing(recording):
        yield from packets(recording)
        raise BiearError("Cannot read on.")

    before, packets = contents(folder), Recording.packets
    monkeypatch.setattr(Recording, "packets", failing)
    assert biear("separate", talk, "--output", folder) == (2, "", "biear: Cannot read on.\n")
    assert contents(folder) == before


def test_a_cut_off_file_gives_what_it_holds(biear, wav, talk, tmp_path, caplog):
    cut = wav(soundfile.read(talk)[0], "cut.flac")
    cut.write_bytes(cut.read_bytes()[:-3000])
    assert "1 utterance of 1 track" in biear("separate", cut, "--output", tmp_path)[1]
    assert "cut off" in caplog.text


@pytest.mark.parametrize("moves", range(1, 8))
def test_ctrl_c_after_any_move_puts_the_earlier_run_back(folder, moves, monkeypatch):
    def interrupted(source, target):
        rename(source, target)
        if next(count) == moves:
            raise KeyboardInterrupt

    before, rename, count = contents(folder), Path.rename, itertools.count(1)
    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt), new_run(folder) as scratch:
        (scratch / "utterances.jsonl").write_text("new")
    assert contents(folder) == before


@contextmanager
def waiting_run(talk, folder):
    """A run that has written an utterance, and waits for more audio."""
    command = [sys.executable, "-m", "biear_ros.cli.main", "separate", "-", *map(str, RAW)]
    command += ["--output", folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdin.write(soundfile.read(talk, dtype="float32")[0].tobytes())
        process.stdin.flush()
        while not list(folder.glob(".*/new/utterances/*.wav")):
            assert process.poll() is None
            time.sleep(0.02)
        yield process


def test_a_stopped_run_leaves_nothing(talk, tmp_path):
    with waiting_run(talk, tmp_path / "out") as process:
        process.terminate()
        assert (process.stderr.read(), process.wait()) == (b"", 128 + signal.SIGTERM)
    assert not list(tmp_path.iterdir())


def test_the_next_run_removes_a_killed_runs_speech_and_not_a_live_ones(biear, wav, talk, tmp_path):
    silence, folder = wav(np.zeros((RATE, 2))), tmp_path / "out"
    with waiting_run(talk, folder) as process:
        assert biear("separate", silence, "--output", folder)[0] == 0
        assert list(folder.rglob("*.wav"))
        process.kill()
    assert biear("separate", silence, "--output", folder)[0] == 0
    assert contents(folder).keys() == {MANIFEST, INDEX, UTTERANCES}


def test_an_earlier_runs_file_is_not_replaced_while_it_is_the_cue(biear, talk, folder):
    before, cue = contents(folder), next(folder.glob("utterances/*"))
    status, _, error = biear("separate", talk, "--cue", cue, "--output", folder)
    assert (status, "this command reads it" in error, contents(folder)) == (2, True, before)


@pytest.mark.parametrize("command", ["separate", "evaluate"])
def test_a_command_with_an_output_takes_mono_files(command, biear, wav, two_talkers, tmp_path):
    paths = [wav(two_talkers[: 2 * RATE, x], f"{x}.wav") for x in (0, 1)]
    assert biear(command, *paths, "--output", tmp_path / "out")[0] == 0
