"""Positions from a base that drives past a talker, and no wrong ones for a talker who walks."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from biear_ros import Listener, ListenerConfig, Track
from biear_ros.dsp.filters import convolve
from biear_ros.evaluation.metrics import ratio
from biear_ros.microphones.array_loading import load_array
from biear_ros.position.place import ELLIPSE
from biear_ros.simulation import driving
from biear_ros.simulation.rooms import Room
from biear_ros.simulation.scenes import Source
from biear_ros.units import (
    SAMPLE_RATE,
    SPEED_OF_SOUND,
    UPDATE_SAMPLES,
    UPDATE_SECONDS,
    Array,
    fold,
    rays,
    wrap,
)
from biear_training.benchmark.protocol import Case, Figures, Settings, Suite
from biear_training.benchmark.scenes import Generator, Kit, draw, in_its_channels, load
from biear_training.benchmark.shoeboxes import SQUARE, Shoebox, bare_pair, turned

PAIR, SPACING_M = "pair:0.15", 0.15
PATH_M, SPEED, ODOMETRY_ERROR = 1.5, 0.3, 0.02
WAIT, AFTER = 12, 5  # The base stands for this many updates before it drives, and after.
UPDATES = WAIT + round(PATH_M / SPEED / UPDATE_SECONDS) + AFTER
STOPS = 26  # pyroomacoustics' responses are computed at this many places along the path.
ORDER = 12
AFTER_A_STOP = 60  # updates
WRONG_M = 0.75  # A position that is this far out, and outside its ellipse, is confidently wrong.


@dataclass(frozen=True)
class Pass:
    """One trial. Places are complex numbers in the room, with a value for each update."""

    head: str
    audio: Array  # [channels, samples]
    base: Array
    yaws: Array  # of the base
    talker: Array
    mounting_yaw_deg: float = 0.0


Paths = Callable[[Generator], tuple[Array, Array, Array]]  # a Pass's base, yaws and talker


def suite(settings: Settings) -> Suite:
    """The size is a number of trials."""
    makers = {
        "driving": partial(past, PAIR, 0.0),
        "driving_sideways": partial(past, PAIR, 90.0),
        "driving_array": partial(past, SQUARE, 0.0),
        "only_turning": partial(moving, PAIR, _only_turning),
    }
    for name, head in {"pair": PAIR, "array": SQUARE}.items():
        for paths in (_walker, _in_step, _after_a_stop):
            makers[f"{paths.__name__[1:]}_{name}"] = partial(moving, head, paths)
    return {name: Case(partial(_measure, settings, maker)) for name, maker in makers.items()}


def past(head: str, mounting_yaw_deg: float, kit: Kit, rng: Generator) -> Pass:
    """A talker 2 to 4 m from the middle of the path, at least 35° off its line, in a shoebox."""
    base = _path()
    while True:
        size = rng.uniform([5, 5, 2.5], [10, 8, 3.2])
        centre = np.append(rng.uniform(1.5, size[:2] - 1.5), rng.uniform(1, 1.4))
        room, heading = Shoebox(size, centre, rng.uniform(0.25, 0.7)), rng.uniform(0, 360)
        place = rng.uniform(2, 4) * rays(rng.choice([-1, 1]) * rng.uniform(35, 145))
        place[2] = rng.uniform(0, 0.5)
        if room.holds(turned(place, heading)):
            break
    array = load_array(head)
    positions = array.positions if array else bare_pair(SPACING_M)
    stops = np.outer(np.linspace(-PATH_M / 2, PATH_M / 2, STOPS), [1, 0, 0])
    microphones = stops[:, None] + turned(positions, mounting_yaw_deg)
    responses = room.responses(
        turned(place, heading), turned(microphones, heading).reshape(-1, 3), ORDER
    )
    signal = kit.speech(rng, UPDATES, 2)
    where = np.interp(np.arange(len(signal)), (np.arange(UPDATES) + 1) * UPDATE_SAMPLES, base.real)
    where = np.interp(where, stops[:, 0], np.arange(STOPS))
    heard = np.zeros((len(positions), len(signal)))
    for stop, response in enumerate(responses.reshape(STOPS, len(positions), -1)):
        share = np.maximum(1 - np.abs(where - stop), 0).astype(np.float32)
        first = round(np.linalg.norm(place - stops[stop]) / SPEED_OF_SOUND * SAMPLE_RATE)
        span = slice(int(share.nonzero()[0][0]), int(share.nonzero()[0][-1]) + response.shape[1])
        heard[:, span] += convolve((signal * share)[span], response, first)
    audio = in_its_channels(_with_hiss(rng, heard), array) if array else _with_hiss(rng, heard)
    talker = np.full(UPDATES, complex(*place[:2]))
    return Pass(head, audio, base, np.zeros(UPDATES), talker, mounting_yaw_deg)


def moving(head: str, paths: Paths, kit: Kit, rng: Generator) -> Pass:
    """In our own simulator, which can move the talker too."""
    size, centre = np.array([14.0, 12, 3]), np.array([7, 6, 1.3])
    room = Room(size, centre, rng.uniform(0, 360), rng.uniform(0.3, 0.7))
    base, yaws, talker = paths(rng)
    while np.abs(talker - base).min() < 0.55 or np.abs(talker).max() > 5.5:
        base, yaws, talker = paths(rng)
    array = load_array(head)
    source = Source(kit.speech(rng, len(base), 2), np.angle(talker, deg=True), 1.0)
    heard = driving.render_driving(source, talker, base, array or load(head), room, rng, yaws)
    audio = in_its_channels(_with_hiss(rng, heard), array) if array else _with_hiss(rng, heard)
    return Pass(head, audio, base, yaws, talker)


def _somewhere(rng: Generator, low: float, high: float) -> complex:
    return complex(rng.uniform(low, high) * np.exp(2j * np.pi * rng.random()))


def _only_turning(rng: Generator) -> tuple[Array, Array, Array]:
    still = np.zeros(UPDATES, complex)
    return still, np.linspace(0, rng.uniform(-120, 120), UPDATES), still + _somewhere(rng, 2, 4)


def _walker(rng: Generator) -> tuple[Array, Array, Array]:
    """Straight on in any direction, at 0.2 to 1 m/s."""
    seconds = UPDATE_SECONDS * (np.arange(UPDATES) - UPDATES / 2)
    return _path(), np.zeros(UPDATES), _somewhere(rng, 2, 4) + _somewhere(rng, 0.2, 1) * seconds


def _in_step(rng: Generator) -> tuple[Array, Array, Array]:
    """Against the base at its speed, or along at half of it. The bearings are a standing one's."""
    base = SPEED * UPDATE_SECONDS * (np.arange(UPDATES) - UPDATES / 2) + 0j
    side = rng.choice([-1, 1]) * np.radians(rng.uniform(35, 145))
    start = rng.uniform(1.5, 3.5) * np.exp(1j * side)
    return base, np.zeros(UPDATES), start + rng.choice([-1, 0.5]) * base


