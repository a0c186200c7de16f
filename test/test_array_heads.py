"""Describing an array: presets, tables, SOFA files and calibration."""

import numpy as np
import pytest
import soundfile

from biear_ros import BiearError, Listener, ListenerConfig
from biear_ros.microphones.array import MicArray
from biear_ros.microphones.array_loading import device_channels, load_array
from biear_ros.microphones.array_shell import measured_array
from biear_ros.microphones.geometric import on_a_sphere
from biear_ros.microphones.head import AZIMUTHS
from biear_ros.microphones.pairs import listening_pairs
from biear_ros.microphones.presets import PRESETS
from biear_ros.units import rays
from scenery import RATE, ROOT, array_scene, hear, share_right, voice, write_sofa_variant

TABLE = "channel,x_m,y_m,z_m\n1,-0.032,0,0\n2,0,-0.032,0\n3,0.032,0,0\n4,0,0.032,0\n"


def table(tmp_path, text):
    (tmp_path / "mics.csv").write_text(text)
    return f"array:{tmp_path / 'mics.csv'}"


def shell():
    return measured_array(AZIMUTHS, on_a_sphere(0.14, np.array([20.0, 110, 200, 290])), "shell")


@pytest.mark.parametrize("name", PRESETS)
def test_each_preset_loads_and_is_in_the_manual(name):
    array = load_array(f"array:{name}")
    assert max(array.channels) < array.channel_count
    assert array.symmetric == (name in ("ps_eye", "kinect", "respeaker_flex_line"))
    assert array.facing_deg == 0
    assert f"`{name}`" in (ROOT / "docs/microphones.md").read_text()


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        "\ufeffChannel;X (m);Y (m);Z (m)\r\n4;0;0,032;0\r\n3;0,032;0;0\r\n"
        "2;0;-0,032;0\r\n1;-0,032;0;0",
        "channel,x_m,y_m,z_m\n1,0.968,0,1\n2,1,-0.032,1\n3,1.032,0,1\n4,1,0.032,1\n",
    ],
)
def test_a_table_in_any_order_or_origin_is_the_preset(tmp_path, text):
    own, preset = load_array(table(tmp_path, text)), load_array("array:ReSpeaker-USB")
    assert own.channels == preset.channels == (4, 2, 1, 3)
    np.testing.assert_allclose(own.positions, preset.positions, atol=1e-9)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (TABLE.replace("0.032", "32"), "Give metres"),
        (TABLE.replace("4,0,", "3,0,"), "row 5: channel 3 is listed twice"),
        (TABLE.replace("4,0,", "1.5,0,"), "row 5: channel must be a whole number"),
        (TABLE + "5,0,0.032,0\n", "channels 4 and 5 the same position"),
        ("channel,x_m,y_m,z_m\n0,0,0,0\n", "lists 1 microphones"),
        ("channel,x_m,y_m,z_m\n" + "".join(f"{n},{n / 50},0,0\n" for n in range(17)), "lists 17"),
        ("channel,x_m,y_m,z_m\n0,0,0,0\n1,0,0,0.1\n2,0,0,0.2\n", "cannot hear an azimuth"),
        ("channel,x_m,y_m\n0,0,0\n", "lacks z_m"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(BiearError, match=cause):
        load_array(table(tmp_path, text))


@pytest.mark.parametrize(
    ("settings", "channels", "cause"),
    [
        ({"head": "array:respeaker"}, 6, "array:respeaker_usb, array:respeaker_xvf3800"),
        ({"head": "array:respeaker_usb"}, 1, "has 1 channel, .* Flash its firmware"),
        ({"head": "array:respeaker_usb"}, 4, "set channels to 0,1,2,3"),
        ({"head": "array:respeaker_usb", "channels": (1, 2)}, 6, "has 4 microphones"),
        ({"head": "array:respeaker_usb", "model": "paper"}, 6, "sector model"),
        ({"channels": (1, 2, 3)}, 6, "set the head to array:NAME"),
        ({"head": str(ROOT / "demo/truth.csv")}, 6, "Give it as array:"),
        ({}, 6, "set the head to array:NAME"),
    ],
)
def test_settings_that_do_not_fit_an_array_say_what_would(settings, channels, cause):
    with pytest.raises(BiearError, match=cause):
        Listener(ListenerConfig(**settings)).push(np.zeros((1600, channels)))


def test_channels_replace_an_arrays_own_in_the_order_of_its_table():
    moved = load_array("array:respeaker_usb", channels=(0, 1, 2, 3))
    assert moved.channels == (3, 1, 0, 2)
    assert device_channels("array:respeaker_6mic_hat", (), ()) == tuple(range(8))
    assert device_channels("pair:0.1", (), ()) == ()


def test_the_two_pairs_lie_across_each_other():
    first, second = listening_pairs(load_array("array:respeaker_usb"))
    assert (round(first.facing_deg), abs(round(second.facing_deg))) == (0, 90)
    assert first.azimuth(89.999, 60) == pytest.approx(30)
    assert first.azimuth(150) == pytest.approx(150)


@pytest.mark.parametrize(("axis_deg", "facing_deg"), [(90, 0), (120, 30), (30, -60), (0, 90)])
def test_a_line_faces_across_itself(axis_deg, facing_deg):
    line = MicArray("line", (0, 1, 2), np.outer([-0.05, 0, 0.05], rays(axis_deg)))
    assert (line.symmetric, line.hears_elevation) == (True, False)
    assert line.facing_deg == pytest.approx(facing_deg)


@pytest.mark.parametrize(
    ("name", "millimetres"),
    [
        ("respeaker_flex", {2: (22.2, -22.2), 3: (22.2, 22.2), 4: (-22.2, 22.2)}),
        ("respeaker_flex_line", {2: (0, -50), 3: (0, -16.7), 5: (0, 50)}),
        ("minidsp_uma8", {0: (0, 0), 1: (0, 43), 2: (37, 21.5), 6: (-37, 21.5)}),
        ("matrix_creator", {0: (20.1, -48.5), 1: (-20.1, -48.5), 7: (48.5, -20.1)}),
        ("matrix_voice", {0: (0, 0), 1: (-38.1, 3.6), 2: (-21, 32), 7: (-26.6, -27.6)}),
        ("pepper", {0: (-29, 34.3), 1: (-29, -34.3), 2: (29, 34.3)}),
    ],
)
def test_a_preset_has_the_positions_of_its_source(name, millimetres):
    array = load_array(f"array:{name}")
    ours = [array.positions[array.channels.index(channel), :2] for channel in millimetres]
    np.testing.assert_allclose(1000 * np.array(ours), list(millimetres.values()), atol=0.3)


def test_a_sofa_file_of_four_receivers_is_an_array_on_a_shell(tmp_path):
    positions = [[azimuth, 0, 1.5] for azimuth in range(0, 360, 10)]
    path = write_sofa_variant(tmp_path / "shell.sofa", shell().responses[::10], positions)
    updates = hear(array_scene(shell(), (voice(1, 3), 140)), head=str(path))
    assert share_right(updates[10:], [140]) > 0.9
    assert np.isnan(updates[-1].speakers[0].elevation_deg)
    assert sorted(load_array(str(path), (0, 2, 3)).channels) == [0, 2, 3]
    assert load_array(str(path), (1, 3)) is None


def test_calibration_learns_a_shell_and_remembers_its_channels(biear, tmp_path):
    rows, array, rng = ["path,azimuth_deg"], shell(), np.random.default_rng(0)
    bursts = rng.normal(0, 0.03, RATE) * (np.arange(RATE) % 4000 < 1500)
    for azimuth in range(0, 360, 30):
        audio = np.pad(array_scene(array, (bursts, azimuth), distance=1.0), ((0, 0), (1, 0)))
        soundfile.write(tmp_path / f"{azimuth}.wav", audio, RATE, "FLOAT")
        rows.append(f"{azimuth}.wav,{azimuth + 120 * (azimuth == 60)}")
    (tmp_path / "clips.csv").write_text("\n".join(rows))
    command = ("calibrate", tmp_path / "clips.csv", "--output", tmp_path / "shell.sofa")
    status, _, error = biear(*command)
    assert (status, "Channel 0 is silent" in error) == (2, True)
    status, output, _ = biear(*command, "--channels", "1,2,3,4")
    assert (status, "from 11 clips" in output) == (0, True)
    audio = np.pad(array_scene(array, (voice(1, 3), -135), (voice(2, 3), 45)), ((0, 0), (1, 0)))
    assert share_right(hear(audio, head=str(tmp_path / "shell.sofa"))[12:], [-135, 45]) > 0.8
