"""Hearing a person while the robot sounds, and real echoes beside two other cancellers."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import soundfile

from biear_ros import Listener, Update, Utterance
from biear_ros.echo.stage import EchoStage
from biear_ros.evaluation.interruptions import WITHIN_DEG, WITHIN_UPDATES
from biear_ros.evaluation.metrics import ratio
from biear_ros.ingest.reference import Reference
from biear_ros.simulation.scenes import activity
from biear_ros.tables import read_table
from biear_ros.types import Block
from biear_ros.units import SAMPLE_RATE, UPDATE_SAMPLES, UPDATE_SECONDS, Array, fold, wrap
from biear_training.benchmark import echo_peers
from biear_training.benchmark.echo_scenes import PAIR, PERSON_ONSET, EchoScene, talking_over
from biear_training.benchmark.protocol import Case, Figures, Settings, Suite, by_method
from biear_training.benchmark.scenes import draw
from biear_training.benchmark.scoring import talking
from biear_training.benchmark.shoeboxes import SQUARE
from biear_training.benchmark.speed import processor_seconds

SETTLING_UPDATES = 30  # of the robot's sound, before false speakers count


def suite(settings: Settings) -> Suite:
    """The size is a number of scenes. The real recordings are always all heard."""
    suite = {"real": Case(partial(_real, settings)), "cost": Case(partial(_cost, settings), 0.1)}
    for name, head in {"pair": PAIR, "square": SQUARE}.items():
        suite[name] = Case(partial(_interrupting, settings, head))
        suite[f"{name}_words"] = Case(partial(_words, settings, head), 0.3)
    return suite


def _scenes(settings: Settings, head: str, count: int) -> Iterator[EchoScene]:
    return draw(partial(talking_over, settings.kit, head), count, stream=31)


def _listener(settings: Settings, scene: EchoScene, channel: int) -> Listener:
    return Listener(replace(settings.listener, head=scene.head, reference_channel=channel))


def _is_the_person(scene: EchoScene, azimuth_deg: float) -> bool:
    angle = fold if scene.head == PAIR else wrap
    return abs(wrap(angle(azimuth_deg) - angle(scene.azimuth_deg))) <= WITHIN_DEG


def _interrupting(settings: Settings, head: str, count: int) -> Figures:
    counts: Counter[str] = Counter()
    for scene in _scenes(settings, head, count):
        audio, channel = scene.recording()
        updates = _listener(settings, scene, channel).push(audio)
        onset, robot = int(activity(scene.dry).argmax()), int(activity(scene.reference).argmax())
        soon = [
            x.source for update in updates[onset:][:WITHIN_UPDATES] for x in update.interruptions
        ]
        counts["found"] += any(_is_the_person(scene, x.azimuth_deg) for x in soon)
        raised = [(n, x.source) for n, update in enumerate(updates) for x in update.interruptions]
        counts["false"] += sum(n < PERSON_ONSET for n, _ in raised)
        counts["astray"] += sum(
            n >= PERSON_ONSET and not _is_the_person(scene, x.azimuth_deg) for n, x in raised
        )
        alone = updates[robot + SETTLING_UPDATES : PERSON_ONSET]
        counts.update(alone=len(alone), sounding=PERSON_ONSET - robot)
        counts["false_speaker"] += sum(bool(talking(x)) for x in alone)
        counts["false_sound"] += sum(any(x.active for x in update.sounds) for update in alone)
    minutes = counts["sounding"] * UPDATE_SECONDS / 60
    return {
        "found": counts["found"] / count,
        "astray": counts["astray"] / count,
        "false_speaker": counts["false_speaker"] / counts["alone"],
        "false_sound": counts["false_sound"] / counts["alone"],
        "false_interruptions": counts["false"],
        "minutes_alone": minutes,
    }


def _words(settings: Settings, head: str, count: int) -> Figures:
    """Against Whisper's own transcript of the dry speech."""
    from biear_training.benchmark.words import Transcriber, word_errors

    transcribe = Transcriber(settings.whisper, settings.bfloat16)
    counts: Counter[str] = Counter()
    for scene in _scenes(settings, head, count):
        clips = [scene.dry[PERSON_ONSET * UPDATE_SAMPLES :]]
        for robot in (True, False):
            audio, channel = scene.recording(robot)
            listener = _listener(settings, scene, channel)
            listener.separate(utterances=True)
            clips.append(_said(scene, listener.push(audio), listener.end_utterances()))
        said, over, alone = transcribe(clips)
        counts.update(words=len(said), over=word_errors(said, over), alone=word_errors(said, alone))
    return {f"{x}_word_error_rate": ratio(counts[x], counts["words"]) for x in ("over", "alone")}


def _said(scene: EchoScene, updates: list[Update], last: tuple[Utterance, ...]) -> Array:
    utterances = [*(x for update in updates for x in update.utterances), *last]
    own = [x.samples for x in utterances if _is_the_person(scene, x.azimuth_deg)]
    return np.concatenate([np.zeros(1, np.float32), *own])


def _cost(settings: Settings, count: int) -> Figures:
    """Shares of one core: the stage on four microphones, and their listener on one talker."""
    stage_s = listener_s = seconds = 0.0
    for scene in _scenes(settings, SQUARE, count):
        heard = (scene.person + scene.echo).astype(np.float32)
        stage_s += processor_seconds(partial(cancelled, heard, scene.reference))
        audio, channel = replace(scene, person=scene.echo).recording(robot=False)
        listener_s += processor_seconds(partial(_listener(settings, scene, channel).push, audio))
        seconds += len(audio) / SAMPLE_RATE
    return {"stage_load": stage_s / seconds, "listener_load": listener_s / seconds}


def cancelled(heard: Array, reference: Array) -> Array:
    """Audio [microphones, samples] through the echo stage alone."""
    stage, blocks = EchoStage(Reference(), channel=0, threads=1), []
    for number in range(1, len(reference) // UPDATE_SAMPLES + 1):
        span = slice((number - 1) * UPDATE_SAMPLES, number * UPDATE_SAMPLES)
        block = Block(
            number=number, audio=heard[:, span], spare=reference[None, span], spare_channels=(0,)
        )
        blocks.append(stage.cancel(block).audio)
    return np.hstack(blocks)


def _real(settings: Settings, _: int) -> Figures:
    """By how much each whole recording's level falls: with a loudspeaker, and with a person."""
    methods = {"ours": lambda heard, reference: cancelled(heard[None], reference)[0]}
    methods |= {} if settings.no_peers else {"Speex": echo_peers.speex, "AEC3": echo_peers.aec3}
    falls_db: dict[str, dict[str, list[float]]] = {x: {"far": [], "near": []} for x in methods}
    for row in read_table(settings.data / "echo.csv", ("path", "talk", "split")):
        if row.text("split") == settings.split and row.text("talk") != "double":
            audio = soundfile.read(row.path(settings.data), dtype="float32")[0]
            heard, reference = audio[: len(audio) // UPDATE_SAMPLES * UPDATE_SAMPLES].T.copy()
            for name, method in methods.items():
                fall_db = 10 * np.log10(heard.var() / (method(heard, reference).var() + 1e-12))
                falls_db[name][row.text("talk")].append(float(fall_db))
    return by_method(
        {
            name: {"far_db": float(np.median(x["far"])), "near_db": float(np.abs(x["near"]).max())}
            for name, x in falls_db.items()
        }
    )
