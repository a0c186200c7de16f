"""Wake phrases in read speech, false wakes, invented words, and the delay of a transcript."""

import time
from collections import Counter
from functools import partial
from statistics import median

import numpy as np

from biear_ros import Utterance
from biear_ros.config import TranscriberConfig
from biear_ros.simulation.data import decode
from biear_ros.units import SAMPLE_RATE, Array
from biear_ros.words.transcriber import Transcriber
from biear_ros.words.wake import words_of
from biear_training.benchmark.meeting_room import MeetingRoom
from biear_training.benchmark.protocol import Case, Figures, Settings, Suite, shares
from biear_training.benchmark.reception import HEADS, SNR_DB
from biear_training.benchmark.scenes import Generator, draw, through

PHRASES = "hey robot, Marvin, hello Pepper, okay Stretch, Jarvis, hey Turtlebot"
SMALLEST = "openai/whisper-tiny"
LEAST_LETTERS, LONGEST_SECONDS = 6, 12


def suite(settings: Settings) -> Suite:
    """The size is a number of utterances."""
    return {
        "found": Case(partial(_found, settings), 0.6),
        "false": Case(partial(_false, settings), 3),
        "not_speech": Case(partial(_not_speech, settings)),
        "delay": Case(partial(_delay, settings), 0.1),
    }


def _said(
    settings: Settings, speech: Array, rng: Generator, number: int
) -> list[tuple[float, Utterance]]:
    """The utterances from the right direction, each with how long after the speech it came."""
    room = MeetingRoom(settings, list(HEADS.values())[number % len(HEADS)], rng)
    [place] = room.places(1)
    audio = through(np.pad(speech, (SAMPLE_RATE // 2, 2 * SAMPLE_RATE)), place[1])
    level = audio[:, SAMPLE_RATE // 2 :][:, : len(speech)].std()
    updates = room.listener().push(room.recorded(audio / level, SNR_DB))
    said = [
        (update.time - 0.5 - len(speech) / SAMPLE_RATE, x)
        for update in updates
        for x in update.utterances
    ]
    return [x for x in said if room.error_deg(x[1].azimuth_deg, place[0]) <= 15]


def _found(settings: Settings, count: int) -> Figures:
    """A phrase is one or two words of a sentence's true text, the first of which is a long one."""
    corpus = settings.kit.corpus
    rows = [x for x in corpus.rows("speech_more") if x["language"] == "en" and x["text"]]
    rows = [
        x for x in rows if float(x["seconds"]) <= LONGEST_SECONDS and len(x["text"].split()) > 6
    ]

    def trial(rng: Generator, number: int) -> Counter[str]:
        row = rows[rng.integers(len(rows))]
        words = row["text"].capitalize().split()
        first = rng.choice([n for n, x in enumerate(words) if len(x) >= LEAST_LETTERS])
        phrase = " ".join(words[first : first + 1 + number % 2])
        transcriber = Transcriber(TranscriberConfig(whisper=settings.whisper, wake=phrase))
        said = _said(settings, decode(corpus.folder / row["path"]), rng, number)
        heard = [transcriber.transcribe(x.samples) for _, x in said]
        spelt = any(
            f" {' '.join(words_of(phrase))} " in f" {' '.join(words_of(x.text))} " for x in heard
        )
        return Counter(found=any(x.wake_phrase for x in heard), found_of=1, spelt=spelt, spelt_of=1)

    return shares(draw(trial, count, stream=34))


def _false(settings: Settings, count: int) -> Figures:
    """The split's utterances go straight to the transcriber, which has all of PHRASES at once."""
    transcriber = Transcriber(TranscriberConfig(whisper=settings.whisper, wake=PHRASES))
    clips = sorted(settings.kit.corpus.speech, key=len)[-count:]
    heard = list(draw(lambda _, number: transcriber.transcribe(clips[number]), len(clips)))
    return {
        "false_wakes": sum(bool(x.wake_phrase) for x in heard),
        "minutes": sum(map(len, clips)) / SAMPLE_RATE / 60,
        "phrases": len(PHRASES.split(",")),
        "dropped": float(np.mean([not x.text for x in heard])),
    }


def _not_speech(settings: Settings, count: int) -> Figures:
    transcriber, clips = (
        Transcriber(TranscriberConfig(whisper=settings.whisper)),
        settings.kit.corpus.events,
    )
    sounds = draw(
        lambda rng, _: clips[rng.integers(len(clips))][: 3 * SAMPLE_RATE], count, stream=34
    )
    return {"with_words": float(np.mean([bool(transcriber.transcribe(x).text) for x in sounds]))}


def _delay(settings: Settings, count: int) -> Figures:
    """From the end of 3 s of speech: the wait for its utterance, and Whisper's processor time."""
    transcriber = Transcriber(TranscriberConfig(whisper=SMALLEST))

    def trial(rng: Generator, number: int) -> list[float]:
        delays = []
        for wait_s, said in _said(settings, settings.kit.speech(rng, 30), rng, number)[-1:]:
            start = time.process_time()
            transcriber.transcribe(said.samples)
            delays.append(wait_s + time.process_time() - start)
        return delays

    delays = [x for each in draw(trial, count, stream=34) for x in each]
    return {"median_s": median(delays), "longest_s": max(delays)}
