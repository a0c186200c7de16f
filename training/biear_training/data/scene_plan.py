"""The plan of a training scene. The host draws it, and rendering.py makes its audio on the device.

A plan holds no audio: only places in the banks of sounds, filters and impulse responses.

Four things need other material, and make their own: the suppressor's echoes, the paper's anechoic
clips, the recogniser's spectrograms, and the adapter's 48 kHz sounds.
"""

from dataclasses import dataclass, field

import numpy as np

from biear_ros.units import SAMPLE_RATE, Array

FILTER_SIZE = 1024  # A filter is given by its gains at the bins of a real FFT of this size.
FILTER_HZ = np.fft.rfftfreq(FILTER_SIZE, 1 / SAMPLE_RATE)
MAX_SOURCES = 4


@dataclass(frozen=True)
class Sound:
    """An excerpt of a clip in a bank. The clip repeats, with silence up to each `period`."""

    bank: str
    start: int  # of the clip, in the bank
    length: int
    period: int
    offset: int  # of the excerpt, in the period
    samples: int  # of the excerpt. If the scene has another number, it is played faster or slower.
    colour: Array | None = None  # a filter
    envelope: Array | None = None  # its gain in each update


@dataclass(frozen=True)
class Place:
    """Where a source is, and how the microphones hear it from there."""

    azimuths: Array  # in each update, in the frame of the head
    elevation: float
    distance: float
    steady: Array  # These two are the responses that simulation.scenes.responses describes.
    changing: Array
    direct: Array  # the direct path alone [microphones, taps]


@dataclass(frozen=True)
class Source:
    """`level` is the RMS at the microphones while it sounds. A usual talker's is one."""

    sound: Sound
    place: Place
    level: float
    speech: bool = False


@dataclass(frozen=True)
class Noise:
    """One sound for each microphone. `mixing` [microphones, sounds, bins] makes them coherent."""

    sounds: list[Sound]
    level: float
    mixing: Array | None = None


@dataclass(frozen=True)
class Electronics:
    """What the microphones do to the sound. A fault's strength is 0 if they do not have it."""

    colours: Array  # a complex filter for each microphone
    noises: list[Noise]  # These come after the filters.
    agc: float = 0.0
    clip: float = 0.0  # the limit, in standard deviations
    codec: float = 0.0


@dataclass(frozen=True)
class ScenePlan:
    """The voices of the `crowd` have no labels."""

    updates: int
    sources: list[Source]
    noises: list[Noise]
    crowd: list[Source] = field(default_factory=list)
    electronics: Electronics | None = None
