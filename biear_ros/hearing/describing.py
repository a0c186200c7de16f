"""Running the describer on the audio that has just been heard."""

from collections import deque
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from biear_ros.config import ListenerConfig
from biear_ros.errors import BiearError
from biear_ros.heads.head import Head
from biear_ros.hearing import spotlight
from biear_ros.hearing.detection import sigmoid
from biear_ros.hearing.exports import open_export
from biear_ros.models.card import DESCRIBER_CHECKPOINT, read_card
from biear_ros.units import UPDATE_SAMPLES, Array, fold

INPUTS = ("frames", "summary")
_EXACTNESS_WEIGHT = 0.4
_STILL_DEG = 8.0
_OVERLAP = spotlight.SIZE - spotlight.STEP
_UPDATES = spotlight.FRAMES * spotlight.STEP // UPDATE_SAMPLES


@cache
def _silence() -> Array:
    return spotlight.cells(np.zeros((2, _OVERLAP + _UPDATES * UPDATE_SAMPLES), np.float32))


class Describing:
    """Keeps the last 1.6 s, and says what the source in any direction is."""

    def __init__(self, config: ListenerConfig, head: Head) -> None:
        default = config.describer == "default"
        path = DESCRIBER_CHECKPOINT if default else Path(config.describer).expanduser()
        self._session: Any = read_card(path).backend == "describer" and open_export(
            path, config.threads
        )
        if not self._session:
            raise BiearError(
                f"{path} is not a describer with its .onnx file beside it. Use the describer "
                "`default`, or one that biear-train has finished."
            )
        self._spotlight = spotlight.Spotlight(head)
        self._exact = not head.generic and not head.symmetric
        self.reset()

    def reset(self) -> None:
        """Forget all audio so far."""
        self._samples = np.zeros((2, _OVERLAP), np.float32)
        self._cells = _silence()
        self._unread: deque[Array] = deque(maxlen=_UPDATES + 1)
        self._turns = deque([0.0], maxlen=_UPDATES)
        self.turned = False  # within the window, which then sounds like a reverberant room

    def hear(self, audio: Array, turn: float = 0.0) -> None:
        """Take in an update [2, samples] and its turn. It is analysed only if it is needed."""
        self._unread.append(audio)
        self._turns.append(self._turns[-1] + turn)
        self.turned = max(self._turns) - min(self._turns) > _STILL_DEG

    @property
    def _window(self) -> Array:
        if self._unread:
            self._samples = np.hstack([self._samples[:, -_OVERLAP:], *self._unread])
            self._unread.clear()
            new = spotlight.cells(self._samples)[:, -spotlight.FRAMES :]
            self._cells = np.concatenate([self._cells[:, new.shape[1] :], new], axis=1)
        return self._cells

    def describe(self, azimuth: float, rivals: list[float]) -> tuple[float, Array]:
        """The probability of speech, and of each distance class. `rivals` are the other sources.

        What the classes lack of one is the probability that there is no room to judge by.
        """
        features = self._spotlight.features(self._window, azimuth, rivals)
        inputs = {name: x[None] for name, x in zip(INPUTS, features, strict=True)}
        logits = self._session.run(None, inputs)[0][0].astype(np.float64)
        classes = np.exp(logits[1:] - logits[1:].max())
        return float(sigmoid(logits[0])), classes[1:] / classes.sum()

    def ahead(self, azimuth: float) -> float:
        """A second opinion on the side: log-odds that a source here or at the mirror is ahead."""
        if not self._exact or self.turned:
            return 0.0
        return _EXACTNESS_WEIGHT * self._spotlight.exactness(self._window, fold(azimuth))
