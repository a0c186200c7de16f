import re
from ctypes.util import find_library

import numpy as np
import pytest
import soxr

from biear_ros import ListenerConfig
from biear_ros.audio.pcm import Packet, PcmFormat
from biear_ros.doctor import guided
from biear_ros.doctor.known_devices import head_advice
from biear_ros.doctor.sound import check_sound
from biear_ros.microphones.array import MicArray
from biear_ros.microphones.array_loading import array_table, load_array
from biear_ros.microphones.geometric import pair
from biear_ros.units import rays
from biear_training.benchmark.fuzz import encode
from scenery import RATE, array_scene, generic, hear, scene, share_right, voice

STEREO = PcmFormat("F32LE", RATE, 2)


def problems(output):
    """Apart from this computer's speed."""
    return [x for x in output.split("\nAudio\n")[1].splitlines() if "PROBLEM" in x]


def test_good_audio_has_no_problem(biear, wav, two_talkers):
    output = biear("doctor", wav(two_talkers))[1]
    assert not problems(output)
    assert "Speech came from" in output
    assert "of one core" in output


@pytest.mark.parametrize(
    ("damage", "cause", "remedy"),
    [
        (lambda x: 0 * x, "digital silence", "Unmute"),
        (lambda x: x / 1000, "very quiet", "raise the gain"),
        (lambda x: np.clip(10 * x, -1, 1), "clipping", "Lower"),
        (lambda x: x * [0, 1], "left channel is silent", "mixer"),
        (lambda x: x[:, [1, 1]], "identical", "stereo"),
        (lambda x: x * [1, -1], "inverted", "wires"),
        (lambda x: x[:, 0], "mono", "stereo"),
        (lambda x: np.hstack([x, x]), "4 channels", "--channels"),
        (lambda x: x[:800], "too few", "Record"),
    ],
)
def test_each_fault_comes_with_its_remedy(biear, wav, two_talkers, damage, cause, remedy):
    status, output, _ = biear("doctor", wav(damage(two_talkers[: 2 * RATE])))
    [line] = problems(output)
    assert (status, cause in line, remedy in line) == (2, True, True)


def test_a_fault_late_in_a_file_is_found(biear, wav, two_talkers):
    audio = np.vstack([two_talkers[: 3 * RATE]] * 3)
    audio[6 * RATE :, 0] = 0
    [line] = problems(biear("doctor", wav(audio))[1])
    assert "left channel is silent" in line


def test_a_delay_too_long_for_the_head(biear, wav):
    path = wav(scene((voice(1, 5), 70), head=pair(0.4)))
    assert "pair:METRES" in problems(biear("doctor", path)[1])[0]
    assert not problems(biear("doctor", path, "--head", "pair:0.4")[1])


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda x: x * [1, 0.03], "dB weaker"),
        (lambda x: np.stack([x[:, 0], np.roll(x[:, 1], 480)], axis=1), "30 ms late"),
        (lambda x: x @ [[1, 0.5], [0.5, 1]], "crosstalk"),
    ],
)
def test_the_doctor_and_localize_name_the_listeners_faults(biear, wav, damage, cause, caplog):
    path = wav(damage(scene((voice(1, 3), 60))))
    [line] = problems(biear("doctor", path)[1])
    assert cause in line
    assert cause in biear("localize", path)[2] + caplog.text


