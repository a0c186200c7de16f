"""Every way of writing one head gives that head."""

import ctypes
import ctypes.util
import tracemalloc

import h5py
import numpy as np
import pytest
import soxr

from biear_ros import BiearError
from biear_ros.calibration.writing import write_sofa
from biear_ros.microphones.geometric import pair, sphere
from biear_ros.microphones.loading import load_head
from biear_ros.microphones.sofa import read_head
from biear_ros.microphones.steering import cues
from scenery import RATE, generic, write_sofa_variant

GRID = np.arange(0, 360, 5)


def ring(azimuths=GRID, elevation=0, distance=1.5):
    return np.array([[azimuth, elevation, distance] for azimuth in azimuths], float)


def assert_same(head, expected, degrees=slice(None), tolerance=0.12):
    a, b = (cues(h.spectra[degrees, :, 2:52].swapaxes(0, 1))[0] for h in (head, expected))
    assert np.linalg.norm(a - b, axis=-1).mean() < tolerance
    assert np.abs(head.delays - expected.delays)[degrees].mean() < 1.5e-5


def plain(responses):
    return responses[GRID], ring(), {}


def delays_apart(responses):
    shifts = np.round(np.outer(generic().delays[GRID] * RATE / 2, [-1, 1])).astype(int)
    aligned = [
        [np.roll(x, -s) for x, s in zip(*row, strict=True)]
        for row in zip(responses[GRID], shifts, strict=True)
    ]
    return aligned, ring(), {"Data_Delay": shifts + 20.0}


def cartesian(responses):
    x, y = np.cos(np.radians(GRID)), np.sin(np.radians(GRID))
    return responses[GRID], 1.5 * np.column_stack([x, y, 0 * x]), {"cartesian": True}


