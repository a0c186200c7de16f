"""What `biear separate` writes. These tests hold for any weights of the separator."""

import json
import tracemalloc
import wave
from dataclasses import replace

import numpy as np
import pytest
import soundfile
import soxr

from bagging import write_bag
from biear_ros import BiearError, Listener, Target
from biear_ros.audio import mono_wav
from biear_ros.cli.listening import Listening
from scenery import RATE, scene, voice


@pytest.fixture(scope="module")
def turns():
    """One talker, a pause, and another who is still talking when the audio ends."""
    first, second = voice(1, 3.5, [(0.2, 1.4)]), voice(2, 3.5, [(2.2, 3.5)])
    return scene((first, 50), (second, -30))[: round(3.46 * RATE)]


def index(folder):
    return list(map(json.loads, (folder / "utterances.jsonl").read_text().splitlines()))


def read(path):
    """As the standard library does, which knows no floats."""
    with wave.open(str(path)) as file:
        assert file.getparams()[:3] == (1, 2, RATE)
        return np.frombuffer(file.readframes(file.getnframes()), "<i2") / 2**15


def lag(separated, ear):
    size = 2 * len(ear)
    cross = np.fft.rfft(separated, size) * np.fft.rfft(ear, size).conj()
    return np.fft.irfft(cross).argmax()


def test_the_files_hold_the_librarys_utterances(biear, wav, turns, tmp_path):
    status, output, error = biear("separate", wav(turns), "--output", tmp_path / "a/b")
    assert (status, error) == (0, "")
    assert "lists 2 utterances of 2 tracks in 3.5 s" in output
    assert not (tmp_path / "a/b/focus.wav").exists()

    listener = Listener()
    listener.separate(utterances=True)
    expected = [x for update in listener.push(turns) for x in update.utterances]
    expected += listener.end_utterances()
    lines = index(tmp_path / "a/b")
    assert [x["azimuth_deg"] for x in lines] == pytest.approx([50, -30], abs=6)
    assert 3.4 < lines[-1]["end"] <= 3.46
    for line, said in zip(lines, expected, strict=True):
        assert (line["id"], line["start"], line["end"]) == (said.id, said.start, said.end)
        samples = read(tmp_path / "a/b" / line["path"]) / 10 ** (line["gain_db"] / 20)
        np.testing.assert_allclose(samples, said.samples, atol=2e-3 * abs(said.samples).max())


def test_each_file_lines_up_with_the_input_at_any_rate(biear, wav, turns, tmp_path):
    audio = wav(soxr.resample(turns, RATE, 48_000), rate=48_000)
    output = biear("separate", audio, "--output", tmp_path, "--focus", "talker")[1]
    assert "focus.wav has #1 for" in output
    focus = read(tmp_path / "focus.wav")
    assert len(focus) == len(turns)
    for line, ear in zip(index(tmp_path), turns.T, strict=True):
        part = slice(round(line["start"] * RATE), round(line["end"] * RATE))
        assert lag(read(tmp_path / line["path"]), ear[part]) == 0
        assert lag(focus[part], ear[part]) == 0


def test_a_bag_with_a_gap_keeps_the_times_of_localize(biear, turns, tmp_path, caplog):
    (bag := tmp_path / "bag").mkdir()
    # The gap of a minute falls in the first talker's words.
    for name, part, start in (("bag_0", turns[:RATE], 0), ("bag_1", turns[RATE:], 3000)):
        folder = write_bag(tmp_path / name, part, start=start)
        (folder / f"{name}.mcap").rename(bag / f"{name}.mcap")
    assert biear("separate", bag, "--output", tmp_path / "out", "--focus", "talker")[0] == 0
    assert "has gaps" in caplog.text
    assert len(read(tmp_path / "out/focus.wav")) == len(turns)

    updates = list(map(json.loads, biear("localize", bag, "--jsonl")[1].splitlines()))
    lines = index(tmp_path / "out")
    assert lines[0]["end"] == pytest.approx(1.0, abs=0.05)
    assert lines[-1]["start"] == pytest.approx(2.1, abs=0.3)
    for line in lines:
        during = [x for x in updates if line["start"] < x["time"] <= line["end"]]
        assert line["id"] in {x["id"] for update in during for x in update["speakers"]}


