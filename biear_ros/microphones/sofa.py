"""Reading SOFA (AES69) files, which are netCDF-4 and so HDF5."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import soxr

from biear_ros.errors import BiearError
from biear_ros.microphones.array import MicArray
from biear_ros.microphones.array_shell import measured_array
from biear_ros.microphones.head import Head, interaural_delays
from biear_ros.microphones.interpolation import (
    MAX_GAP_DEG,
    direct_spectra,
    gaps,
    interpolate,
    widest_gap,
)
from biear_ros.units import MAX_MICROPHONES, SAMPLE_RATE, Array, fold, mirror, wrap

HEAD_VERSION, ARRAY_VERSION = 1, 2  # of the files that `biear calibrate` writes
MAX_SAMPLES = 500_000_000  # in the responses that are needed
BATCH_SAMPLES = 2_000_000  # Responses are read in batches of about this size, to bound the memory.
MAX_DELAY_SECONDS = 1.0
MAX_ELEVATION_DEG = 20.0
TALKING_DISTANCE_M = 1.5
log = logging.getLogger("biear_ros")


@dataclass(frozen=True)
class Measurements:
    """Horizontal impulse responses [positions, ears, samples] at 16 kHz, the left of two first."""

    azimuths: Array
    distances: Array
    responses: Array


@dataclass(frozen=True)
class _Positions:
    """Some of a file's source positions. `rows` are their places in Data.IR."""

    rows: Array
    azimuths: Array
    distances: Array

    def only(self, chosen: Array) -> "_Positions":
        return _Positions(self.rows[chosen], self.azimuths[chosen], self.distances[chosen])


def read_head(path: Path, receivers: tuple[int, ...] = ()) -> Head:
    """The head in a SOFA file, or in a folder of them, at the distance nearest to a talker's."""
    return interpolate(*_direct_sound(path, receivers), str(path))


def read_array(path: Path, receivers: tuple[int, ...] = ()) -> MicArray | None:
    """The same of more than two receivers, or None if the file or `receivers` has just two."""
    with _opened(_files(path)[0]) as file:
        shape = list(file["Data.IR"].shape) if "Data.IR" in file else []
        channels = tuple(map(int, file.attrs.get("BiearChannels", b"").split()))
    every = tuple(range(shape[1] if len(shape) == 3 else 0))
    if len(receivers or every) <= 2:
        return None
    if not receivers and len(every) > MAX_MICROPHONES:
        raise BiearError(
            f"{path} has {len(every)} receivers. Choose from 2 to {MAX_MICROPHONES} of them with "
            "the option head_receivers (--head-receivers 0,1,2,3)."
        )
    array = measured_array(*_direct_sound(path, receivers or every), str(path))
    channels = channels if len(channels) == len(every) else every
    return replace(array, channels=tuple(channels[x] for x in receivers or every))


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if not (files := sorted(x for x in path.iterdir() if x.suffix.lower() == ".sofa")):
        raise BiearError(f"The folder {path} holds no .sofa file. Name the head's file itself.")
    return files


def _direct_sound(path: Path, receivers: tuple[int, ...]) -> tuple[Array, Array]:
    """The azimuths of the ring that is nearest to a talker, and the spectra at them."""
    files = _files(path)
    planes = [_plane(file, 0.0) for file in files]
    parts = [
        _read(file, plane.only(chosen), receivers, full_length=False)
        for file, plane, chosen in zip(files, planes, _nearest_ring(planes, path), strict=True)
        if chosen.any()
    ]
    azimuths = np.concatenate([measured.azimuths for measured, _ in parts])
    return azimuths, np.concatenate([spectra for _, spectra in parts])


def read_measurements(
    path: Path, receivers: tuple[int, ...] = (), elevation: float = 0.0
) -> Measurements:
    """Read the full-length responses at one elevation, and correct any mirroring."""
    return _read(path, _plane(path, elevation), receivers, full_length=True)[0]


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    import h5py

    if not path.is_file():
        raise BiearError(f"The SOFA file {path} does not exist. Check the path.")
    try:
        with h5py.File(path, "r") as file:
            yield file
    except BiearError:
        raise
    except (OSError, KeyError, ValueError, IndexError, TypeError) as error:
        raise BiearError(
            f"{path} is not a readable SOFA file ({error}). Export it again as "
            "SimpleFreeFieldHRIR, or make one with `biear calibrate`."
        ) from error