def _after_a_stop(rng: Generator) -> tuple[Array, Array, Array]:
    """The base drives past and stops. The talker then walks straight up to it, or straight off."""
    base = np.pad(_path(), (0, AFTER_A_STOP), "edge")
    first_m, last_m = ((3.0, 0.6), (1.2, 3.7))[rng.integers(2)]
    seconds = UPDATE_SECONDS * np.maximum(np.arange(len(base)) - UPDATES, 0)
    walked = np.minimum(rng.uniform(0.5, 1) * seconds / abs(last_m - first_m), 1)
    towards = np.exp(1j * rng.choice([-1, 1]) * np.radians(rng.uniform(60, 150)))
    return base, np.zeros(len(base)), base[-1] + (first_m + walked * (last_m - first_m)) * towards


def _path() -> Array:
    driven = np.clip((np.arange(UPDATES) + 1 - WAIT) * SPEED * UPDATE_SECONDS, 0, PATH_M)
    return (driven - PATH_M / 2).astype(complex)


def _with_hiss(rng: Generator, heard: Array) -> Array:
    return 0.03 * (heard / heard.std() + rng.normal(0, 0.01, heard.shape))


def follow(trial: Pass, config: ListenerConfig, error: float) -> tuple[list[Track | None], Array]:
    """The talker's track in each update, and the talker's true place in the odometry's frame."""
    drive = driving.with_odometry(trial.base, error)
    listener = Listener(replace(config, head=trial.head, mounting_yaw_deg=trial.mounting_yaw_deg))
    tracks = []
    for index, block in enumerate(np.hsplit(trial.audio, len(trial.base))):
        place, yaw = (
            drive.reported[index],
            np.degrees(drive.reported_yaw[index]) + trial.yaws[index],
        )
        listener.add_odometry((index + 1) * UPDATE_SECONDS, place.real, place.imag, yaw)
        true = np.angle(trial.talker[index] - trial.base[index], deg=True) - trial.yaws[index]
        turn, speakers = trial.mounting_yaw_deg, listener.push(block.T)[0].speakers
        near = [
            x for x in speakers if abs(fold(wrap(x.azimuth_deg - turn)) - fold(true - turn)) < 20
        ]
        tracks.append(min(near, key=lambda x: x.id, default=None))
    return tracks, drive.in_odometry(trial.talker)


