"""The recogniser's training mixtures. They are made as spectrograms, which needs no room."""

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft
from scipy.signal import lfilter
from torch.nn import functional

from biear_ros.dsp.cues import power
from biear_ros.dsp.filters import random_gains
from biear_ros.dsp.stft import hann
from biear_ros.models.selecttsl.config import BINS, SIZE, STEP
from biear_ros.models.selecttsl.recogniser import MELS, PATCH, mel_filters
from biear_ros.units import SAMPLE_RATE, Array
from biear_training.data.corpus import excerpt
from biear_training.data.feed import Batch, Plan, stacked
from biear_training.data.prompted_config import PromptedConfig
from biear_training.data.sounds import Library

SOURCES = 3
COUNT_SHARES = (0.15, 0.55, 0.3)  # of mixtures with one, two and three sources
PROMPTS = 48
PITCHES = np.exp(np.linspace(-0.2, 0.2, 41))
Generator = np.random.Generator


def questions(
    rng: Generator,
    config: PromptedConfig,
    library: Library,
    heard: list[tuple[str, int]],
    slots: int,
) -> Plan:
    """Many `prompts`, which of the clips that are heard each has `named`, and their `embeddings`.

    Each source is asked for twice, and the other prompts are mostly of absent sounds.
    """
    labels = [label for label, _ in heard]
    asked = np.resize([*labels, *labels, *library.shuffled(rng)], PROMPTS).tolist()
    prompts = np.stack([_prompt(rng, config, library, label, heard) for label in asked])
    prompts += 0.015 * rng.standard_normal(prompts.shape, np.float32)
    unused = ((0, slots - len(heard)), (0, 0))
    named = np.pad(library.kinship(labels, asked), unused)
    embeddings = np.pad([library.whole(*clip) for clip in heard], unused)
    plan = {"embeddings": embeddings, "prompts": prompts, "named": named}
    return {name: x.astype(np.float32) for name, x in plan.items()}


def _prompt(
    rng: Generator,
    config: PromptedConfig,
    library: Library,
    label: str,
    heard: list[tuple[str, int]],
) -> Array:
    """A text, or the cue of a clip that the mixture does not hold."""
    texts, cues = library.vectors.texts[label], library.vectors.cues[label]
    text, cue, both = config.cue_shares
    pick = int(rng.random() * len(cues))
    if (label, pick) not in heard and rng.random() * (text + cue + both) < cue + both / 2:
        return cues[pick]
    return texts[int(rng.random() * len(texts))]


class MixtureSampler:
    """Draws each source's mel spectrogram, many prompts, and which source each of those names."""

    def __init__(self, config: PromptedConfig, library: Library) -> None:
        self.config, self.library = config, library
        self._frames = round(config.seconds * SAMPLE_RATE / STEP)
        self._filters = [mel_filters(MELS, pitch) for pitch in PITCHES]
        self._window = hann(SIZE).astype(np.float32)

    def draw(self, rng: Generator) -> Plan:
        """The mixture's `mels`, each source's `powers` and then the noise's, and the questions."""
        library = self.library
        labels = library.shuffled(rng)[: 1 + rng.choice(SOURCES, p=COUNT_SHARES)]
        heard = [(label, int(rng.integers(len(library.clips[label])))) for label in labels]
        mels = np.zeros((SOURCES + 1, self._frames, MELS), np.float32)
        for slot, clip in enumerate(heard):
            mels[slot] = self._heard(rng, library.clip(rng, *clip), rng.uniform(-4, 4))
        ambience = library.corpus.noise[rng.integers(len(library.corpus.noise))]
        ambience = excerpt(ambience, 2 * self._frames * STEP, rng)
        mels[-1] = self._heard(rng, ambience, -rng.uniform(15, 45))
        powers = functional.avg_pool2d(torch.from_numpy(mels), PATCH, ceil_mode=True).numpy()
        asked = questions(rng, self.config, library, heard, SOURCES)
        return {"mels": mels.sum(axis=0), "powers": powers, **asked}

    def render(self, plans: list[Plan], device: torch.device) -> Batch:
        """The device has only to stack them."""
        return stacked(plans, device)

    def _heard(self, rng: Generator, clip: Array, level_db: float) -> Array:
        """Mel powers [frames, MELS] at another pitch and pace, coloured, and with a decay."""
        hop = round(STEP * np.exp(rng.uniform(-0.3, 0.3)))
        needed = self._frames * hop + SIZE
        if len(clip) < needed:
            clip = np.pad(clip, (0, int(rng.integers(needed - len(clip) + 1))))
        signal = excerpt(clip, needed, rng)
        audible = signal.std() > 0.03  # An excerpt may be all pause.
        frames = sliding_window_view(signal, SIZE)[::hop][: self._frames]
        cells = power(fft.rfft(frames * self._window)[:, 1:])
        if rng.random() < 0.4:  # The source starts late.
            cells[: rng.integers(self._frames // 2)] = 0
        if rng.random() < 0.2:
            cells[-1 - rng.integers(self._frames // 2) :] = 0

        # A room's modes make the gain differ from bin to bin.
        gains = random_gains(rng, SIZE, 4)[1:] ** 2 * rng.gamma(4, size=BINS)
        if rng.random() < 0.3:  # A band is missing.
            low = rng.integers(BINS)
            gains[low : low + 1 + int(rng.random() * (8 + low / 2))] *= 0.02
        mels = (cells * gains.astype(np.float32)) @ self._filters[rng.integers(len(PITCHES))]
        t60 = 0.12 * 6 ** (rng.random() ** 2)
        kept = 10 ** (-6 * STEP / SAMPLE_RATE / t60)
        mels = mels + rng.uniform(0.2, 3) * lfilter([0, 1 - kept], [1, -kept], mels, axis=0)

        totals = mels.sum(axis=1)
        active = totals[totals > 0.01 * np.sum(totals**2) / (totals.sum() + 1e-20)]
        return mels * (10 ** (level_db / 10) / active.mean() if audible and len(active) else 0)
