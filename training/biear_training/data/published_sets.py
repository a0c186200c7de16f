"""The rows of a data folder's tables, from public sets as they are published."""

import logging
import re
from pathlib import Path
from typing import Any

import numpy as np

from biear_ros.errors import BiearError
from biear_ros.microphones.sofa import read_head, read_measurements
from biear_ros.tables import read_table
from biear_ros.units import SAMPLE_RATE

Entry = dict[str, Any]  # In this row of a table, `split` is empty if the set does not decide it.

_LIBRISPEECH = re.compile(r"/(\d+)/(\d+)/\1-\2-\d+\.flac$")
_SUBSET = re.compile(r"/(train|dev|test)-(?:clean|other)[^/]*/")
# Its .WAV files are NIST SPHERE. Some copies also have each as .WAV.wav, which is left out.
_TIMIT = re.compile(r"/(train|test)/dr\d/([fm]\w{4})/s[aix]\d+\.wav$", re.IGNORECASE)
_FOLDS = {"4": "val", "5": "test"}
LATE_SECONDS, ROOM_SHARE = 0.02, 0.01  # A room has more than this share of its energy so late.
log = logging.getLogger("biear_ros")


def utterance(path: Path) -> Entry | None:
    """The row of a file of LibriSpeech or TIMIT, or None for any other file."""
    text = path.as_posix()
    if found := _LIBRISPEECH.search(text):
        subset = "".join(_SUBSET.findall(text)[-1:])
        split = {"dev": "val", "test": "test"}.get(subset, "")
        speaker, licence = f"libri_{found[1]}", "CC BY 4.0"
    elif found := _TIMIT.search(text):
        split = "test" if found[1].lower() == "test" else ""
        speaker, licence = f"timit_{found[2].lower()}", "LDC"
    else:
        return None
    return {"path": path, "speaker": speaker, "split": split, "licence": licence}


def esc50(table: Path) -> list[Entry]:
    """The rows of ESC-50, from meta/esc50.csv. Folds 1 to 3 train, 4 validates, and 5 tests."""
    entries: list[Entry] = [
        {
            "path": table.parent.parent / "audio" / row.text("filename"),
            "label": row.text("category").replace("_", " "),
            "split": _FOLDS.get(row.text("fold"), "train"),
            "licence": "CC BY 3.0" if row.text("esc10").lower() == "true" else "CC BY-NC 3.0",
        }
        for row in read_table(table, ("filename", "fold", "category", "esc10"))
    ]
    present = [entry for entry in entries if entry["path"].is_file()]
    if len(present) < len(entries):
        log.warning("%d clips that %s lists are missing.", len(entries) - len(present), table)
    return present


def responses(path: Path) -> Entry | None:
    """The row of a SOFA file, or None if the file is unusable."""
    import h5py

    try:
        measured = read_measurements(path)
        energy = np.square(measured.responses).sum(axis=1)
        peaks = energy.argmax(axis=1)[:, None]
        late = np.arange(energy.shape[1]) > peaks + LATE_SECONDS * SAMPLE_RATE
        room = energy[late].sum() > ROOM_SHARE * energy.sum()
        if not room:
            read_head(path)
    except BiearError as error:
        log.warning("Left out: %s", error)
        return None
    with h5py.File(path, "r") as file:
        licence = file.attrs.get("License", b"")
    return {
        "path": path,
        "kind": "room" if room else "head",
        "head": path.stem,
        "split": "test" if room else "",
        "positions": len(measured.azimuths),
        # The farthest comes first, because training leaves out heads measured only from close by.
        "distances_m": " ".join(f"{x:g}" for x in np.unique(measured.distances.round(1))[::-1]),
        "licence": _text(licence),
    }


def _text(attribute: object) -> str:
    """A licence as one line of text. A non-commercial one gets `-NC`, which tables go by."""
    text = attribute.decode(errors="replace") if isinstance(attribute, bytes) else attribute
    text = " ".join(text.split()).lstrip("=+-@") if isinstance(text, str) else ""
    return text[:200] + " (-NC)" * bool(re.search(r"non-?commercial", text, re.IGNORECASE))
