"""A reception: a television that never stops, and visitors who take turns before the robot."""

from collections.abc import Iterator
from itertools import cycle

import numpy as np

from biear_ros.errors import BiearError
from biear_ros.simulation import data
from biear_ros.simulation.episodes import (
    EPISODE,
    LEVEL,
    Actor,
    Cast,
    Episode,
    Robot,
    active_in,
    hiss,
    robot_voice,
)
from biear_ros.simulation.scenes import active_rms, activity
from biear_ros.simulation.stages import Stage, routes
from biear_ros.units import UPDATE_SAMPLES, Array

VISITORS, PROGRAMME_CLIPS, PROGRAMME_DB = 3, 20, -6.0
# These are the updates of each episode but the first: two visitors' turns, and the robot's.
TURNS, ROBOT_SPEAKS = (slice(10, 40), slice(80, 110)), slice(50, 90)


def reception(
    stage: Stage, cast: Cast, updates: int, snr_db: float, rng: np.random.Generator, robot: Robot
) -> Iterator[Episode]:
    """Each visitor has one clip, and says the start of it in every turn."""
    chosen = rng.permutation(len(cast.speech))[: VISITORS + PROGRAMME_CLIPS]
    clips = [x for x in (data.decode(cast.speech[index]) for index in sorted(chosen)) if len(x)]
    count = min(VISITORS, len(clips) - 1)
    places = routes(stage, rng, EPISODE, [False] * (count + 1))
    if count < 1 or len(places) <= count:
        raise BiearError("A reception needs two clips of speech or more, and a place for each.")
    programme, visitors = np.concatenate(clips[count:]), cycle(range(count))
    samples, still = EPISODE * UPDATE_SAMPLES, np.zeros(EPISODE)
    for start in range(0, updates, EPISODE):
        signals, speaking = np.zeros((count + 1, samples), np.float32), np.zeros(EPISODE, bool)
        signals[count] = programme.take(start * UPDATE_SAMPLES + np.arange(samples), mode="wrap")
        for turn, visitor in zip(TURNS if start else (), visitors, strict=False):
            span = slice(turn.start * UPDATE_SAMPLES, turn.stop * UPDATE_SAMPLES)
            signals[visitor, span] = np.resize(clips[visitor], span.stop - span.start)
            speaking[ROBOT_SPEAKS] = robot.voice_db is not None
        audio, actors = hiss(stage, rng, snr_db), []
        for number, (signal, route) in enumerate(zip(signals, places, strict=True)):
            if signal.any():
                ears, sounding = stage.render(signal, route, still, rng), activity(signal)
                gain = 10 ** (PROGRAMME_DB / 20) if number == count else 1
                audio += gain * ears / active_rms(ears, sounding)
                active = active_in(route, sounding)
                actors.append(Actor(number + 1, "", route[0], np.full(EPISODE, route[1]), active))
        reference: Array | None = None
        if speaking.any():
            ears, reference = robot_voice(stage, cast, robot, speaking, still, rng)
            audio += ears
        audio = LEVEL * audio[:, : (updates - start) * UPDATE_SAMPLES]
        yield Episode(
            audio, actors, None, None if robot.voice_db is None else speaking, None, reference
        )