def _measure(settings: Settings, make: partial[Pass], count: int) -> Figures:
    """`confidently_wrong` counts all updates with a track. The rest is of the last update."""
    errors, inside, held, wrong, sides, constants = [], [], 0, 0, 0, []
    tracked = placed = 0
    for number, trial in enumerate(draw(lambda rng, _: make(settings.kit, rng), count, stream=11)):
        tracks, true = follow(trial, settings.listener, ODOMETRY_ERROR * (-1) ** number)
        misses = [
            _miss(x, place) for x, place in zip(tracks, true, strict=True) if x and x.position_m
        ]
        wrong += sum(metres > WRONG_M and not within for metres, within in misses)
        tracked, placed = tracked + sum(map(bool, tracks)), placed + len(misses)
        last = tracks[-1]
        held += bool(last) and len({x.id for x in tracks[WAIT:] if x}) == 1
        seen = trial.talker[-1] - trial.base[-1]
        constants.append(abs(abs(seen) - 3))
        if last and not last.front_back_ambiguous:
            sides += abs(wrap(last.azimuth_deg + trial.yaws[-1] - np.angle(seen, deg=True))) < 20
        metres, within = _miss(last, true[-1]) if last and last.position_m else (np.inf, None)
        errors.append(metres)
        inside += [within] if within is not None else []
    return {
        "given": len(inside) / count,
        "median_error_m": float(np.median(errors)),  # A trial without a position counts as far out.
        "median_of_given_m": float(np.median([x for x in errors if x < np.inf] or np.nan)),
        "constant_error_m": float(np.median(constants)),
        "within_ellipse": ratio(sum(inside), len(inside)),
        "id_held": held / count,
        "side_settled": sides / count,
        "confidently_wrong": ratio(wrong, tracked),
        "wrong_of_given": ratio(wrong, placed),
    }


def _miss(track: Track, true: complex) -> tuple[float, bool]:
    """How far a track's position is from the truth, and whether its 95% ellipse holds that."""
    assert track.position_m
    assert track.position_covariance
    error = np.subtract(track.position_m, (true.real, true.imag))
    squared = error @ np.linalg.solve(np.reshape(track.position_covariance, (2, 2)), error)
    return float(np.hypot(*error)), bool(squared <= ELLIPSE)
