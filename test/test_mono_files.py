"""One mono file for each microphone is heard as one recording."""

import numpy as np
import pytest

from biear_ros import BiearError
from biear_ros.config import RecordingConfig
from biear_ros.ingest.recordings import read_packets
from scenery import RATE

AUDIO = np.random.default_rng(0).integers(-100, 100, (RATE + 123, 12)) / 128


def samples(paths, **settings):
    packets = read_packets(paths, RecordingConfig(**settings))
    return np.vstack([x.format.decode(x.data) for x in packets])


def test_files_of_any_kind_are_channels_in_the_order_given(wav, tmp_path, caplog):
    (tmp_path / "a.raw").write_bytes(AUDIO[:, 2].astype("<f4").tobytes())
    paths = [wav(AUDIO[:, 0], "c.wav"), wav(AUDIO[:, 1], "b.flac"), tmp_path / "a.raw"]
    heard = samples(paths, sample_format="F32LE", sample_rate=RATE, channel_count=1)
    assert np.array_equal(heard, AUDIO[:, :3])
    assert not caplog.messages


@pytest.mark.parametrize(
    ("given", "read", "warning"),
    [
        ([0, 1, 10, 11, *range(2, 10)], range(12), "order of their numbers"),
        ([10, 11, *range(1, 10)], range(1, 12), "order of their numbers"),  # in most locales
        ([1, 10, 4], [1, 10, 4], "read as given"),
        ([10, 9], [10, 9], "read as given"),
        (range(11, -1, -1), range(11, -1, -1), ""),
        ([3, 1, 2], [3, 1, 2], ""),
    ],
)
def test_a_shells_order_is_noticed(wav, given, read, warning, caplog):
    paths = [wav(AUDIO[:, x], f"take1_ch{x}.wav") for x in given]
    assert np.array_equal(samples(paths), AUDIO[:, read])
    assert [warning in x for x in caplog.messages] == [True] * bool(warning)


@pytest.mark.parametrize("frames", [3200, 5000, RATE + 122])
def test_the_shortest_file_ends_the_recording_and_is_named(wav, frames, caplog):
    paths = [wav(AUDIO[:, 0], "left.wav"), wav(AUDIO[:frames, 1], "right.wav")]
    assert np.array_equal(samples(paths), AUDIO[:frames, :2])
    assert "right.wav ends first" in caplog.text


@pytest.mark.parametrize(
    ("audio", "name", "rate", "cause"),
    [
        (AUDIO[:, 1], "b.wav", 48_000, "16000 Hz, and .*b.wav of 48000 Hz"),
        (AUDIO[:, :2], "b.wav", RATE, "b.wav has 2 channels"),
        (AUDIO[:0, 1], "b.wav", RATE, "b.wav holds no samples"),
    ],
)
def test_files_that_do_not_belong_together_are_refused(wav, audio, name, rate, cause):
    with pytest.raises(BiearError, match=cause):
        samples([wav(AUDIO[:, 0], "a.wav"), wav(audio, name, rate)])


def test_a_pipe_cannot_be_one_of_several(biear, wav):
    status, _, error = biear("localize", wav(AUDIO[:, 0]), "-")
    assert (status, "must be given alone" in error) == (2, True)


def test_localize_and_the_doctor_hear_them_as_one_file(biear, wav, two_talkers):
    audio = two_talkers[: 2 * RATE]
    paths = [wav(audio[:, 0], "left.wav"), wav(audio[:, 1], "right.wav")]
    assert biear("localize", *paths, "--jsonl") == biear("localize", wav(audio), "--jsonl")
    together, whole = (biear("doctor", *x)[1].split("\nAudio\n")[1] for x in (paths, [wav(audio)]))
    assert together == whole
    assert "Speech came from" in together
    assert "give the command all of them" in biear("localize", paths[0])[2]


@pytest.mark.parametrize("command", ["separate", "evaluate"])
def test_the_commands_with_an_output_take_them_too(command, biear, wav, two_talkers, tmp_path):
    paths = [wav(two_talkers[: 2 * RATE, x], f"{x}.wav") for x in (0, 1)]
    assert biear(command, *paths, "--output", tmp_path / "out")[0] == 0