@pytest.mark.parametrize(("true_rate", "faulty"), [(44_100, True), (8_000, True), (RATE, False)])
def test_stamps_give_the_true_rate(two_talkers, true_rate, faulty):
    samples = soxr.resample(two_talkers[: 2 * RATE], RATE, true_rate)
    packets = [
        Packet(samples[x : x + 320].tobytes(), STEREO, 10**9 + x * 10**9 // true_rate)
        for x in range(0, len(samples), 320)
    ]
    found = [x.text for x in check_sound(packets, ListenerConfig(), 5) if x.verdict == "PROBLEM"]
    assert [f"comes at {true_rate} Hz" in x for x in found] == [True] * faulty


def left_then_ahead(head, turned=0, seconds=2):
    talks = ((voice(1, seconds), 90 - turned), (voice(2, seconds), -turned))
    return np.vstack([scene(talk, head=head, distance=1) for talk in talks])


def launch_arguments(output):
    return dict(x.split(":=") for x in output.split("Launch with: ")[1].split())


@pytest.mark.parametrize(
    ("spacing", "turned", "order"), [(0.15, 0, [0, 1]), (0.06, 0, [1, 0]), (0.3, 30, [0, 1])]
)
def test_the_guided_check_measures_a_bare_pair(biear, wav, spacing, turned, order):
    path = wav(left_then_ahead(pair(spacing), turned)[:, order])
    said = launch_arguments(biear("doctor", path, "--guided")[1])
    assert said["channels"] == f"{order[0]},{order[1]}"
    assert float(said["head"].removeprefix("pair:")) == pytest.approx(spacing, rel=0.05)
    assert float(said.get("mounting_yaw_deg", 0)) == pytest.approx(turned, abs=3)


def test_the_guided_check_knows_a_head(biear, wav):
    output = biear("doctor", wav(left_then_ahead(generic())[:, ::-1] * [1, 0.7]), "--guided")[1]
    assert launch_arguments(output) == {"channels": "1,0", "head": "generic"}
    assert "of human size" in output


def array_of_six(seconds=2):
    """A processed channel, microphones ahead, right, behind and left, and a silent channel."""
    across, along = (left_then_ahead(pair(0.065), x, seconds) for x in (0, -90))
    processed = np.roll(3 * across.mean(axis=1), 12)
    microphones = (along[:, 0], across[:, 1], along[:, 1], across[:, 0])
    return np.stack([processed, *microphones, 0 * processed], axis=1)


def test_the_guided_check_picks_two_of_six_channels(biear, wav):
    path = wav(soxr.resample(array_of_six(), RATE, 48_000), rate=48_000)
    output = biear("doctor", path, "--guided")[1]
    said = launch_arguments(output)
    assert (said["channels"], "in a line" in output) == ("4,2", False)
    assert float(said["head"].removeprefix("pair:")) == pytest.approx(0.065, rel=0.05)


@pytest.mark.skipif(not find_library("portaudio"), reason="needs libportaudio2")
def test_the_guided_check_leads_a_person_through_it(biear, tmp_path, monkeypatch):
    walk = np.zeros((round(guided.WALKING_SECONDS * RATE), 6))
    side, ahead = np.split(array_of_six(), 2)
    (tmp_path / "raw").write_bytes(encode(np.vstack([walk, side, walk, ahead, walk]), "S16LE"))
    (tmp_path / ".asoundrc").write_text(
        f'pcm.array {{ type file slave.pcm null file "/dev/null" infile "{tmp_path}/raw" }}'
    )
    monkeypatch.setenv("HOME", str(tmp_path))
    options = ["--device", "array", "--channel-count", 6, "--seconds", 2]
    output = biear("doctor", "--guided", *options)[1]
    assert output.index("left side") < output.index("straight ahead")
    assert launch_arguments(output)["channels"] == "4,2"


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda x: x * [1, -1], "inverted"),
        (lambda x: x[:, [0, 0]], "identical"),
        (lambda x: np.stack([x[:, 0], np.roll(x[:, 1], 16)], axis=1), "late"),
        (lambda x: np.stack([x[:, 0], np.roll(x[:, 1], 480)], axis=1), "late"),
        (lambda x: np.tile(x[: 2 * RATE], (2, 1)), "one place"),
        (lambda x: 0 * x, "No two channels"),
        (lambda x: x[:1], "No two channels"),
        (lambda x: x[:, 0], "2 to 16 channels"),
    ],
)
def test_the_guided_check_gives_no_settings_for_faulty_audio(biear, wav, damage, cause):
    status, output, _ = biear("doctor", wav(damage(left_then_ahead(pair(0.15)))), "--guided")
    [line] = problems(output)
    assert (status, cause in line, "Launch with" in output) == (2, True, False)


