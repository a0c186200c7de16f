import numpy as np
import pytest
import soundfile
from matplotlib.figure import Figure

from biear_ros.calibration.writing import check_replaceable, write_sofa
from biear_ros.microphones.geometric import sphere
from biear_ros.microphones.sofa import read_head
from full_disk import file_size_limit
from scenery import RATE, hear, scene, share_right, voice, write_sofa_variant

ROBOT = sphere(0.11, ear_azimuth=100)
ANGLES = range(0, 360, 20)


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    rng = np.random.default_rng(0)
    for angle in ANGLES:
        sound = voice(1 + angle % 3, 2) if angle % 40 else rng.normal(0, 0.05, 2 * RATE)
        soundfile.write(
            folder / f"{angle}.wav", scene((sound, angle), head=ROBOT, distance=1), RATE
        )
    return folder


@pytest.fixture
def calibrate(clips, biear, tmp_path):
    def run(rows):
        table = clips / f"{tmp_path.name}.csv"
        table.write_text("path,azimuth_deg\n" + "".join(f"{a}.wav,{label}\n" for a, label in rows))
        return biear("calibrate", table, "--output", tmp_path / "robot.sofa")

    return run


def test_a_calibrated_head_finds_talkers_between_its_angles(calibrate, tmp_path, caplog):
    assert calibrate((a, a) for a in ANGLES)[0] == 0
    assert not caplog.text
    assert (tmp_path / "robot.sofa.png").read_bytes().startswith(b"\x89PNG")
    assert np.abs(read_head(tmp_path / "robot.sofa").delays - ROBOT.delays).mean() < 2e-5
    audio = scene((voice(1, 4), 50), (voice(2, 4), -10), head=ROBOT)
    heard = hear(audio, head=str(tmp_path / "robot.sofa"))[15:]
    assert share_right(heard, [50, -10]) > 0.8
    write_sofa(ROBOT, tmp_path / "true.sofa")
    best = hear(audio, head=str(tmp_path / "true.sofa"))[15:]
    both = zip(heard, best, strict=True)
    agrees = [share_right([x], [z.azimuth_deg for z in y.speakers], 3) for x, y in both]
    assert np.mean(agrees) > 0.8


def test_a_smooth_head_flags_the_side_rather_than_get_it_wrong(calibrate, tmp_path):
    calibrate((a, a) for a in ANGLES)
    assert read_head(tmp_path / "robot.sofa").smooth
    audio = scene((voice(1, 4), 30), (voice(2, 4), -50), head=ROBOT)
    tracks = [t for u in hear(audio, head=str(tmp_path / "robot.sofa"))[15:] for t in u.speakers]
    assert len(tracks) == 50
    assert all(abs(track.azimuth_deg) < 60 for track in tracks)


def test_a_wrong_label_is_named_and_left_out(calibrate, tmp_path, caplog):
    assert calibrate((a, -a if a == 40 else a) for a in ANGLES)[0] == 0
    [warning] = caplog.messages
    assert "row 4: 40.wav disagrees with its label of -40°" in warning
    assert read_head(tmp_path / "robot.sofa").delays[-40] == pytest.approx(
        ROBOT.delays[-40], abs=3e-5
    )


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([(a, -a) for a in ANGLES], "Positive is to the left"),
        ([(a, np.radians(a)) for a in ANGLES], "in degrees"),
        ([(0, 0), (20, 20)], "too few angles"),
        ([], "too few angles"),
        ([(0, 0), (7, 7)], "row 3"),
        ([(0, "left")], "azimuth_deg is 'left'"),
    ],
)
def test_a_refusal_names_its_cause_and_keeps_the_old_head(calibrate, rows, cause, tmp_path):
    write_sofa(ROBOT, tmp_path / "robot.sofa")
    old = (tmp_path / "robot.sofa").read_bytes()
    status, _, error = calibrate(rows)
    assert (status, error.count("\n")) == (2, 1)
    assert cause in error
    assert (tmp_path / "robot.sofa").read_bytes() == old


@pytest.mark.parametrize("measured", [True, False])
def test_only_an_earlier_calibration_is_replaced(calibrate, measured, tmp_path):
    (path := tmp_path / "robot.sofa").write_text("my notes")
    if measured:
        write_sofa_variant(path, ROBOT.responses, [[x, 0, 1] for x in range(360)])
    old = path.read_bytes()
    status, _, error = calibrate((a, a) for a in ANGLES)
    assert (status, path.read_bytes()) == (2, old)
    assert "not an earlier calibration" in error


@pytest.mark.parametrize("failing", ["head", "plot"])
def test_a_failed_write_keeps_the_old_head_and_its_plot(calibrate, failing, tmp_path, monkeypatch):
    write_sofa(sphere(0.2), tmp_path / "robot.sofa")
    Figure().savefig(tmp_path / "robot.sofa.png")
    if failing == "plot":
        monkeypatch.setattr("biear_ros.calibration.writing._plot", lambda _: bytes(3_000_000))
    old = {x.name: x.read_bytes() for x in tmp_path.iterdir()}
    with file_size_limit(50_000 if failing == "head" else 2_000_000):
        status, _, error = calibrate((a, a) for a in ANGLES)
    assert (status, error.count("\n"), "Cannot write" in error) == (2, 1, True)
    assert ("robot.sofa.png" in error) == (failing == "plot")
    assert {x.name: x.read_bytes() for x in tmp_path.iterdir()} == old


def test_only_an_earlier_plot_is_replaced(calibrate, tmp_path):
    Figure().savefig(picture := tmp_path / "robot.sofa.png")
    assert "robot.sofa.png would be lost" in calibrate((a, a) for a in ANGLES)[2]
    picture.unlink()
    assert calibrate((a, a) for a in ANGLES)[0] == 0
    (tmp_path / "robot.sofa").unlink()
    check_replaceable(tmp_path / "robot.sofa")
