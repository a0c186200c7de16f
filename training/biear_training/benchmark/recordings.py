"""Real recordings with one talker or none, heard through every pair of a device's microphones."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import combinations
from pathlib import Path

import numpy as np
import soundfile
import soxr
from tqdm import tqdm

from biear_ros import BiearError, Listener, ListenerConfig
from biear_ros.dsp.stft import stft
from biear_ros.evaluation.metrics import Score, Truth
from biear_ros.tables import Row, read_table
from biear_ros.units import SAMPLE_RATE, SPEED_OF_SOUND, UPDATE_SAMPLES, UPDATE_SECONDS, Array

TOLERANCE_DEG = 15.0  # The makers' labels are no more exact.
SPACINGS_M = (0.03, 1.0)
MAX_MICROPHONES, MAX_SECONDS = 16, 600
_SIZE = 512
_BINS = np.arange(10, 225)  # 300 to 7000 Hz
_LATERALS = np.arange(-90.0, 91)


def _score() -> Score:
    return Score(folded=True, tolerance=TOLERANCE_DEG)


@dataclass
class Device:
    """The sums for one table of microphones."""

    ours: Score = field(default_factory=_score)
    gcc_phat: Score = field(default_factory=_score)
    counts: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True)
class Pair:
    """One recording through two microphones. Without a talker, `truths` is empty."""

    device: str
    audio: Array  # [2, samples]
    spacing: float
    truths: list[Truth]


def measure(table: Path, config: ListenerConfig) -> dict[str, Device]:
    """The scores by device."""
    devices: dict[str, Device] = defaultdict(Device)
    for pair in tqdm(pairs(table), unit="pair", leave=False, disable=None):
        device = devices[pair.device]
        updates = Listener(replace(config, head=f"pair:{pair.spacing}")).push(pair.audio.T)
        reports = [[x.azimuth_deg for x in update.speakers if x.active] for update in updates]
        if pair.truths:
            device.ours.add(reports, pair.truths)
            device.gcc_phat.add(_gcc_phat_reports(pair), pair.truths)
            device.counts["with_talker"] += 1
        else:
            device.counts.update(without_talker=1, false_speaker=int(any(reports)))
    return devices


def pairs(table: Path) -> Iterator[Pair]:
    """Every pair of every recording in a table. Its paths are relative to its own folder."""
    for row in read_table(table, ("path", "microphones", "azimuth_deg", "start", "end")):
        audio = read_audio(table.parent / row.text("path"))
        microphones = table.parent / row.text("microphones")
        places = _places(microphones, len(audio))
        usable = 0
        for left, right in combinations(places, 2):
            axis = places[left] - places[right]
            spacing = float(np.linalg.norm(axis))
            if SPACINGS_M[0] <= round(spacing, 4) <= SPACINGS_M[1]:
                usable += 1
                truths = _truths(row, axis / spacing, audio.shape[1] // UPDATE_SAMPLES)
                yield Pair(microphones.stem, audio[[left, right]], spacing, truths)
        if not usable:
            raise BiearError(f"No two microphones of {microphones} are 0.03 to 1 m apart.")


def gcc_phat(audio: Array, spacing: float) -> float:
    """The lateral angle of the strongest peak of the phase transform's cross-correlation."""
    left, right = stft(audio, np.hanning(_SIZE), _SIZE // 2)[..., _BINS]
    phases = np.exp(1j * np.angle(left * right.conj())).sum(axis=0)
    delays = spacing * np.sin(np.radians(_LATERALS)) / SPEED_OF_SOUND * SAMPLE_RATE
    correlation = (np.exp(-2j * np.pi * np.outer(delays, _BINS) / _SIZE) @ phases).real
    return float(_LATERALS[correlation.argmax()])


def _gcc_phat_reports(pair: Pair) -> list[list[float]]:
    """It hears the last second, and is told when the talker talks."""
    ends = (np.arange(len(pair.truths[0].sounding)) + 1) * UPDATE_SAMPLES
    windows = (pair.audio[:, max(end - SAMPLE_RATE, 0) : end] for end in ends)
    return [
        [gcc_phat(window, pair.spacing)] if required else []
        for window, required in zip(windows, pair.truths[0].masks()[0], strict=True)
    ]


def read_audio(path: Path) -> Array:
    """A recording [channels, samples] at 16 kHz."""
    try:
        if soundfile.info(path).duration > MAX_SECONDS:
            raise BiearError(f"{path} lasts over {MAX_SECONDS} s. Cut it into shorter recordings.")
        samples, rate = soundfile.read(path, dtype="float32", always_2d=True)
    except soundfile.SoundFileError as error:
        raise BiearError(f"Cannot read {path} ({error}). Check its row in the table.") from error
    return soxr.resample(samples, rate, SAMPLE_RATE).T


def _places(path: Path, channels: int) -> dict[int, Array]:
    places = {}
    for row in read_table(path, ("channel", "x_m", "y_m", "z_m")):
        channel = row.number("channel")
        if channel not in range(channels) or channel in places:
            raise BiearError(f"{row.place}: that channel is listed twice, or the audio lacks it.")
        places[int(channel)] = np.array([row.number(name) for name in ("x_m", "y_m", "z_m")])
    if len(places) > MAX_MICROPHONES:
        raise BiearError(f"{path} lists more than {MAX_MICROPHONES} microphones. Keep fewer.")
    return places


def _truths(row: Row, left: Array, updates: int) -> list[Truth]:
    """The talker's lateral angle, for a pair whose left ear is towards `left`."""
    if not row.cells.get("azimuth_deg"):
        return []
    azimuth = np.radians(row.number("azimuth_deg"))
    sine = np.clip(left @ [np.cos(azimuth), np.sin(azimuth), 0], -1, 1)
    return [Truth(np.full(updates, np.degrees(np.arcsin(sine))), sounding(row, updates))]


def sounding(row: Row, updates: int) -> Array:
    """Whether the row's talker talks in each update."""
    if row.number("start") >= row.number("end"):
        raise BiearError(f"{row.place}: the talk must start before it ends.")
    middles = (np.arange(updates) + 0.5) * UPDATE_SECONDS
    return (row.number("start") <= middles) & (middles < row.number("end"))