@pytest.mark.parametrize(
    ("name", "presets", "settled"),
    [
        ("ReSpeaker 4 Mic Array (UAC1.0): USB Audio (hw:2,0)", "respeaker_usb", True),
        ("reSpeaker XVF3800 4-Mic Array: USB Audio", "respeaker_xvf3800", True),
        ("reSpeaker Flex XVF3800 C16K6Ch: USB Audio", "respeaker_flex", True),
        ("reSpeaker Flex XVF3800 L16K6Ch: USB Audio", "respeaker_flex_line", True),
        ("Azure Kinect Microphone Array: USB Audio (hw:3,0)", "azure_kinect", True),
        ("micArray RAW SPK: USB Audio (hw:1,0)", "minidsp_uma8", True),
        ("reSpeaker XVF3800 Flex", "respeaker_flex respeaker_flex_line", False),
        ("XVF3800 Voice Processor", "respeaker_xvf3800 respeaker_flex respeaker_flex_line", False),
        ("MATRIXIO-SOUND: - (hw:2,0)", "matrix_creator matrix_voice", False),
        ("seeed-8mic-voicecard", "respeaker_6mic_hat", False),
        ("Reachy Mini Audio: USB Audio (hw:1,0)", "", False),
        ("HDA Intel PCH", "", False),
    ],
)
def test_a_preset_is_advised_only_where_the_name_settles_it(name, presets, settled):
    advice = " ".join(x.text for x in head_advice(name, 8))
    assert set(re.findall(r"array:(\w+)", advice)) == set(presets.split())
    assert ("head:=" in advice) == settled


def test_a_device_with_too_few_channels_is_sent_to_its_other_firmware():
    assert "six channels" in list(head_advice("reSpeaker Flex XVF3800 C16K2Ch", 2))[-1].text
    assert len(list(head_advice("reSpeaker Flex XVF3800 C16K6Ch", 6))) == 1


def array_talks(array, turned=0):
    talks = ((voice(1, 2), 90 - turned), (voice(2, 2), -turned))
    return np.vstack([array_scene(array, talk, distance=1) for talk in talks])


def saved_table(text, path):
    path.write_text(re.search(r"channel,x_m.*(\n\d.*)+", text)[0])
    return f"array:{path}"


UPRIGHT_SQUARE = 0.032 * np.array([[0, 1, 1], [0, -1, 1], [0, -1, -1], [0, 1, -1]])
UNEVEN_LINE = np.outer([-0.06, -0.02, 0.005, 0.075], [0, 1, 0])


@pytest.mark.parametrize(
    ("positions", "turned"),
    [
        (UPRIGHT_SQUARE, 0),
        (UNEVEN_LINE, 0),
        (UNEVEN_LINE, 30),
        (0.04 * rays(np.array([0, 120, 240])), 0),
    ],
    ids=["upright", "line", "turned line", "level"],
)
def test_a_mirrored_table_is_corrected_and_not_turned(biear, wav, tmp_path, positions, turned):
    true = MicArray("true", tuple(range(len(positions))), positions)
    talks = wav(array_talks(true, turned))
    mirrored = saved_table(array_table(true.channels, positions * [1, -1, 1]), tmp_path / "a.csv")
    status, output, _ = biear("doctor", talks, "--guided", "--head", mirrored)
    assert (status, "left as right" in output, "mounting_yaw" in output) == (2, True, False)

    head = saved_table(output, tmp_path / "b.csv")
    said = launch_arguments(biear("doctor", talks, "--guided", "--head", head)[1])
    audio = array_scene(true, (voice(1, 2), 30 - turned))
    updates = hear(audio, head=head, mounting_yaw_deg=float(said.get("mounting_yaw_deg", 0)))
    assert share_right(updates[10:], [30]) > 0.9


@pytest.mark.parametrize("turned", [0, -30])
def test_the_guided_check_measures_a_line_beside_processed_channels(biear, wav, tmp_path, turned):
    raw = array_talks(MicArray("line", (0, 1, 2, 3), UNEVEN_LINE), turned)
    processed = [np.roll(3 * raw.mean(axis=1), late) for late in (12, 700)]
    output = biear("doctor", wav(np.column_stack([*processed, raw])), "--guided")[1]
    line = load_array(saved_table(output, tmp_path / "mics.csv"))
    assert sorted(line.channels) == [2, 3, 4, 5]
    np.testing.assert_allclose(line.positions[np.argsort(line.channels)], UNEVEN_LINE, atol=0.003)
    yaw = re.search(r"mics.csv(?: mounting_yaw_deg:=(\S+))? in place", output)[1]
    assert float(yaw or 0) == pytest.approx(turned, abs=4)


def test_a_ring_round_a_microphone_is_no_line(biear, wav):
    output = biear("doctor", wav(array_talks(load_array("array:minidsp_uma8"))), "--guided")[1]
    assert ("Launch with" in output, "in a line" in output) == (True, False)
