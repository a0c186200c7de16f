"""The heads that training hears through, and the descriptions of them that the model gets."""

from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

import numpy as np

from biear_ros.dsp.machines import log_uniform
from biear_ros.microphones import steering
from biear_ros.microphones.geometric import pair, sphere
from biear_ros.microphones.head import AZIMUTHS, FREQUENCIES, LEAD, TAPS, Head
from biear_ros.microphones.interpolation import average, direct_spectra, interpolate
from biear_ros.microphones.sofa import read_head, read_measurements
from biear_ros.units import SAMPLE_RATE, Array, wrap
from biear_training.data.corpus import Corpus
from biear_training.data.measured import ArrayResponses
from biear_training.data.scene_config import SceneConfig
from biear_training.data.surroundings import on_a_board

OFF_CENTRE = ("cipic_020", "cipic_131", "cipic_153")  # These are about 8° off their labels.
ELEVATIONS = (-30, -15, 0, 15, 30, 45)
IN_3D_SHARE = 0.06
MIN_ROOM_SPACING_M = 0.05  # On a narrower pair, a sound card's skew would outweigh the angle.
_pair = cache(pair)


@dataclass(frozen=True)
class Rig:
    """The true HRTF of a scene, and the one that the model is given."""

    head: Head
    described: Head
    raised: dict[int, Head] = field(default_factory=dict)  # the head at other elevations
    sine_scale: float = 1.0  # of a source's apparent lateral angle, over that of the true one
    room: ArrayResponses | None = (
        None  # It is heard in this measured room, and not in a simulated one.
    )

    def apparent(self, azimuths: Array) -> Array:
        """Where sources seem to be. No model can know that a pair's spacing was stated wrong."""
        if self.sine_scale == 1:
            return azimuths
        sines = self.sine_scale * np.sin(np.radians(azimuths))
        return np.degrees(np.arcsin(sines.clip(-1, 1)))


@cache
def description(head: Head) -> tuple[Array, Array]:
    """The voting model's two inputs for a head: its steering table and its traits."""
    return steering.vote_table(head), steering.traits(head)


def generic_head(corpus: Corpus) -> Head:
    """The average of the CIPIC heads, or of all heads in a data folder without those."""
    rows = [
        r for r in corpus.rows("responses") if r["kind"] == "head" and r["head"] not in OFF_CENTRE
    ]
    rows = [row for row in rows if row["head"].startswith("cipic")] or rows
    return average([read_head(corpus.folder / row["path"]) for row in rows], "generic")


class HeadBank:
    """Measured heads, mirrored and resized, with spheres and bare pairs."""

    def __init__(self, corpus: Corpus, generic: Head, config: SceneConfig) -> None:
        self.generic, self._config, variants = generic, config, config.head_variants
        rng = np.random.default_rng(0)
        self.measured: list[tuple[Head, bool]] = []  # and whether `generic` may stand for it
        for row in corpus.rows("responses"):
            if row["kind"] != "head" or float(row["distances_m"].split()[0]) < 0.5:
                continue
            head = read_head(corpus.folder / row["path"])
            # The few finely measured heads would otherwise vanish among the CIPIC subjects.
            for variant in range(variants * (2 if int(row["positions"]) > 50 else 1)):
                scale = 1.0 if variant < 2 else rng.uniform(0.94, 1.06)
                if variant % 4 == 3:  # Robots' heads come in all sizes.
                    scale = np.exp(rng.uniform(-0.45, 0.3))
                humanlike = abs(scale - 1) <= 0.06 and row["head"] not in OFF_CENTRE
                self.measured.append((_resized(head, scale, variant % 2 == 1), humanlike))
        self.pairs = [pair(float(d)) for d in np.geomspace(0.05, 0.65, 16 * variants)]
        self.spheres = [
            sphere(float(d), rng.choice([90.0, 90.0, rng.uniform(70, 110)]))
            for d in np.geomspace(0.06, 0.45, 8 * variants)
        ]
        self._rough: dict[Head, Head] = {}
        self._mounted = [_mounted(rng) for _ in range(60 * variants * bool(config.mounted_share))]
        for name in config.measured_bodies:
            self._mounted += _on_a_body(
                rng, ArrayResponses.read(corpus.folder / name), 2 * variants
            )
        self._rooms = [
            ArrayResponses.read(corpus.folder / x).located() for x in config.measured_rooms
        ]
        self._room_pairs = [room.level_pairs(MIN_ROOM_SPACING_M) for room in self._rooms]
        self._in_3d = [_in_3d(corpus.folder / name) for name in config.heads_3d]

    def draw(self, rng: np.random.Generator) -> Rig:
        """Draw a head whose description is exact, rough, generic or, rarely, plainly wrong."""
        if self._rooms and rng.random() < self._config.measured_room_share:
            index = int(rng.integers(len(self._rooms)))
            room = self._rooms[index].as_a_pair(rng.choice(self._room_pairs[index]).tolist())
            bare = _pair(round(room.spacing, 3))
            return Rig(bare, bare, room=room)
        if rng.random() < self._config.mounted_share:
            return self._mounted[rng.integers(len(self._mounted))]
        if self._in_3d and rng.random() < IN_3D_SHARE:
            rig = self._in_3d[rng.integers(len(self._in_3d))]
            return rig if rng.random() < 0.5 else replace(rig, described=self.generic)
        kind, told = rng.random(2)
        if kind < 0.15:
            index = int(rng.integers(len(self.pairs)))
            near = int(np.clip(index + rng.choice([-1, 0, 0, 0, 0, 0, 1]), 0, len(self.pairs) - 1))
            return Rig(self.pairs[index], self.pairs[near])
        if kind < 0.2:
            head = self.spheres[rng.integers(len(self.spheres))]
            if told < 0.7 and abs(np.log(head.max_delay / self.generic.max_delay)) < 0.1:
                return Rig(head, self.generic)
            if told < 0.2:
                return Rig(head, min(self.pairs, key=lambda x: abs(x.max_delay - head.max_delay)))
            return Rig(head, head if told < 0.7 else self._roughly(head))
        head, humanlike = self.measured[rng.integers(len(self.measured))]
        if humanlike and told < 0.42:
            other, alike = self.measured[rng.integers(len(self.measured))]
            return Rig(head, other if alike and told < 0.02 else self.generic)
        return Rig(head, head if rng.random() < 0.65 else self._roughly(head))

    def _roughly(self, head: Head) -> Head:
        """The head as a user would measure it: at few angles, with errors, maybe only in front."""
        if head not in self._rough:
            rng = np.random.default_rng(int(np.abs(head.responses[::40]).sum() * 100))
            labels = np.arange(0, 360, rng.choice([10, 15, 15, 15, 20, 30]))
            if rng.random() < 0.15:
                labels = labels[np.abs(wrap(labels)) <= 90]
            measured = np.round(labels + rng.normal(0, 1, len(labels))).astype(int) % 360
            spectra = head.spectra[measured]
            error = rng.normal(0, rng.uniform(0.02, 0.12), (2, *spectra.shape))
            error = (error + np.roll(error, 1, axis=-1)) * 0.7
            spectra = spectra * np.exp(error[0] + 1j * error[1])
            self._rough[head] = interpolate(labels.astype(float), spectra, "rough")
        return self._rough[head]


