"""The frozen CLAP model, which embeds texts and sounds as unit vectors in one space."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from biear_ros.config import CLAP_HUB_NAME
from biear_ros.models import clap_files, clap_folder
from biear_ros.models.clap_mel import CLIP_SAMPLES, decibels
from biear_ros.models.clap_text import TextEncoder, tokenizer
from biear_ros.models.onnx_twin import open_session
from biear_ros.units import SAMPLE_RATE, Array

__all__ = ["CLIP_SAMPLES", "SIZE", "Clap", "unit"]

SIZE = 512


class Clap:
    """CLAP's text and audio encoders. `name` is a name on the Hugging Face hub, or a folder."""

    def __init__(self, name: str = CLAP_HUB_NAME, threads: int = 1) -> None:
        self._folder = folder = clap_files.locate(name)
        self._read: dict[str, Array] = {}
        with clap_files.loading(folder):
            audio, text = clap_folder.encoders(folder)
            self._audio = open_session(audio, threads)
            self._text = TextEncoder(text)
            self._token_ids = tokenizer((folder / clap_files.TOKENIZER).read_text("utf-8"))

    def texts(self, texts: list[str]) -> Array:
        """The embeddings [texts, SIZE] of some texts. Each call reads the encoder from disk."""
        vectors = dict(self._read)
        if new := [text for text in dict.fromkeys(texts) if text not in vectors]:
            with clap_files.loading(self._folder):
                encoded = self._text([self._token_ids(text) for text in new])
            vectors.update(zip(new, unit(encoded), strict=True))
        return np.array([vectors[text] for text in texts], np.float32).reshape(-1, SIZE)

    @contextmanager
    def reading(self, texts: list[str]) -> Iterator[None]:
        """Encode some texts together. Inside the block, `texts` answers for them at once."""
        self._read = dict(zip(texts, self.texts(texts), strict=True))
        try:
            yield
        finally:
            self._read = {}

    def sound(self, signal: Array, range_db: float = 200.0) -> Array:
        """The embedding [SIZE] of mono audio at 16 kHz, of any length and level.

        The spectrogram is floored at `range_db` below its loudest cell.
        """
        count = -(-len(signal) // CLIP_SAMPLES)
        starts = np.linspace(0, max(len(signal) - CLIP_SAMPLES, 0), count).astype(int)
        clips = [signal[start : start + CLIP_SAMPLES] for start in starts]
        vectors = [self.features(clip, range_db)[:SIZE] for clip in clips]
        weights = np.array([clip.std() + 1e-12 for clip in clips])
        return unit(weights @ np.stack(vectors)).astype(np.float32)

    def features(self, clip: Array, range_db: float = 200.0, rate: int = SAMPLE_RATE) -> Array:
        """The embedding and the inner layers [SIZE + 192 + 384 + 768] of a clip of up to 2.5 s.

        The inner layers are the mean tokens after the second stage, the third, and the last norm.
        """
        [features] = self._audio.run(None, {"decibels": decibels(clip, rate, range_db)})
        features[:SIZE] = unit(features[:SIZE])
        return features


def unit(vectors: Array) -> Array:
    """Normalise vectors to length one along the last axis."""
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-12)
