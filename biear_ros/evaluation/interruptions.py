"""Scoring interruptions against the talkers who truly began while the robot sounded."""

from statistics import median
from typing import Any

import numpy as np

from biear_ros.evaluation.log import Log
from biear_ros.evaluation.metrics import ratio
from biear_ros.units import ACTIVE_UPDATES, UPDATE_SECONDS, Array, fold, wrap

WITHIN_UPDATES, WITHIN_DEG = 10, 15.0


def score_interruptions(heard: Log, true: Array | None, yaw_deg: float) -> dict[str, Any] | None:
    """The figures `interruptions` of metrics.json, or None without a reference. `true` has ROW."""
    sounding = np.array(heard.robot_sounding, bool)
    if not sounding.any():
        return None
    seconds, raised = float(sounding.sum()) * UPDATE_SECONDS, heard.interruptions
    figures = {"robot_seconds": round(seconds, 1), "raised": len(raised)}
    if true is None:
        return figures
    talk = true[true["sounds"]]

    def explains(rows: Array, update: int, azimuth_deg: float) -> bool:
        """Front and back are folded."""
        near = rows[(rows["update"] <= update) & (rows["update"] >= update - WITHIN_UPDATES)]
        apart = fold(wrap(near["azimuth"] - yaw_deg)) - fold(wrap(azimuth_deg - yaw_deg))
        return bool(np.any(np.abs(apart) <= WITHIN_DEG))

    # A talker interrupts if the robot has sounded within the second before, and does again.
    onsets, delays = [], []
    for id_ in np.unique(talk["id"]):
        own = talk[talk["id"] == id_]
        updates = own["update"].astype(int)
        for index in np.flatnonzero(np.diff(updates, prepend=-np.inf) > 1):
            first = updates[index]
            before, after = sounding[max(first - ACTIVE_UPDATES, 0) : first], sounding[first:]
            if before.any() and after[: WITHIN_UPDATES // 2].any():
                onsets.append(first)
                hits = [
                    x - first + 1 for x, azimuth in raised if explains(own[[index]], x, azimuth)
                ]
                delays += hits[:1]
    false = sum(not explains(talk, *x) for x in raised)
    return figures | {
        "occurrences": len(onsets),
        "hits": len(delays),
        "recall": ratio(len(delays), len(onsets)),
        "false_alarms": false,
        "false_alarms_per_hour": ratio(3600 * false, seconds),
        "median_delay_ms": round(100 * median(delays)) if delays else float("nan"),
    }
