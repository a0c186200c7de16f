"""Where `biear simulate` puts its sources: before measured responses, or in a simulated room."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from biear_ros.dsp.filters import convolve
from biear_ros.errors import BiearError
from biear_ros.microphones.array import MicArray
from biear_ros.microphones.array_loading import load_array
from biear_ros.microphones.loading import load_head
from biear_ros.microphones.sofa import read_array, read_measurements
from biear_ros.models.card import stored_generic_head
from biear_ros.paths import user_path
from biear_ros.simulation.driving import CLEARANCE_M, REACH_M
from biear_ros.simulation.rooms import Receivers, Room, random_room
from biear_ros.simulation.scenes import Source, render
from biear_ros.units import UPDATE_SAMPLES, UPDATE_SECONDS, Array, wrap

APART_DEG = 20.0
SPEEDS = (8.0, 25.0)  # of a moving source, in degrees a second
COARSEST_DEG = 16.0  # between the measured directions that a source moves through
_TRIES = 300
Route = tuple[Array, float]  # the azimuth at the end of each update, and the distance


class Modelled:
    """A head in one simulated room, or in free field if `t60` is 0."""

    def __init__(self, head: Receivers, t60: float, rng: np.random.Generator) -> None:
        self.head = head
        self.channels = head.channels if isinstance(head, MicArray) else (0, 1)
        self.channel_count = max(max(self.channels) + 1, getattr(head, "channel_count", 0))
        self.room: Room | None = None
        if t60:
            size = np.array([rng.uniform(6.5, 9), rng.uniform(5.5, 7), rng.uniform(2.6, 3.2)])
            place = np.append(size[:2] * rng.uniform(0.4, 0.6, 2), 1.4)
            self.room = replace(random_room(rng, (t60, t60)), size=size, listener=place)

    def route(self, rng: np.random.Generator, updates: int, moving: bool) -> Route | None:
        """Draw a random route, or give None if it would leave the room."""
        speed = moving * rng.choice([-1, 1]) * rng.uniform(*SPEEDS)
        azimuths = rng.uniform(-180, 180) + speed * UPDATE_SECONDS * np.arange(updates)
        distance = rng.uniform(0.6, 3.2)
        inside = not self.room or all(self.room.holds(x, distance) for x in set(azimuths[::4]))
        return (azimuths, distance) if inside else None

    def render(self, signal: Array, route: Route, yaws: Array, rng: np.random.Generator) -> Array:
        """Render a source at the ears [ears, samples] of a head that has these yaws."""
        return render(Source(signal, *route), self.head, self.room, rng, yaws)


class Measured:
    """A SOFA file's responses, used whole. A moving source steps from each to the next."""

    def __init__(self, path: Path, receivers: tuple[int, ...], moving: bool) -> None:
        array = read_array(path, receivers)
        # The generic head, or the array's direct sound, renders the noise and the robot's sounds.
        self.head: Receivers = array or stored_generic_head()
        self.room = None
        receivers = receivers or (tuple(range(len(array.channels))) if array else ())
        self.channels = array.channels if array else (0, 1)
        self.channel_count = max(self.channels) + 1
        self._measured = measured = read_measurements(path, receivers)
        # A response's arc lists all responses at its distance, starting after their widest gap.
        self._arcs: list[Array] = []
        for distance in measured.distances:
            ring = np.flatnonzero(np.abs(np.log(measured.distances / distance)) < 0.08)
            ring = ring[np.argsort(measured.azimuths[ring])]
            gaps = np.diff(measured.azimuths[ring], append=measured.azimuths[ring[0]] + 360)
            self._arcs.append(np.roll(ring, -1 - int(gaps.argmax())))
        steps = np.diff(measured.azimuths[max(self._arcs, key=len)]) % 360
        if moving and not (len(steps) and 0 < np.median(steps) <= COARSEST_DEG):
            raise BiearError(
                f"{path} has too few directions for a moving source. Use --scene static, or a "
                f"file with one every {COARSEST_DEG - 1:.0f}°."
            )
        # The leading silence is skipped, so that the sound arrives when the truth says it does.
        self._skip = max(int(np.abs(measured.responses).max(axis=1).argmax(axis=1).min()) - 32, 0)

    def route(self, rng: np.random.Generator, updates: int, moving: bool) -> Route | None:
        """Draw a random route, which turns back where the measured directions end."""
        index = rng.integers(len(self._arcs))
        arc = self._measured.azimuths[self._arcs[index]]
        along = (arc - arc[0]) % 360
        speed = moving * rng.choice([-1, 1]) * rng.uniform(*SPEEDS)
        place = (self._measured.azimuths[index] - arc[0]) % 360
        places = place + speed * UPDATE_SECONDS * np.arange(updates)
        if 0 < along[-1] < 360 - COARSEST_DEG:
            places = along[-1] - np.abs(places % (2 * along[-1]) - along[-1])
        nearest = np.abs(wrap(places[:, None] - along)).argmin(axis=1)
        return arc[nearest], float(self._measured.distances[index])

    def render(self, signal: Array, route: Route, yaws: Array, rng: np.random.Generator) -> Array:
        """Render a source at the ears [ears, samples] of a head that has these yaws."""
        measured, (azimuths, distance) = self._measured, route
        if yaws.any():
            azimuths = self._nearest(
                azimuths - (yaws + np.append(yaws[0], yaws[:-1])) / 2, distance
            )
        ears = np.zeros((len(self.channels), len(signal)), np.float32)
        centres = (np.arange(len(azimuths)) + 0.5) * UPDATE_SAMPLES
        for azimuth in np.unique(azimuths):
            apart = 1e3 * np.abs(measured.azimuths - azimuth) + abs(measured.distances - distance)
            share = np.interp(np.arange(len(signal)), centres, azimuths == azimuth)
            heard = np.flatnonzero(share)
            response = measured.responses[apart.argmin(), :, self._skip :]
            span = slice(heard[0], heard[-1] + response.shape[-1])
            ears[:, span] += convolve((signal * share)[span].astype(np.float32), response)
        return ears

    def _nearest(self, azimuths: Array, distance: float) -> Array:
        ring = self._measured.azimuths[
            self._arcs[np.abs(self._measured.distances - distance).argmin()]
        ]
        apart = np.abs(wrap(azimuths[:, None] - ring))
        if apart.min(axis=1).max() > COARSEST_DEG / 2:
            raise BiearError(
                "These responses lack directions that a turning head needs. Add --t60 0.35, "
                "which puts their head into a simulated room."
            )
        return ring[apart.argmin(axis=1)]


