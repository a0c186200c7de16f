"""The default engine: CLAP hears a separated sound, and prompts compete with everyday sounds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from biear_ros.models.clap import CLIP_SAMPLES, Clap, unit
from biear_ros.prompts.adapter import Adapter, features
from biear_ros.prompts.prompt import Prompt
from biear_ros.prompts.segment import Excerpt
from biear_ros.prompts.vocabulary import Vocabulary, embedded
from biear_ros.units import Array

SHARPNESS = 30.0  # From CLAP's cosines to the log-likelihood of each kind.
SYNONYM = 0.75  # Two prompts that are this alike do not compete.
# These calibrate the log-odds, and were chosen on val.
EXPECTED = 60.0  # Speech, and what a prompt names, are this much likelier than any other kind.
CUE_SCALE, CUE_EVEN = 12.0, 0.4
BOTH_OFFSET = 0.3


@dataclass(frozen=True)
class _Text:
    embedding: Array
    named: Array  # for each kind of the vocabulary, the probability that the text means it


@dataclass(frozen=True)
class _Encoded:
    text: _Text | None
    cue: Array | None


class OpenVocabulary:
    """A text must beat all that it does not name, and a cue must be like the sound."""

    warning = ""

    def __init__(self, clap: Clap) -> None:
        self._clap, self._adapter, self._vocabulary = clap, Adapter(), Vocabulary()

    def encode(self, prompt: Prompt) -> _Encoded:
        """See PromptEngine."""
        text = cue = None
        if prompt.text:
            [embedding] = embedded(self._clap, [prompt.text])
            text = _Text(embedding, self._vocabulary.named_by(embedding))
        if prompt.cue is not None:
            clips = np.array_split(prompt.cue, -(-len(prompt.cue) // CLIP_SAMPLES))
            cue = unit(np.sum([x.std() * self._sound(Excerpt(x)) for x in clips], axis=0))
        return _Encoded(text, cue)

    def score(self, segment: Excerpt, encoded: Sequence[_Encoded]) -> Array:
        """See PromptEngine."""
        sound = self._sound(segment)
        texts = [prompt.text for prompt in encoded if prompt.text]
        answers = []
        for prompt in encoded:
            odds = []
            if prompt.text:
                odds.append(self._text_odds(sound, prompt.text, texts))
            if prompt.cue is not None:
                odds.append(CUE_SCALE * (prompt.cue @ unit(sound) - CUE_EVEN))
            answers.append(np.mean(odds) + BOTH_OFFSET * (len(odds) - 1))
        return np.array(answers)

    def _text_odds(self, sound: Array, text: _Text, texts: Sequence[_Text]) -> float:
        """The text and the kinds that it names, against the other kinds and the other prompts."""

        def likelihood(embeddings: Array) -> Array:
            return np.exp(SHARPNESS * embeddings @ sound)

        kinds = likelihood(self._vocabulary.kinds)
        expected = np.max([self._vocabulary.common, *(other.named for other in texts)], axis=0)
        own = likelihood(text.embedding) + text.named @ kinds
        rivals = sum(_rivalry(text, other) * likelihood(other.embedding) for other in texts)
        rivals += (expected - text.named) @ kinds
        rest = (1 - expected).clip(min=0) @ kinds / EXPECTED
        return float(np.log(own / (rivals + rest)))

    def _sound(self, excerpt: Excerpt) -> Array:
        """The typical sound is taken off, because some texts fit every sound a little."""
        return self._adapter(features(self._clap, excerpt)) - self._adapter.typical


def _rivalry(one: _Text, other: _Text) -> float:
    """Prompts compete as far as they name no kind in common, as a broader one and a narrower do."""
    if one.embedding @ other.embedding >= SYNONYM:
        return 0.0
    return max(1 - float(np.minimum(one.named, other.named).sum()), 0.0)
