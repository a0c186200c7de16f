"""From one rule's opinions, any of which may be wrong, to a fault that is named or is not."""

DENIALS_TO_CLEAR = 3
FADING = 0.9  # An opinion that cannot tell leaves this share of a suspicion.


class Debouncer:
    """A counter that goes up when the fault is seen, and down when it is denied.

    It is bounded, so a fault after ten good hours is named as soon as one at the start.
    `cause` is empty until the fault is named, and then keeps its words until the fault is cleared.
    """

    def __init__(self, quorum: int) -> None:
        self._quorum = quorum
        self._count = 0.0
        self.cause = ""

    def add(self, opinion: str | None) -> None:
        """Take in the cause, "" if the fault is denied, or None if the rule cannot tell."""
        if opinion is None:
            self._count *= 1 if self.cause else FADING
        elif not opinion:
            self._count = max(self._count - 1, 0)
            self.cause = self.cause if self._count else ""
        elif self.cause or round(self._count + 1) >= self._quorum:
            self._count, self.cause = DENIALS_TO_CLEAR, self.cause or opinion
        else:
            self._count += 1
