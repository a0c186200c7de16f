"""Every way in which recorders leave a file or a pipe gives all of the audio."""

import io
import os
import shlex
import struct
from itertools import islice
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

from biear_ros import BiearError
from biear_ros.config import RecordingConfig
from biear_ros.ingest.recordings import open_recording, read_packets
from scenery import RATE

SAMPLES = np.random.default_rng(0).integers(-100, 100, (RATE + 123, 2)).astype("<i2") * 256
AUDIO = SAMPLES / 2**15  # Every sample format holds these values exactly.
PLAIN = RecordingConfig()
DESCRIBED = RecordingConfig(sample_format="S16LE", sample_rate=RATE, channel_count=2)


def coded(kind, subtype="PCM_16", audio=AUDIO):
    soundfile.write(file := io.BytesIO(), audio, RATE, subtype, format=kind)
    return bytearray(file.getvalue())


def samples(path, config=PLAIN):
    return np.vstack([x.format.decode(x.data) for x in read_packets(path, config)])


@pytest.fixture(params=["file", "pipe"])
def given(request, tmp_path, monkeypatch):
    """Offers bytes as a file or on standard input, and gives the path that names them."""

    def offer(content, name="audio.wav"):
        if request.param == "pipe":
            monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))
            return Path("-")
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return offer


@pytest.mark.parametrize("kind", ["WAV", "WAVEX", "RF64"])
@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE"])
def test_each_kind_of_wav(given, kind, subtype, caplog):
    assert np.array_equal(samples(given(coded(kind, subtype))), AUDIO)
    assert not caplog.messages


@pytest.mark.parametrize(("kind", "subtype"), [("WAV", "PCM_16"), ("RF64", "PCM_24")])
@pytest.mark.parametrize("stated", [0, 12_000, 1001, 2**32 - 1])
def test_a_wrong_length_in_the_header_loses_nothing(given, kind, subtype, stated, caplog):
    content = coded(kind, subtype)
    if kind == "RF64":
        struct.pack_into("<QQ", content, content.index(b"ds64") + 8, stated, stated)
    else:
        for name in (b"RIFF", b"data"):
            struct.pack_into("<I", content, content.index(name) + 4, stated)
    assert np.array_equal(samples(given(content)), AUDIO)
    assert ("longer than its header says" in caplog.text) == (stated < len(content))


@pytest.mark.parametrize("note", [b"LIST\x08\0\0\0INFOnote", b"id3 \x04\0\0\0ID3\3", b"TAG" * 40])
def test_notes_after_the_samples_are_not_audio(given, note):
    assert np.array_equal(samples(given(coded("WAV") + note)), AUDIO)


def test_a_flac_that_was_written_to_a_pipe(given, caplog):
    content = coded("FLAC")
    content[22:42] = bytes(20)  # These hold the number of samples and their MD5 sum.
    with open_recording(given(content, "audio.flac"), PLAIN) as recording:
        assert recording.seconds == 0
        assert np.array_equal(samples(recording.path), AUDIO)
    assert not caplog.messages


@pytest.mark.parametrize("name", ["audio.raw", "audio", "audio.wav"])
def test_raw_samples_are_read_as_described(given, name):
    content = SAMPLES.tobytes() + b"\1"  # It was cut in mid-sample.
    assert np.array_equal(samples(given(content, name), DESCRIBED), AUDIO)
    floats = RecordingConfig(sample_format="F32BE", sample_rate=RATE, channel_count=4)
    wide = np.hstack([AUDIO, -AUDIO])
    assert np.array_equal(samples(given(wide.astype(">f4").tobytes(), name), floats), wide)


def test_raw_samples_are_never_guessed_at(given):
    with pytest.raises(BiearError, match=r"no header.*--sample-format"):
        samples(given(SAMPLES.tobytes(), "audio.pcm"))


@pytest.mark.parametrize("kind", ["WAV", "FLAC", "AIFF"])
def test_a_header_wins_over_the_description(given, kind):
    assert np.array_equal(samples(given(coded(kind, "PCM_24"), "a.raw"), DESCRIBED), AUDIO)


@pytest.mark.parametrize("content", [SAMPLES.tobytes(), coded("WAV")], ids=["raw", "wav"])
def test_a_pipe_is_heard_before_it_ends(content, monkeypatch):
    source, sink = os.pipe()
    with open(source, "rb") as reader, open(sink, "wb", buffering=0) as writer:
        monkeypatch.setattr("sys.stdin", SimpleNamespace(buffer=reader, isatty=reader.isatty))
        writer.write(content[:14_000])
        os.set_blocking(source, False)  # A read past these bytes then fails, and cannot hang.
        first = [x.format.decode(x.data) for x in islice(read_packets(Path("-"), DESCRIBED), 2)]
    assert np.array_equal(np.vstack(first)[:3200], AUDIO[:3200])


def test_the_command_reads_standard_input(biear, wav, two_talkers, monkeypatch):
    audio = two_talkers[:RATE]
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(audio.tobytes())))
    described = ["--sample-format", "F32LE", "--sample-rate", RATE, "--channel-count", 2]
    expected = biear("localize", wav(audio), "--jsonl")
    assert biear("localize", "-", *described, "--jsonl") == expected
    assert "Standard input holds no samples" in biear("localize", "-", *described)[2]


