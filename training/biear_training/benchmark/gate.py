"""The gate for shipping: new weights may not do worse than the shipped ones on any benchmark."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from biear_training.benchmark.results import Entry

MAX_FALL = 0.01
# These figures are shares, from 0 to 1. One that ends like another, such as `ring_found`, counts.
HIGHER_IS_BETTER = (
    *("f1", "precision", "recall", "found", "one_id", "own_id", "in_time", "within_15"),
    *("id_held", "on_target", "side_known", "given", "exact", "within_one"),
    *("one_right_event", "both_set", "mota", "turns_published", "first_words_kept"),
    *("utterances_with_the_right_id", "right", "carried", "programme_marked"),
)
LOWER_IS_BETTER = (
    *("extra", "with_speaker", "second_speaker", "false_speaker", "wrong_side", "wrong"),
    *("wrong_of_given", "word_error_rate", "false_target", "focus_errors", "strangers_named"),
    *("visitors_marked", "wrong_track"),
)


class Fall(NamedTuple):
    """A figure that has got worse."""

    name: str
    shipped: float
    new: float


def falls(shipped: Mapping[str, Entry], new: Mapping[str, Entry]) -> Iterator[Fall]:
    """The figures of the new cases that are worse by over MAX_FALL, or have become NaN."""
    for key, entry in new.items():
        for name, then in shipped[key].figures.items():
            sign = -1 if name.endswith(LOWER_IS_BETTER) else name.endswith(HIGHER_IS_BETTER)
            now = entry.figures.get(name, math.nan)
            if sign and not math.isnan(then) and not round(sign * (then - now), 4) <= MAX_FALL:
                yield Fall(f"{key}/{name}", then, now)