def many_elevations(responses):
    positions = np.vstack([ring(elevation=e) for e in (-40, 10, 0, 60)])
    return (
        np.vstack([responses[GRID // 2]] * 2 + [responses[GRID], responses[GRID // 2]]),
        positions,
        {},
    )


def several_distances(responses):
    positions = np.vstack([ring(distance=0.25), ring(distance=1.4)])
    return np.vstack([responses[GRID] * [[4], [1]], responses[GRID]]), positions, {}


def coarse(responses):
    return responses[::20], ring(range(0, 360, 20)), {}


def shuffled_and_signed(responses):
    order = np.random.default_rng(0).permutation(GRID - 180)
    return responses[order], ring(order), {}


def at_48_khz(responses):
    return [soxr.resample(x.T, RATE, 48_000).T for x in responses[GRID]], ring(), {"rate": 48_000}


def turning_listener(responses):
    view = np.column_stack([np.cos(np.radians(-GRID)), np.sin(np.radians(-GRID)), 0 * GRID])
    return responses[GRID], ring([0]), {"ListenerView": view}


def right_ear_first(responses):
    return responses[GRID, ::-1], ring(), {"ReceiverPosition": [[0, -0.09, 0], [0, 0.09, 0]]}


@pytest.mark.parametrize(
    "variant",
    [
        plain,
        delays_apart,
        cartesian,
        many_elevations,
        several_distances,
        coarse,
        shuffled_and_signed,
        at_48_khz,
        turning_listener,
        right_ear_first,
    ],
)
def test_a_variant_loads_as_the_same_head(variant, tmp_path):
    responses, positions, options = variant(generic().responses)
    path = write_sofa_variant(tmp_path / "head.sofa", responses, positions, **options)
    assert_same(read_head(path), generic())


def test_a_clockwise_file_is_mended_aloud(tmp_path, caplog):
    path = write_sofa_variant(tmp_path / "head.sofa", generic().responses[-GRID], ring())
    assert_same(read_head(path), generic())
    assert "mirrored" in caplog.text


def test_a_half_circle_cannot_tell_front_from_back(tmp_path):
    front = np.arange(-90, 91, 5)
    head = read_head(
        write_sofa_variant(tmp_path / "h.sofa", generic().responses[front], ring(front))
    )
    assert head.symmetric
    assert not generic().symmetric
    assert not generic().smooth
    assert_same(head, generic(), front)


def test_more_receivers_need_a_choice(tmp_path):
    path = write_sofa_variant(
        tmp_path / "h.sofa", generic().responses[GRID][:, [1, 0, 0, 1]], ring()
    )
    with pytest.raises(BiearError, match=r"4 receivers.*head_receivers"):
        read_head(path)
    assert_same(read_head(path, (2, 3)), generic())
    assert_same(read_head(path, (2, 0)), generic())


def test_a_written_head_comes_back_also_under_an_old_version(tmp_path):
    write_sofa(sphere(0.15), tmp_path / "head.sofa")
    with h5py.File(tmp_path / "head.sofa", "r+") as file:
        file.attrs["Version"], file.attrs["SOFAConventionsVersion"] = b"0.6", b"0.4"
    assert_same(read_head(tmp_path), sphere(0.15), tolerance=0.05)
    with h5py.File(tmp_path / "head.sofa", "r+") as file:
        file.attrs["BiearHeadVersion"] = b"3"
    with pytest.raises(BiearError, match="later release"):
        read_head(tmp_path)


def test_a_written_head_has_null_terminated_attributes(tmp_path):
    write_sofa(sphere(0.15), tmp_path / "head.sofa")
    with h5py.File(tmp_path / "head.sofa") as file:
        for owner in (file, file["SourcePosition"], file["Data.SamplingRate"]):
            kinds = [owner.attrs.get_id(x).get_type() for x in owner.attrs if x != "DIMENSION_LIST"]
            assert {kind.get_strpad() for kind in kinds} == {h5py.h5t.STR_NULLTERM}
        assert file.attrs["Conventions"] == b"SOFA"


@pytest.mark.parametrize("head", [sphere(0.15), generic()], ids=["sphere", "generic"])
def test_libmysofa_opens_a_written_head(head, tmp_path):
    if not (name := ctypes.util.find_library("mysofa")):
        pytest.skip("needs libmysofa")
    write_sofa(head, path := tmp_path / "head.sofa")
    taps, error = ctypes.c_int(), ctypes.c_int()
    rate, results = ctypes.c_float(RATE), map(ctypes.byref, (taps, error))
    ctypes.CDLL(name).mysofa_open(bytes(path), rate, *results)
    assert (error.value, taps.value) == (0, head.responses.shape[-1])


@pytest.mark.parametrize(
    ("rings", "receivers", "length"), [(50, 2, 44_100), (1, 100, 44_100), (1, 2, 300_000)]
)
def test_a_huge_file_takes_little_memory(rings, receivers, length, tmp_path):
    distances = 1.5 * 1.1 ** np.arange(rings)
    positions = np.vstack([ring(distance=x) for x in distances])
    path = write_sofa_variant(tmp_path / "h.sofa", [0], positions)
    with h5py.File(path, "r+") as file:
        del file["Data.IR"]  # What is not written to the new one is zero, and takes no space.
        shape = (len(positions), receivers, length)
        data = file.create_dataset("Data.IR", shape, "f4", chunks=(1, 1, 4096))
        data[: len(GRID), :2, :128] = generic().responses[GRID]
    tracemalloc.start()
    try:
        head = read_head(path, (0, 1))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 100e6
    assert_same(head, generic())


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda p: p.write_text("version https://git-lfs"), "not a readable SOFA"),
        (
            lambda p: write_sofa_variant(p, generic().responses[:2], ring([0, 1])),
            "too few directions",
        ),
        (
            lambda p: write_sofa_variant(p, generic().responses[GRID], ring(elevation=45)),
            "horizontal",
        ),
        (lambda p: write_sofa_variant(p, generic().responses[GRID, :1], ring()), "one receiver"),
        (lambda p: write_sofa_variant(p, generic().responses[GRID] * np.nan, ring()), "NaN"),
    ],
)
def test_an_unusable_file_is_named(write, cause, tmp_path):
    write(tmp_path / "head.sofa")
    with pytest.raises(BiearError, match=cause):
        read_head(tmp_path / "head.sofa")


@pytest.mark.parametrize("name", ["pair:0.2", "pair:0,2", " Pair: 0.20m"])
def test_a_pair_has_the_delay_of_its_spacing(name):
    assert load_head(name, (), generic()).delays[30] == pytest.approx(0.1 / 343, abs=5e-6)
    assert pair(0.2).symmetric


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("pair:15", "in metres"),
        ("pair", "spacing"),
        ("pair:nan", "outside"),
        ("kemar", "does not exist"),
    ],
)
def test_a_wrong_name_is_refused(name, cause):
    with pytest.raises(BiearError, match=cause):
        load_head(name, (), generic())


@pytest.mark.parametrize(
    ("published", "clean", "mirrored"),
    [("KEMAR_HRTFs_lfcorr", "kemar/3m", False), ("UniS_Anechoic_BRIR_16k", "cortex", True)],
)
def test_files_as_published(kit, published, clean, mirrored, caplog):
    head = read_head(kit / f"as_published/{published}.sofa")
    assert_same(head, read_head(kit / f"heads/{clean}.sofa"), tolerance=0.05)
    assert ("mirrored" in caplog.text) == mirrored
