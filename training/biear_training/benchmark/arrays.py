"""Arrays on the full circle: in pyroomacoustics' rooms, and on the kit's real recordings."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from biear_ros import Listener, ListenerConfig, Utterance
from biear_ros.dsp.filters import convolve
from biear_ros.dsp.stft import hann, stft
from biear_ros.evaluation.metrics import Score, Truth
from biear_ros.microphones.array import MicArray, rays
from biear_ros.microphones.array_loading import load_array
from biear_ros.microphones.pairs import listening_pairs
from biear_ros.simulation.rooms import DIRECT_AND_EARLY
from biear_ros.simulation.scenes import active_rms, activity
from biear_ros.tables import read_table
from biear_ros.units import SAMPLE_RATE, UPDATE_SAMPLES, UPDATE_SECONDS, Array, wrap
from biear_training.benchmark import peers, recordings, voices
from biear_training.benchmark.cases import SEPARATION_DEG, UPDATES, Cases, Generator
from biear_training.benchmark.shoeboxes import Shoebox, turned

SQUARE, RING, LINE = "array:respeaker_usb", "array:respeaker_6mic_hat", "array:ps_eye"
ELEVATION_TOLERANCE_DEG = 15.0
Figures = dict[str, float]
Measure = Callable[[int, ListenerConfig], Figures]


@dataclass(frozen=True)
class ArrayScene:
    """Audio [channels, samples], and the truth of each talker."""

    array: MicArray
    audio: Array
    truths: list[Truth]
    elevations: list[float]
    early: list[Array]  # the direct and early sound at each microphone


def suite(cases: Cases) -> dict[str, Measure]:
    """Each case, as a function of the number of scenes and of the settings."""
    return {
        "square": partial(_directions, cases, SQUARE, False),
        "square_peers": partial(_peers, cases, SQUARE),
        "one_dead": partial(_directions, cases, SQUARE, True),
        "ring": partial(_directions, cases, RING, False),
        "line": partial(_directions, cases, LINE, False),
        "elevation": partial(_elevation, cases),
        "separation_square": partial(_separation, cases, SQUARE),
        "separation_ring": partial(_separation, cases, RING),
        "cost": partial(_cost, cases),
        "recordings": partial(_recordings, cases),
    }


def scenes(
    cases: Cases, head: str, count: int, talkers: tuple[int, ...] = (1, 2, 3), highest: float = 0
) -> Iterator[ArrayScene]:
    """Talkers 1 to 3 m away and 0.2 to 0.9 m above, or at any elevation up to `highest`."""
    array = load_array(head)
    assert array
    for number in range(count):
        rng = np.random.default_rng((0, 9, number))
        room, facing = Shoebox.draw(rng), rng.uniform(0, 360)
        audio = np.zeros((array.channel_count, UPDATES * UPDATE_SAMPLES), np.float32)
        heard = 0.01 * rng.standard_normal((len(array.channels), audio.shape[1]))
        truths: list[Truth] = []
        elevations, early = [], []
        for _ in range(talkers[number % len(talkers)]):
            azimuth, elevation, place = _place(rng, room, facing, truths, highest, array)
            response = room.responses(place, turned(array.positions, facing))
            first = int(np.abs(response).max(axis=0).argmax())
            signal = cases.speech(rng, UPDATES, int(rng.integers(3, 12)))
            truths.append(Truth(np.full(UPDATES, azimuth), activity(signal)))
            sound = convolve(signal, response, first)
            gain = 10 ** (rng.uniform(-2, 2) / 20) / active_rms(sound, truths[-1].sounding)
            heard += gain * sound
            elevations.append(elevation)
            early.append(convolve(signal, response[:, : first + DIRECT_AND_EARLY], first))
        audio[list(array.channels)] = heard * 10 ** (rng.uniform(-45, -25) / 20)
        yield ArrayScene(array, audio, truths, elevations, early)


def _place(
    rng: Generator,
    room: Shoebox,
    facing: float,
    others: list[Truth],
    highest: float,
    array: MicArray,
) -> tuple[float, float, Array]:
    while True:
        azimuth, distance = rng.uniform(-180, 180), rng.uniform(1, 3)
        elevation = np.degrees(np.arcsin(rng.uniform(0.2, 0.9) / distance))
        elevation = rng.uniform(0, highest) if highest else elevation
        place = distance * rays(azimuth + facing, elevation)
        if array.symmetric:  # A line hears only the cone on which a talker lies.
            azimuth = np.degrees(np.arcsin(rays(azimuth, elevation)[1]))
        apart = all(abs(wrap(azimuth - x.azimuths[0])) >= SEPARATION_DEG for x in others)
        if apart and room.holds(place):
            return azimuth, elevation, place


def _directions(cases: Cases, head: str, dead: bool, count: int, config: ListenerConfig) -> Figures:
    score, warned = Score(), 0
    for number, scene in enumerate(scenes(cases, head, count)):
        if dead:
            channel = sorted(scene.array.channels)[number % len(scene.array.channels)]
            scene.audio[channel] = np.random.default_rng(number).normal(
                0, 2e-5, scene.audio.shape[1]
            )
        updates = Listener(replace(config, head=head)).push(scene.audio.T)
        score.add([[x.azimuth_deg for x in u.speakers if x.active] for u in updates], scene.truths)
        warned += any(update.warnings or update.problem for update in updates)
    figures = {"f1": score.f1, "precision": score.precision, "recall": score.recall}
    return figures | {"error_deg": score.error, "warned": warned / count}


def _elevation(cases: Cases, count: int, config: ListenerConfig) -> Figures:
    """A talker who is not found counts as wrong."""
    score, errors = Score(), []
    for scene in scenes(cases, SQUARE, count, (1,), highest=50):
        updates = Listener(replace(config, head=SQUARE)).push(scene.audio.T)
        active = [[x for x in update.speakers if x.active] for update in updates]
        pairings = score.add([[x.azimuth_deg for x in tracks] for tracks in active], scene.truths)
        for update in np.flatnonzero(scene.truths[0].masks()[0]):
            said = active[update][pairings[update][0]].elevation_deg if pairings[update] else np.inf
            errors.append(abs(said - scene.elevations[0]))
    return {
        "within_15": float(np.mean(np.less_equal(errors, ELEVATION_TOLERANCE_DEG))),
        "median_error_deg": float(np.median(errors)),
        "f1": score.f1,
        "azimuth_error_deg": score.error,
    }


def _peers(cases: Cases, head: str, count: int, _: ListenerConfig) -> Figures:
    """They hear the last second on all channels, search three elevations, and know the count."""
    from pyroomacoustics import doa

    azimuths, rises = np.arange(0.0, 360, 3), np.array([5.0, 25, 45])
    scores = {name: Score() for name in ("SRP", "NormMUSIC")}
    for scene in scenes(cases, head, count):
        audio = scene.audio[list(scene.array.channels)]
        said: dict[str, list[list[float] | None]] = {name: [None] * UPDATES for name in scores}
        for end in range(10, UPDATES + 1, 2 * peers.EVERY):
            talkers = sum(any(truth.sounding[end - 10 : end]) for truth in scene.truths)
            window = audio[:, (end - 10) * UPDATE_SAMPLES : end * UPDATE_SAMPLES]
            spectra = stft(window, hann(peers.SIZE), peers.SIZE // 2).swapaxes(1, 2)
            for name in scores:
                grid = {"azimuth": np.radians(azimuths), "colatitude": np.radians(90 - rises)}
                positions = scene.array.positions.T
                finder = doa.algorithms[name](positions, SAMPLE_RATE, peers.SIZE, dim=3, **grid)
                finder.locate_sources(spectra, num_src=max(talkers, 1), freq_bins=peers.BINS)
                own = np.round(np.degrees(finder.grid.azimuth) / 3).astype(int) % len(azimuths)
                response = np.zeros(len(azimuths))
                np.maximum.at(response, own, finder.grid.values)
                said[name][end - 1] = peers.peaks(azimuths, response, talkers)
        for name, score in scores.items():
            score.add(said[name], scene.truths)
    return {f"{name}_f1": score.f1 for name, score in scores.items()}


def _separation(cases: Cases, head: str, count: int, config: ListenerConfig) -> Figures:
    """Two talkers' SI-SDR in decibels: with the array, with its best pair, and at a microphone."""
    ratios: dict[str, list[float]] = defaultdict(list)
    for scene in scenes(cases, head, count, (2,)):
        pair = listening_pairs(scene.array)[0]
        channels = tuple(scene.array.channels[ear] for ear in pair.ears)
        settings = {"array": (head, ()), "pair": (f"pair:{pair.spacing}", channels)}
        for name, (own_head, own_channels) in settings.items():
            listener = Listener(replace(config, head=own_head, channels=own_channels))
            listener.separate(utterances=True)
            found = [x for update in listener.push(scene.audio.T) for x in update.utterances]
            tracks = _by_track([*found, *listener.end_utterances()], scene.audio.shape[1])
            ratios[name] += [_best_db(tracks, early) for early in scene.early]
        heard = list(scene.audio[list(scene.array.channels)])
        ratios["microphone"] += [_best_db(heard, early) for early in scene.early]
    return {f"{name}_db": float(np.mean(x)) for name, x in ratios.items()}