@pytest.mark.parametrize(("name", "coding"), [("a.mp3", "mp3"), ("a.ogg", "Vorbis")])
def test_lossy_audio_is_heard_with_a_caution(wav, two_talkers, name, coding, caplog):
    heard = samples(wav(two_talkers[:RATE], name), DESCRIBED)
    assert np.corrcoef(heard.ravel(), two_talkers[:RATE].ravel())[0, 1] > 0.95
    [caution] = caplog.messages
    assert f"{coding}-coded" in caution


@pytest.mark.parametrize(
    ("name", "start"), [("Ann's memo; 2.m4a", b"\0\0\0\x1cftypM4A "), ("a.webm", b"\x1aE\xdf\xa3")]
)
def test_another_format_gets_the_command_that_converts_it(name, start, tmp_path):
    (path := tmp_path / name).write_bytes(start + bytes(500))
    with pytest.raises(BiearError) as refusal:
        samples(path, DESCRIBED)
    command = shlex.split(str(refusal.value).split("run: ")[1])
    assert command == ["ffmpeg", "-i", str(path), str(path.with_suffix(".wav"))]


WORDS = np.random.default_rng(0).integers(-(2**21), 2**21, (RATE, 2)).astype("<i4")  # of 24 bits
PADDINGS = {"sign above": WORDS, "zeros above": WORDS & 0xFFFFFF, "zeros below": WORDS << 8}


def padded_wav(words, header):
    content = coded("WAVEX" if header == "extensible" else "WAV", "PCM_32", words)
    fields = content.index(b"fmt ") + 8
    if header == "alsa-utils 1.2.15":
        struct.pack_into("<H", content, fields + 12, 3 * words.shape[1])
    else:
        struct.pack_into("<H", content, fields + (18 if header == "extensible" else 14), 24)
    return content


@pytest.mark.parametrize("header", ["plain", "extensible", "alsa-utils 1.2.15"])
@pytest.mark.parametrize("padding", PADDINGS)
def test_a_wav_of_24_bits_in_4_bytes_has_its_true_level(given, header, padding):
    assert np.array_equal(samples(given(padded_wav(PADDINGS[padding], header))), WORDS / 2**23)


@pytest.mark.parametrize(("header", "full_scale"), [("plain", 2**23), ("extensible", 2**31)])
def test_the_header_decides_where_the_samples_fit_both_ways(given, header, full_scale):
    words = WORDS & ~0xFF
    assert np.array_equal(samples(given(padded_wav(words, header))), words / full_scale)


def test_a_quiet_start_gets_the_justification_that_the_rest_of_the_file_shows(tmp_path):
    words = np.vstack([WORDS >> 10, WORDS])
    (tmp_path / "a.wav").write_bytes(padded_wav(words << 8, "plain"))
    assert np.array_equal(samples(tmp_path / "a.wav"), words / 2**23)


def packed(words):
    return words.reshape(-1, 1).view(np.uint8)[:, :3].tobytes()


def described_as(name, channels=2):
    return RecordingConfig(sample_format=name, sample_rate=RATE, channel_count=channels)


@pytest.mark.parametrize(
    ("names", "content"),
    [
        ("S24_LE S24_32LE s24-32le", WORDS.tobytes()),
        ("S24_LE", (WORDS & 0xFFFFFF).tobytes()),
        ("S24_BE S24_32BE", WORDS.astype(">i4").tobytes()),
        ("U24_LE", (WORDS + 2**23).tobytes()),
        ("S24LE s24le S24_3LE S24", packed(WORDS)),
        ("FLOAT_LE float32le F32LE", (WORDS / 2**23).astype("<f4").tobytes()),
        ("FLOAT64_BE", (WORDS / 2**23).astype(">f8").tobytes()),
    ],
    ids=lambda x: x if isinstance(x, str) else "",
)
def test_each_tools_name_for_a_raw_format(given, names, content):
    for name in names.split():
        assert np.array_equal(samples(given(content, "a.raw"), described_as(name)), WORDS / 2**23)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("S24LE", WORDS.tobytes(), "4 bytes, not 3.*S24_LE"),
        ("S24_3LE", (WORDS << 4).tobytes(), "4 bytes, not 3"),
        ("S24_LE", packed(WORDS >> 4), "3 bytes, not 4.*S24LE"),
        ("S32LE", packed(WORDS >> 4), "3 bytes, not 4"),
        ("S24_4LE", b"", "not known"),
    ],
    ids=lambda x: x if isinstance(x, str) else "",
)
def test_raw_samples_of_another_width_are_named(given, name, content, cause):
    with pytest.raises(BiearError, match=cause):
        samples(given(content or bytes(99), "a.raw"), described_as(name))


@pytest.mark.parametrize("channels", [2, 3, 4, 6])
@pytest.mark.parametrize("bits", [8, 16, 24])
def test_loud_noise_is_not_taken_for_a_wrong_width(given, channels, bits):
    noise = np.random.default_rng(0).integers(-(2**23), 2**23, (3200, channels)).astype("<i4")
    words = noise >> (24 - bits) << (24 - bits)
    contents = {"S24LE": packed(words), "S24_LE": words.tobytes(), "S32LE": (words << 8).tobytes()}
    for name, content in contents.items():
        heard = samples(given(content, "a.raw"), described_as(name, channels))
        assert np.array_equal(heard, words / 2**23)
