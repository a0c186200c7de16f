"""Arrays on the full circle: in pyroomacoustics' rooms, and on the kit's real recordings."""

from collections import defaultdict
from dataclasses import replace
from functools import partial

import numpy as np

from biear_ros import Listener, ListenerConfig
from biear_ros.evaluation.metrics import Score
from biear_ros.microphones.pairs import listening_pairs
from biear_ros.units import UPDATE_SECONDS
from biear_training.benchmark import peers, recordings, scoring
from biear_training.benchmark.protocol import Case, Figures, Settings, Suite
from biear_training.benchmark.scenes import UPDATES, Scene
from biear_training.benchmark.shoeboxes import LINE, RING, SQUARE, array_of, array_scenes
from biear_training.benchmark.speed import processor_seconds

ELEVATION_TOLERANCE_DEG = 15.0
FIGURES = ("f1", "precision", "recall", "error_deg", "warned")


def suite(settings: Settings) -> Suite:
    """The size is a number of scenes."""
    kit = settings.kit
    return {
        "square": Case(partial(_directions, settings, SQUARE)),
        "square_peers": Case(
            lambda count: peers.figures(peers.ARRAY_PEERS, array_scenes(kit, SQUARE, count), 10)
        ),
        "one_dead": Case(partial(_directions, settings, SQUARE, one_dead=True)),
        "ring": Case(partial(_directions, settings, RING)),
        "line": Case(partial(_directions, settings, LINE)),
        "elevation": Case(partial(_elevation, settings)),
        "separation_square": Case(partial(_separation, settings, SQUARE)),
        "separation_ring": Case(partial(_separation, settings, RING)),
        "cost": Case(partial(_cost, settings), 0.1),
        "recordings": Case(lambda _: recordings.whole_devices(settings), 0),
    }


def _directions(settings: Settings, head: str, count: int, one_dead: bool = False) -> Figures:
    scenes = array_scenes(settings.kit, head, count)
    if one_dead:
        scenes = map(_with_a_dead_microphone, scenes, range(count))
    figures = scoring.directions(scenes, settings.listener)
    return {name: figures[name] for name in FIGURES}


def _with_a_dead_microphone(scene: Scene, number: int) -> Scene:
    channels = sorted(array_of(scene.head).channels)
    hiss = np.random.default_rng(number).normal(0, 2e-5, scene.audio.shape[1])
    scene.audio[channels[number % len(channels)]] = hiss
    return scene


def _elevation(settings: Settings, count: int) -> Figures:
    """A talker who is not found counts as wrong."""
    score, errors = Score(), []
    for scene in array_scenes(settings.kit, SQUARE, count, (1,), highest_deg=50):
        updates = scoring.hear(scene.audio, SQUARE, settings.listener)
        pairings = score.add(scoring.azimuths(updates), scene.truths)
        for update in np.flatnonzero(scene.truths[0].masks()[0]):
            tracks, pairs = scoring.talking(updates[update]), pairings[update]
            said = tracks[pairs[0]].elevation_deg if pairs else np.inf
            errors.append(abs(said - scene.elevations_deg[0]))
    return {
        "within_15": float(np.mean(np.less_equal(errors, ELEVATION_TOLERANCE_DEG))),
        "median_error_deg": float(np.median(errors)),
        "f1": score.f1,
        "azimuth_error_deg": score.error,
    }


def _array_and_pair(head: str, config: ListenerConfig) -> dict[str, ListenerConfig]:
    """The settings for all microphones, and for the best pair of them alone."""
    array = array_of(head)
    pair = listening_pairs(array)[0]
    channels = tuple(array.channels[ear] for ear in pair.ears)
    alone = replace(config, head=f"pair:{pair.spacing}", channels=channels)
    return {"array": replace(config, head=head), "pair": alone}


def _separation(settings: Settings, head: str, count: int) -> Figures:
    """Two talkers' SI-SDR: with the array, with its best pair, and at a microphone."""
    ratios_db: dict[str, list[float]] = defaultdict(list)
    for scene in array_scenes(settings.kit, head, count, (2,)):
        outputs = {}
        for name, config in _array_and_pair(head, settings.listener).items():
            found = scoring.separated(scene.audio, config)
            # No track has the id 0, so silence is one more candidate.
            tracks = ([x for x in found if x.id == id_] for id_ in {0, *(x.id for x in found)})
            outputs[name] = [scoring.timeline(x, scene.audio.shape[1]) for x in tracks]
        outputs["microphone"] = list(scene.audio[list(array_of(head).channels)])
        for name, own in outputs.items():
            ratios_db[name] += [scoring.si_sdr(*scoring.best_match(own, x)) for x in scene.early]
    return {f"{name}_db": float(np.mean(x)) for name, x in ratios_db.items()}


def _cost(settings: Settings, count: int) -> Figures:
    """Processor time with two talkers, as a multiple of that of the array's best pair."""
    figures = {}
    for name, head in (("four", SQUARE), ("six", RING)):
        seconds = {"array": 0.0, "pair": 0.0}
        for scene in array_scenes(settings.kit, head, count, (2,)):
            for kind, config in _array_and_pair(head, settings.listener).items():
                seconds[kind] += processor_seconds(partial(Listener(config).push, scene.audio.T))
        figures[f"{name}_times_a_pair"] = seconds["array"] / seconds["pair"]
        figures[f"{name}_percent"] = 100 * seconds["array"] / (count * UPDATES * UPDATE_SECONDS)
    return figures
