"""The people stage: whose voice each track and each utterance is."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from biear_ros.config import SESSION, ListenerConfig
from biear_ros.errors import BiearError
from biear_ros.models.voice_model import VoiceModel
from biear_ros.paths import user_path
from biear_ros.people.chunks import chunks_of
from biear_ros.people.gallery import Gallery, Person
from biear_ros.people.plda import Plda
from biear_ros.people.register import Register
from biear_ros.people.turns import Turn
from biear_ros.separation.utterances import Utterances
from biear_ros.types import Track, Utterance
from biear_ros.units import SAMPLE_RATE, Array

# With a lower probability the person is unknown, since to join two is worse than to split one.
SURE = 0.7
# A stranger is like nobody who is known, by this log-ratio, over this much voice.
NEW_RATIO, NEW_SECONDS = 0.7, 1.0
NEW_SECONDS_IN_MID_TURN = 3.0
AT_ONCE = SAMPLE_RATE  # Two turns that overlap by this many samples are by two people.
REFRESH_UPDATES = 10
log = logging.getLogger("biear_ros")


class PeopleStage:
    """Call `labelled` and then `follow` for each block."""

    def __init__(self, config: ListenerConfig) -> None:
        self._model = VoiceModel(config.voice_model, config.threads)
        self._plda = Plda.of(self._model)
        path = None if config.people == SESSION else user_path(config.people)
        self.register = Register(path, self._model.name, self._model.size)
        self._gallery = Gallery(self._plda)
        if path and not path.exists():
            log.warning("%s does not exist yet, so nobody is enrolled. Enrolling makes it.", path)
        self._gallery.follow(self.register.people)
        self._turns: dict[int, Turn] = {}  # the latest of each track
        self._updates, self._warning = 0, ""

    def go_on_from(self, earlier: "PeopleStage") -> None:
        """Know everybody whom a stage with the same settings knew."""
        self.register, self._gallery = earlier.register, earlier._gallery

    def follow(self, finished: Sequence[Utterance], speech: Utterances) -> tuple[Utterance, ...]:
        """The finished utterances with their people, and those that a change of voice has ended."""
        self._updates += 1
        if self._updates % REFRESH_UPDATES == 0:
            self._refresh()
        given = list(self.finish(finished))
        for id_, start in speech.starts.items():
            turn = self._turn(id_, start)
            turn.is_overlapped |= len(speech.starts) > 1
            if not self._hear(turn, speech.samples(id_, turn.end), has_ended=False):
                continue
            if following := self._following(id_, turn, has_ended=False):
                given += [_labelled(x, turn) for x in speech.end_at(id_, following.start)]
            self._judge(id_, following or turn, has_ended=False)
        return tuple(given)

    def finish(self, utterances: Sequence[Utterance]) -> tuple[Utterance, ...]:
        """Utterances that have ended, each by one person."""
        given = []
        for utterance in utterances:
            start = round(utterance.start * SAMPLE_RATE)
            turn = self._turn(utterance.id, start)
            self._hear(turn, utterance.samples[turn.end - start :], has_ended=True)
            if following := self._following(utterance.id, turn, has_ended=True):
                first, rest = np.split(utterance.samples, [following.start - start])
                cut_s = following.start / SAMPLE_RATE
                earlier = replace(utterance, end=cut_s, samples=first, continues=False)
                given.append(_labelled(earlier, turn))
                utterance, turn = replace(utterance, start=cut_s, samples=rest), following
            self._judge(utterance.id, turn, has_ended=True)
            given.append(_labelled(utterance, turn))
        return tuple(given)

    def labelled(self, tracks: Sequence[Track]) -> list[Track]:
        """The tracks with their people. It forgets the turns of all others, but for the latest."""
        latest, ids = self._latest_id, {track.id for track in tracks}
        self._turns = {id_: x for id_, x in self._turns.items() if id_ in ids or id_ == latest}
        return [self._with_person(track) for track in tracks]

    def enrol(self, name: str, track_id: int) -> str:
        """Name whoever has last spoken on a track, or with 0, on any."""
        turn = self._turns.get(track_id or self._latest_id)
        if not turn or not turn.chunks:
            who = (
                f"Nobody has spoken on track {track_id}." if track_id else "Nobody has spoken yet."
            )
            raise BiearError(f"{who} Let them talk for some seconds, and try again.")
        stranger = turn.person if turn.person and not turn.person.enrolled else None
        earlier = [x for x in stranger.learned if x is not turn.taught] if stranger else []
        name = self.register.enrol(name, [*earlier, turn.take])
        self._gallery.people = [x for x in self._gallery.people if x is not stranger]
        self._gallery.follow(self.register.people)
        person = next(x for x in self._gallery.people if x.name == name)
        for each in self._turns.values():
            if each is turn or (stranger and each.person is stranger):
                each.person, each.probability = person, 1.0
        return name

    def rename(self, name: str, new_name: str) -> None:
        """Give somebody who is enrolled another name."""
        old, new = self.register.rename(name, new_name)
        for person in self._gallery.people:
            person.name = new if person.name == old else person.name
        self._gallery.follow(self.register.people)

    def forget(self, name: str) -> None:
        """Remove all of somebody who is enrolled."""
        self.register.forget(name)
        self._follow_register()

    @property
    def _latest_id(self) -> int:
        spoken = [id_ for id_, turn in self._turns.items() if turn.chunks]
        return max(spoken, key=lambda id_: self._turns[id_].end, default=0)

    def _refresh(self) -> None:
        try:
            if self.register.refresh():
                self._follow_register()
        except BiearError as error:
            if str(error) != self._warning:
                log.warning("%s Those who were enrolled stay so.", error)
            self._warning = str(error)

    def _follow_register(self) -> None:
        self._gallery.follow(self.register.people)
        known = {None, *self._gallery.people}
        self._turns = {n: x for n, x in self._turns.items() if {x.person, *x.odds_here} <= known}

    def _turn(self, id_: int, start: int) -> Turn:
        turn = self._turns.get(id_)
        if not turn or turn.has_ended or turn.start != start:
            self._turns[id_] = turn = turn.next(start, self._plda) if turn else Turn(start)
        return turn

    def _following(self, id_: int, turn: Turn, has_ended: bool) -> Turn | None:
        """If the voice has changed, end the turn there, and go on with the next."""
        if not (change := turn.split(self._plda, has_ended)):
            return None
        later, odds = change
        self._judge(id_, turn, has_ended=True)
        self._turns[id_] = Turn(later[0].start, turn.odds_after(odds), later)
        return self._turns[id_]

    def _hear(self, turn: Turn, samples: Array, has_ended: bool) -> bool:
        chunks = list(chunks_of(self._model, samples, turn.end, has_ended))
        turn.add(chunks)
        return bool(chunks)

    def _judge(self, id_: int, turn: Turn, has_ended: bool) -> None:
        turn.has_ended = has_ended
        if not turn.chunks:
            return
        take = turn.evidence(self._plda)
        if turn.taught and turn.person:  # A stranger's first turn is theirs, however it goes on.
            self._gallery.learn(turn.person, take, in_place_of=turn.taught)
            turn.taught = take
            return
        guess = self._gallery.guess(take, turn.odds_here, self._talking_elsewhere(id_, turn))
        turn.person, turn.probability = None, 0.0
        needed_s = NEW_SECONDS if has_ended else NEW_SECONDS_IN_MID_TURN
        if guess.person and guess.probability >= SURE:
            turn.person, turn.probability = guess.person, guess.probability
            if has_ended:
                self._gallery.learn(guess.person, take)
        elif guess.best_ratio < NEW_RATIO and guess.stranger > 0.5 and take.seconds >= needed_s:
            turn.person, turn.probability = self._gallery.add_stranger(take), guess.stranger
            turn.taught = take

    def _talking_elsewhere(self, id_: int, turn: Turn) -> list[Person]:
        others = (x for other, x in self._turns.items() if other != id_)
        at_once = (x for x in others if min(x.end, turn.end) - max(x.start, turn.start) >= AT_ONCE)
        return [x.person for x in at_once if x.person]

    def _with_person(self, track: Track) -> Track:
        turn = self._turns.get(track.id)
        if not turn or not turn.person:
            return track
        is_enrolled = bool(turn.person.enrolled)
        return replace(
            track,
            person=turn.person.name,
            person_probability=turn.probability,
            enrolled=is_enrolled,
        )


def _labelled(utterance: Utterance, turn: Turn) -> Utterance:
    if not turn.person:
        return utterance
    return replace(utterance, person=turn.person.name, enrolled=bool(turn.person.enrolled))
