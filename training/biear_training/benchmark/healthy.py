"""Audio from microphones that have no fault: real devices, measured responses and simulation."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np

from biear_ros.dsp.filters import convolve
from biear_ros.microphones.array import MicArray
from biear_ros.microphones.array_loading import read_array_table
from biear_ros.microphones.geometric import SPACING_LIMITS_M, pair
from biear_ros.microphones.head import Head
from biear_ros.microphones.sofa import read_measurements
from biear_ros.models.card import stored_generic_head
from biear_ros.simulation.rooms import Room, random_room
from biear_ros.simulation.scenes import Source, render
from biear_ros.tables import read_table
from biear_ros.units import Array
from biear_training.benchmark import arrays
from biear_training.benchmark.cases import UPDATES, Cases, Generator, load
from biear_training.benchmark.recordings import read_audio

SNR_DB = (20.0, 70.0)  # of the speech, over each microphone's own noise
LINE_MICROPHONES = 4  # A longer measured line is heard through this many of its microphones.


@dataclass(frozen=True)
class Take:
    """Audio [channels, samples], and the microphones that the listener is told it came from."""

    name: str
    audio: Array
    microphones: Head | MicArray


Takes = Callable[[int], Iterator[Take]]  # Its argument is the number of scenes that are wanted.


def groups(cases: Cases) -> dict[str, Takes]:
    """The groups of healthy audio. The real devices always give all their recordings."""
    return {
        "real_devices": lambda _: _real_devices(cases.corpus.folder),
        "real_pairs": lambda _: _real_pairs(cases.corpus.folder),
        "measured_rooms": partial(_measured_heads, cases, "room"),
        "measured_heads": partial(_measured_heads, cases, "head"),
        "measured_arrays": partial(_measured_arrays, cases),
        "measured_pairs": partial(_measured_pairs, cases),
        "simulated_heads": partial(_simulated_heads, cases),
        "simulated_halls": partial(_simulated_halls, cases),
        "simulated_arrays": partial(_simulated_arrays, cases),
    }


def _real_devices(folder: Path) -> Iterator[Take]:
    for table in sorted(folder.glob("recordings*.csv")):
        for row in read_table(table, ("path", "microphones")):
            array = read_array_table(folder / row.text("microphones"))
            yield Take(row.text("path"), read_audio(row.path(folder)), array)


def _real_pairs(folder: Path) -> Iterator[Take]:
    for take in _real_devices(folder):
        yield from _pairs_of(take)


def _pairs_of(take: Take) -> Iterator[Take]:
    array = take.microphones
    assert isinstance(array, MicArray)
    for one, other in combinations(array.working, 2):
        spacing = float(np.linalg.norm(array.positions[one] - array.positions[other]))
        channels = [array.channels[one], array.channels[other]]
        if SPACING_LIMITS_M[0] <= spacing <= SPACING_LIMITS_M[1]:
            yield Take(f"{take.name} {channels}", take.audio[channels], pair(spacing))


def _measured_heads(cases: Cases, kind: str, count: int) -> Iterator[Take]:
    """Every file of the kit in turn, whatever its split, heard with `generic`."""
    rows = read_table(cases.corpus.folder / "responses.csv", ("path", "kind", "positions"))
    rows = [row for row in rows if row.text("kind") == kind]
    files = {row.text("path"): read_measurements(row.path(cases.corpus.folder)) for row in rows}
    names = list(files)
    for number, rng in _generators(cases, count):
        name = names[number % len(names)]
        measured = files[name]
        places = rng.choice(len(measured.azimuths), _talker_count(rng), replace=False)
        where = [(round(measured.azimuths[x]), float(measured.distances[x])) for x in places]
        audio = _talk_through(cases, rng, measured.responses[places])
        yield Take(f"{name} {where}", audio, stored_generic_head())


def _measured_arrays(cases: Cases, count: int) -> Iterator[Take]:
    paths = sorted((cases.corpus.folder / "arrays").glob("*.npz"))
    files = {path.stem: dict(np.load(path)) for path in paths}
    for number, rng in _generators(cases, count):
        name = paths[number % len(paths)].stem
        responses, positions = files[name]["responses"], files[name]["microphones"]
        if len(positions) > 2 * LINE_MICROPHONES:
            step = rng.integers(1, 4)
            first = rng.integers(len(positions) - step * (LINE_MICROPHONES - 1))
            chosen = first + step * np.arange(LINE_MICROPHONES)
            responses, positions = responses[:, chosen], positions[chosen]
        places = rng.choice(len(responses), _talker_count(rng), replace=False)
        array = MicArray(name, tuple(range(len(positions))), positions - positions.mean(axis=0))
        yield Take(f"{name} {places}", _talk_through(cases, rng, responses[places]), array)


def _measured_pairs(cases: Cases, count: int) -> Iterator[Take]:
    rng = np.random.default_rng(0)
    for take in _measured_arrays(cases, count):
        pairs = list(_pairs_of(take))
        yield pairs[rng.integers(len(pairs))]


def _simulated_heads(cases: Cases, count: int) -> Iterator[Take]:
    """Heads with their own files and bare pairs, in quiet and in noise."""
    names = [*cases.heads[:4], "pair:0.04", "pair:0.08", "pair:0.15", "pair:0.4"]
    quiet = cases.simulated(names, (1, 1, 2, 3))
    for number, rng in _generators(cases, count):
        scene = (quiet if number % 3 else cases.noisy(quiet, 5))(rng, number)
        yield Take(f"{Path(scene.head).name} {number}", scene.audio, load(scene.head))


def _simulated_halls(cases: Cases, count: int) -> Iterator[Take]:
    """A talker about straight ahead of a head, with far more direct sound than a room leaves."""
    for number, rng in _generators(cases, count):
        room = _hall(rng) if number % 4 else replace(random_room(rng), t60=0.15)
        azimuth, distance = rng.normal(0, 3), rng.uniform(1, 3) if number % 4 else 0.4
        source = Source(cases.speech(rng, UPDATES), np.full(UPDATES, azimuth), distance)
        heard = render(source, load(cases.heads[number % len(cases.heads)]), room, rng)
        yield Take(f"hall {number}", _recorded(rng, heard), stored_generic_head())


def _hall(rng: Generator) -> Room:
    size = rng.uniform([15, 12, 6], [35, 25, 14])
    place = np.append(size[:2] * rng.uniform(0.3, 0.7, 2), 1.6)
    return Room(size, place, facing=rng.uniform(0, 360), t60=rng.uniform(1, 3))


def _simulated_arrays(cases: Cases, count: int) -> Iterator[Take]:
    for head, share in ((arrays.SQUARE, 2), (arrays.RING, 4), (arrays.LINE, 4)):
        for number, scene in enumerate(arrays.scenes(cases, head, count // share, (1, 1, 2))):
            yield Take(f"{head} {number}", scene.audio, scene.array)


def _generators(cases: Cases, count: int) -> Iterator[tuple[int, Generator]]:
    is_test = cases.corpus.split == "test"
    return ((number, np.random.default_rng((is_test, 22, number))) for number in range(count))


def _talker_count(rng: Generator) -> int:
    return int(rng.choice([1, 1, 1, 2]))


def _talk_through(cases: Cases, rng: Generator, responses: Array) -> Array:
    """One voice through each of the responses [talkers, microphones, taps]."""
    heard = [convolve(cases.speech(rng, UPDATES), response) for response in responses]
    return _recorded(rng, np.sum([x / x.std() for x in heard], axis=0))


def _recorded(rng: Generator, heard: Array) -> Array:
    noise = rng.standard_normal(heard.shape) * 10 ** (-rng.uniform(*SNR_DB) / 20)
    level = 10 ** (rng.uniform(-45, -28) / 20)
    return (level * (heard / heard.std() + noise)).astype(np.float32)
