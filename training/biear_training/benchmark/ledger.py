"""What a listener promises of its outputs, checked as they come. Times are sample indices."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from biear_ros import Update, Utterance, Voice
from biear_ros.separation import utterances as cutting
from biear_ros.separation.stage import LIVE_DELAY, MAX_SEPARATED, Wanted
from biear_ros.units import SAMPLE_RATE, UPDATE_SAMPLES

ROUNDING = 32  # Each change of the sample rate may add half a sample, or lose it.
SURE_UPDATES = cutting.MIN_HEARD_UPDATES + 1  # A speaker heard in this many in a row has spoken.


class BrokenPromiseError(Exception):
    """The listener's outputs contradict its documentation."""


def require(kept: object, promise: str) -> None:
    """Like `assert`, which `python -O` would skip."""
    if not kept:
        raise BrokenPromiseError(promise)


def index(seconds: float) -> int:
    """The sample index of a time."""
    return round(seconds * SAMPLE_RATE)


class Ledger:
    """Give it all that one listener says, in order."""

    def __init__(self) -> None:
        self.wanted = Wanted()
        self.now = 0  # the end of the last update
        self.given: dict[int, list[tuple[int, int]]] = defaultdict(list)  # the utterances, by id
        self.continued = 0
        self._continues: set[int] = set()
        self._breaks: list[tuple[int, int]] = []  # Each lies between its two indices.
        self._talking_since: dict[int, int] = {}
        self._owed: dict[tuple[int, int], int] = {}  # An id's speech from an index to another.
        self._unwanted_until = 0  # the last break at which nobody wanted the utterances
        self._live: dict[int, list[Voice]] = {}
        self._last_id = self._last_ended_id = 0

    def add_update(self, update: Update) -> None:
        """Check an update."""
        self.now += UPDATE_SAMPLES
        require(index(update.time) == self.now, "Updates come every 100 ms.")
        require(self.wanted.utterances or not update.utterances, "Utterances come only if wanted.")
        self._check_tracks(update)
        self.add_utterances(update.utterances)
        self._check_voices(update)
        self._note_speech(update)

    def add_utterances(self, utterances: Iterable[Utterance]) -> None:
        """Check utterances."""
        for said in utterances:
            start, end, given = index(said.start), index(said.end), self.given[said.id]
            longest = index(cutting.MAX_SECONDS)
            require(0 <= start < end <= start + longest, f"{start} to {end} is a possible length.")
            require(len(said.samples) == end - start, "It has a sample for each of its times.")
            require(np.isfinite(said.samples).all(), "An utterance is finite.")
            require(not given or given[-1][1] <= start, "No sample is given twice.")
            if said.id in self._continues:
                require(given[-1][1] == start, "An utterance that continues is followed exactly.")
            spanned = [x for x, y in self._breaks if start < x and y < end]
            require(not spanned, "No utterance spans a break.")
            self._compare_with_live(said)
            given.append((start, end))
            self.continued += said.continues
            self._continues.discard(said.id)
            if said.continues:
                self._continues.add(said.id)

    def add_break(self, seconds: float, held_back: int) -> None:
        """The utterances are ended, while the resampler may have `held_back` samples."""
        earliest = index(seconds) - held_back - ROUNDING
        # Of two breaks in one pause between words, the second has no speech to give.
        if not self._breaks or self._breaks[-1][1] < self.now - cutting.TRAIL:
            for id_, since in self._sure_speakers():
                self._owed[id_, since] = max(self._owed[id_, since], earliest)
        self._breaks.append((earliest, index(seconds) + ROUNDING))
        if not self.wanted.utterances:
            self._unwanted_until, self._continues = index(seconds) + ROUNDING, set()

    def add_reset(self) -> None:
        """All tracks so far have ended."""
        self._last_ended_id, self._talking_since = self._last_id, {}

    def settle(self) -> None:
        """After `end_utterances`: all that was surely speech must have been given."""
        require(not self._continues, "An utterance that continues is followed.")
        for (id_, since), until in self._owed.items():
            reached = max(since + cutting.SMEAR, self._unwanted_until)
            for start, end in self.given[id_]:
                reached = max(reached, end) if start <= reached else reached
            require(reached >= until, f"No speech is lost, as {id_}'s is at {reached} of {until}.")
        self._owed = {x: self._owed[x] for x in self._sure_speakers()}

    def _check_tracks(self, update: Update) -> None:
        tracks = update.speakers + update.sounds
        require(len({x.id for x in tracks}) == len(tracks), "Tracks have different ids.")
        for x in tracks:
            require(x.id > self._last_ended_id, "No id is reused.")
            numbers = [x.azimuth_deg, x.azimuth_stddev_deg, x.confidence, x.speech_probability]
            numbers += (x.level_db, *(x.position_m or ()), *(x.position_covariance or ()))
            require(np.isfinite(numbers).all(), "A track is finite.")
            self._last_id = max(self._last_id, x.id)
        require(np.isfinite(update.q).all(), "Q is finite.")

    def _check_voices(self, update: Update) -> None:
        require(self.wanted.focus == bool(update.focus), "The focus comes whenever it is wanted.")
        require(self.wanted.voices or not update.voices, "Voices come only if wanted.")
        start = self.now - LIVE_DELAY - UPDATE_SAMPLES
        for voice in filter(None, (*update.voices, update.focus)):
            follows = (index(voice.start), len(voice.samples)) == (start, UPDATE_SAMPLES)
            require(follows, "Live audio has no gap and no overlap.")
            require(np.isfinite(voice.samples).all(), "Live audio is finite.")
        self._live = {x.id: [*self._live.get(x.id, ()), x] for x in update.voices}

    def _compare_with_live(self, said: Utterance) -> None:
        for voice in self._live.get(said.id, ()):
            offset = index(voice.start) - index(said.start)
            ours = said.samples[max(offset, 0) : max(offset + UPDATE_SAMPLES, 0)]
            live = voice.samples[max(-offset, 0) :][: len(ours)]
            require(np.array_equal(ours, live), "An utterance has the samples of its live voice.")

    def _note_speech(self, update: Update) -> None:
        if not self.wanted.utterances:  # Those that end now are thrown away.
            self._talking_since, self._owed, self._continues = {}, {}, set()
            return
        talking = [x.id for x in update.speakers[:MAX_SEPARATED] if x.last_heard == update.time]
        began = self.now - UPDATE_SAMPLES
        self._talking_since = {x: self._talking_since.get(x, began) for x in talking}
        for speech in self._sure_speakers():
            self._owed[speech] = max(self._owed.get(speech, 0), self.now - cutting.TRAIL)

    def _sure_speakers(self) -> list[tuple[int, int]]:
        latest = self.now - SURE_UPDATES * UPDATE_SAMPLES
        return [(id_, since) for id_, since in self._talking_since.items() if since <= latest]
