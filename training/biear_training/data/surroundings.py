"""What stands near real microphones: a board or a shell, a table top, a wall, furniture."""

from dataclasses import replace

import numpy as np

from biear_ros.dsp.machines import log_uniform
from biear_ros.microphones.geometric import pair
from biear_ros.microphones.head import AZIMUTHS, FREQUENCIES, TAPS, Head, delay_phase
from biear_ros.microphones.microphones import Microphones
from biear_ros.simulation.rooms import Room
from biear_ros.units import SAMPLE_RATE, SPEED_OF_SOUND, Array, rays

Generator = np.random.Generator
_SAMPLES_PER_METRE = SAMPLE_RATE / SPEED_OF_SOUND


def on_a_board(rng: Generator, spacing: float) -> Head:
    """A bare pair among a few small things, such as edges and plugs, that scatter the treble."""
    bare = pair(spacing)
    microphones = np.array([[0, spacing / 2], [0, -spacing / 2]])
    arrivals = np.stack([np.cos(np.radians(AZIMUTHS)), np.sin(np.radians(AZIMUTHS))], axis=1)
    spectra, strength = bare.spectra, rng.uniform(0.03, 0.25)
    for _ in range(rng.integers(2, 6)):
        place = microphones[rng.integers(2)] + rng.normal(0, 0.05, 2)
        onward = np.linalg.norm(place - microphones, axis=1)
        delays = (onward - (arrivals @ place)[:, None]) * _SAMPLES_PER_METRE
        treble = FREQUENCIES / (FREQUENCIES - 1j * log_uniform(rng, 600, 4000))
        gains = rng.normal(0, strength) * 0.08 / (onward[:, None] + 0.04)
        spectra = spectra + np.abs(bare.spectra) * gains * treble * delay_phase(delays)
    return Head.from_spectra(spectra, "board")


def furnished(rng: Generator, room: Room) -> Room:
    """The room with hard and soft walls. Often the listener stands low, or close to a hard one."""
    softness = rng.gamma(2, 0.5, 6)
    listener = np.append(room.listener[:2], rng.uniform(0.3, 1.6))
    if rng.random() < 0.55:
        listener[0], softness[0] = log_uniform(rng, 0.04, 0.5), rng.uniform(0.05, 1)
    relative = tuple(softness / softness.mean())
    return replace(room, listener=listener, softness=relative, scattering=rng.uniform(0, 0.25))


def add_echoes(
    rng: Generator, response: Array, microphones: Microphones, azimuth: float, elevation: float
) -> None:
    """Add what objects reflect to a response [microphones, taps].

    A table's echo comes from the source's azimuth, and from as far below as the source is above.
    """
    for _ in range(rng.integers(4)):
        if rng.random() < 0.35:
            delay, gain = int(log_uniform(rng, 1, 30)), rng.uniform(0.3, 0.9)
            towards = rays(azimuth, -elevation)
        else:
            delay, gain = int(log_uniform(rng, 4, 200)), rng.uniform(0.1, 0.7)
            towards = rays(rng.uniform(0, 360), rng.uniform(-30, 30))
        response[:, delay : delay + TAPS] += gain * microphones.arriving(towards[None])[0]
