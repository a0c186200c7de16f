"""Exporting a describer, or a streaming model's step, to ONNX beside its checkpoint."""

import logging
import os
import warnings
from pathlib import Path

import torch
from torch import Tensor, nn

from biear_ros.dsp.cells import CELLS, FRAMES
from biear_ros.errors import BiearError
from biear_ros.files import fingerprint, write_together
from biear_ros.microphones.steering import BINS, DIRECTIONS, TRAITS
from biear_ros.models import io
from biear_ros.models.card import read_card
from biear_ros.models.checkpoint import load_checkpoint
from biear_ros.models.describer import Describer
from biear_ros.models.distance import DistanceNet
from biear_ros.models.fusion import Fusion
from biear_ros.models.separator import Separator
from biear_ros.models.speech_filter import SpeechFilterNet
from biear_ros.models.suppressor import SuppressorNet
from biear_ros.models.voting import VotingModel
from biear_ros.output_folder import in_the_way
from biear_ros.units import UPDATE_SAMPLES


class _Step(nn.Module):
    """A streaming model whose state follows its inputs, and whose next state its outputs."""

    def __init__(
        self, model: VotingModel | Separator | Fusion | SuppressorNet | SpeechFilterNet
    ) -> None:
        super().__init__()
        self.model = model
        self.names = list(model.initial_state(1))

    def forward(self, *values: Tensor) -> tuple[Tensor, ...]:
        inputs, stored = values[: -len(self.names)], values[-len(self.names) :]
        state = dict(zip(self.names, stored, strict=True))
        answer = self.model(*inputs, state)
        if isinstance(self.model, VotingModel):
            outputs = [answer.lateral, answer.fields, answer.energy, answer.q]
        else:
            outputs = [answer.weights if isinstance(self.model, Separator) else answer]
        return *outputs, *(state[name] for name in self.names)


def is_twin(path: Path) -> bool:
    """Whether a file is an export of ours. ONNX's tools add to the metadata of one they change."""
    import onnx
    from google.protobuf.message import DecodeError

    try:
        proto = onnx.load_from_string(path.read_bytes())
    except (DecodeError, OSError):
        return False
    return [entry.key for entry in proto.metadata_props] == ["checkpoint"]


def twin_path(checkpoint: Path) -> Path:
    """Where a checkpoint's twin goes. Any other file in that place is refused."""
    path = checkpoint.with_suffix(".onnx")
    if os.path.lexists(path) and not is_twin(path):
        raise in_the_way(path)
    return path


def export(checkpoint: Path) -> Path:
    """Write the ONNX twin that the listener then prefers, and return its path."""
    read_card(checkpoint)  # What is no checkpoint is refused before its twin's place is looked at.
    path = twin_path(checkpoint)
    write_together({path: twin(checkpoint)})
    return path


def twin(checkpoint: Path) -> bytes:
    """The content of a checkpoint's ONNX twin."""
    import onnx

    model, _ = load_checkpoint(checkpoint)
    # These two hear several pairs or tracks at once. An example of one would fix the batch at one.
    batch = 2 if isinstance(model, VotingModel | Separator) else 1
    step: nn.Module
    if isinstance(model, VotingModel):
        step, state = _Step(model), model.initial_state(batch)
        shapes = [(2, UPDATE_SAMPLES), (2, BINS, 10, len(DIRECTIONS)), (TRAITS,)]
        inputs, outputs = list(io.VOTING_INPUTS), list(io.VOTING_OUTPUTS)
    elif isinstance(model, Separator):
        step, state = _Step(model), model.initial_state(batch)
        shapes = [(FRAMES, 4, CELLS), (1, 2 + io.INTERFERERS, 3, CELLS), (1, io.SEPARATOR_TRAITS)]
        inputs, outputs = list(io.SEPARATOR_INPUTS), ["weights"]
    elif isinstance(model, Fusion):
        step, state = _Step(model), model.initial_state(1)
        directions = (len(io.ARRAY_AZIMUTHS), len(io.ARRAY_ELEVATIONS))
        shapes = [(1, *directions, io.ARRAY_MAPS), (io.ARRAY_TRAITS,)]
        inputs, outputs = list(io.FUSION_INPUTS), ["fields"]
    elif isinstance(model, SuppressorNet):
        step, state = _Step(model), model.initial_state(1)
        shapes = [(io.ECHO_FRAMES, io.ECHO_BANDS, io.ECHO_FEATURES)]
        inputs, outputs = ["cues"], ["logits"]
    elif isinstance(model, SpeechFilterNet):
        step, state, shapes = _Step(model), model.initial_state(1), [(FRAMES, CELLS)]
        inputs, outputs = ["powers"], ["logits"]
    elif isinstance(model, DistanceNet):
        step, state, shapes = model, {}, [(io.DISTANCE_FEATURES,)]
        inputs, outputs = ["cues"], ["outputs"]
    elif isinstance(model, Describer):
        step, state = model, {}
        shapes = [(io.FRAMES, model.frame_features), (io.SUMMARY_FEATURES,)]
        inputs, outputs = list(io.DESCRIBER_INPUTS), ["logits"]
    else:
        raise BiearError(f"{checkpoint} is a model that runs on PyTorch only.")
    for name in ("torch.onnx", "onnx_ir"):
        logging.getLogger(name).setLevel(logging.ERROR)
    examples = (*(torch.zeros(batch, *shape) for shape in shapes), *state.values())
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        program = torch.onnx.export(
            step.eval().requires_grad_(False),
            examples,
            dynamic_shapes=(({0: io.BATCH},) * len(examples),) if batch > 1 else None,
            input_names=[*inputs, *(f"state_{name}" for name in state)],
            output_names=[*outputs, *(f"next_{name}" for name in state)],
            opset_version=18,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    proto = program.model_proto
    graph = proto.graph
    # The exporter notes the source file of every node, and stamps a newer format than it needs.
    values = (*graph.input, *graph.output, *graph.value_info, *graph.initializer)
    for item in (graph, *graph.node, *values):
        del item.metadata_props[:]
    proto.ir_version = 8
    onnx.helper.set_model_props(proto, {"checkpoint": fingerprint(checkpoint)})
    return proto.SerializeToString()
