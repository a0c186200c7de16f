"""The pairs that take over when one of an array's microphones fails."""

from biear_ros.microphones.array import MicArray
from biear_ros.microphones.head import Head
from biear_ros.microphones.pairs import Ears, ears_of, usable_pairs


def standby_pairs(microphones: Head | MicArray) -> list[Ears]:
    """A pair takes several updates to prepare, so the stages prepare these at the start."""
    if not isinstance(microphones, MicArray):
        return []
    listening = {ear for pair in ears_of(microphones) for ear in pair.ears}
    smaller = (microphones.without(frozenset([x])) for x in sorted(listening))
    return [pair for array in smaller if usable_pairs(array) for pair in ears_of(array)]
