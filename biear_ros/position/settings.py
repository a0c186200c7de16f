"""The settings of triangulation. Angles are degrees."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Parallax:
    """How the bearings from a base that drives give a position."""

    lag_updates: int = 1  # A detection tells where the source was heard from this long ago.
    step_m: float = 0.1  # The detections from within this distance,
    step_degrees: float = 4.0  # and from within this turn,
    sightings: int = 30  # make one sighting. This many are kept.
    baseline_m: float = 1.0  # The sightings must lie this far apart.
    # A sighting's error has a fixed part, and a share of the detections' own standard deviation.
    error_degrees: float = 1.2
    stddevs: float = 0.5
    error_sine: float = 0.01  # Near a pair's axis, the error is one of the angle's sine.
    weight: float = 0.2  # A detection's errors are much alike from one sighting to the next.
    onset_weight: float = 100.0  # This is the log-likelihood of a perfect fit to many onsets,
    enough_onsets: float = 40.0  # and onsets of this weight give half of it.
    # A mouth may be this far above or below a pair, with these probabilities.
    heights_m: tuple[float, ...] = (0.1, 0.55, 1.0)
    height_shares: tuple[float, ...] = (0.6, 0.25, 0.15)
    # All sightings share an error in range, from the odometry, and one in direction.
    shared_range: float = 0.1
    shared_degrees: float = 1.5
    widest: float = 0.45  # No position is given whose stddev exceeds this share of its distance.
    # A source has moved if it strays so far, in this many updates, while the head stands still,
    stray_degrees: float = 2.5
    strays: int = 3
    misfit: float = 2.0  # or if no place fits the sightings better than this mean χ²,
    onset_share: float = 0.95  # or has this share of the onsets' best response.
    after_moving: int = 30  # It then needs this many sightings for a position.
    # A walker's bearing mostly changes faster than parallax would make it, so they seem nearer than
    # they sound. These bound how far a place may be from the distance that is heard.
    max_stddevs_nearer: float = 1.5
    max_stddevs_farther: float = 3.0


PARALLAX = Parallax()
