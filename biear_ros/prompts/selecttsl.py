"""SelectTSL as an engine: a track is a target where the model's own directions fall on it."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from biear_ros.errors import BiearError
from biear_ros.microphones.head import Head
from biear_ros.models.card import read_card
from biear_ros.models.checkpoint import load_checkpoint
from biear_ros.models.clap import SIZE, Clap
from biear_ros.models.selecttsl.model import Peaks, SelectTSL
from biear_ros.prompts.prompt import Prompt
from biear_ros.prompts.segment import TrackSegment
from biear_ros.units import Array

NEAR = 0.15  # in the sine of the angle, which is what two ears resolve: 9° ahead
SCALE, EVEN = 10.0, 0.2  # from the mean height of the peaks on a track, to log-odds


class SelectEngine:
    """It costs one pass of the model for each prompt."""

    def __init__(self, clap: str, head: Head, path: Path, threads: int = 1) -> None:
        torch.set_num_threads(threads)
        card = read_card(path)
        if card.backend != "selecttsl":
            raise BiearError(
                f"{path} is a {card.backend} model, not SelectTSL. Set `selecttsl` to `default`, "
                "or to a checkpoint from a selecttsl recipe."
            )
        model = load_checkpoint(path)[0]
        assert isinstance(model, SelectTSL)
        self._model, self.clap = model, Clap(clap, threads)
        own = model.head.numpy()
        self.warning = ""
        if np.square(own - head.responses).sum() > 0.01 * np.square(own).sum():
            trained_for = json.loads(card.recipes[-1])["prompted"]["head"] if card.recipes else "?"
            self.warning = (
                f"This SelectTSL was trained for the head {trained_for}, not {head.name}, and will "
                "miss targets. Use the prompt_engine open_vocabulary, or train it for your head."
            )

    def encode(self, prompt: Prompt) -> Array:
        """CLAP's vectors for the cue and the text. One that is not given is all zeros."""
        vectors = np.zeros((2, SIZE), np.float32)
        if prompt.cue is not None:
            vectors[0] = self.clap.sound(prompt.cue)
        if prompt.text:
            vectors[1] = self.clap.texts([prompt.text])[0]
        return vectors

    def peaks(self, audio: Array, encoded: Array) -> Peaks:
        """The paper's output: for each update of audio [2, samples], directions and heights."""
        return self._model.peaks(torch.from_numpy(audio), *torch.from_numpy(encoded))

    def score(self, segment: TrackSegment, encoded: Sequence[Array]) -> Array:
        """See PromptEngine."""
        sines, active = np.sin(np.radians(segment.azimuths[0])), segment.active[0]
        odds = []
        for prompt in encoded:
            heights = [
                max(
                    (y for x, y in peaks.items() if abs(np.sin(np.radians(x)) - sine) <= NEAR),
                    default=0,
                )
                for peaks, sine in zip(self.peaks(segment.audio, prompt), sines, strict=True)
            ]
            odds.append(SCALE * (np.array(heights)[active].mean() - EVEN))
        return np.array(odds)
