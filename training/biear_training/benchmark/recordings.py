"""Real recordings with known talkers or none: through each pair of microphones, or through all."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import combinations, zip_longest
from pathlib import Path

import numpy as np
import soundfile
import soxr

from biear_ros import BiearError, ListenerConfig
from biear_ros.evaluation.metrics import Score, Truth
from biear_ros.microphones.array import MicArray
from biear_ros.microphones.array_loading import read_array_table
from biear_ros.simulation.scenes import activity
from biear_ros.tables import Row, read_table
from biear_ros.units import SAMPLE_RATE, UPDATE_SAMPLES, UPDATE_SECONDS, Array, rays
from biear_training.benchmark.peers import gcc_phat_reports
from biear_training.benchmark.protocol import Case, Figures, Settings, Suite
from biear_training.benchmark.scoring import azimuths, hear

TOLERANCE_DEG = 15.0  # The makers' labels are no more exact.
MIN_SPACING_M = 0.03
MAX_SECONDS = 600
COLUMNS = ("path", "microphones", "azimuth_deg or azimuths_deg")
OVER_THE_PAUSES = 4.0  # Talk has this many times the power of the quietest tenth of a recording.


def suite(settings: Settings) -> Suite:
    """Each device is a case, which always hears all its recordings."""
    return {
        device: Case(partial(_through_pairs, folder, rows, settings.listener))
        for device, (folder, rows) in _by_device(settings).items()
    }


def _through_pairs(folder: Path, rows: list[Row], config: ListenerConfig, _: int) -> Figures:
    ours, theirs = (Score(folded=True, tolerance=TOLERANCE_DEG) for _ in range(2))
    counts = Counter(with_talker=0, without_talker=0, false_speakers=0)
    for row in rows:
        audio, array = read_recording(row, folder)
        # A spacing of just 3 cm may come out a little less.
        if not (pairs := list(pairs_of(array, MIN_SPACING_M - 5e-5))):
            raise BiearError(f"{row.place}: no two of its microphones are 0.03 m or more apart.")
        talkers = _talkers(row)
        sounding = _sounding(row, audio) if talkers else np.zeros(0, bool)
        for channels, spacing_m, left in pairs:
            reports = azimuths(hear(audio[channels], f"pair:{spacing_m}", config))
            if not talkers:
                counts.update(without_talker=1, false_speakers=int(any(reports)))
                continue
            sines = np.clip([left @ rays(*direction) for direction in talkers], -1, 1)
            truths = _truths(np.degrees(np.arcsin(sines)), sounding)
            ours.add(reports, truths)
            if len(truths) == 1:
                theirs.add(gcc_phat_reports(audio[channels], spacing_m, truths[0]), truths)
            counts["with_talker"] += 1
    figures = {"found": ours.recall, "extra": 1 - ours.precision, "error_deg": ours.error}
    return {**figures, "gcc_phat_found": theirs.recall, **counts}


def whole_devices(settings: Settings) -> Figures:
    """Each device that has more than two microphones, heard as an array."""
    figures: Figures = defaultdict(float)
    for device, (folder, rows) in _by_device(settings).items():
        recorded = [(row, *read_recording(row, folder)) for row in rows]
        array = recorded[0][2]
        if len(array.channels) == 2:
            continue
        score = Score(array.symmetric, TOLERANCE_DEG)
        turn = array.facing_deg  # A line's mirror image is about its own axis.
        for row, audio, _ in recorded:
            updates = hear(audio, array.name, settings.listener)
            reports = [[x - turn for x in said] for said in azimuths(updates)]
            figures[f"{device}_warned"] += any(x.warnings or x.problem for x in updates)
            if talkers := _talkers(row):
                true = np.array(talkers)[:, 0] - turn
                score.add(reports, _truths(true, _sounding(row, audio)))
            else:
                figures[f"{device}_false_speakers"] += any(reports)
        figures |= {f"{device}_found": score.recall, f"{device}_extra": 1 - score.precision}
    return dict(figures)


def _by_device(settings: Settings) -> dict[str, tuple[Path, list[Row]]]:
    """Each device's rows, and the folder that their paths start from."""
    tables = [settings.table or settings.data / "recordings.csv"]
    if not settings.table and (more := settings.data / "recordings_more.csv").exists():
        tables.append(more)
    devices: dict[str, tuple[Path, list[Row]]] = {}
    for table in tables:
        for row in read_table(table, COLUMNS, optional=("elevations_deg", "start", "end")):
            device = Path(row.text("microphones")).stem
            devices.setdefault(device, (table.parent, []))[1].append(row)
    return devices


