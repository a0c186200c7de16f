"""Scoring distances in metres, and positions in the odometry's frame."""

from typing import Any

import numpy as np

from biear_ros.evaluation.metrics import ratio
from biear_ros.evaluation.rows import PLACE
from biear_ros.evaluation.scorecard import Scorecard
from biear_ros.position.place import ELLIPSE
from biear_ros.units import Array


def score_places(card: Scorecard, said: Array, true: Array) -> dict[str, Any]:
    """The figures `metres` and `positions` of metrics.json, from two tables of PLACE.

    Each is None if the truth does not give it.
    """
    pairs = list(card.matches())
    sources = _lookup(true, np.array([source for source, _ in pairs], card.true.dtype))
    reports = _lookup(said, np.array([report for _, report in pairs], card.reports.dtype))
    owed = _lookup(true, card.true[card.required])
    return {
        "metres": _metres(reports["metres"], sources["metres"], owed["metres"]),
        "positions": _positions(reports, sources, int(np.isfinite(owed["x"]).sum())),
    }


def _metres(said: Array, true: Array, owed: Array) -> dict[str, float] | None:
    if not len(owed := owed[np.isfinite(owed)]):
        return None
    errors = np.abs(np.log(said / true))
    errors = errors[np.isfinite(errors)]
    return {
        "given": ratio(len(errors), len(owed)),
        "median_factor": float(np.exp(_median(errors))),
        "constant_factor": float(np.exp(_median(np.abs(np.log(owed / np.median(owed)))))),
    }


def _positions(said: Array, true: Array, owed: int) -> dict[str, float] | None:
    if not owed:
        return None
    both = np.isfinite(said["x"]) & np.isfinite(true["x"])
    said, true = said[both], true[both]
    x, y = said["x"] - true["x"], said["y"] - true["y"]
    determinant = said["xx"] * said["yy"] - said["xy"] ** 2
    weighted = said["yy"] * x**2 - 2 * said["xy"] * x * y + said["xx"] * y**2
    return {
        "given": ratio(len(said), owed),
        "median_error_m": _median(np.hypot(x, y)),
        "within_ellipse": ratio(int((weighted <= ELLIPSE * determinant).sum()), len(said)),
    }


def _lookup(places: Array, rows: Array) -> Array:
    """The place of each row's update and id, with NaN where there is none."""
    found = np.zeros(len(rows), PLACE)
    found["metres"] = found["x"] = np.nan
    keys, wanted = (x["update"].astype(np.int64) * 2**32 + x["id"] for x in (places, rows))
    if len(keys):
        order = np.argsort(keys)
        index = order[np.minimum(np.searchsorted(keys[order], wanted), len(keys) - 1)]
        there = keys[index] == wanted
        found[there] = places[index[there]]
    return found


def _median(values: Array) -> float:
    return float(np.median(values)) if len(values) else float("nan")
