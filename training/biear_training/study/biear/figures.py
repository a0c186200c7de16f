"""The study's metrics, in the paper's style and in ours, from counts that add up over clips."""

from collections.abc import Sequence

import numpy as np

from biear_ros.evaluation.metrics import confused, match, ratio
from biear_ros.models.sectors import SECTOR_DEG, SECTORS
from biear_ros.units import Array, wrap

Place = tuple[float, int]  # azimuth in degrees, and an index into DISTANCE_CLASSES or UNKNOWN
UNKNOWN, _EMPTY = -1, -2
COUNTS = (
    *("clips", "sources", "reports", "found", "error", "confused", "distance"),
    *("sector_presence", "sector_error", "sector_distance"),
)
RESAMPLES = 2000


def counts(said: Sequence[Place], true: Sequence[Place]) -> list[float]:
    """The COUNTS of one clip, from the reported places and the true ones."""
    reported, azimuths = (np.array([place[0] for place in x], float) for x in (said, true))
    pairs = match(azimuths, reported)
    (said_at, said_class), (true_at, true_class) = _by_sector(said), _by_sector(true)
    return [
        1,
        len(true),
        len(said),
        len(pairs),
        sum(abs(wrap(azimuths[source] - reported[report])) for source, report in pairs.items()),
        len(confused(azimuths, reported, pairs)),
        sum(true[source][1] == said[report][1] for source, report in pairs.items()),
        np.mean((said_class == _EMPTY) == (true_class == _EMPTY)),
        np.mean(np.abs(said_at - true_at)),
        np.mean(said_class == true_class),
    ]


def figures(clips: Array) -> dict[str, float]:
    """The metrics of counts [..., COUNTS]. Those named `paper_` are means over all sectors."""
    total = dict(zip(COUNTS, clips.reshape(-1, len(COUNTS)).sum(axis=0).tolist(), strict=True))
    found, sources = total["found"], total["sources"]
    return {
        "precision": ratio(found, total["reports"]),
        "recall": ratio(found, sources),
        "f1": ratio(2 * found, sources + total["reports"]),
        "error_deg": ratio(total["error"], found),
        "front_back": ratio(total["confused"], sources),
        "distance": ratio(total["distance"], sources),
        "paper_detection": total["sector_presence"] / total["clips"],
        "paper_error_deg": total["sector_error"] / total["clips"],
        "paper_distance": total["sector_distance"] / total["clips"],
    }


def differences(one: Array, other: Array) -> dict[str, tuple[float, float]]:
    """Each metric of `one` minus that of `other`, and the half-width of its 95% interval.

    Both models heard the same clips, so the bootstrap is paired.
    """
    one, other = (x.reshape(-1, len(COUNTS)) for x in (one, other))
    rng = np.random.default_rng(0)

    def apart(weights: Array) -> Array:
        first, second = (list(figures(weights @ x).values()) for x in (one, other))
        return np.subtract(first, second)

    draws = (rng.integers(len(one), size=len(one)) for _ in range(RESAMPLES))
    spread = np.std([apart(np.bincount(x, minlength=len(one))) for x in draws], axis=0)
    pairs = zip(apart(np.ones(len(one))).tolist(), (1.96 * spread).tolist(), strict=True)
    return dict(zip(figures(one), pairs, strict=True))


def _by_sector(places: Sequence[Place]) -> tuple[Array, Array]:
    """The angle within each sector, and the distance class, of the first place that is in it."""
    within, classes = np.zeros(SECTORS), np.full(SECTORS, _EMPTY)
    for azimuth, distance in reversed(places):
        sector, degrees = divmod(azimuth % 360, SECTOR_DEG)
        within[int(sector) % SECTORS], classes[int(sector) % SECTORS] = degrees, distance
    return within, classes