def read_recording(row: Row, folder: Path) -> tuple[Array, MicArray]:
    """A row's audio [channels, samples] at 16 kHz, and its microphones."""
    path, table = row.path(folder), folder / row.text("microphones")
    if not table.is_file():
        raise BiearError(
            f"{row.place}: {table} is not a file. Under microphones, name a table with the "
            "columns channel, x_m, y_m and z_m, also for a pair."
        )
    array = read_array_table(table)
    try:
        if soundfile.info(path).duration > MAX_SECONDS:
            raise BiearError(f"{path} lasts over {MAX_SECONDS} s. Cut it into shorter recordings.")
        samples, rate = soundfile.read(path, dtype="float32", always_2d=True)
    except soundfile.SoundFileError as error:
        raise BiearError(f"Cannot read {path} ({error}). Check its row in the table.") from error
    if len(samples) < rate:
        raise BiearError(f"{path} lasts under a second, which is too short to score.")
    if max(array.channels) >= samples.shape[1]:
        raise BiearError(f"{row.place}: the audio has no channel {max(array.channels)}.")
    return soxr.resample(samples, rate, SAMPLE_RATE).T, array


def pairs_of(array: MicArray, min_spacing_m: float) -> Iterator[tuple[list[int], float, Array]]:
    """The two channels of each pair, its spacing, and the unit vector towards its left ear."""
    for left, right in combinations(array.working, 2):
        axis = array.positions[left] - array.positions[right]
        if (spacing_m := float(np.linalg.norm(axis))) >= min_spacing_m:
            yield [array.channels[left], array.channels[right]], spacing_m, axis / spacing_m


def _talkers(row: Row) -> list[tuple[float, float]]:
    """Each talker's azimuth and elevation."""
    if "azimuth_deg" in row.cells:
        return [(row.number("azimuth_deg"), 0.0)] if row.cells["azimuth_deg"] else []
    azimuths_deg, elevations_deg = _numbers(row, "azimuths_deg"), _numbers(row, "elevations_deg")
    if elevations_deg and len(elevations_deg) != len(azimuths_deg):
        raise BiearError(f"{row.place}: give one elevation for each azimuth, or none.")
    return list(zip_longest(azimuths_deg, elevations_deg, fillvalue=0.0))


def _numbers(row: Row, column: str) -> list[float]:
    words = row.cells.get(column, "").split()
    return [replace(row, cells={column: word}).number(column) for word in words]


def _sounding(row: Row, audio: Array) -> Array:
    """Whether somebody talks in each update: by the row's times, or else by the level."""
    updates = audio.shape[1] // UPDATE_SAMPLES
    if not (row.cells.get("start") or row.cells.get("end")):
        # The difference of successive samples has no rumble.
        signal = np.diff(audio[audio.std(axis=1).argmax()], prepend=0)[: updates * UPDATE_SAMPLES]
        powers = signal.reshape(updates, UPDATE_SAMPLES).var(axis=1)
        return activity(signal) & (powers > OVER_THE_PAUSES * np.quantile(powers, 0.1))
    if row.number("start") >= row.number("end"):
        raise BiearError(f"{row.place}: the talk must start before it ends.")
    middles = (np.arange(updates) + 0.5) * UPDATE_SECONDS
    return (row.number("start") <= middles) & (middles < row.number("end"))


def truth_of(row: Row, audio: Array) -> Truth:
    """That of a row's first talker."""
    return _truths(np.array(_talkers(row))[:, 0], _sounding(row, audio))[0]


def _truths(azimuths_deg: Array, sounding: Array) -> list[Truth]:
    return [Truth(np.full(len(sounding), azimuth), sounding) for azimuth in azimuths_deg]
