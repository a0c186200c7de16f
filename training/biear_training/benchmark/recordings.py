"""Real recordings with one talker or none: through each pair of microphones, or through all."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np
import soundfile
import soxr

from biear_ros import BiearError, ListenerConfig
from biear_ros.evaluation.metrics import Score, Truth
from biear_ros.microphones.array import MicArray
from biear_ros.microphones.array_loading import read_array_table
from biear_ros.tables import Row, read_table
from biear_ros.units import SAMPLE_RATE, UPDATE_SECONDS, Array, rays
from biear_training.benchmark.peers import gcc_phat_reports
from biear_training.benchmark.protocol import Case, Figures, Settings, Suite
from biear_training.benchmark.scoring import azimuths, hear

TOLERANCE_DEG = 15.0  # The makers' labels are no more exact.
MIN_SPACING_M = 0.03
MAX_SECONDS = 600


def suite(settings: Settings) -> Suite:
    """Each device is a case, which always hears all its recordings."""
    table = settings.table or settings.data / "recordings.csv"
    return {
        device: Case(partial(_through_pairs, table.parent, rows, settings.listener))
        for device, rows in _by_device(table).items()
    }


def _through_pairs(folder: Path, rows: list[Row], config: ListenerConfig, _: int) -> Figures:
    ours, theirs = (Score(folded=True, tolerance=TOLERANCE_DEG) for _ in range(2))
    counts = Counter(with_talker=0, without_talker=0, false_speakers=0)
    for row in rows:
        audio, array = read_recording(row, folder)
        # A spacing of just 3 cm may come out a little less.
        if not (pairs := list(pairs_of(array, MIN_SPACING_M - 5e-5))):
            raise BiearError(f"{row.place}: no two of its microphones are 0.03 m or more apart.")
        for channels, spacing_m, left in pairs:
            reports = azimuths(hear(audio[channels], f"pair:{spacing_m}", config))
            if not row.cells.get("azimuth_deg"):
                counts.update(without_talker=1, false_speakers=int(any(reports)))
                continue
            sine = np.clip(left @ rays(row.number("azimuth_deg")), -1, 1)
            truth = _truth(row, np.degrees(np.arcsin(sine)), len(reports))
            ours.add(reports, [truth])
            theirs.add(gcc_phat_reports(audio[channels], spacing_m, truth), [truth])
            counts["with_talker"] += 1
    figures = {"found": ours.recall, "extra": 1 - ours.precision, "error_deg": ours.error}
    return {**figures, "gcc_phat_found": theirs.recall, **counts}


def whole_devices(settings: Settings) -> Figures:
    """Each device that has more than two microphones, heard as an array."""
    figures: Figures = defaultdict(float)
    for device, rows in _by_device(settings.data / "recordings.csv").items():
        recorded = [(row, *read_recording(row, settings.data)) for row in rows]
        array = recorded[0][2]
        if len(array.channels) == 2:
            continue
        score = Score(array.symmetric, TOLERANCE_DEG)
        turn = array.facing_deg  # A line's mirror image is about its own axis.
        for row, audio, _ in recorded:
            updates = hear(audio, array.name, settings.listener)
            reports = [[x - turn for x in said] for said in azimuths(updates)]
            figures[f"{device}_warned"] += any(x.warnings or x.problem for x in updates)
            if row.cells.get("azimuth_deg"):
                score.add(reports, [_truth(row, row.number("azimuth_deg") - turn, len(updates))])
            else:
                figures[f"{device}_false_speakers"] += any(reports)
        figures |= {f"{device}_found": score.recall, f"{device}_extra": 1 - score.precision}
    return dict(figures)


def _by_device(table: Path) -> dict[str, list[Row]]:
    devices = defaultdict(list)
    for row in read_table(table, ("path", "microphones", "azimuth_deg", "start", "end")):
        devices[Path(row.text("microphones")).stem].append(row)
    return devices


def read_recording(row: Row, folder: Path) -> tuple[Array, MicArray]:
    """A row's audio [channels, samples] at 16 kHz, and its microphones."""
    path, array = row.path(folder), read_array_table(folder / row.text("microphones"))
    try:
        if soundfile.info(path).duration > MAX_SECONDS:
            raise BiearError(f"{path} lasts over {MAX_SECONDS} s. Cut it into shorter recordings.")
        samples, rate = soundfile.read(path, dtype="float32", always_2d=True)
    except soundfile.SoundFileError as error:
        raise BiearError(f"Cannot read {path} ({error}). Check its row in the table.") from error
    if max(array.channels) >= samples.shape[1]:
        raise BiearError(f"{row.place}: the audio has no channel {max(array.channels)}.")
    return soxr.resample(samples, rate, SAMPLE_RATE).T, array


def pairs_of(array: MicArray, min_spacing_m: float) -> Iterator[tuple[list[int], float, Array]]:
    """The two channels of each pair, its spacing, and the unit vector towards its left ear."""
    for left, right in combinations(array.working, 2):
        axis = array.positions[left] - array.positions[right]
        if (spacing_m := float(np.linalg.norm(axis))) >= min_spacing_m:
            yield [array.channels[left], array.channels[right]], spacing_m, axis / spacing_m


def _truth(row: Row, azimuth: float, updates: int) -> Truth:
    if row.number("start") >= row.number("end"):
        raise BiearError(f"{row.place}: the talk must start before it ends.")
    middles = (np.arange(updates) + 0.5) * UPDATE_SECONDS
    sounding = (row.number("start") <= middles) & (middles < row.number("end"))
    return Truth(np.full(updates, azimuth), sounding)