Stage = Modelled | Measured


def open_stage(
    name: str, receivers: tuple[int, ...], t60: float | None, moving: bool, rng: np.random.Generator
) -> Stage:
    """Use a SOFA file as measured, unless `t60` is given. Any other head is put in a room."""
    if t60 is None and user_path(name).is_file():
        return Measured(user_path(name), receivers, moving)
    head = load_array(name, receivers) or load_head(name, receivers, stored_generic_head())
    return Modelled(head, 0.35 if t60 is None else t60, rng)


def routes(
    stage: Stage, rng: np.random.Generator, updates: int, moving: list[bool], driving: bool = False
) -> list[Route]:
    """Draw a route for each source. They start APART_DEG apart, and moving ones may cross."""
    chosen: list[Route] = []
    for _ in range(_TRIES * len(moving)):
        if len(chosen) == len(moving):
            break
        route = stage.route(rng, updates, moving[len(chosen)])
        if route and driving and not _clear_of_the_track(route):
            continue
        if route and all(abs(wrap(route[0][0] - x[0][0])) >= APART_DEG for x in chosen):
            chosen.append(route)
    if not chosen and moving:
        raise BiearError("No source fits into the room. Try another --seed.")
    return chosen


def places_of(route: Route) -> Array:
    """A route as complex numbers: metres ahead of the listener, and i to its left."""
    return route[1] * np.exp(1j * np.radians(route[0]))


def _clear_of_the_track(route: Route) -> bool:
    places = places_of(route)
    return bool(np.abs(places - places.real.clip(-REACH_M, REACH_M)).min() >= CLEARANCE_M)
