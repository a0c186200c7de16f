"""What a check says."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    """A `note` is no fault. All but `ok` end with the remedy."""

    verdict: Literal["ok", "note", "PROBLEM"]
    text: str