def _plane(path: Path, elevation: float) -> _Positions:
    """The positions at one elevation. No response is read."""
    with _opened(path) as file:
        if "Data.IR" not in file:
            raise BiearError(
                f"{path} holds no impulse responses (Data.IR). Export it as SimpleFreeFieldHRIR."
            )
        if int(file.attrs.get("BiearHeadVersion", b"1")) > ARRAY_VERSION:
            raise BiearError(f"{path} was calibrated by a later release. Upgrade biear_ros.")
        if file["Data.IR"].ndim != 3:
            raise BiearError(
                f"{path} holds several emitters. Export one of them as SimpleFreeFieldHRIR."
            )
        azimuths, elevations, distances = _directions(file, len(file["Data.IR"]))
        off_plane = np.abs(elevations - elevation)
        lowest = off_plane.min()
    if not lowest <= MAX_ELEVATION_DEG:
        raise BiearError(f"{path} has no direction near the horizontal plane. Measure some there.")
    # Take the horizontal ring, or a belt when the grid has no rings.
    for belt in (1.0, 5.0, 10.0):
        rows = np.flatnonzero(off_plane <= lowest + belt)
        if gaps(np.unique(azimuths[rows] % 360)).max() <= 31 or belt == 10.0:
            break
    ring = np.flatnonzero(off_plane <= lowest + 1.0)
    if len(np.unique(azimuths[ring].round())) >= 0.8 * len(np.unique(azimuths[rows].round())):
        rows = ring
    # A raised source has the delay of the horizontal one with the same lateral angle.
    lateral = np.degrees(np.arcsin(np.sin(np.radians(azimuths)) * np.cos(np.radians(elevations))))
    azimuths = np.where(np.isclose(fold(azimuths), azimuths), lateral, mirror(lateral))
    return _Positions(rows, azimuths[rows].round(4), distances[rows])


def _nearest_ring(planes: list[_Positions], path: Path) -> list[Array]:
    """A mask for each plane. Together, they pick the whole ring that is nearest to a talker."""
    azimuths = np.concatenate([plane.azimuths for plane in planes])
    distances = np.concatenate([plane.distances for plane in planes])
    # A head that is off the centre of its rig has a slightly different distance at each angle.
    rings = [np.abs(np.log(distances / d)) < 0.08 for d in np.unique(distances.round(2))]
    rings.sort(key=lambda ring: abs(np.log(distances[ring].mean() / TALKING_DISTANCE_M)))
    for ring in [*rings, np.ones(len(azimuths), bool)]:
        if widest_gap(azimuths[ring]) <= MAX_GAP_DEG:
            return np.split(ring, np.cumsum([len(plane.rows) for plane in planes])[:-1])
    raise BiearError(
        f"{path} covers too few directions to describe a head: it needs some from left to right, "
        "at most 100° apart. Measure more with `biear calibrate`, or use the head `generic`."
    )


def _read(
    path: Path, positions: _Positions, receivers: tuple[int, ...], full_length: bool
) -> tuple[Measurements, Array]:
    """The measurements at these positions, and the spectra of their direct sound.

    Without `full_length`, the responses are left empty.
    """
    kept, direct = [], []
    with _opened(path) as file:
        count = file["Data.IR"].shape[1]
        ears = _ears(count, receivers, path)
        for batch in _batches(file, positions.rows, ears, path):
            direct.append(direct_spectra(batch))
            kept.append(batch if full_length else batch[..., :0].copy())
        places = _cartesian(file, "ReceiverPosition", [0, 0, 0])
        first_on_right = len(places) == count and places[ears[0], 1] < places[ears[1], 1]
    azimuths, responses, spectra = positions.azimuths, np.concatenate(kept), np.concatenate(direct)
    if len(ears) > 2:
        return Measurements(azimuths, positions.distances, responses), spectra

    # Some files swap the ears, and some count azimuth clockwise. The ITDs reveal either mistake.
    leftness = np.sin(np.radians(azimuths))
    agreement = np.dot(np.sign(interaural_delays(spectra)), leftness)
    mirrored = np.abs(leftness).max() >= 0.2 and agreement < 0
    if mirrored and first_on_right:
        responses, spectra = responses[:, ::-1], spectra[:, ::-1]
    elif mirrored:
        log.warning(
            "%s is mirrored: the right ear leads at its positive azimuths. "
            "Reading its azimuths as clockwise, so that +90° is on the left.",
            path,
        )
        azimuths = wrap(-azimuths)
    return Measurements(azimuths, positions.distances, responses), spectra


