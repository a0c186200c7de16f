"""From an utterance to its words, and whether they hold a wake phrase."""

import math
import zlib
from typing import NamedTuple

from biear_ros.config import TranscriberConfig
from biear_ros.models.whisper import Encoded, Reading, Whisper
from biear_ros.units import Array
from biear_ros.words.wake import phrases_of, unlikeness, words_of

# Whisper invents words for noise. It then doubts them, or repeats itself, which compresses well.
NO_SPEECH, DOUBTFUL_LOG_PROBABILITY, LEAST_LOG_PROBABILITY = 0.35, -0.6, -2.0
REPETITIVE = 2.4
# These are a wake phrase's unlikeness. Past SIMILAR, it must also make Whisper that much surer.
SAME, SIMILAR, UNLIKE = 0.1, 0.4, 0.75
MAX_REREADINGS = 2


class Words(NamedTuple):
    """The text is empty for what is not speech."""

    text: str = ""
    language: str = ""
    confidence: float = 0.0
    wake_phrase: str = ""


class Transcriber:
    """It takes about a second of one core for an utterance, however short that is."""

    def __init__(self, config: TranscriberConfig) -> None:
        self._phrases = phrases_of(config.wake)
        self._whisper = Whisper(config.whisper, config.language, config.threads)

    def transcribe(self, samples: Array) -> Words:
        """Read up to 30 s of mono audio at 16 kHz."""
        if not samples.any():
            return Words()
        clip = self._whisper.encode(samples)
        reading = self._whisper.read(clip)
        if not _is_speech(reading):
            return Words()
        confidence = math.exp(reading.log_probability)
        return Words(reading.text, clip.language, confidence, self._wake_phrase(clip, reading))

    def _wake_phrase(self, clip: Encoded, reading: Reading) -> str:
        """If some words only sound like a phrase, Whisper listens again, knowing that phrase."""
        nearest = sorted((unlikeness(x, reading.text), x) for x in self._phrases)
        for apart, phrase in nearest[:MAX_REREADINGS]:
            if apart <= SAME:
                return phrase
            if apart <= UNLIKE:
                again = self._whisper.read(clip, hint=phrase)
                gain = again.log_probability - reading.log_probability
                if unlikeness(phrase, again.text) <= SAME and gain >= apart - SIMILAR:
                    return phrase
        return ""


def _is_speech(reading: Reading) -> bool:
    text = reading.text.encode()
    least = DOUBTFUL_LOG_PROBABILITY if reading.no_speech > NO_SPEECH else LEAST_LOG_PROBABILITY
    is_repetitive = len(text) > REPETITIVE * len(zlib.compress(text))
    return bool(words_of(reading.text)) and reading.log_probability >= least and not is_repetitive
