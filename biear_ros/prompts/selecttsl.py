"""SelectTSL as an engine, which answers with its own directions."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from biear_ros.errors import BiearError
from biear_ros.microphones.head import Head
from biear_ros.models.card import read_card
from biear_ros.models.checkpoint import load_checkpoint
from biear_ros.models.clap import SIZE, Clap, unit
from biear_ros.models.selecttsl.model import Peaks, SelectTSL
from biear_ros.prompts.prompt import Prompt
from biear_ros.prompts.segment import Window
from biear_ros.units import Array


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
        model.use_clap(clap, threads)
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
        if prompt.cues:
            vectors[0] = unit(np.sum([self.clap.sound(cue) for cue in prompt.cues], axis=0))
        if prompt.text:
            vectors[1] = self.clap.texts([prompt.text])[0]
        return vectors

    def is_about_voices(self, encoded: Array) -> bool:
        """It cannot tell, so it hears every track."""
        return True

    def peaks(self, audio: Array, encoded: Sequence[Array]) -> list[Peaks]:
        """The paper's output for each prompt: each update's directions, with their heights."""
        cues, texts = torch.from_numpy(np.stack(encoded, axis=1))
        return self._model.peaks(torch.from_numpy(audio), cues, texts)

    def score(self, segment: Window, encoded: Sequence[Array]) -> list[Peaks]:
        """See PromptEngine."""
        return self.peaks(segment.audio, encoded)
