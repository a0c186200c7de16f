"""Whether a robot can act on its prompts: the right one, in time, and seldom a false one."""

import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache, partial

import numpy as np

from biear_ros import Listener, ListenerConfig, Update
from biear_ros.evaluation.metrics import Score, ratio
from biear_ros.units import UPDATE_SAMPLES, UPDATE_SECONDS
from biear_training.benchmark import bells
from biear_training.benchmark.event_scenes import EventScene, EventScenes
from biear_training.benchmark.protocol import Case, Figures, Settings, Suite
from biear_training.benchmark.scenes import Generator, draw
from biear_training.data.pitch import MAN, WOMAN

IN_TIME_UPDATES = 20  # from a sound's start to its event
SCORE_BANDS = ((0.5, 0.7), (0.7, 0.85), (0.85, 0.95), (0.95, 1.0))
Maker = Callable[[Generator, int], EventScene]
Hear = Callable[[EventScene], list[Update]]
Judge = Callable[[Iterable[EventScene], Hear], Figures]


def suite(settings: Settings) -> Suite:
    """The size is a number of scenes. With 120, `everyday` lasts for an hour."""
    scenes, listener = EventScenes(settings.kit), cache(lambda: Listener(settings.listener))

    def hear(scene: EventScene) -> list[Update]:
        listener().reset()
        listener().set_prompts(scene.prompts)
        return listener().push(scene.audio.T)

    def case(maker: Maker, judge: Judge, share: float) -> Case:
        return Case(lambda count: judge(draw(maker, count, stream=7), hear), share)

    return {
        "household": case(scenes.household, _places, 1.0),
        "unfitted": case(scenes.unfitted, _places, 1.0),
        "man_or_woman": case(scenes.voice, _voices, 0.5),
        "hidden": case(scenes.hidden, _signals, 2 / 3),
        "over_talker": case(scenes.over_talker, _signals, 2 / 3),
        "everyday": case(scenes.everyday, _false_events, 0.5),
        "taught_bell": Case(lambda count: bells.measure(settings.kit, listener(), count), 0.25),
        "conversation": case(scenes.conversation, partial(_cost, settings.listener), 0.04),
    }


def _places(scenes: Iterable[EventScene], hear: Hear) -> Figures:
    """F1 over all prompts' targets, and how often a target with a given score is right."""
    score, judged = Score(folded=True), []
    for scene in scenes:
        updates = hear(scene)
        for prompt in scene.prompts:
            found = [
                [x for x in u.targets if x.prompt == prompt and x.source.active] for u in updates
            ]
            truths = [scene.truths[prompt]] if prompt in scene.truths else []
            pairings = score.add([[x.source.azimuth_deg for x in row] for row in found], truths)
            for row, pairs in zip(found, pairings, strict=True):
                judged += [(x.score, index in pairs.values()) for index, x in enumerate(row)]
    figures = {"f1": score.f1, "precision": score.precision, "recall": score.recall}
    for low, high in SCORE_BANDS:
        right = [x for value, x in judged if low < value <= high]
        figures[f"right_from_{low}"] = ratio(sum(right), len(right))
    return figures


def _voices(scenes: Iterable[EventScene], hear: Hear) -> Figures:
    """A scene is right if its own prompt ever has a target, and the other one never."""

    def matched(scene: EventScene, *prompts: str) -> set[str]:
        return {x.prompt for u in hear(replace(scene, prompts=prompts)) for x in u.targets}

    both, alone = [], []
    for scene in scenes:
        both.append(matched(scene, MAN, WOMAN) == scene.truths.keys())
        alone.append(matched(scene, MAN) | matched(scene, WOMAN) == scene.truths.keys())
    return {"both_set": float(np.mean(both)), "each_alone": float(np.mean(alone))}


def _signals(scenes: Iterable[EventScene], hear: Hear) -> Figures:
    """`one_right_event` asks for an event in time, and for no other in the whole scene."""
    delays, wrong, only = [], [], []
    for scene in scenes:
        [(prompt, truth)] = scene.truths.items()
        onset = truth.segments()[0][0]
        raised = [(x.prompt, n + 1 - onset) for n, u in enumerate(hear(scene)) for x in u.events]
        delays.append(next((late for x, late in raised if x == prompt and late >= 0), np.inf))
        wrong.append(any(x != prompt or late < 0 for x, late in raised))
        only.append(delays[-1] <= IN_TIME_UPDATES and len(raised) == 1)
    found = [x for x in delays if x < np.inf]
    return {
        "one_right_event": float(np.mean(only)),
        "right_in_time": float(np.mean(np.array(delays) <= IN_TIME_UPDATES)),
        "with_a_wrong_event": float(np.mean(wrong)),
        "median_delay_s": UPDATE_SECONDS * float(np.median(found or np.nan)),
    }


def _false_events(scenes: Iterable[EventScene], hear: Hear) -> Figures:
    events = updates = 0
    for heard in map(hear, scenes):
        events += sum(len(update.events) for update in heard)
        updates += len(heard)
    minutes = updates * UPDATE_SECONDS / 60
    return {"minutes": minutes, "false_events": events, "an_hour": 60 * events / minutes}


def _cost(config: ListenerConfig, scenes: Iterable[EventScene], hear: Hear) -> Figures:
    """The shares of one core, with the prompts and without. CLAP's loading does not count."""
    plain, spent, seconds = Listener(config), np.zeros(2), 0.0
    for scene in scenes:
        hear(replace(scene, audio=scene.audio[:, :UPDATE_SAMPLES]))
        start = time.process_time()
        seconds += len(hear(scene)) * UPDATE_SECONDS
        middle = time.process_time()
        plain.push(scene.audio.T)
        spent += [middle - start, time.process_time() - middle]
    return {"with_prompts": spent[0] / seconds, "without": spent[1] / seconds}
