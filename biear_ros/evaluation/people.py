"""Scoring who spoke when, against the names in a table of truth."""

from collections import Counter
from typing import Any
from unicodedata import normalize

import numpy as np
from scipy.optimize import linear_sum_assignment

from biear_ros.evaluation.log import Log
from biear_ros.evaluation.metrics import ratio
from biear_ros.evaluation.scorecard import Scorecard
from biear_ros.units import UPDATE_SECONDS


def score_people(heard: Log, card: Scorecard | None, names: list[str]) -> dict[str, Any] | None:
    """The figures `people` of metrics.json. `names` are those of the truth's ids, if it has any.

    An enrolled name must be the truth's. Any other label stands for the one whom it fits best.
    """
    if not heard.people:
        return None
    spoken = Counter(name for name, _ in heard.people.values())
    figures = {"seconds": {name: round(x * UPDATE_SECONDS, 1) for name, x in spoken.most_common()}}
    if not card or not names:
        return figures
    counts: Counter[tuple[str, tuple[str, bool] | None]] = Counter()
    for true, report in card.matches():
        counts[names[true["id"]], heard.people.get((report["update"], report["id"]))] += 1
    given = {(name, said): x for (name, said), x in counts.items() if said}
    right = sum(
        x for (name, (said, enrolled)), x in given.items() if enrolled and _same(said, name)
    )
    labels = sorted({said for _, (said, enrolled) in given if not enrolled})
    shared = np.array([[counts[x, (label, False)] for label in labels] for x in names])
    right += int(shared[linear_sum_assignment(shared, maximize=True)].sum())
    total = sum(given.values())
    return figures | {"given": ratio(total, counts.total()), "right": ratio(right, total)}


def _same(said: str, true: str) -> bool:
    return normalize("NFKC", said).casefold() == true
