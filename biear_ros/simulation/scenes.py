"""Rendering sources to the ears, and the truth about what was rendered."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import fft
from scipy.signal import lfilter

from biear_ros.dsp.filters import convolve
from biear_ros.microphones.array import MicArray
from biear_ros.microphones.head import LEAD, TAPS, Head
from biear_ros.simulation.rooms import (
    EARLY,
    Receivers,
    Room,
    direct_response,
    ear_count,
    early_response,
    tail_response,
)
from biear_ros.units import HOP, UPDATE_SAMPLES, Array, mirror, rays

ACTIVE_RANGE_DB = 22.0
BEHIND_TALKER_DB = 12.0  # the treble that is missing behind a talker's head
BLOCK = 1024  # a moving source's response is renewed this often
_FADE = np.hanning(2 * BLOCK + 1)[:-1].astype(np.float32)


@dataclass(frozen=True)
class Source:
    """A dry signal, and where it is at the end of each update (100 ms)."""

    signal: Array
    azimuths: Array
    distance: float
    speech: bool = True
    directivity: float = 0.3
    beaming_db: float = 0.0  # a loudspeaker sends this much less treble into the room than a mouth
    elevation: float = 0.0  # degrees above the microphones
    away: float = 0.0  # degrees by which it faces away from them


def activity(signal: Array, block: int = UPDATE_SAMPLES) -> Array:
    """Whether a dry signal sounds in each block: within 22 dB of its loud moments."""
    frames = signal[: len(signal) // block * block].reshape(-1, 2 * HOP)
    power = frames.var(axis=1)
    loud = np.sum(power**2) / (power.sum() + 1e-30)
    return power.reshape(-1, block // (2 * HOP)).mean(axis=1) > loud * 10 ** (-ACTIVE_RANGE_DB / 10)


def horizontal_equivalent(azimuth: Any, elevation: float) -> Any:
    """The azimuth in the horizontal plane that has the same lateral angle, on the same side.

    Two microphones cannot tell the two apart: both lie on one cone of confusion.
    """
    if not elevation:
        return azimuth
    lateral = np.degrees(np.arcsin(np.sin(np.radians(azimuth)) * np.cos(np.radians(elevation))))
    return np.where(np.cos(np.radians(azimuth)) >= 0, lateral, mirror(lateral))


def direct_sound(source: Source, head: Receivers, azimuth: float) -> Array:
    """The response [ears, TAPS] of the direct path. A talker who faces away loses treble on it."""
    if isinstance(head, MicArray):
        response = head.arriving(rays(azimuth, source.elevation)[None])[0]
    else:
        heard_from = float(horizontal_equivalent(azimuth, source.elevation))
        response = direct_response(head, heard_from, source.distance)
    return _dulled(response, BEHIND_TALKER_DB * np.sin(np.radians(source.away / 2)) ** 2)


def specular(
    source: Source,
    head: Receivers,
    room: Room | None,
    azimuth: float,
    yaw: float,
    raised: Head | None = None,
) -> Array:
    """The direct sound and the early reflections [ears, EARLY + TAPS] at one moment."""
    response = np.zeros((ear_count(head), EARLY + TAPS), np.float32)
    if room is not None:
        pose = (yaw, source.elevation, source.away)
        response += early_response(head, room, azimuth, source.distance, source.directivity, *pose)
        response = _dulled(response, source.beaming_db)
    response[:, :TAPS] += direct_sound(source, raised or head, azimuth - yaw)
    return response


def responses(
    source: Source,
    head: Receivers,
    room: Room | None,
    rng: np.random.Generator,
    yaws: Array | None = None,
    raised: Head | None = None,
) -> tuple[Array, Array]:
    """The steady response [ears, taps], and any part that each BLOCK changes [blocks, ears, taps].

    `raised` is the head as it was measured at the source's elevation, if it was.
    """
    yaws = np.zeros_like(source.azimuths) if yaws is None else yaws
    ears = ear_count(head)

    tail = np.zeros((ears, EARLY + TAPS), np.float32)
    if room is not None:
        tail = tail_response(head, room, source.distance, source.directivity, rng)
        tail = _dulled(tail, source.beaming_db)
    if np.ptp(source.azimuths) == 0 and np.ptp(yaws) == 0:
        tail[:, : EARLY + TAPS] += specular(source, head, room, source.azimuths[0], yaws[0], raised)
        return tail, np.zeros((0, ears, EARLY + TAPS), np.float32)
    centres = np.arange(0, len(source.signal) + BLOCK, BLOCK)
    stamps = (np.arange(len(yaws)) + 1) * UPDATE_SAMPLES
    path = np.interp(centres, stamps, np.unwrap(source.azimuths, period=360))
    poses = np.stack([path, np.interp(centres, stamps, yaws)], axis=1)
    distinct, index = np.unique(poses, axis=0, return_inverse=True)
    heard_at = [specular(source, head, room, azimuth, yaw, raised) for azimuth, yaw in distinct]
    return tail, np.stack(heard_at)[index.ravel()]


def render(
    source: Source,
    head: Receivers,
    room: Room | None,
    rng: np.random.Generator,
    yaws: Array | None = None,
) -> Array:
    """The source at the ears [ears, samples], its direct sound at gain one and without delay.

    Without a room the scene is anechoic. `yaws` turns the head, update by update.
    """
    return heard(source.signal, *responses(source, head, room, rng, yaws))


def heard(signal: Array, steady: Array, changing: Array) -> Array:
    """Convolve a dry signal with the two parts that `responses` gives."""
    ears = convolve(signal, steady, LEAD)
    if not len(changing):
        return ears
    centres = np.arange(len(changing)) * BLOCK
    padded = np.pad(signal, (BLOCK, 2 * BLOCK))
    blocks = np.lib.stride_tricks.sliding_window_view(padded, 2 * BLOCK)[centres] * _FADE
    pieces = fft.irfft(fft.rfft(blocks, 3 * BLOCK)[:, None] * fft.rfft(changing, 3 * BLOCK))
    moving = np.zeros((len(ears), centres[-1] + 3 * BLOCK), np.float32)
    for start, piece in zip(centres, pieces, strict=True):
        moving[:, start : start + 3 * BLOCK] += piece
    return moving[:, BLOCK + LEAD :][:, : len(signal)] + ears


def _dulled(response: Array, decibels: float) -> Array:
    """Through a shelf that starts at about 500 Hz."""
    if not decibels:
        return response
    gain, bass = 10 ** (-decibels / 20), lfilter([0.18], [1, -0.82], response)
    return (gain * response + (1 - gain) * bass).astype(np.float32)


def active_rms(audio: Array, active: Array) -> float:
    """Level of audio [..., samples] over the updates in which its source sounds."""
    power = np.mean(audio.reshape(-1, len(active), UPDATE_SAMPLES) ** 2, axis=(0, 2))
    return float(np.sqrt(power[active].mean())) if active.any() else 1.0