def _ears(count: int, receivers: tuple[int, ...], path: Path) -> tuple[int, ...]:
    if count < 2:
        raise BiearError(f"{path} has one receiver. Use a file that was measured with two.")
    if count > 2 and not receivers:
        raise BiearError(
            f"{path} has {count} receivers. Choose the left and right one with the option "
            "head_receivers (--head-receivers 0,1)."
        )
    if max(receivers, default=0) >= count:
        raise BiearError(f"{path} has {count} receivers, so head_receivers must be below {count}.")
    return receivers or (0, 1)


def _batches(file: Any, rows: Array, ears: tuple[int, ...], path: Path) -> Iterator[Array]:
    """These receivers' responses in these rows, at 16 kHz and with Data.Delay applied."""
    data = file["Data.IR"]
    count, receivers, length = data.shape
    if len(rows) * len(ears) * length > MAX_SAMPLES:
        raise BiearError(
            f"The responses that are needed from {path} have over {MAX_SAMPLES:,} samples. "
            "Shorten them."
        )
    rate = float(np.ravel(file["Data.SamplingRate"])[0])
    if not 8_000 <= rate <= 400_000:
        raise BiearError(f"{path} gives a sampling rate of {rate:g}. It must be in hertz.")
    delays = np.asarray(file.get("Data.Delay", np.zeros((1, receivers)))).reshape(-1, receivers)
    delays = np.broadcast_to(delays, (count, receivers))[rows][:, list(ears)] / rate
    delays = delays - delays.min(axis=1, keepdims=True)
    if not delays.max() <= MAX_DELAY_SECONDS:
        raise ValueError("Data.Delay is not a plausible number of samples")
    step = max(BATCH_SAMPLES // max(len(ears) * length, 1), 1)
    for start in range(0, len(rows), step):
        batch = slice(start, start + step)
        responses = np.stack([data[rows[batch], ear] for ear in ears], axis=1).astype(np.float64)
        if not np.isfinite(responses).all() or not np.abs(responses).max(axis=-1).all():
            raise BiearError(f"{path} holds silent or NaN responses. Remove those directions.")
        yield _delayed(_resampled(responses, rate), delays[batch], delays.max())


def _directions(file: Any, count: int) -> tuple[Array, Array, Array]:
    """Azimuth, elevation and distance of each source as the listener sees it."""
    source = _cartesian(file, "SourcePosition", None)
    x, y, z = np.broadcast_to(
        source - _cartesian(file, "ListenerPosition", [0, 0, 0]), (count, 3)
    ).T
    view = _cartesian(file, "ListenerView", [1, 0, 0])
    azimuths = wrap(np.degrees(np.arctan2(y, x) - np.arctan2(view[:, 1], view[:, 0])))
    distances = np.maximum(np.sqrt(x**2 + y**2 + z**2), 0.01)
    return azimuths, np.degrees(np.arctan2(z, np.hypot(x, y))), distances


def _cartesian(file: Any, name: str, default: list[int] | None) -> Array:
    if name not in file and default is not None:
        return np.array([default], float)
    variable = file[name]
    values = np.array(variable, float)
    values = np.atleast_2d(values[..., 0] if values.ndim == 3 else values)
    kind, units = (str(variable.attrs.get(key, "")).lower() for key in ("Type", "Units"))
    unstated = "cartesian" not in kind and "met" not in units and name == "SourcePosition"
    if not ("spherical" in kind or ("deg" in units and "cartesian" not in kind) or unstated):
        return values
    azimuth, elevation = (values if "rad" in units else np.radians(values)).T[:2]
    flat = np.cos(elevation)
    direction = np.stack([flat * np.cos(azimuth), flat * np.sin(azimuth), np.sin(elevation)], 1)
    radius = values[:, 2:]
    return direction * (radius if name == "ListenerPosition" else np.where(radius > 0, radius, 1))


def _resampled(responses: Array, rate: float) -> Array:
    margin = round(0.004 * rate)  # This leaves room for the resampler's ringing.
    padded = np.pad(responses, ((0, 0), (0, 0), (margin, margin)))
    if rate == SAMPLE_RATE:
        return padded
    return np.stack([soxr.resample(pair.T, rate, SAMPLE_RATE).T for pair in padded])


def _delayed(responses: Array, seconds: Array, longest: float) -> Array:
    if not longest:
        return responses.astype(np.float32)
    size = responses.shape[-1] + int(longest * SAMPLE_RATE) + 1
    shift = np.exp(-2j * np.pi * seconds[..., None] * np.fft.rfftfreq(size, 1 / SAMPLE_RATE))
    return np.fft.irfft(np.fft.rfft(responses, size) * shift, size).astype(np.float32)
