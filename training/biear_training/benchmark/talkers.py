"""Whether one talker gives one track: in a hurry, for one word, in a crowd, or overhead."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from statistics import fmean

import numpy as np
from scipy.signal.windows import tukey

from biear_ros import ListenerConfig
from biear_ros.dsp.filters import convolve
from biear_ros.evaluation.metrics import Score
from biear_ros.simulation.rooms import DIRECT_AND_EARLY, random_room
from biear_ros.simulation.scenes import Source, activity
from biear_ros.units import UPDATE_SAMPLES, UPDATE_SECONDS, fold, wrap
from biear_training.benchmark import scenes, scoring
from biear_training.benchmark.protocol import Case, Figures, Settings, Suite
from biear_training.benchmark.scenes import UPDATES, Generator, Kit, Maker, Scene, draw
from biear_training.benchmark.shoeboxes import SQUARE

PAIR = "pair:0.1"
NEIGHBOURS_DEG = (25.0, 70.0)
HURRYING_DEG_S = (60, 120)
PAUSE_UPDATES, PHRASE_UPDATES = 5, (10, 20)
WORD_UPDATES, IN_TIME_UPDATES = 4, 3
WORD_ONSET, WORD_SCENE_UPDATES = 10, 25
CROWD_VOICES = 16
OVERHEAD_DEG, OVERHEAD_M = (80, 88), 0.7
Judge = Callable[[Iterable[Scene], ListenerConfig], Figures]


def suite(settings: Settings) -> Suite:
    """The size is a number of scenes."""
    kit, config = settings.kit, settings.listener
    judged = {
        "hurrying_head": (partial(_hurrying, kit, kit.heads), _ids),
        "hurrying_pair": (partial(_hurrying, kit, [PAIR]), _ids),
        "hurrying_square": (partial(_hurrying, kit, [SQUARE]), _ids),
        "taking_turns": (partial(_taking_turns, kit), _own_ids),
        "word": (partial(_word, kit, 0), _first_report),
        "word_without_bass": (partial(_word, kit, 900), _first_report),
        "crowd": (partial(_in_a_crowd, kit, 0), _directions),
        "far_crowd": (partial(_in_a_crowd, kit, DIRECT_AND_EARLY), _directions),
        "measured_pair": (partial(_on_a_measured_pair, kit), _directions),
        "overhead": (partial(_overhead, kit), _utterances),
    }
    return {name: Case(partial(_measure, *x, config)) for name, x in judged.items()}


def _measure(maker: Maker, judge: Judge, config: ListenerConfig, count: int) -> Figures:
    return judge(draw(maker, count, stream=9), config)


def _hurrying(kit: Kit, heads: list[str], rng: Generator, number: int) -> Scene:
    """A talker who circles the microphones a metre away, and walks on through each pause."""
    step_deg = rng.choice([-1, 1]) * rng.uniform(*HURRYING_DEG_S) * UPDATE_SECONDS
    path = wrap(rng.uniform(-180, 180) + step_deg * np.arange(UPDATES))
    runs = [x for n in rng.integers(*PHRASE_UPDATES, UPDATES) for x in (PAUSE_UPDATES, n)]
    talks = np.resize([0, 1], len(runs)).repeat(runs)[:UPDATES]
    source = Source(kit.speech(rng, UPDATES) * talks.repeat(UPDATE_SAMPLES), path, 1.0)
    room = scenes.room_holding(rng, path, 1.0)
    return scenes.stage(rng, heads[number % len(heads)], room, [source])


def _taking_turns(kit: Kit, rng: Generator, number: int) -> Scene:
    """Two neighbours who answer each other within a second may look like one who hurries."""
    azimuths = rng.uniform(-70, 0) + np.array([0, rng.uniform(*NEIGHBOURS_DEG)])
    runs = [x for n in rng.integers(4, 16, UPDATES) for x in (rng.integers(10), n)]
    who = np.resize([-1, 0, -1, 1], len(runs)).repeat(runs)[: 2 * UPDATES].repeat(UPDATE_SAMPLES)
    sources = [
        Source(kit.speech(rng, 2 * UPDATES) * (who == n), np.full(2 * UPDATES, azimuth), 1.5)
        for n, azimuth in enumerate(azimuths)
    ]
    heads = [kit.heads[number % len(kit.heads)], PAIR, SQUARE]
    return scenes.stage(rng, heads[number % 3], scenes.room_holding(rng, azimuths, 1.5), sources)


def _overhead(kit: Kit, rng: Generator, number: int) -> Scene:
    """A mouth nearly straight above an array on a table."""
    azimuth, elevation = rng.uniform(-180, 180), rng.uniform(*OVERHEAD_DEG)
    while not (room := random_room(rng, scenes.T60_SECONDS)).holds(azimuth, OVERHEAD_M, elevation):
        pass
    source = Source(kit.talk(rng), np.full(UPDATES, azimuth), OVERHEAD_M, elevation=elevation)
    return scenes.stage(rng, SQUARE, room, [source])


def _word(kit: Kit, corner_hz: float, rng: Generator, number: int) -> Scene:
    """The first 0.4 s of an utterance, in the measured room."""
    clip = kit.corpus.speech[rng.integers(len(kit.corpus.speech))]
    word = clip[activity(clip).argmax() * UPDATE_SAMPLES :][: WORD_UPDATES * UPDATE_SAMPLES]
    signal = scenes.placed(word * tukey(len(word), 0.1), WORD_ONSET, WORD_SCENE_UPDATES)
    [(azimuth, response)] = kit.room_places(rng, 1)
    truths = [scenes.standing(azimuth, signal)]
    if corner_hz:
        signal = scenes.without_bass(signal, corner_hz)
    audio = scenes.mix(rng, [scenes.through(signal, response)], truths)
    return Scene(audio, truths, "generic", "generic")


def _in_a_crowd(kit: Kit, unheard_samples: int, rng: Generator, number: int) -> Scene:
    """One talker in the measured room, as loud as all the others together, who stand anywhere.

    The first `unheard_samples` of their responses, from the direct sound on, are left out.
    """
    scene, voices = kit.measured((1,))(rng, number), []
    for _ in range(CROWD_VOICES):
        [(_, response)] = kit.room_places(rng, 1)
        if unheard_samples:
            response = response[:, scenes.direct_tap(response) + unheard_samples :]
        voice = scenes.through(kit.speech(rng, UPDATES), response)
        voices.append(voice / voice.std())
    return scenes.with_noise(scene, np.sum(voices, axis=0), 0)


def _on_a_measured_pair(kit: Kit, rng: Generator, number: int) -> Scene:
    """The outer microphones of a real PlayStation Eye, without a room. They are 6 cm apart."""
    measured = np.load(kit.corpus.folder / "arrays/pseye.npz")
    leftwards_m = measured["microphones"][:, 1]
    ears = [leftwards_m.argmax(), leftwards_m.argmin()]
    place = rng.integers(len(measured["sources"]))
    position, signal = measured["sources"][place], kit.talk(rng)
    lateral_deg = np.degrees(np.arcsin(position[1] / np.linalg.norm(position)))
    truths = [scenes.standing(lateral_deg, signal)]
    heard = convolve(signal, measured["responses"][place, ears])
    head = f"pair:{np.ptp(leftwards_m):.3f}"
    return Scene(scenes.mix(rng, [heard], truths), truths, head, head)


def _ids(drawn: Iterable[Scene], config: ListenerConfig) -> Figures:
    """The share of the scenes with exactly one id, and of the updates with a second speaker."""
    one_id, second, score = [], [], Score(folded=True)
    for scene in drawn:
        updates = scoring.hear(scene.audio, scene.head, config)
        speakers = [scoring.talking(update) for update in updates]
        one_id.append(len({track.id for tracks in speakers for track in tracks}) == 1)
        second += [len(tracks) > 1 for tracks in speakers]
        score.add(scoring.azimuths(updates), scene.truths)
    return {"one_id": fmean(one_id), "second_speaker": fmean(second), "folded_f1": score.f1}


def _own_ids(drawn: Iterable[Scene], config: ListenerConfig) -> Figures:
    """The share of the scenes in which no id has been both talkers'."""
    own = []
    for scene in drawn:
        tracks = [
            x for update in scoring.hear(scene.audio, scene.head, config) for x in update.speakers
        ]
        first, second = (
            {x.id for x in tracks if abs(fold(x.azimuth_deg) - truth.azimuths[0]) < 8}
            for truth in scene.truths
        )
        own.append(not first & second)
    return {"own_id": fmean(own)}


def _first_report(drawn: Iterable[Scene], config: ListenerConfig) -> Figures:
    """The shares of the words that are a speaker at the right angle: within 300 ms, and at all."""
    found = []
    for scene in drawn:
        reports = scoring.azimuths(scoring.hear(scene.audio, scene.head, config))
        found.append(list(map(bool, Score(folded=True).add(reports, scene.truths))))
    in_time = np.array(found)[:, : WORD_ONSET + IN_TIME_UPDATES]
    return {
        "in_time": float(in_time.any(axis=1).mean()),
        "found": float(np.any(found, axis=1).mean()),
    }


def _directions(drawn: Iterable[Scene], config: ListenerConfig) -> Figures:
    figures = scoring.directions(drawn, config)
    return {name: figures[name] for name in ("folded_f1", "folded_recall", "folded_error_deg")}


def _utterances(drawn: Iterable[Scene], config: ListenerConfig) -> Figures:
    """The share of the scenes that give an utterance."""
    given = [bool(scoring.separated(x.audio, replace(config, head=x.head))) for x in drawn]
    return {"found": fmean(given)}
