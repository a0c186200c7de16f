"""A long simulated recording, as a run of short scenes that each have new sources."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np

from biear_ros.dsp import machines
from biear_ros.errors import BiearError
from biear_ros.evaluation.metrics import Truth
from biear_ros.simulation import body, data, loudspeaker
from biear_ros.simulation.driving import Drive, back_and_forth, render_driving, with_odometry
from biear_ros.simulation.rooms import diffuse
from biear_ros.simulation.scenes import Source, active_rms, activity
from biear_ros.simulation.stages import Route, Stage, places_of, routes
from biear_ros.units import UPDATE_SAMPLES, Array

EPISODE, REST = 120, 15  # in updates: an episode's length, and the silence that ends it
LEVEL = 0.03  # RMS of a source at the ears
MAX_LABELS = 4  # kinds of sound in one recording
SPEAKS = slice(55, 80)  # The robot speaks in these updates of each episode.
SPEAKS_ON, INTERRUPTED = slice(3, 100), 40  # With a reference: its updates, and the talkers' first.
LOUDSPEAKER_DELAY_S, LOUDSPEAKER_DRIVE = 0.06, 2.0
TURNS = (20, 45, 90)  # The head begins to turn in these updates.
STEP_UPDATES, STEP_DEG, STEP_METRES = 24, 15.0, 1.2  # These describe a calibration's steps.


@dataclass(frozen=True)
class Robot:
    """How the simulated robot turns and speaks. Levels are relative to a source's."""

    speed: float = 0.0  # of its head, in degrees a second
    servo_db: float = -10.0
    voice_db: float | None = None
    drive_speed: float = 0.0  # of its base, in metres a second
    odometry_error: float = 0.0
    has_reference: bool = False  # It then speaks for longer, and talkers interrupt it.


STILL = Robot()


@dataclass(frozen=True)
class Actor:
    """A source in one episode. A talker has no prompt."""

    id: int
    prompt: str
    azimuths: Array
    distances: Array
    active: Array  # in each update; a pause of under a second does not count
    places: Array | None = None  # in the odometry's frame, if the base drives


@dataclass(frozen=True)
class Episode:
    """Audio [ears, samples] and its sources.

    `yaws` and `speaking` have a value for each update, or are None for a still or silent robot.
    """

    audio: Array
    actors: list[Actor]
    yaws: Array | None
    speaking: Array | None
    drive: Drive | None = None
    reference: Array | None = None  # what the loudspeaker is given


@dataclass(frozen=True)
class Cast:
    """The clips that the sources play."""

    speech: Sequence[Path]
    events: dict[str, list[Path]]  # by prompt

    @classmethod
    def read(cls, folder: Path, split: str, prompted: bool, rng: np.random.Generator) -> "Cast":
        """Read one split of a data folder, or all clips in any folder of speech."""
        if not folder.is_dir():
            raise BiearError(f"--data {folder} is not a folder. Name one that holds speech.")
        if (folder / "speech.csv").exists():
            speech = [folder / row["path"] for row in data.listed(folder, "speech", split, True)]
        elif not (speech := data.audio_files(folder)):
            raise BiearError(f"{folder} has no speech.csv, and no WAV, FLAC or Ogg files.")
        events: dict[str, list[Path]] = {}
        for row in data.listed(folder, "events", split, True) if prompted else ():
            if label := row.get("label", "").replace("_", " "):
                events.setdefault(label, []).append(folder / row["path"])
        if prompted and not events:
            raise BiearError(f"A prompted scene needs the column `label` in {folder}/events.csv.")
        labels = sorted(events)
        chosen = sorted(rng.permutation(len(labels))[:MAX_LABELS])
        return cls(speech, {labels[index]: events[labels[index]] for index in chosen})


def episodes(
    stage: Stage,
    cast: Cast,
    updates: int,
    talkers: Sequence[int],
    moving: bool,
    snr_db: float,
    rng: np.random.Generator,
    robot: Robot = STILL,
) -> Iterator[Episode]:
    """Make episodes that last `updates` in all.

    `talkers` gives the number of talkers in each, in turn. They are silent while the robot speaks,
    unless it has a reference.
    """
    ids, yaws, speaking = count(1), np.zeros(EPISODE), np.zeros(EPISODE, bool)
    speaking[SPEAKS_ON if robot.has_reference else SPEAKS] = robot.voice_db is not None
    drive = None
    own = np.repeat(speaking, UPDATE_SAMPLES)
    for number, start in enumerate(range(0, updates, EPISODE)):
        prompts = [""] * talkers[number % len(talkers)]
        prompts += [list(cast.events)[number % len(cast.events)]] if cast.events else []
        paths = routes(stage, rng, EPISODE, [moving] * len(prompts), bool(robot.drive_speed))
        if len(paths) < len(prompts):
            raise BiearError(
                f"The responses have room for only {len(paths)} sources. Lower --talkers."
            )
        if robot.speed:
            goals = np.diff(rng.uniform(-90, 90, len(TURNS)), prepend=yaws[-1])
            yaws = yaws[-1] + body.turns(zip(TURNS, goals, strict=True), robot.speed, EPISODE)
        if robot.drive_speed:
            path = back_and_forth(robot.drive_speed, start, EPISODE)
            drive = with_odometry(path, robot.odometry_error, drive)
        audio, actors = hiss(stage, rng, snr_db), []
        for prompt, route in zip(prompts, paths, strict=True):
            signal = _signal(cast.events[prompt] if prompt else cast.speech, rng)
            if robot.has_reference:
                signal = np.roll(signal, INTERRUPTED * UPDATE_SAMPLES)
                signal[: INTERRUPTED * UPDATE_SAMPLES] = signal[-REST * UPDATE_SAMPLES :] = 0
            else:
                signal = signal * ~own
            sounding = activity(signal)
            if drive:
                source, places = Source(signal, *route), places_of(route)
                ears = render_driving(source, places, drive.true, stage.head, stage.room, rng, yaws)
            else:
                ears = stage.render(signal, route, yaws, rng)
            audio += ears * 10 ** (rng.uniform(-2, 2) / 20) / active_rms(ears, sounding)
            active = active_in(route, sounding)
            actors.append(_actor(next(ids), prompt, route, yaws, active, drive))
        if robot.speed:
            audio += body.servo(stage.head, yaws, rng) * 10 ** (robot.servo_db / 20)
        reference = None
        if robot.voice_db is not None:
            ears, reference = robot_voice(stage, cast, robot, speaking, yaws, rng)
            audio += ears
        audio = LEVEL * audio[:, : (updates - start) * UPDATE_SAMPLES]
        spoken = speaking if own.any() else None
        yield Episode(audio, actors, yaws if robot.speed else None, spoken, drive, reference)


