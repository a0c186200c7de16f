"""Scenes like a robot's life: a pair by a wall, speech without bass, and loud surroundings."""

from dataclasses import replace

import numpy as np

from biear_ros.dsp.filters import convolve
from biear_ros.simulation.rooms import diffuse
from biear_ros.simulation.scenes import Source, render
from biear_ros.units import UPDATE_SAMPLES, rays
from biear_training.benchmark import scenes
from biear_training.benchmark.scenes import UPDATES, Generator, Kit, Maker, Scene, load
from biear_training.benchmark.shoeboxes import Shoebox, bare_pair, turned
from biear_training.data.corpus import excerpt
from biear_training.data.signals import murmur

SPACING_M = 0.07
PAIR = f"pair:{SPACING_M}"
SAMPLES = UPDATES * UPDATE_SAMPLES


def shoebox(kit: Kit, by_a_wall: bool = False, corner_hz: float = 0) -> Maker:
    """One talker, 0.4 to 0.9 m above the pair. The truth is their lateral angle."""

    def make(rng: Generator, number: int) -> Scene:
        room = Shoebox.office(rng)
        if by_a_wall:
            room.centre[0] = rng.uniform(0.1, 0.35)
        while True:
            facing, bearing = rng.uniform(0, 360, 2)
            position = np.append(rng.uniform(1, 3) * rays(bearing)[:2], rng.uniform(0.4, 0.9))
            if room.holds(position):
                break
        room = room.reverberant(rng)
        response = room.responses(position, turned(bare_pair(SPACING_M), facing))
        signal = kit.talk(rng)
        sine = position @ rays(facing + 90) / np.linalg.norm(position)
        truth = scenes.standing(np.degrees(np.arcsin(sine)), signal)
        if corner_hz:
            signal = scenes.without_bass(signal, corner_hz)
        return Scene(scenes.mix(rng, [convolve(signal, response)], [truth]), [truth], PAIR, PAIR)

    return make


def under_a_vacuum_cleaner(kit: Kit, heads: list[str]) -> Maker:
    """One talker 5 dB under the machine, which stands at least 30° of lateral angle away."""
    rows = [row for row in kit.corpus.rows("events") if row["label"] == "vacuum cleaner"]

    def make(rng: Generator, number: int) -> Scene:
        room, azimuths = scenes.room_and_azimuths(
            rng, [1.5, 1.5], lambda x: scenes.apart_folded(x, 30)
        )
        talker, machine = (np.full(UPDATES, azimuth) for azimuth in azimuths)
        head = heads[number % len(heads)]
        scene = scenes.stage(rng, head, room, [Source(kit.talk(rng), talker, 1.5)])
        sound = excerpt(kit.corpus.decode(rows[number % len(rows)]), SAMPLES, rng)
        return scenes.with_noise(
            scene, render(Source(sound, machine, 1.5), load(head), room, rng), -5
        )

    return make


def in_a_crowd(kit: Kit, heads: list[str]) -> Maker:
    """One talker, as loud as 32 others who are heard from all around."""

    def make(rng: Generator, number: int) -> Scene:
        scene = kit.simulated(heads, (1,))(rng, number)
        halves = np.stack([murmur(rng, kit.corpus.speech, 16, SAMPLES) for _ in range(2)])
        return scenes.with_noise(scene, diffuse(load(scene.head), halves), 0)

    return make


def unbalanced(maker: Maker, decibels: float) -> Maker:
    """The same scenes with one channel turned down, the left and the right in turn."""

    def make(rng: Generator, number: int) -> Scene:
        scene = maker(rng, number)
        gains = np.roll([[1], [10 ** (-decibels / 20)]], number)
        return replace(scene, audio=scene.audio * gains)

    return make
