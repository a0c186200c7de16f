"""A minute of talk at a desk, in one of pyroomacoustics' rooms, for measuring cost."""

import numpy as np

from biear_ros.dsp.filters import convolve
from biear_ros.microphones.array_loading import load_array
from biear_ros.simulation.loudspeaker import played
from biear_ros.units import UPDATE_SAMPLES, Array, rays
from biear_training.benchmark.echo_scenes import SPACING_M
from biear_training.benchmark.scenes import Generator, Kit, in_its_channels
from biear_training.benchmark.shoeboxes import Shoebox, bare_pair

UPDATES = 600
ROUND_UPDATES, ROBOT_UPDATES = 150, 40  # In a conversation, the robot talks for this much of each.
NOISE_DB = -35.0


def two_talkers(kit: Kit, head: str, rng: Generator, with_robot: bool) -> Array:
    """Audio [samples, channels] of two who talk at once. The robot's reference is the last channel.

    They pause while the robot talks.
    """
    room, array = Shoebox.office(rng).reverberant(rng), load_array(head)
    microphones = array.positions if array else bare_pair(SPACING_M)
    robot_talks = with_robot & (np.arange(UPDATES) % ROUND_UPDATES < ROBOT_UPDATES)
    robot_talks = robot_talks.repeat(UPDATE_SAMPLES)

    def heard(signal: Array, place: Array) -> Array:
        image = convolve(signal, room.responses(place, microphones))
        return image / image.std()

    audio = rng.normal(0, 10 ** (NOISE_DB / 20), (len(microphones), len(robot_talks)))
    for azimuths_deg in ((-70, -20), (20, 70)):
        while not room.holds(place := rng.uniform(0.6, 2) * rays(rng.uniform(*azimuths_deg), 15)):
            pass
        audio += heard(kit.speech(rng, UPDATES) * ~robot_talks, place)
    reference = kit.speech(rng, UPDATES) * robot_talks
    if with_robot:
        reference = 0.5 * reference / np.abs(reference).max()
        audio += 2 * heard(played(reference, 0.1, 50, 1), 0.2 * rays(0, -20))
    audio = in_its_channels(0.02 * audio, array) if array else 0.02 * audio
    if with_robot:
        audio[-1] = reference
    return np.ascontiguousarray(audio.T, np.float32)