def _mounted(rng: np.random.Generator) -> Rig:
    """A pair on a board or on the front of a round shell, whose spacing is roughly known.

    A shell lengthens the delays, most of all in the bass. The label is still the true angle.
    """
    if rng.random() < 0.3:
        diameter, ear_azimuth = log_uniform(rng, 0.05, 0.3), rng.uniform(25, 90)
        head, spacing = sphere(diameter, ear_azimuth), diameter * np.sin(np.radians(ear_azimuth))
    else:
        spacing = log_uniform(rng, 0.03, 0.25 if rng.random() < 0.6 else 0.12)
        head = on_a_board(rng, spacing) if rng.random() < 0.7 else pair(spacing)
    stated = max(spacing * rng.choice([1, rng.uniform(0.9, 1.1)]), 0.02)
    return Rig(head, pair(stated), sine_scale=spacing / stated)


def _on_a_body(rng: np.random.Generator, body: ArrayResponses, copies: int) -> list[Rig]:
    """Pairs of a real device in several sizes. Its sources may have stood above it."""
    rigs, pairs = [], body.level_pairs(0.03)
    for ears in rng.choice(pairs, min(len(pairs), 5 * copies), replace=False).tolist():
        measured, scale = body.as_a_pair(ears), log_uniform(rng, 0.8, 1.7)
        flatness = float(np.cos(np.radians(measured.elevations.mean())))
        head = _resized(measured.head(), scale, mirrored=False)
        rigs.append(Rig(head, pair(measured.spacing * scale), sine_scale=flatness))
    return rigs


def _in_3d(path: Path) -> Rig:
    raised = {}
    for elevation in ELEVATIONS:
        ring = read_measurements(path, elevation=elevation)
        raised[elevation] = interpolate(ring.azimuths, direct_spectra(ring.responses), str(path))
    return Rig(raised[0], raised[0], raised)


def _resized(head: Head, scale: float, mirrored: bool) -> Head:
    """Scale a head's size by scaling its HRTF in frequency, and maybe swap left and right."""
    responses = head.responses[-AZIMUTHS.astype(int), ::-1] if mirrored else head.responses
    hertz = np.minimum(FREQUENCIES * scale, 7400)
    phase = -2j * np.pi * np.outer(np.arange(TAPS) - LEAD, hertz) / SAMPLE_RATE
    spectra = responses @ np.exp(phase)
    # Above the measured frequencies, only the ITD is extrapolated.
    delays = -head.delays[-AZIMUTHS.astype(int)] if mirrored else head.delays
    beyond = np.pi * np.outer(delays, FREQUENCIES * scale - hertz)
    spectra = spectra * np.exp(1j * np.stack([beyond, -beyond], axis=1))
    return Head.from_spectra(spectra * np.interp(FREQUENCIES, [7400, 8000], [1, 0.1]), head.name)
