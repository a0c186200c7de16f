"""A turn: one person's speech on one track. A change of voice ends it."""

import math
from dataclasses import dataclass, field

from biear_ros.people.chunks import Chunk
from biear_ros.people.gallery import Person
from biear_ros.people.plda import Plda, Take

CHANGE_ODDS = -3.5  # Two stretches are by two people if their log-ratio is below this.
MIN_SIDE_SECONDS = 0.8  # of voice, on each side of a change
SAME_TRACK = 40.0  # The prior of somebody who has lately spoken on a track counts this many times.
REGULARS = 3  # This many people may take turns on one track.
RECENT_CHUNKS = 5  # A change is looked for before each of this many latest chunks.


@dataclass(eq=False)
class Turn:
    """`start` is a sample index. `taught` is the take that its person's voiceprint has of it."""

    start: int
    # Those who have lately spoken on this track, with how many times their priors count.
    odds_here: dict[Person, float] = field(default_factory=dict)
    chunks: list[Chunk] = field(default_factory=list)
    person: Person | None = None
    probability: float = 0.0
    taught: Take | None = None
    has_ended: bool = False
    is_overlapped: bool = False  # Another track has spoken since its last chunk.
    alone_from: int = 0  # the sample index since which no other has
    undecided: Take | None = None  # what was said on this track before, by nobody yet

    @property
    def end(self) -> int:
        """Of the speech that has been embedded."""
        return self.chunks[-1].end if self.chunks else self.start

    @property
    def take(self) -> Take:
        """All of it so far."""
        return _take(self.chunks)

    def add(self, chunks: list[Chunk]) -> None:
        """Take in the next chunks."""
        self.chunks += chunks
        if chunks and self.is_overlapped:
            self.alone_from, self.is_overlapped = self.end, False

    def evidence(self, plda: Plda) -> Take:
        """All of it, with what is undecided if that is the same voice. So short turns add up."""
        if self.undecided and plda.log_ratio_in_one_take(self.undecided, self.take) > 0:
            return Take.joined([self.undecided, self.take])
        return self.take

    def next(self, start: int, plda: Plda) -> "Turn":
        """The turn that follows it on its track, after a pause."""
        following = Turn(start, self.odds_after(SAME_TRACK))
        if not self.person:
            following.undecided = self.evidence(plda) if self.chunks else self.undecided
        return following

    def odds_after(self, own_odds: float) -> dict[Person, float]:
        """`odds_here` for the next turn, in which its own person has these odds."""
        odds = {x: SAME_TRACK for x in self.odds_here if x is not self.person}
        odds |= {self.person: own_odds} if self.person else {}
        return dict(list(odds.items())[-REGULARS:])

    def split(self, plda: Plda, has_ended: bool) -> tuple[list[Chunk], float] | None:
        """If the voice has changed, end there. Give the later chunks, and the odds of no change."""
        ratios = {}
        for index in range(max(len(self.chunks) - RECENT_CHUNKS, 1), len(self.chunks)):
            if self.chunks[index].start < self.alone_from:
                continue  # Another talker's leakage sounds like a change of voice.
            sides = _take(self.chunks[:index]), _take(self.chunks[index:])
            ratios[index] = (plda.log_ratio_in_one_take(*sides), min(x.seconds for x in sides))
        if not ratios:
            return None
        index = min(ratios, key=ratios.__getitem__)
        ratio, shorter_s = ratios[index]
        # The last chunk may hold both voices, so only the next one can show where they change.
        is_open = index == len(self.chunks) - 1 and not has_ended
        if ratio > CHANGE_ODDS or shorter_s < MIN_SIDE_SECONDS or is_open:
            return None
        self.chunks, later = self.chunks[:index], self.chunks[index:]
        return later, math.exp(ratio)


def _take(chunks: list[Chunk]) -> Take:
    return Take.joined([Take(x.embedding, x.seconds) for x in chunks])
