"""Engines run a checkpoint: 100 ms of audio go in, and detections and the filters' Q come out."""

import logging
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Protocol

from biear_ros.config import ListenerConfig
from biear_ros.errors import INSTALL_TORCH, BiearError
from biear_ros.localization.peaks import detect
from biear_ros.localization.state_rotation import StateRotation
from biear_ros.microphones import steering
from biear_ros.microphones.head import Head
from biear_ros.microphones.loading import load_head
from biear_ros.models.card import (
    BASELINES,
    DEFAULT_CHECKPOINT,
    REMEDY,
    read_card,
    stored_generic_head,
)
from biear_ros.models.onnx_twin import open_export
from biear_ros.models.streaming import TOGETHER, Call, StreamingNetwork
from biear_ros.paths import user_path
from biear_ros.types import Detection
from biear_ros.units import HOP, Array

log = logging.getLogger("biear_ros")
_vote_table = lru_cache(maxsize=8)(steering.vote_table)  # An array's pairs share few spacings.


class Engine(Protocol):
    """What the listener needs of a back-end."""

    @property
    def head(self) -> Head | None:
        """None for a model that has learned its head by heart."""

    def reset(self) -> None:
        """Forget all audio so far."""

    def turn(self, degrees: float, known: list[float]) -> None:
        """The head has turned to the left. Sources whose side is sure are now at `known`."""

    def skip(self, audio: Array) -> None:
        """Leave a block unheard. The next frame begins in it, so its last samples are kept."""

    def step(self, audio: Array) -> tuple[list[Detection], Array]:
        """From audio [2, UPDATE_SAMPLES]: what is there, and Q [2, frames, bands]."""


def checkpoint_path(config: ListenerConfig) -> Path:
    """The file that the setting `model` names."""
    if config.model in ("default", "paper"):
        return DEFAULT_CHECKPOINT.with_stem(config.model)
    return user_path(config.model)


def open_engine(config: ListenerConfig, head: Head | None = None) -> Engine:
    """The checkpoint decides the back-end. Its exported twin, if it has one, spares PyTorch.

    A `head`, such as one pair of an array, takes the place of the one that the settings name.
    """
    path = checkpoint_path(config)
    backend = read_card(path).backend
    if backend in ("describer", "selecttsl"):
        raise BiearError(
            f"{path} is a {backend} model, and finds no speakers. Give it as `{backend}`."
        )
    if backend in ("separator", "fusion", "distance", "suppressor"):
        raise BiearError(f"{path} is a {backend} model, and finds no speakers. {REMEDY}")
    if backend in BASELINES:
        raise BiearError(f"{path} is a baseline, which only biear-study runs. {REMEDY}")
    if backend == "voting":
        of_an_array = head is not None
        head = head or load_head(config.head, config.head_receivers, stored_generic_head(path))
        if config.compute == "cpu":
            if session := open_export(path, config.threads):
                together = open_export(path, config.threads, TOGETHER) if of_an_array else None
                return OnnxEngine(StreamingNetwork(session, together), head)
            log.warning("%s has no ONNX twin, and is slow without. Run biear export on it.", path)
    elif config.head != "generic":
        raise BiearError(
            f"{path} is a sector model, which knows only the head that it was trained on. "
            "Leave the head unset, or use the model `default`."
        )
    try:
        from biear_ros.localization import torch_engines
    except ModuleNotFoundError as error:
        raise BiearError(
            f"The model {path} runs on PyTorch, which is not installed. Run: {INSTALL_TORCH}"
        ) from error
    return torch_engines.open_engine(path, head, config)


class OnnxEngine:
    """The voting model on ONNX Runtime."""

    def __init__(self, network: StreamingNetwork, head: Head) -> None:
        self.network = network
        self.head = head
        self._described = {
            "table": _vote_table(head)[None],
            "traits": steering.traits(head)[None],
        }
        self.reset()

    def reset(self) -> None:
        """Every state starts at zero."""
        self._state = self.network.initial_state()
        self._rotation = StateRotation()

    def turn(self, degrees: float, known: list[float]) -> None:
        """See Engine."""
        state = {name.removeprefix("state_"): x for name, x in self._state.items()}
        self._rotation.turn(degrees, known, state)

    def skip(self, audio: Array) -> None:
        """See Engine."""
        self._state["state_samples"] = audio[None, :, -HOP:].copy()

    def step(self, audio: Array) -> tuple[list[Detection], Array]:
        """See Engine."""
        return self.answer(self.network.step(*self.call(audio)))

    def call(self, audio: Array) -> Call:
        """What the network needs for a step."""
        return Call({"audio": audio[None], **self._described}, self._state)

    def answer(self, outputs: list[Array]) -> tuple[list[Detection], Array]:
        """What `step` gives, from the network's outputs for that call."""
        lateral, fields, energy, q = outputs
        return detect(lateral[0], fields[0], energy[0], self.head), q


def step_together(steps: Sequence[tuple[Engine, Array]]) -> list[tuple[list[Detection], Array]]:
    """Step engines of one checkpoint, each on its own audio, and in one batch if they can."""
    twins = [(engine, audio) for engine, audio in steps if isinstance(engine, OnnxEngine)]
    if not twins:
        return [engine.step(audio) for engine, audio in steps]
    calls = [engine.call(audio) for engine, audio in twins]
    answers = twins[0][0].network.steps(calls)
    return [engine.answer(outputs) for (engine, _), outputs in zip(twins, answers, strict=True)]
