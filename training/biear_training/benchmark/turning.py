"""Trials of a robot that turns and talks, each heard with and without being told of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from biear_ros.evaluation.metrics import TOLERANCE_DEG
from biear_ros.listener import Listener
from biear_ros.simulation import body
from biear_ros.simulation.scenes import Source, active_rms, activity, render
from biear_ros.types import Track, Update
from biear_ros.units import UPDATE_SAMPLES, UPDATE_SECONDS, Array, fold, wrap
from biear_training.benchmark.protocol import Case, Figures, Settings, Suite, by_method
from biear_training.benchmark.scenes import (
    Generator,
    Kit,
    draw,
    load,
    mix,
    room_and_azimuths,
    standing,
)
from biear_training.benchmark.scoring import talking

SPEED = 90.0  # degrees a second
START = 20  # updates before the robot moves or speaks
SETTLE = 3  # updates from the end of a turn to its test
OWN_VOICE_DB = 20.0
PAIR = "pair:0.15"


@dataclass(frozen=True)
class Trial:
    """One talker. `azimuths` are in the head's frame, and all but the audio is for each update."""

    audio: Array
    head: str
    azimuths: Array
    yaws: Array
    speaking: Array


def turn(
    kit: Kit,
    rng: Generator,
    head: str,
    degrees: float = 90,
    servo_db: float = -10,
    silent: bool = False,
) -> Trial:
    """`servo_db` is against the talker. A `silent` one stops before the turn, until 2 s after."""
    stop = START + int(np.ceil(degrees / SPEED / UPDATE_SECONDS))
    updates = stop + (35 if silent else 10)
    yaws = body.turns([(START, rng.choice([-1, 1]) * degrees)], SPEED, updates)
    distance = rng.uniform(1, 3)
    room, (azimuth,) = room_and_azimuths(rng, [distance])
    signal = kit.speech(rng, updates, 2)
    signal[START * UPDATE_SAMPLES : (stop + 20) * UPDATE_SAMPLES] *= not silent
    truth = standing(azimuth, signal)
    ears = render(Source(signal, truth.azimuths, distance), load(head), room, rng, yaws)
    audio = mix(rng, [ears], [truth])
    level = active_rms(audio, truth.sounding) * 10 ** (servo_db / 20)
    audio = audio + level * body.servo(load(head), yaws, rng)
    return Trial(audio, head, wrap(azimuth - yaws), yaws, np.zeros(updates, bool))


def answer(kit: Kit, rng: Generator, head: str) -> Trial:
    """The robot answers a person, for longer than a track lasts, and the person goes on."""
    stop, updates = START + 100, START + 130
    distance = rng.uniform(1, 3)
    room, (azimuth,) = room_and_azimuths(rng, [distance])
    speaking = (np.arange(updates) >= START) & (np.arange(updates) < stop)
    gate, still = np.repeat(speaking, UPDATE_SAMPLES), np.zeros(updates)
    signal, own = kit.speech(rng, updates, 2) * ~gate, kit.speech(rng, updates) * gate
    signal[stop * UPDATE_SAMPLES : (stop + 12) * UPDATE_SAMPLES] = 0
    truth = standing(azimuth, signal)
    audio = mix(
        rng, [render(Source(signal, truth.azimuths, distance), load(head), room, rng)], [truth]
    )
    voice = body.own_voice(own, load(head), room, still, rng)
    gain = active_rms(audio, truth.sounding) / active_rms(voice, activity(own))
    audio = (audio + voice * gain * 10 ** (OWN_VOICE_DB / 20)).clip(-1, 1)
    return Trial(audio, head, truth.azimuths, still, speaking)


def heard(listener: Listener, trial: Trial, told: bool) -> list[Update]:
    """By a listener that may have heard other trials."""
    listener.reset()
    updates = []
    for index, block in enumerate(np.split(trial.audio.T, len(trial.yaws))):
        if told:
            listener.add_yaw(listener.time + UPDATE_SECONDS, trial.yaws[index])
        updates += listener.push(block, robot_speaking=told and trial.speaking[index])
    return updates


def _talker(update: Update, azimuth: float) -> Track | None:
    """The active speaker there, on either side."""
    apart = {abs(fold(x.azimuth_deg) - fold(azimuth)): x for x in talking(update)}
    return apart[min(apart)] if apart and min(apart) <= TOLERANCE_DEG else None


def _right(track: Track | None, azimuth: float) -> bool:
    return track is not None and abs(wrap(track.azimuth_deg - azimuth)) < TOLERANCE_DEG


def figures(trial: Trial, updates: Sequence[Update]) -> Figures:
    """Each is true or false. A talker who was not found in time has no id to hold."""
    first, last = (_talker(updates[x], trial.azimuths[x]) for x in (START - 1, -1))
    stop = START + int(np.count_nonzero(np.diff(trial.yaws)) + np.count_nonzero(trial.speaking))
    azimuth, settled = trial.azimuths[-1], updates[stop + SETTLE - 1]
    same = next((x for x in settled.speakers if first and x.id == first.id), None)
    known = {x.id for x in updates[START - 1].speakers + updates[START - 1].sounds}
    new = {x.id for each in updates[START : stop + 10] for x in each.speakers + each.sounds} - known
    return {
        "id_held": bool(first and last and first.id == last.id),
        "on_target": _right(same, azimuth),
        "side_known": bool(last and _right(last, azimuth) and not last.front_back_ambiguous),
        "side_wrong": bool(last and not _right(last, azimuth) and not last.front_back_ambiguous),
        "new_track": bool(new),
    }


def suite(settings: Settings) -> Suite:
    """The size is a number of trials."""
    kit = settings.kit
    makers: dict[str, Callable[[Generator, str], Trial]] = {
        "turn_90": partial(turn, kit),
        "turn_90_loud_servo": partial(turn, kit, servo_db=0),
        "turn_90_generic": lambda rng, head: replace(turn(kit, rng, head), head="generic"),
        "turn_90_in_silence": partial(turn, kit, silent=True),
        "pair_turn_90": lambda rng, _: turn(kit, rng, PAIR),
        "pair_turn_30": lambda rng, _: turn(kit, rng, PAIR, degrees=30),
        "self_speech": partial(answer, kit),
    }
    return {name: Case(partial(_measure, settings, maker)) for name, maker in makers.items()}


def _measure(settings: Settings, make: Callable[[Generator, str], Trial], count: int) -> Figures:
    """The share of the trials for which each figure holds. Each trial is given an unseen head."""
    heads, shares = settings.kit.heads, {}
    trials = list(draw(lambda rng, n: make(rng, heads[n % len(heads)]), count, stream=5))
    for method, told in (("told", True), ("not_told", False)):
        listeners = {
            x: Listener(replace(settings.listener, head=x)) for x in {x.head for x in trials}
        }
        rows = [figures(trial, heard(listeners[trial.head], trial, told)) for trial in trials]
        shares[method] = {name: float(np.mean([row[name] for row in rows])) for name in rows[0]}
    return by_method(shares)