@pytest.mark.parametrize("focus", ["2", "#2", "the  second"])
def test_an_id_or_a_label_gives_only_its_track(biear, wav, turns, tmp_path, focus, monkeypatch):
    def second(self, block, tracks):
        """Stands in for CLAP: the prompt names the track with the id 2."""
        named = [x for x in tracks if x.id == 2]
        self.targets = tuple(
            Target(prompt="the second", score=1, last_matched=0, source=x) for x in named
        )
        return set()

    monkeypatch.setattr(Listener, "set_prompts", lambda *_: None)
    monkeypatch.setattr("biear_ros.listener.Selector.listen", second)
    monkeypatch.setattr("biear_ros.listener.Selector.update", lambda *_: ())
    options = ["--prompt", "the second", "--focus", focus, "--output", tmp_path]
    assert "focus.wav has #2 for" in biear("separate", wav(turns), *options)[1]
    before, after = np.split(read(tmp_path / "focus.wav"), [2 * RATE])
    assert (before.any(), after.any()) == (False, True)


def test_a_focus_that_names_nothing_is_refused_with_the_choices(biear, wav, turns, tmp_path):
    options = ["--prompt", "a dog", "--focus", "a cat", "--output", tmp_path / "out"]
    status, _, error = biear("separate", wav(turns), *options)
    assert (status, error.count("\n")) == (2, 1)
    assert "'talker', 'a dog'" in error
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("frames", [100, RATE])
def test_no_speech_gives_an_empty_list_and_a_silent_focus(biear, wav, tmp_path, frames):
    audio = wav(1e-4 * np.random.default_rng(0).standard_normal((frames, 2)))
    status, output, _ = biear("separate", audio, "--output", tmp_path, "--focus", 1)
    assert (status, index(tmp_path)) == (0, [])
    assert "No speech was heard" in output
    assert "Nothing came into focus" in output
    np.testing.assert_array_equal(read(tmp_path / "focus.wav"), np.zeros(frames))


def test_lines_are_in_the_order_of_their_starts(biear, wav, turns, tmp_path, monkeypatch):
    def backwards(listening, recording):
        heard = list(updates(listening, recording))
        said = [x for update in heard for x in update.utterances]
        said += listening.listener.end_utterances()
        yield replace(heard[-1], utterances=said[::-1])

    updates = Listening.updates
    monkeypatch.setattr(Listening, "updates", backwards)
    biear("separate", wav(turns), "--output", tmp_path)
    assert [line["id"] for line in index(tmp_path)] == [1, 2]


@pytest.mark.parametrize(("peak", "written"), [(1e-5, 0.03), (0.2, 0.2), (1, 0.99), (40, 0.99)])
def test_the_level_changes_only_if_16_bits_cannot_hold_it(peak, written, tmp_path):
    samples = (peak * np.sin(np.arange(RATE) / 10) * np.linspace(1, 0, RATE)).astype(np.float32)
    gain_db = mono_wav.write_mono(tmp_path / "short.wav", samples)
    stored = read(tmp_path / "short.wav")
    assert abs(stored).max() == pytest.approx(written, rel=0.01)
    np.testing.assert_allclose(stored / 10 ** (gain_db / 20), samples, atol=1e-3 * peak)

    with (tmp_path / "spool").open("w+b") as spool:
        long = mono_wav.LongMono(spool)
        for piece in np.split(samples, 10):
            long.add(piece)
        assert long.write(tmp_path / "long.wav") == gain_db
    np.testing.assert_array_equal(read(tmp_path / "long.wav"), stored)


def test_a_long_focus_takes_no_memory_and_has_a_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(mono_wav, "MAX_HOURS", 0.125)
    with (tmp_path / "spool").open("w+b") as spool:
        long = mono_wav.LongMono(spool)
        tracemalloc.start()
        for _ in range(450):
            long.add(np.full(RATE, 0.1, np.float32))
        long.write(tmp_path / "long.wav")
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        with pytest.raises(BiearError, match="Split the recording"):
            long.add(np.zeros(1))
    assert most < 4e6
    assert soundfile.info(tmp_path / "long.wav").duration == 450
