"""A head as a SOFA file, and as a picture."""

import os
from contextlib import suppress
from datetime import datetime, timezone
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from biear_ros import __version__
from biear_ros.calibration.head_calibration import Calibration
from biear_ros.errors import BiearError
from biear_ros.files import write_together
from biear_ros.microphones.array import MicArray
from biear_ros.microphones.head import AZIMUTHS, FREQUENCIES, Head
from biear_ros.microphones.sofa import ARRAY_VERSION, HEAD_VERSION, TALKING_DISTANCE_M
from biear_ros.output_folder import in_the_way
from biear_ros.units import SAMPLE_RATE, SPEED_OF_SOUND, wrap

# netCDF-4, and so SOFA, stores a dimension as an HDF5 dimension scale with this name and its size.
_DIMENSION = "This is a netCDF dimension but not a netCDF variable."
_SOFTWARE = "Matplotlib, for biear calibrate"


def check_replaceable(path: Path) -> None:
    """Refuse to replace anything but an earlier calibration and its plot."""
    import h5py

    calibrated = False
    with suppress(OSError), h5py.File(path, "r") as file:
        calibrated = "BiearHeadVersion" in file.attrs
    if os.path.lexists(path) and not calibrated:
        raise BiearError(f"{path} is not an earlier calibration. Move it, or choose another name.")
    # The first plots named only Matplotlib as their software, so they count only beside their head.
    mark = b"Software\0Matplotlib" if calibrated else f"Software\0{_SOFTWARE}".encode()
    picture = _picture_path(path)
    if os.path.lexists(picture) and not (picture.is_file() and mark in picture.read_bytes()):
        raise in_the_way(picture)


def _picture_path(path: Path) -> Path:
    return path.with_name(path.name + ".png")  # The user may already have a robot.png.


def write_calibration(calibration: Calibration, path: Path) -> Path:
    """Write the head and its plot, and give the plot's path."""
    picture = _picture_path(path)
    write_together({path: _sofa(calibration.head), picture: _plot(calibration)})
    return picture


def write_sofa(head: Head | MicArray, path: Path) -> None:
    """Write a head as a SOFA file."""
    write_together({path: _sofa(head)})


def _sofa(head: Head | MicArray) -> bytes:
    """The convention SimpleFreeFieldHRIR, or GeneralFIR for an array, with every degree."""
    import h5py

    now = datetime.now(timezone.utc).strftime("%Y-%m-%d %H:%M:%S")
    attributes = {
        "Conventions": "SOFA",
        "Version": "1.0",
        "SOFAConventions": "SimpleFreeFieldHRIR",
        "SOFAConventionsVersion": "1.0",
        "DataType": "FIR",
        "RoomType": "free field",
        "APIName": "biear_ros",
        "APIVersion": __version__,
        "BiearHeadVersion": str(HEAD_VERSION),
        "Title": "A calibrated head",
        "Comment": "Only the differences between the ears were measured.",
        "License": "No license provided, ask the author for permission",
        "DateCreated": now,
        "DateModified": now,
        **dict.fromkeys(
            ("AuthorContact", "Organization", "DatabaseName", "ListenerShortName"), "-"
        ),
    }
    cartesian = {"Type": "cartesian", "Units": "metre"}
    spherical = {"Type": "spherical", "Units": "degree, degree, metre"}
    if isinstance(head, MicArray):
        receivers = head.positions
        attributes |= {"SOFAConventions": "GeneralFIR", "BiearHeadVersion": str(ARRAY_VERSION)}
        attributes["BiearChannels"] = " ".join(map(str, head.channels))
    else:
        receivers = np.outer([0.5, -0.5], [0, head.max_delay * SPEED_OF_SOUND, 0])
    sources = np.column_stack([AZIMUTHS, 0 * AZIMUTHS, np.full(360, TALKING_DISTANCE_M)])
    variables = {
        "ListenerPosition": ("IC", [[0, 0, 0]], cartesian),
        "ListenerUp": ("IC", [[0, 0, 1]], {}),
        "ListenerView": ("IC", [[1, 0, 0]], cartesian),
        "ReceiverPosition": ("RCI", receivers[..., None], cartesian),
        "EmitterPosition": ("ECI", [[[0], [0], [0]]], cartesian),
        "SourcePosition": ("MC", sources, spherical),
        "Data.IR": ("MRN", head.responses, {}),
        "Data.SamplingRate": ("I", [SAMPLE_RATE], {"Units": "hertz"}),
        "Data.Delay": ("IR", np.zeros((1, len(receivers))), {}),
    }
    sizes = {
        "I": 1,
        "C": 3,
        "R": len(receivers),
        "E": 1,
        "N": head.responses.shape[-1],
        "M": len(AZIMUTHS),
    }
    content = BytesIO()  # HDF5 crashes if a write to disk fails, so the file is made in memory.
    with h5py.File(content, "w", track_order=True) as file:
        _set_attributes(file, attributes)
        for name, size in sizes.items():
            dimension = file.create_dataset(name, (size,), "f4", track_order=True)
            dimension.make_scale(f"{_DIMENSION}{size:10d}")
        for name, (dimensions, values, notes) in variables.items():
            variable = file.create_dataset(name, data=np.array(values, float), track_order=True)
            for axis, dimension in zip(variable.dims, dimensions, strict=True):
                axis.attach_scale(file[dimension])
            _set_attributes(variable, notes)
    return content.getvalue()


def _set_attributes(owner: Any, attributes: dict[str, str]) -> None:
    """Write null-terminated strings, as netCDF does. libmysofa refuses h5py's null-padded ones."""
    from h5py import h5a, h5s, h5t

    for name, text in attributes.items():
        kind = h5t.C_S1.copy()
        kind.set_size(len(text))
        attribute = h5a.create(owner.id, name.encode(), kind, h5s.create(h5s.SCALAR))
        attribute.write(np.array(text, "S"), mtype=kind)


def _plot(calibration: Calibration) -> bytes:
    """A PNG of the delay and the level difference against azimuth. An array shows one pair."""
    from matplotlib.figure import Figure

    ears, used = calibration.head.listening_pairs[0], calibration.used
    degrees, labels = np.sort(wrap(AZIMUTHS)), wrap(calibration.azimuths)
    head, order = ears.head, np.round([ears.azimuth(x) for x in degrees]).astype(int) % 360
    figure = Figure(figsize=(8, 7), layout="constrained")
    top, bottom = figure.subplots(2, sharex=True)
    top.plot(degrees, head.delays[order] * 1e3, label="calibrated head")
    top.plot(labels[used], calibration.delays[used] * 1e3, "o", label="clips")
    if not used.all():
        top.plot(labels[~used], calibration.delays[~used] * 1e3, "rx", label="clips left out")
    top.set(ylabel="Left ear leads (ms)")
    top.grid()
    top.legend()
    levels = 20 * np.log10(np.abs(head.spectra[order]) + 1e-6)
    difference = (levels[:, 0] - levels[:, 1]).T
    mesh = bottom.pcolormesh(
        degrees, FREQUENCIES / 1e3, difference, cmap="RdBu_r", vmin=-25, vmax=25
    )
    bottom.set(xlabel="Azimuth (°), positive to the left", ylabel="Frequency (kHz)")
    bottom.set_xticks(range(-180, 181, 45))
    figure.colorbar(mesh, label="Left ear louder (dB)")
    picture = BytesIO()
    figure.savefig(picture, format="png", metadata={"Software": _SOFTWARE})
    return picture.getvalue()
