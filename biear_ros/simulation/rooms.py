"""Shoebox rooms heard through a head: image sources first, then a binaural diffuse tail."""

import itertools
import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import fft

from biear_ros.microphones.array import MicArray
from biear_ros.microphones.head import AZIMUTHS, LEAD, TAPS, Head
from biear_ros.units import SAMPLE_RATE, SPEED_OF_SOUND, Array
from biear_ros.units import rays as unit_vectors

Receivers = Head | MicArray  # An array's microphones are its ears.
EARLY = 1024 - TAPS  # samples after the direct sound that image sources cover
DIRECT_AND_EARLY = 800  # samples: reflections within 50 ms of the direct sound help a listener
BAND_CENTRES = np.array([200.0, 800.0, 2500.0, 7000.0])
_DIFFUSE_SAMPLES = 20_480
_LATTICE = np.array([n for n in itertools.product(range(-4, 5), repeat=3) if sum(map(abs, n)) <= 4])
# How often each image's sound has met the three walls at zero, and the three opposite them.
_BOUNCES = np.hstack([np.abs(_LATTICE // 2), np.abs((_LATTICE + 1) // 2)])
# A Fibonacci lattice covers the sphere evenly.
_ALL_ROUND = unit_vectors(137.508 * np.arange(400), np.degrees(np.arcsin(np.linspace(-1, 1, 400))))


@dataclass(frozen=True)
class Room:
    """A room and the listener's place in it, in metres and degrees."""

    size: Array
    listener: Array
    facing: float
    t60: float  # seconds, at 800 Hz
    treble: float = 0.7  # T60 at 7 kHz, relative to that
    scattering: float = 0.2  # share of each reflection's energy that goes to the diffuse tail
    softness: tuple[float, ...] = (1.0,) * 6  # each wall's absorption, relative to the mean

    @property
    def reflectance(self) -> float:
        """Share of energy that a wall gives back, by Eyring's formula."""
        return float(np.exp(-13.82 * self.free_path / (SPEED_OF_SOUND * self.t60)))

    @property
    def free_path(self) -> float:
        """Mean distance between reflections."""
        return float(2 / np.sum(1 / self.size))

    def position(self, azimuth: float, distance: float, elevation: float = 0.0) -> Array:
        """Where a source is."""
        angle, rise = math.radians(azimuth + self.facing), math.radians(elevation)
        ray = [math.cos(angle) * math.cos(rise), math.sin(angle) * math.cos(rise), math.sin(rise)]
        return self.listener + distance * np.array(ray)

    def holds(self, azimuth: float, distance: float, elevation: float = 0.0) -> bool:
        """Whether that place keeps clear of the walls."""
        place = self.position(azimuth, distance, elevation)
        return bool(np.all((place > 0.25) & (place < self.size - 0.25)))

    def images(self, source: Array) -> tuple[Array, Array]:
        """Positions [images, 3] of a source's reflections up to fourth order, and their orders."""
        inside = np.where(_LATTICE % 2 == 0, source, self.size - source)
        return _LATTICE * self.size + inside, np.abs(_LATTICE).sum(axis=1)


def ear_count(head: Receivers) -> int:
    """The number of microphones."""
    return len(head.labels)


def direct_response(head: Head, azimuth: float, distance: float) -> Array:
    """The direct sound [2, TAPS], with the extra level difference of a source within reach."""
    low, share = divmod(azimuth, 1)
    pair = (1 - share) * head.responses[int(low) % 360] + share * head.responses[int(low + 1) % 360]
    offset = head.max_delay * SPEED_OF_SOUND / 2 * np.sin(np.radians(azimuth))
    # Heads are measured at a metre or more, and so hold the level difference of that distance.
    nearness = np.clip(offset * max(1 / distance - 1 / 1.5, 0), -0.5, 0.5)
    return (pair * np.exp([[nearness], [-nearness]])).astype(np.float32)


def early_response(
    head: Receivers,
    room: Room,
    azimuth: float,
    distance: float,
    directivity: float,
    yaw: float = 0.0,
    elevation: float = 0.0,
    away: float = 0.0,
) -> Array:
    """Specular reflections [ears, EARLY + TAPS], relative to a direct sound of gain one.

    `azimuth` is in the frame of `room.facing`, and the head is turned by `yaw` from that.
    The source faces `away` degrees from the listener. Its `directivity` runs from 0 (none) to
    0.5 (a cardioid).
    """
    source = room.position(azimuth, distance, elevation)
    back = room.position(azimuth + away, 1.0, elevation) - room.listener
    positions, orders = room.images(source)
    rays = positions - room.listener
    lengths = np.linalg.norm(rays, axis=1)
    delays = np.round((lengths - distance) / SPEED_OF_SOUND * SAMPLE_RATE).astype(int)
    heard = (orders > 0) & (delays < EARLY) & (delays >= 0)
    rays, lengths, delays = rays[heard] / lengths[heard, None], lengths[heard], delays[heard]
    departures = np.where(_LATTICE[heard] % 2 == 0, rays, -rays)
    pattern = 1 - directivity + directivity * (departures @ back)
    specular = room.reflectance * (1 - room.scattering)
    gains = distance / lengths * specular ** (_BOUNCES[heard] @ room.softness / 2) * pattern

    facing = np.radians(room.facing + yaw)
    cos, sin = np.cos(facing), np.sin(facing)
    taps = head.arriving(rays @ [[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]) * gains[:, None, None]
    ears, size = taps.shape[1], EARLY + TAPS
    index = delays[:, None, None] + np.arange(ears)[:, None] * size + np.arange(TAPS)
    summed = np.bincount(index.ravel(), taps.ravel(), ears * size)
    return summed.reshape(ears, size).astype(np.float32)


def tail_response(
    head: Receivers, room: Room, distance: float, directivity: float, rng: np.random.Generator
) -> Array:
    """The diffuse tail [ears, samples]: all the energy that the image sources leave out."""
    samples = int(np.clip(room.t60 * 0.85 * SAMPLE_RATE, 2048, _DIFFUSE_SAMPLES))
    after = np.arange(samples, dtype=np.float32) - LEAD
    travelled = np.maximum(after, 0) / SAMPLE_RATE + distance / SPEED_OF_SOUND
    orders = np.maximum(travelled * SPEED_OF_SOUND / room.free_path, 1)
    specular = (1 - room.scattering) ** orders * np.clip(4.5 - orders / 1.2, 0, 1) * (after < EARLY)
    # Image sources arrive at 4π c³ t² / V a second, each with energy 1 / (c t)².
    density = 4 * np.pi * SPEED_OF_SOUND * distance**2 / (room.size.prod() * SAMPLE_RATE)
    build_up = np.sqrt(density * (1 - specular) * np.clip(after / 80, 0, 1))
    t60 = room.t60 * np.array([1.1, 1.0, (1 + room.treble) / 2, room.treble])
    beaming = directivity * np.array([0.4, 0.9, 1.2, 1.4])
    radiated = np.sqrt((1 - beaming) ** 2 + beaming**2 / 3)
    decay = np.exp(np.outer(-6.91 / t60, travelled).astype(np.float32))
    envelopes = (decay * radiated[:, None] * build_up).astype(np.float32)
    noise = np.roll(_diffuse_bands(head), rng.integers(_DIFFUSE_SAMPLES), axis=-1)[..., :samples]
    return np.einsum("bt,bet->et", envelopes, noise)


def diffuse(head: Receivers, independent: Array) -> Array:
    """Independent signals [ears, samples], mixed so that they seem to come from all around."""
    spectra = fft.rfft(independent)
    place = np.linspace(0, 1, spectra.shape[-1])
    mixing = diffuse_mixing(head)
    nearest = np.round(place * (mixing.shape[-1] - 1)).astype(int)
    return fft.irfft((mixing[..., nearest] * spectra).sum(axis=1), independent.shape[-1])


@lru_cache(maxsize=1024)
def diffuse_mixing(head: Receivers) -> Array:
    """Cholesky factors [ears, ears, bins] of the covariance in a spherically isotropic field."""
    if isinstance(head, MicArray):
        spectra, solid_angle = (
            fft.rfft(head.arriving(_ALL_ROUND).astype(float), 1024),
            np.ones(len(_ALL_ROUND)),
        )
    else:
        spectra = fft.rfft(head.responses[::2], 1024)
        solid_angle = np.abs(np.cos(np.radians(AZIMUTHS[::2])))
    weighted = spectra * (solid_angle / solid_angle.sum())[:, None, None]
    covariance = weighted.transpose(2, 1, 0) @ spectra.conj().transpose(2, 0, 1)
    factors = np.linalg.cholesky(covariance + 1e-6 * np.eye(ear_count(head)))
    return factors.transpose(1, 2, 0).astype(np.complex64)


@lru_cache(maxsize=1024)
def _diffuse_bands(head: Receivers) -> Array:
    """A loop of diffuse white noise of unit power, split into bands [4, ears, samples]."""
    white = np.random.default_rng(0).standard_normal(
        (ear_count(head), _DIFFUSE_SAMPLES), np.float32
    )
    octaves = np.log2(np.maximum(fft.rfftfreq(_DIFFUSE_SAMPLES, 1 / SAMPLE_RATE), 1))
    bands = np.stack([np.interp(octaves, np.log2(BAND_CENTRES), row) for row in np.eye(4)])
    return fft.irfft(fft.rfft(diffuse(head, white)) * bands[:, None]).astype(np.float32)


def random_room(rng: np.random.Generator, t60: tuple[float, float] = (0.15, 1.0)) -> Room:
    """Anything from a small office to a hall; larger rooms tend to ring for longer."""
    scale = rng.uniform()
    width = 3.2 * 3.2**scale
    size = np.array([width * rng.uniform(1, 1.6), width, rng.uniform(2.4, 3.0) + 2 * scale**2])
    listener = np.append(rng.uniform(0.6, size[:2] - 0.6), rng.uniform(0.8, 1.8))
    liveliness = np.clip(0.3 * scale + rng.uniform(-0.05, 0.8), 0, 1)
    return Room(
        size,
        listener,
        facing=rng.uniform(0, 360),
        t60=t60[0] + (t60[1] - t60[0]) * float(liveliness) ** 1.2,
        treble=rng.uniform(0.45, 1.0),
        scattering=rng.uniform(0.05, 0.5),
    )
