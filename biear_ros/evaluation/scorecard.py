"""Every figure of metrics.json, from the reports and the true sources of a whole replay."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from biear_ros.evaluation.metrics import Score, confused, match, ratio
from biear_ros.evaluation.truth import joined, segments
from biear_ros.messages import DISTANCES
from biear_ros.units import UPDATE_SECONDS, Array, fold, wrap

DIRECTION_DEG = 30  # the width of a bin
MOST_TALKERS = 4  # The last bin also counts updates with more talkers.


class Scorecard:
    """Matches reports to true sources, and computes the figures from those matches.

    For distances and ids, a report that is sure of its side belongs to the source that it hits.
    For the other reports, front and back are folded about a head that faces `yaw`.
    """

    def __init__(self, reports: Array, sounding: Array, updates: int, yaw: float = 0.0) -> None:
        runs = segments(sounding, updates)
        self.reports, self.true = reports, joined(runs)
        self._edges = np.cumsum([0, *map(len, runs)])
        self._strict, self._folded = Score(), Score(folded=True)
        # For each true row, the index of its report, or -1.
        self._match, self._folded_match = np.full((2, len(self.true)), -1)
        self._confused = 0
        order = np.argsort(self.true["update"], kind="stable")
        everything = np.arange(updates + 1)
        true_edges = np.searchsorted(self.true["update"][order], everything)
        report_edges = np.searchsorted(reports["update"], everything)
        for (a, b), (c, d) in zip(pairwise(true_edges), pairwise(report_edges), strict=True):
            if a < b or c < d:
                self._update(order[a:b], c, d, yaw)
        self.required = self.true["required"]
        self.found = self.required & (self._match >= 0)
        self.false = np.ones(len(reports), bool)
        self.false[self._match[self._match >= 0]] = False
        self._talkers = np.bincount(self.true["update"][self.required], minlength=updates)

    @property
    def folded_f1(self) -> float:
        """The F1 score with front and back folded."""
        return self._folded.f1

    def figures(self) -> dict[str, Any]:
        """The figures of metrics.json, which docs/evaluation.md defines."""
        required = int(self.required.sum())
        return {
            **self._part(self.required, self.false),
            "folded_f1": self.folded_f1,
            "front_back": ratio(self._confused, required),
            "by_direction": self._by_direction(),
            "by_talkers": self._by_talkers(),
            "distance": self._distance(),
            "tracking": self._tracking(),
        }

    def matches(self) -> Iterator[tuple[Any, Any]]:
        """Each required true row that was found with front and back folded, and its report."""
        found = self.required & (self._folded_match >= 0)
        return zip(self.true[found], self.reports[self._folded_match[found]], strict=True)

    def _update(self, rows: Array, first: int, end: int, yaw: float) -> None:
        true, required = self.true["azimuth"][rows].astype(float) - yaw, self.true["required"][rows]
        said = self.reports["azimuth"][first:end].astype(float) - yaw
        pairs, folded = (x.update(true, required, said) for x in (self._strict, self._folded))
        ambiguous = self.reports["ambiguous"][first:end]
        sure = {source: report for source, report in pairs.items() if not ambiguous[report]}
        if not sure.items() <= folded.items():  # Folding has mixed up two mirrored sources.
            folded = sure | _fold_others(true, required, said, sure)
        for matches, found in ((self._match, pairs), (self._folded_match, folded)):
            for source, report in found.items():
                matches[rows[source]] = first + report
        if len(pairs) < min(len(true), len(said)):
            self._confused += int(required[confused(true, said, pairs)].sum())

    def _part(self, sources: Array, reports: Array) -> dict[str, Any]:
        """The figures of some of the true rows and reports."""
        found = self.found & sources
        said = self.reports["azimuth"][self._match[found]].astype(float)
        errors = np.abs(wrap(said - self.true["azimuth"][found])).tolist()
        required, false = int((self.required & sources).sum()), int((self.false & reports).sum())
        score = Score(misses=required - len(errors), false_reports=false, errors=errors)
        return {
            "f1": score.f1,
            "precision": score.precision,
            "recall": score.recall,
            "error_deg": score.error,
            "owed": required,
            "misses": score.misses,
            "false_reports": false,
        }

    def _by_direction(self) -> list[dict[str, Any]]:
        true, said = (
            wrap(np.floor(x["azimuth"] / DIRECTION_DEG + 0.5) * DIRECTION_DEG)
            for x in (self.true, self.reports)
        )
        centres = range(DIRECTION_DEG - 180, 181, DIRECTION_DEG)
        return [{"azimuth_deg": x, **self._part(true == x, said == x)} for x in centres]

    def _by_talkers(self) -> list[dict[str, Any]]:
        counts = np.minimum(self._talkers, MOST_TALKERS)
        true, said = counts[self.true["update"]], counts[self.reports["update"]]
        return [
            {"talkers": n, "updates": int((counts == n).sum()), **self._part(true == n, said == n)}
            for n in np.unique(counts).tolist()
        ]

    def _distance(self) -> dict[str, Any]:
        known = self.required & (self.true["distance"] > 0)
        found = known & (self._folded_match >= 0)
        counts = np.zeros((len(DISTANCES), len(DISTANCES)), int)
        said = self.reports["distance"][self._folded_match[found]]
        np.add.at(counts, (self.true["distance"][found], said), 1)
        given = int(counts[:, 1:].sum())
        commonest = np.bincount(self.true["distance"][known], minlength=1).max()
        return {
            "accuracy": ratio(int(counts.trace()), int(known.sum())),
            "given": ratio(given, int(known.sum())),
            "exact": ratio(int(counts.trace()), given),
            "within_one": ratio(int(np.triu(np.tril(counts[1:, 1:], 1), -1).sum()), given),
            "constant_guess": ratio(int(commonest), int(known.sum())),
            "confusions": {
                true: dict(zip(DISTANCES, row, strict=True))
                for true, row in zip(DISTANCES[1:], counts[1:].tolist(), strict=True)
            },
        }

    def _tracking(self) -> dict[str, Any]:
        switches, delays, kept = 0, [], []
        last_ids: dict[int, int] = {}
        spans = [slice(*x) for x in pairwise(self._edges) if self.required[slice(*x)].any()]
        for span in spans:
            matches, source = self._folded_match[span], int(self.true["id"][span.start])
            ids = self.reports["id"][matches[(matches >= 0) & self.required[span]]].tolist()
            if ids:
                switches += sum(a != b for a, b in pairwise(ids))
                delays.append((int(np.argmax(matches >= 0)) + 1) * UPDATE_SECONDS)
                kept += [last_ids[source] == ids[0]] if source in last_ids else []
                last_ids[source] = ids[-1]
        strict = self._strict
        faults = strict.misses + strict.false_reports + switches
        return {
            "mota": 1 - ratio(faults, int(self.required.sum())),
            "id_switches": switches,
            "id_kept_after_pause": ratio(sum(kept), len(kept)),
            "spells": len(spans),
            "spells_missed": len(spans) - len(delays),
            "onset_ms": 1000 * float(np.median(delays or np.nan)),
        }


def _fold_others(true: Array, required: Array, said: Array, sure: dict[int, int]) -> dict[int, int]:
    """Match the sources and reports that are not among the `sure` pairs, folded."""
    sources = [source for source in range(len(true)) if source not in sure]
    reports = [report for report in range(len(said)) if report not in sure.values()]
    pairs = match(fold(true[sources]), fold(said[reports]), required[sources])
    return {sources[source]: reports[report] for source, report in pairs.items()}