def _by_track(utterances: list[Utterance], samples: int) -> list[Array]:
    """Each track's utterances at their times. Silence is one more candidate."""
    tracks = {id_: np.zeros(samples) for id_ in (0, *(x.id for x in utterances))}
    for x in utterances:
        start = round(x.start * SAMPLE_RATE)
        tracks[x.id][max(start, 0) : start + len(x.samples)] += x.samples[max(-start, 0) :]
    return list(tracks.values())


def _best_db(outputs: list[Array], early: Array) -> float:
    return max(voices.si_sdr(output, reference) for output in outputs for reference in early)


def _cost(cases: Cases, count: int, config: ListenerConfig) -> Figures:
    """Processor time with two talkers, as a multiple of that of the array's best pair."""
    figures: Figures = {}
    for name, head in (("four", SQUARE), ("six", RING)):
        seconds = np.zeros(2)
        for scene in scenes(cases, head, max(count // 10, 1), (2,)):
            pair = listening_pairs(scene.array)[0]
            channels = tuple(scene.array.channels[ear] for ear in pair.ears)
            alone = replace(config, head=f"pair:{pair.spacing}", channels=channels)
            for index, listener in enumerate(map(Listener, (replace(config, head=head), alone))):
                start = time.process_time()
                listener.push(scene.audio.T)
                seconds[index] += time.process_time() - start
        heard = max(count // 10, 1) * UPDATES * UPDATE_SECONDS
        figures |= {
            f"{name}_times_a_pair": seconds[0] / seconds[1],
            f"{name}_percent": 100 * seconds[0] / heard,
        }
    return figures


def _recordings(cases: Cases, _: int, config: ListenerConfig) -> Figures:
    """Every real recording of more than two microphones, through its own table."""
    table = cases.corpus.folder / "recordings.csv"
    figures: Figures = defaultdict(float)
    scores: dict[str, Score] = {}
    for row in read_table(table, ("path", "microphones", "azimuth_deg", "start", "end")):
        microphones = table.parent / row.text("microphones")
        array, device = load_array(f"array:{microphones}"), microphones.stem
        if not array or len(array.channels) == 2:
            continue
        audio = recordings.read_audio(row.path(table.parent))
        updates = Listener(replace(config, head=array.name)).push(audio.T)
        reports = [[x.azimuth_deg for x in update.speakers if x.active] for update in updates]
        figures[f"{device}_warned"] += any(x.warnings or x.problem for x in updates)
        if not row.cells.get("azimuth_deg"):
            figures[f"{device}_false_speakers"] += any(reports)
            continue
        # A line's mirror image is about its own axis.
        turn, sounding = array.facing_deg, recordings.sounding(row, len(updates))
        truth = Truth(np.full(len(updates), row.number("azimuth_deg") - turn), sounding)
        score = scores.setdefault(device, Score(array.symmetric, recordings.TOLERANCE_DEG))
        score.add([[x - turn for x in said] for said in reports], [truth])
    for device, score in scores.items():
        figures |= {f"{device}_found": score.recall, f"{device}_extra": 1 - score.precision}
    return dict(sorted(figures.items()))
