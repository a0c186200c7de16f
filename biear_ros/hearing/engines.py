"""A checkpoint as a running thing: 100 ms of audio in, detections and the filters' Q out."""

import hashlib
from pathlib import Path
from typing import Protocol

import numpy as np
from safetensors import SafetensorError, safe_open

from biear_ros.config import ListenerConfig
from biear_ros.errors import BiearError
from biear_ros.heads import signature
from biear_ros.heads.head import Head
from biear_ros.heads.loading import load_head
from biear_ros.hearing.detection import Detection, detect
from biear_ros.models.card import DEFAULT_CHECKPOINT, REMEDY, read_card
from biear_ros.units import Array

INPUTS = ("audio", "table", "traits")  # of an exported step, followed by its state
OUTPUTS = ("lateral", "fields", "energy", "filter_q")  # followed by the next state


class Engine(Protocol):
    """What the listener needs of a back-end."""

    head: Head | None  # None for a model that has learned its head by heart

    def reset(self) -> None:
        """Forget all audio so far."""

    def step(self, audio: Array) -> tuple[list[Detection], Array]:
        """From audio [2, UPDATE_SAMPLES]: what is there, and Q [2, frames, bands]."""


def open_engine(config: ListenerConfig) -> Engine:
    """The checkpoint decides the back-end. Its exported twin, if it has one, spares PyTorch."""
    path = DEFAULT_CHECKPOINT if config.model == "default" else Path(config.model).expanduser()
    head = None
    if read_card(path).backend == "voting":
        head = load_head(config.head, config.head_receivers, _generic_head(path))
        if engine := OnnxEngine.beside(path, head, config.threads):
            return engine
    elif config.head != "generic":
        raise BiearError(
            f"{path} is a sector model, which knows only the head that it was trained on. "
            "Leave the head unset, or use the model `default`."
        )
    try:
        from biear_ros.hearing import torch_engines
    except ModuleNotFoundError as error:
        raise BiearError(
            f"The model {path} runs on PyTorch, which is not installed. Run: pip install torch"
        ) from error
    return torch_engines.open_engine(path, head, config.threads)


def fingerprint(checkpoint: Path) -> str:
    """Ties an ONNX file to the checkpoint that it was exported from."""
    return hashlib.sha256(checkpoint.read_bytes()).hexdigest()


def _generic_head(path: Path) -> Head:
    try:
        with safe_open(path, "np") as file:
            return Head(file.get_tensor("generic_head"), "generic", generic=True)
    except SafetensorError as error:
        raise BiearError(f"The weights in {path} do not fit its model. {REMEDY}") from error


class OnnxEngine:
    """The voting model on ONNX Runtime."""

    def __init__(self, path: Path, head: Head, threads: int) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 3
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.add_session_config_entry("session.set_denormal_as_zero", "1")
        try:
            self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        except Exception as error:  # its errors have no common base
            raise BiearError(
                f"{path} is damaged. Delete it, or install biear_ros again."
            ) from error
        self.head: Head | None = head
        self._described = {
            "table": signature.vote_table(head)[None],
            "traits": signature.traits(head)[None],
        }
        self._state_inputs = self._session.get_inputs()[len(INPUTS) :]
        self.reset()

    @classmethod
    def beside(cls, checkpoint: Path, head: Head, threads: int) -> "OnnxEngine | None":
        """The export of exactly this checkpoint, if one lies next to it."""
        path = checkpoint.with_suffix(".onnx")
        if not path.is_file():
            return None
        engine = cls(path, head, threads)
        source = engine._session.get_modelmeta().custom_metadata_map.get("checkpoint")
        return engine if source == fingerprint(checkpoint) else None

    def reset(self) -> None:
        """Every state starts at zero."""
        self._state = {x.name: np.zeros(x.shape, np.float32) for x in self._state_inputs}

    def step(self, audio: Array) -> tuple[list[Detection], Array]:
        """See Engine."""
        results = self._session.run(None, {"audio": audio[None], **self._described, **self._state})
        lateral, fields, energy, q = results[: len(OUTPUTS)]
        self._state = dict(zip(self._state, results[len(OUTPUTS) :], strict=True))
        return detect(lateral[0, 0], fields[0, 0], energy[0, 0]), q[0]
