"""Everybody whose voice is known, enrolled or not, and which of them a take is from."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from biear_ros.people.people_file import LABEL, MAX_PEOPLE, Enrolled
from biear_ros.people.plda import Plda, Take
from biear_ros.units import Array

MAX_LEARNED = 8  # A voiceprint rests on its enrolment and on this many of the latest sure takes.
# A person's prior grows with their turns, as in a Chinese restaurant process. A stranger and an
# enrolment count as this many turns.
STRANGER_TURNS, ENROLLED_TURNS = 9.0, 6.0
LEAST_STRANGERS = 0.4  # for each turn by somebody who is known


@dataclass(eq=False)
class Person:
    """`enrolled` holds the takes of their enrolment, if they have a name."""

    name: str
    enrolled: list[Take] = field(default_factory=list)
    learned: list[Take] = field(default_factory=list)
    voiceprint: Array = field(default_factory=lambda: np.zeros(0))


class Guess(NamedTuple):
    """The likeliest of the known people, their probability, and that of a stranger."""

    person: Person | None
    probability: float
    stranger: float
    best_ratio: float  # the highest log-ratio of any of them, whatever their priors


class Gallery:
    """Of those who are not enrolled, it keeps the MAX_PEOPLE who have spoken last."""

    def __init__(self, plda: Plda) -> None:
        self._plda = plda
        self.people: list[Person] = []  # The one who has spoken last is at the end.
        self._labels = 0

    def guess(
        self, take: Take, odds_here: Mapping[Person, float], elsewhere: Collection[Person]
    ) -> Guess:
        """`odds_here` multiply some priors. Who talks `elsewhere` is out."""
        if not self.people:
            return Guess(None, 0.0, 1.0, -np.inf)
        priors = np.array([len(x.learned) + ENROLLED_TURNS * bool(x.enrolled) for x in self.people])
        # However many are known, a stranger stays likely.
        strangers = max(STRANGER_TURNS, LEAST_STRANGERS * priors.sum())
        priors *= [odds_here.get(x, 1.0) for x in self.people]
        ratios = self._plda.log_ratios(take, np.array([x.voiceprint for x in self.people]))
        ratios[[x in elsewhere for x in self.people]] = -np.inf
        *known, stranger = softmax(np.append(np.log(priors) + ratios, np.log(strangers)))
        best = int(np.argmax(known))
        return Guess(self.people[best], float(known[best]), float(stranger), float(ratios.max()))

    def add_stranger(self, take: Take) -> Person:
        """A new person, with a label that is never used again."""
        self._labels += 1
        self.people.append(person := Person(LABEL.format(self._labels)))
        self.learn(person, take)
        if len(strangers := [x for x in self.people if not x.enrolled]) > MAX_PEOPLE:
            self.people.remove(strangers[0])
        return person

    def learn(self, person: Person, take: Take, in_place_of: Take | None = None) -> None:
        """Improve a voiceprint with a take that is surely theirs."""
        if person in self.people:
            others = [x for x in person.learned if x is not in_place_of]
            person.learned = [*others, take][-MAX_LEARNED:]
            person.voiceprint = self._plda.voiceprint(person.enrolled, person.learned)
            self.people.remove(person)
            self.people.append(person)

    def follow(self, enrolled: Enrolled) -> None:
        """Have exactly these people enrolled. Nothing stays of one who no longer is."""
        self.people = [x for x in self.people if not x.enrolled or x.name in enrolled]
        by_name = {x.name: x for x in self.people}
        for name, takes in enrolled.items():
            if name not in by_name:
                self.people.insert(0, by_name.setdefault(name, Person(name)))
            person = by_name[name]
            person.enrolled = takes
            person.voiceprint = self._plda.voiceprint(takes, person.learned)
