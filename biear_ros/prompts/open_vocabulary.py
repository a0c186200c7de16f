"""The default engine: CLAP hears a separated sound, and prompts compete with everyday sounds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.special import softmax

from biear_ros.models.clap import CLIP_SAMPLES, Clap, unit
from biear_ros.prompts import signature
from biear_ros.prompts.adapter import Adapter, features
from biear_ros.prompts.everyday import EverydaySounds
from biear_ros.prompts.prompt import Prompt
from biear_ros.prompts.segment import Excerpt
from biear_ros.prompts.vocabulary import Vocabulary, embedded
from biear_ros.units import Array

SHARPNESS = 30.0  # From CLAP's cosines to the log-likelihood of each kind.
SYNONYM = 0.75  # Two prompts that are this alike do not compete.
VOCAL = 0.2  # A prompt that means a kind of voice with this probability is about voices.
# These calibrate the log-odds, and were chosen on val.
EXPECTED = 60.0  # Speech is this much likelier than any other kind that a prompt does not name.
QUANTILE = 0.95  # Each text's log-odds are moved by where this share of everyday sounds lies below,
TRUST, EVEN = 0.75, 0.3  # times this weight, and by this much more.
SLOPE = 0.85  # They are then scaled, since the kinds are not as distinct as their names.
RIVALRY = 1.5  # A prompt loses this multiple of the lead that a rival has over it.
CUE_SCALE, CUE_EVEN = 12.0, 0.4
BOTH_OFFSET = 0.3


@dataclass(frozen=True)
class _Text:
    embedding: Array
    named: Array  # for each kind of the vocabulary, the probability that the text means it
    even: float = 0.0  # Its log-odds against the vocabulary are this high at a score of a half.


@dataclass(frozen=True)
class _Encoded:
    text: _Text | None
    cue: Array | None  # the mean embedding of its cues
    signature: list[Array]  # of several cues, if they are of one particular sound


class OpenVocabulary:
    """A text must beat all that it does not name, and a cue must be like the sound."""

    warning = ""

    def __init__(self, clap: Clap) -> None:
        self._clap, self._adapter, self._vocabulary = clap, Adapter(), Vocabulary()
        self._everyday = EverydaySounds(self._vocabulary)

    def encode(self, prompt: Prompt) -> _Encoded:
        """See PromptEngine."""
        text = self._text(*embedded(self._clap, [prompt.text])) if prompt.text else None
        cue = unit(np.sum([self._cue(x) for x in prompt.cues], axis=0)) if prompt.cues else None
        return _Encoded(text, cue, signature.signature(prompt.cues))

    def is_about_voices(self, encoded: _Encoded) -> bool:
        """See PromptEngine."""
        kinds = self._vocabulary
        if encoded.text and (encoded.text.named * kinds.vocal).max() > VOCAL:
            return True
        if encoded.cue is None:
            return False
        return bool(softmax(SHARPNESS * kinds.kinds @ encoded.cue) @ kinds.vocal > VOCAL)

    def score(self, segment: Excerpt, encoded: Sequence[_Encoded]) -> Array:
        """See PromptEngine. CLAP rests if all prompts have signatures."""
        sound = cache(lambda: self._sound(segment))
        tones = cache(lambda: signature.tones(segment.samples))
        texts = [x.text for x in encoded if x.text and not x.signature]
        by_text = iter(self.text_odds(sound(), texts) if texts else ())
        answers = []
        for prompt in encoded:
            if prompt.signature:
                answers.append(signature.log_odds(tones(), prompt.signature))
                continue
            odds = [next(by_text)] if prompt.text else []
            if prompt.cue is not None:
                odds.append(CUE_SCALE * (prompt.cue @ unit(sound()) - CUE_EVEN))
            answers.append(float(np.mean(odds)) + BOTH_OFFSET * (len(odds) - 1))
        return np.array(answers)

    def text_odds(self, sound: Array, texts: Sequence[_Text]) -> Array:
        """Each text's log-odds for a sound's embedding. Only a rival that leads it changes them."""
        alone = SLOPE * np.array([self._against_vocabulary(sound, x) - x.even for x in texts])
        rivalries = np.array([[_rivalry(one, other) for other in texts] for one in texts])
        return alone - RIVALRY * (rivalries * (alone - alone[:, None])).max(axis=1)

    def _text(self, embedding: Array) -> _Text:
        """Some texts fit many sounds that they do not mean, and those must fit better to match."""
        text = _Text(embedding, self._vocabulary.named_by(embedding))
        others = self._everyday.other_than(embedding, text.named)
        wrong = np.append(self._against_vocabulary(others, text), 0.0)
        return replace(text, even=TRUST * float(np.quantile(wrong, QUANTILE)) + EVEN)

    def _against_vocabulary(self, sounds: Array, text: _Text) -> Array:
        """The log-odds of the text and the kinds that it names, against all other kinds."""
        kinds = np.exp(SHARPNESS * sounds @ self._vocabulary.kinds.T)
        own = np.exp(SHARPNESS * sounds @ text.embedding) + kinds @ text.named
        expected = np.maximum(self._vocabulary.common, text.named)
        priors = expected - text.named + (1 - expected).clip(min=0) / EXPECTED
        return np.log(own / (kinds @ priors))

    def _cue(self, samples: Array) -> Array:
        clips = np.array_split(samples, -(-len(samples) // CLIP_SAMPLES))
        return unit(np.sum([x.std() * self._sound(Excerpt(x)) for x in clips], axis=0))

    def _sound(self, excerpt: Excerpt) -> Array:
        """The typical sound is taken off, because some texts fit every sound a little."""
        return self._adapter(features(self._clap, excerpt)) - self._adapter.typical


def _rivalry(one: _Text, other: _Text) -> float:
    """Prompts compete as far as they name no kind in common, as a broader one and a narrower do."""
    if one.embedding @ other.embedding >= SYNONYM:
        return 0.0
    return max(1 - float(np.minimum(one.named, other.named).sum()), 0.0)
