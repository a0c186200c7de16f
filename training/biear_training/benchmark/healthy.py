"""Audio from microphones that have no fault: real devices, measured responses and simulation."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from biear_ros.dsp.filters import convolve
from biear_ros.microphones.array import MicArray
from biear_ros.microphones.geometric import SPACING_LIMITS_M, pair
from biear_ros.microphones.head import Head
from biear_ros.microphones.sofa import read_measurements
from biear_ros.models.card import stored_generic_head
from biear_ros.simulation.rooms import Room, random_room
from biear_ros.simulation.scenes import Source, render
from biear_ros.tables import read_table
from biear_ros.units import Array
from biear_training.benchmark.recordings import pairs_of, read_recording
from biear_training.benchmark.scenes import UPDATES, Generator, Kit, load, random_gain
from biear_training.benchmark.shoeboxes import LINE, RING, SQUARE, array_of, array_scenes

SNR_DB = (20.0, 70.0)  # of the speech, over each microphone's own noise
LINE_MICROPHONES = 4  # A longer measured line is heard through this many of its microphones.


@dataclass(frozen=True)
class Take:
    """Audio [channels, samples], and the microphones that the listener is told it came from."""

    name: str
    audio: Array
    microphones: Head | MicArray


Takes = Callable[[int], Iterator[Take]]  # Its argument is the number of scenes that are wanted.


def groups(kit: Kit) -> dict[str, Takes]:
    """The groups of healthy audio. The real devices always give all their recordings."""
    return {
        "real_devices": lambda _: _real_devices(kit.corpus.folder),
        "real_pairs": lambda _: _real_pairs(kit.corpus.folder),
        "measured_rooms": partial(_measured_heads, kit, "room"),
        "measured_heads": partial(_measured_heads, kit, "head"),
        "measured_arrays": partial(_measured_arrays, kit),
        "measured_pairs": partial(_measured_pairs, kit),
        "simulated_heads": partial(_simulated_heads, kit),
        "simulated_halls": partial(_simulated_halls, kit),
        "simulated_arrays": partial(_simulated_arrays, kit),
    }


def _real_devices(folder: Path) -> Iterator[Take]:
    for table in sorted(folder.glob("recordings*.csv")):
        for row in read_table(table, ("path", "microphones")):
            yield Take(row.text("path"), *read_recording(row, folder))


def _real_pairs(folder: Path) -> Iterator[Take]:
    for take in _real_devices(folder):
        yield from _pairs_of(take)


def _pairs_of(take: Take) -> Iterator[Take]:
    assert isinstance(take.microphones, MicArray)
    for channels, spacing_m, _ in pairs_of(take.microphones, SPACING_LIMITS_M[0]):
        if spacing_m <= SPACING_LIMITS_M[1]:
            yield Take(f"{take.name} {channels}", take.audio[channels], pair(spacing_m))


def _measured_heads(kit: Kit, kind: str, count: int) -> Iterator[Take]:
    """Every file of the kit in turn, whatever its split, heard with `generic`."""
    rows = read_table(kit.corpus.folder / "responses.csv", ("path", "kind", "positions"))
    rows = [row for row in rows if row.text("kind") == kind]
    files = {row.text("path"): read_measurements(row.path(kit.corpus.folder)) for row in rows}
    names = list(files)
    for number, rng in _generators(kit, count):
        name = names[number % len(names)]
        measured = files[name]
        places = rng.choice(len(measured.azimuths), _talker_count(rng), replace=False)
        where = [(round(measured.azimuths[x]), float(measured.distances[x])) for x in places]
        audio = _talk_through(kit, rng, measured.responses[places])
        yield Take(f"{name} {where}", audio, stored_generic_head())


def _measured_arrays(kit: Kit, count: int) -> Iterator[Take]:
    paths = sorted((kit.corpus.folder / "arrays").glob("*.npz"))
    files = {path.stem: dict(np.load(path)) for path in paths}
    for number, rng in _generators(kit, count):
        name = paths[number % len(paths)].stem
        responses, positions = files[name]["responses"], files[name]["microphones"]
        if len(positions) > 2 * LINE_MICROPHONES:
            step = rng.integers(1, 4)
            first = rng.integers(len(positions) - step * (LINE_MICROPHONES - 1))
            chosen = first + step * np.arange(LINE_MICROPHONES)
            responses, positions = responses[:, chosen], positions[chosen]
        places = rng.choice(len(responses), _talker_count(rng), replace=False)
        array = MicArray(name, tuple(range(len(positions))), positions - positions.mean(axis=0))
        yield Take(f"{name} {places}", _talk_through(kit, rng, responses[places]), array)


def _measured_pairs(kit: Kit, count: int) -> Iterator[Take]:
    rng = np.random.default_rng(0)
    for take in _measured_arrays(kit, count):
        pairs = list(_pairs_of(take))
        yield pairs[rng.integers(len(pairs))]


def _simulated_heads(kit: Kit, count: int) -> Iterator[Take]:
    """Heads with their own files and bare pairs, in quiet and in noise."""
    names = [*kit.heads[:4], "pair:0.04", "pair:0.08", "pair:0.15", "pair:0.4"]
    quiet = kit.simulated(names, (1, 1, 2, 3))
    for number, rng in _generators(kit, count):
        scene = (quiet if number % 3 else kit.noisy(quiet, 5))(rng, number)
        yield Take(f"{Path(scene.head).name} {number}", scene.audio, load(scene.head))


def _simulated_halls(kit: Kit, count: int) -> Iterator[Take]:
    """A talker about straight ahead of a head, with far more direct sound than a room leaves."""
    for number, rng in _generators(kit, count):
        room = _hall(rng) if number % 4 else replace(random_room(rng), t60=0.15)
        azimuth, distance = rng.normal(0, 3), rng.uniform(1, 3) if number % 4 else 0.4
        source = Source(kit.speech(rng, UPDATES), np.full(UPDATES, azimuth), distance)
        heard = render(source, load(kit.heads[number % len(kit.heads)]), room, rng)
        yield Take(f"hall {number}", _recorded(rng, heard), stored_generic_head())


def _hall(rng: Generator) -> Room:
    size = rng.uniform([15, 12, 6], [35, 25, 14])
    place = np.append(size[:2] * rng.uniform(0.3, 0.7, 2), 1.6)
    return Room(size, place, facing=rng.uniform(0, 360), t60=rng.uniform(1, 3))


def _simulated_arrays(kit: Kit, count: int) -> Iterator[Take]:
    for head, share in ((SQUARE, 2), (RING, 4), (LINE, 4)):
        for number, scene in enumerate(array_scenes(kit, head, count // share, (1, 1, 2))):
            yield Take(f"{head} {number}", scene.audio, array_of(head))


def _generators(kit: Kit, count: int) -> Iterator[tuple[int, Generator]]:
    is_test = kit.corpus.split == "test"
    return ((number, np.random.default_rng((is_test, 22, number))) for number in range(count))


def _talker_count(rng: Generator) -> int:
    return int(rng.choice([1, 1, 1, 2]))


def _talk_through(kit: Kit, rng: Generator, responses: Array) -> Array:
    """One voice through each of the responses [talkers, microphones, taps]."""
    heard = [convolve(kit.speech(rng, UPDATES), response) for response in responses]
    return _recorded(rng, np.sum([x / x.std() for x in heard], axis=0))


def _recorded(rng: Generator, heard: Array) -> Array:
    noise = rng.standard_normal(heard.shape) / random_gain(rng, *SNR_DB)
    return (random_gain(rng, -45, -28) * (heard / heard.std() + noise)).astype(np.float32)
