"""Scoring reported directions against the truth, update by update."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from biear_ros.hearing.tracking import assign
from biear_ros.units import Array, fold, wrap

TOLERANCE_DEG = 10.0
# In updates of 100 ms:
ONSET_GRACE = 5
END_GRACE = 13
PAUSE = 10  # a shorter silence does not end a source


@dataclass(frozen=True)
class Truth:
    """One source: its azimuth at the end of each update, and whether it sounds in that update."""

    azimuths: Array
    sounding: Array

    def spells(self) -> list[tuple[int, int]]:
        """First update of each spell of activity, and the one after its last."""
        heard = np.flatnonzero(self.sounding)
        runs = np.split(heard, np.flatnonzero(np.diff(heard) > PAUSE) + 1)
        return [(int(run[0]), int(run[-1]) + 1) for run in runs if len(run)]

    def masks(self) -> tuple[Array, Array]:
        """The updates in which a report is owed, and those in which one is allowed."""
        owed, allowed = np.zeros((2, len(self.sounding)), bool)
        for start, end in self.spells():
            owed[start + ONSET_GRACE : end] = True
            allowed[start : end + END_GRACE] = True
        return owed, allowed


@dataclass
class Score:
    """Counts over any number of scenes."""

    folded: bool = False  # forgive confusions of front and back
    tolerance: float = TOLERANCE_DEG
    misses: int = 0
    false_reports: int = 0
    errors: list[float] = field(default_factory=list)  # of each owed source that was found

    def add(
        self, reports: Sequence[Sequence[float] | None], truths: Sequence[Truth]
    ) -> list[dict[int, int]]:
        """Score a scene from the azimuths reported in each update (None skips an update).

        Returns, for each update, which report was matched to which source: {source: report}.
        """
        masks = [truth.masks() for truth in truths]
        pairings: list[dict[int, int]] = []
        for update, reported in enumerate(reports):
            pairings.append({})
            if reported is None:
                continue
            owed = np.array([mask[0][update] for mask in masks], bool)
            allowed = np.array([mask[1][update] for mask in masks], bool)
            true, said = np.array([t.azimuths[update] for t in truths]), np.array(reported, float)
            if self.folded:
                true, said = fold(true), fold(said)
            errors = np.abs(wrap(true[:, None] - said))
            fits = (errors <= self.tolerance) & allowed[:, None]
            # As many owed sources as can be, then as many others, then the least error.
            costs = np.where(fits, errors + 1e3 * ~owed[:, None], np.inf)
            pairs = assign(costs, unmatched=2e3)
            found = [float(errors[pair]) for pair in pairs if owed[pair[0]]]
            self.errors += found
            self.misses += int(owed.sum()) - len(found)
            self.false_reports += len(said) - len(pairs)
            pairings[-1] = dict(pairs)
        return pairings

    @property
    def precision(self) -> float:
        """NaN if nothing was reported."""
        return _ratio(len(self.errors), len(self.errors) + self.false_reports)

    @property
    def recall(self) -> float:
        """NaN if nothing was owed."""
        return _ratio(len(self.errors), len(self.errors) + self.misses)

    @property
    def f1(self) -> float:
        """NaN if nothing was owed and nothing reported."""
        return _ratio(2 * len(self.errors), 2 * len(self.errors) + self.misses + self.false_reports)

    @property
    def mota(self) -> float:
        """MOTA*, which does not count changes of id. NaN if nothing was owed."""
        return 1 - _ratio(self.misses + self.false_reports, len(self.errors) + self.misses)

    @property
    def error(self) -> float:
        """Mean error of the matched reports, in degrees."""
        return _ratio(sum(self.errors), len(self.errors))


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else float("nan")