def _actor(
    id_: int, prompt: str, route: Route, yaws: Array, active: Array, drive: Drive | None
) -> Actor:
    azimuths, distance = route
    if not drive:
        return Actor(id_, prompt, azimuths - yaws, np.full(EPISODE, distance), active)
    places = places_of(route)
    seen = places - drive.true
    azimuths = np.angle(seen, deg=True) - yaws
    return Actor(id_, prompt, azimuths, np.abs(seen), active, drive.in_odometry(places))


def calibration(
    stage: Stage, cast: Cast, updates: int, snr_db: float, rng: np.random.Generator, robot: Robot
) -> Iterator[Episode]:
    """One voice from straight ahead of a yaw of zero, while the head turns in steps."""
    yaws, ahead = np.zeros(EPISODE), np.zeros(EPISODE)
    moves = [(x - 5, STEP_DEG) for x in range(STEP_UPDATES, EPISODE + 1, STEP_UPDATES)]
    for start in range(0, updates, EPISODE):
        yaws = yaws[-1] + body.turns(moves, max(robot.speed, 45), EPISODE)
        signal = np.resize(_clip(cast.speech, rng), EPISODE * UPDATE_SAMPLES)
        ears = stage.render(signal, (ahead, STEP_METRES), yaws, rng)
        audio = ears / active_rms(ears, activity(signal)) + hiss(stage, rng, snr_db)
        audio += body.servo(stage.head, yaws, rng) * 10 ** (robot.servo_db / 20)
        actor = Actor(1, "", -yaws, np.full(EPISODE, STEP_METRES), np.ones(EPISODE, bool))
        yield Episode(LEVEL * audio[:, : (updates - start) * UPDATE_SAMPLES], [actor], yaws, None)


def hiss(stage: Stage, rng: np.random.Generator, snr_db: float) -> Array:
    """An episode of diffuse noise, this far under a source."""
    noises = [machines.hiss(rng, EPISODE * UPDATE_SAMPLES) for _ in stage.channels]
    noise = diffuse(stage.head, np.stack(noises))
    return noise * 10 ** (-snr_db / 20) / noise.std()


def active_in(route: Route, sounding: Array) -> Array:
    """Whether a source is active in each update, which it stays through a short pause."""
    active = np.zeros(EPISODE, bool)
    for first, end in Truth(route[0], sounding).segments():
        active[first:end] = True
    return active


def robot_voice(
    stage: Stage, cast: Cast, robot: Robot, speaking: Array, yaws: Array, rng: np.random.Generator
) -> tuple[Array, Array | None]:
    """The robot's speech at its ears, and any reference."""
    own, reference, mounting = np.repeat(speaking, UPDATE_SAMPLES), None, rng
    signal = np.resize(_clip(cast.speech, rng), len(own)) * own
    if robot.has_reference:
        reference = 0.5 * signal / np.abs(signal).max()
        signal = loudspeaker.played(reference, LOUDSPEAKER_DELAY_S, 0, LOUDSPEAKER_DRIVE)
        mounting = np.random.default_rng(0)  # The echo's path lasts through all episodes.
    ears = body.own_voice(signal, stage.head, stage.room, yaws, mounting)
    gain = 10 ** ((robot.voice_db or 0) / 20)
    return ears * gain / active_rms(ears, activity(signal)), reference


def _clip(clips: Sequence[Path], rng: np.random.Generator) -> Array:
    heard = (data.decode(clips[index]) for index in rng.permutation(len(clips))[:20])
    if (clip := next((x for x in heard if len(x)), None)) is None:
        raise BiearError(f"{clips[0]} and the clips beside it are silent. Name other --data.")
    return clip


def _signal(clips: Sequence[Path], rng: np.random.Generator) -> Array:
    """Loop one clip, in turns of 2.5 to 6 s with pauses between them."""
    clip = _clip(clips, rng)
    gate, start = np.zeros(EPISODE), int(rng.integers(2, 12))
    while start < EPISODE - REST - 15:
        end = min(start + int(rng.integers(25, 60)), EPISODE - REST)
        gate[start:end] = 1
        start = end + int(rng.integers(12, 25))
    samples = np.arange(EPISODE * UPDATE_SAMPLES)
    edges = samples[::160]
    ramp = np.interp(samples, edges, gate[edges // UPDATE_SAMPLES])
    return (clip[np.cumsum(ramp > 0) % len(clip)] * ramp).astype(np.float32)
