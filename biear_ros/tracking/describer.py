"""Runs the describer network on the last 1.6 s of audio."""

from collections import deque
from typing import Any

import numpy as np
from scipy.special import expit

from biear_ros.config import ListenerConfig
from biear_ros.errors import BiearError
from biear_ros.microphones.microphones import Ears
from biear_ros.models.card import DESCRIBER_CHECKPOINT, read_card
from biear_ros.models.io import DESCRIBER_INPUTS, FRAMES
from biear_ros.models.onnx_twin import open_export
from biear_ros.paths import user_path
from biear_ros.tracking import exact_fit
from biear_ros.tracking.directional_features import (
    HERTZ,
    SIZE,
    STEP,
    DirectionalFeatures,
    block_cells,
    cells,
)
from biear_ros.types import Block
from biear_ros.units import UPDATE_SAMPLES, Array

STILL_DEG = 8.0
_OVERLAP = SIZE - STEP
_UPDATES = FRAMES * STEP // UPDATE_SAMPLES
_SILENCE = cells(np.zeros((2, _OVERLAP + _UPDATES * UPDATE_SAMPLES), np.float32))


class Describer:
    """Keeps a window of audio, and says whether the source in any direction is speech."""

    def __init__(self, config: ListenerConfig, pair: Ears) -> None:
        self._ears, head = pair.ears, pair.head
        default = config.describer == "default"
        path = DESCRIBER_CHECKPOINT if default else user_path(config.describer)
        card = read_card(path)
        self._session: Any = card.backend == "describer" and open_export(path, config.threads)
        if not self._session:
            raise BiearError(
                f"{path} is not a describer with its .onnx file beside it. Use the describer "
                "`default`, or one that biear-train has finished."
            )
        self._features = DirectionalFeatures(head, spatial=bool(card.describer.cell_channels))
        self._measured_head = not head.generic and not head.symmetric
        self.reset()

    def reset(self) -> None:
        """Forget all audio so far."""
        self._cells = _SILENCE
        self._unread: deque[Block] = deque(maxlen=_UPDATES)
        self._yaws = deque([0.0], maxlen=_UPDATES)

    @property
    def turned(self) -> bool:
        """Whether the head turned within the window, which then sounds like a reverberant room."""
        return max(self._yaws) - min(self._yaws) > STILL_DEG

    def hear(self, block: Block) -> None:
        """Take in a block. It is analysed only if a track needs it."""
        self._unread.append(block)
        self._yaws.append(self._yaws[-1] + block.turn)

    def describe(self, azimuth: float, interferers: list[float]) -> float:
        """The probability that the source in this direction is speech."""
        return float(expit(self.logits(azimuth, interferers)[0]))

    def logits(self, azimuth: float, interferers: list[float]) -> Array:
        """The network's whole answer. Its distance classes serve only its training."""
        features = self._features(self._window(), azimuth, interferers)
        inputs = {name: x[None] for name, x in zip(DESCRIBER_INPUTS, features, strict=True)}
        return self._session.run(None, inputs)[0][0].astype(np.float64)

    def odds_ahead(self, azimuth: float) -> float:
        """The log-odds of exact_fit.py, or 0 where it cannot know."""
        if not self._measured_head or self.turned:
            return 0.0
        return exact_fit.odds_ahead(self._window(), self._features.steering, azimuth)

    def _window(self) -> Array:
        if self._unread:
            new = block_cells(self._unread, self._ears).reshape(4, -1, len(HERTZ))
            self._cells = np.concatenate([self._cells[:, new.shape[1] :], new], axis=1)
            self._unread.clear()
        return self._cells
