"""Data association: which detection belongs to which track. The gate is here."""

import math

import numpy as np
from scipy.optimize import linear_sum_assignment

from biear_ros.tracking.settings import FRONT_BACK, GATE, PENALTIES, TURNING
from biear_ros.tracking.track_state import TrackState
from biear_ros.types import Detection
from biear_ros.units import ACTIVE_UPDATES, Array, fold, mirror, wrap


def associate(
    tracks: list[TrackState], detections: list[Detection], now: int, threshold: float, turning: bool
) -> list[tuple[int, int]]:
    """The best pairs of a track and a detection, as their indices."""
    costs = np.full((len(tracks), len(detections)), math.inf)
    for row, track in enumerate(tracks):
        bearing = track.bearing
        places = [(bearing.azimuth, bearing.side)]
        if bearing.split and bearing.side < FRONT_BACK.sure:
            places.append((bearing.other, 1 - bearing.side))
        for column, detection in enumerate(detections):
            if not turning or _fits_in_a_turn(track, detection, now):
                costs[row, column] = min(
                    _cost(track, detection, now, threshold, *x) for x in places
                )
    return assign(costs, PENALTIES.unassigned)


def assign(costs: Array, unmatched: float) -> list[tuple[int, int]]:
    """The cheapest pairing of rows with columns, where leaving a pair out costs `unmatched`."""
    rows, columns = linear_sum_assignment(np.minimum(costs, unmatched))
    return [(r, c) for r, c in zip(rows, columns, strict=True) if costs[r, c] < unmatched]


def _cost(
    track: TrackState, detection: Detection, now: int, threshold: float, azimuth: float, side: float
) -> float:
    """The angle from a track at `azimuth`, plus penalties. Outside the gate it is infinite."""
    # A walker who fell silent may have stopped there or walked on, so the track covers an arc.
    silent = min(max(now - track.heard - ACTIVE_UPDATES, 0), GATE.walk_on)
    half_arc = track.bearing.speed * silent / 2
    apart, across = (
        max(abs(wrap(x - azimuth - half_arc)) - abs(half_arc), 0)
        for x in (detection.azimuth, mirror(detection.azimuth))
    )
    across = across if detection.has_mirror else math.inf
    same_side = detection.side * side + (1 - detection.side) * (1 - side)
    cost = min(
        apart + PENALTIES.wrong_side * (1 - same_side), across + PENALTIES.wrong_side * same_side
    )
    cost += PENALTIES.faint * (2 - detection.confidence - detection.sounding)
    if not track.id:
        cost += PENALTIES.tentative
        strong_enough = detection.confidence >= threshold
    elif track.active(now):
        strong_enough = detection.confidence >= GATE.sustain * threshold
    else:
        cost += PENALTIES.returning
        strong_enough = detection.starts(threshold)
    if not strong_enough or cost >= PENALTIES.unassigned:  # `assign` would refuse such a cost.
        return math.inf
    if min(apart, across) <= math.hypot(GATE.degrees, GATE.stddevs * detection.stddev):
        return cost
    has_moved = track.active(now) and detection.starts(threshold)
    return cost if has_moved and _may_have_come(track, detection) else math.inf


def _may_have_come(track: TrackState, detection: Detection) -> bool:
    """A track whose speed is unsure may be far from its likeliest direction."""
    sides = {detection.azimuth}
    if detection.has_mirror:
        sides.add(mirror(detection.azimuth))
    reach = GATE.stddevs * detection.stddev
    return sum(track.bearing.probability_near(x, reach) for x in sides) >= GATE.probability


def _fits_in_a_turn(track: TrackState, detection: Detection, now: int) -> bool:
    """During a turn, a detection must come from the track's very place."""
    bearing = track.bearing
    unsure = bearing.side < FRONT_BACK.sure
    if track.id:
        if unsure and abs(bearing.turned) < TURNING.telling_degrees:
            return False
        # An echo must neither wake a track nor decide its side.
        if (unsure or not track.active(now)) and not detection.clear:
            return False
    places = [bearing.azimuth, bearing.other] if unsure else [bearing.azimuth]
    apart = min(abs(fold(x) - fold(detection.azimuth)) for x in places)
    return apart <= TURNING.gate_degrees + detection.stddev + 2 * abs(bearing.speed)
