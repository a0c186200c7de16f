"""A robot that talks or plays, and a person who talks over it, in pyroomacoustics' rooms."""

from dataclasses import dataclass

import numpy as np

from biear_ros.dsp.filters import convolve
from biear_ros.microphones.array_loading import load_array
from biear_ros.simulation.loudspeaker import played
from biear_ros.simulation.scenes import active_rms, activity
from biear_ros.units import SAMPLE_RATE, UPDATE_SAMPLES, Array, rays
from biear_training.benchmark.scenes import Generator, Kit, in_its_channels
from biear_training.benchmark.shoeboxes import Shoebox, bare_pair, turned

PAIR, SPACING_M = "pair:0.15", 0.15
UPDATES, ROBOT_ONSET = 140, 5
PERSON_ONSET, PERSON_UPDATES = 90, 35
ORDER = 30
NOISE_DB = -30.0  # relative to the person


@dataclass(frozen=True)
class EchoScene:
    """The person and the echo are [microphones, samples]. The person's audio has the noise."""

    head: str
    reference: Array
    echo: Array
    person: Array
    dry: Array  # the person's own signal
    azimuth_deg: float

    def recording(self, robot: bool = True) -> tuple[Array, int]:
        """The device's audio [samples, channels], and the channel that has the reference."""
        heard, array = self.person + robot * self.echo, load_array(self.head)
        audio = in_its_channels(heard, array) if array else np.pad(heard, ((0, 1), (0, 0)))
        audio[-1] = robot * self.reference
        return audio.T.astype(np.float32), len(audio) - 1


def talking_over(kit: Kit, head: str, rng: Generator, number: int) -> EchoScene:
    """The echo is 10 to 20 dB over the person, 20 to 450 ms late, and up to 200 ppm off.

    Every fourth robot plays other sounds than speech, and every third person is in line with it.
    """
    room, facing = Shoebox.office(rng).reverberant(rng), rng.uniform(0, 360)
    array, mouth_deg = load_array(head), rng.uniform(-70, 70)
    microphones = turned(array.positions if array else bare_pair(SPACING_M), facing)
    mouth = rng.uniform(0.12, 0.35) * rays(facing + mouth_deg, rng.uniform(-40, 0))
    while True:
        azimuth = rng.uniform(-180, 180) if number % 3 else mouth_deg + rng.normal(0, 2)
        place = rng.uniform(0.6, 2.5) * rays(facing + azimuth, rng.uniform(0, 15))
        if room.holds(place):
            break
    reference = _sounds(kit, rng) if number % 4 == 3 else _sentences(kit, rng)
    reference = (0.5 * reference / np.abs(reference).max()).astype(np.float32)
    output = played(reference, rng.uniform(0.02, 0.45), rng.uniform(-200, 200), rng.uniform(1, 3))
    echo = convolve(output, room.responses(mouth, microphones, ORDER))
    dry = kit.speech(rng, PERSON_ONSET + PERSON_UPDATES, PERSON_ONSET)
    dry = np.pad(dry, (0, len(reference) - len(dry)))
    person = convolve(dry, room.responses(place, microphones, ORDER))
    person = person / active_rms(person, activity(dry)) + rng.normal(
        0, 10 ** (NOISE_DB / 20), echo.shape
    )
    echo *= 10 ** (rng.uniform(10, 20) / 20) / active_rms(echo, activity(output))
    scale = 0.5 / np.abs(echo + person).max()
    return EchoScene(head, reference, scale * echo, scale * person, dry, azimuth)


def _sentences(kit: Kit, rng: Generator) -> Array:
    return kit.speech(rng, UPDATES, ROBOT_ONSET)


def _sounds(kit: Kit, rng: Generator) -> Array:
    """A tune of plucked notes, with beeps between its phrases."""
    signal, start = np.zeros((UPDATES + 20) * UPDATE_SAMPLES), ROBOT_ONSET * UPDATE_SAMPLES
    while start < UPDATES * UPDATE_SAMPLES:
        seconds = np.arange(round(rng.uniform(0.15, 0.6) * SAMPLE_RATE)) / SAMPLE_RATE
        phase = 2 * np.pi * 220 * 2 ** (rng.integers(28) / 12) * seconds
        note = sum(np.sin(k * phase) / k * np.exp(-(2 + k) * seconds) for k in range(1, 7))
        is_beep = rng.random() < 0.2
        note = 0.7 * np.sin(2 * phase) if is_beep else note
        signal[start : start + len(seconds)] += note * np.minimum(200 * seconds[::-1], 1)
        start += len(seconds) + is_beep * round(0.15 * SAMPLE_RATE)
    return signal[: UPDATES * UPDATE_SAMPLES]
