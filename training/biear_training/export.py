"""Exporting one streaming step of a voting model to ONNX, beside its checkpoint."""

import logging
import warnings
from pathlib import Path

import torch
from torch import Tensor, nn

from biear_ros.errors import BiearError
from biear_ros.files import atomic
from biear_ros.heads.signature import BINS, DIRECTIONS, TRAITS
from biear_ros.hearing.engines import INPUTS, OUTPUTS, fingerprint
from biear_ros.models.checkpoint import load_checkpoint
from biear_ros.models.voting import VotingModel
from biear_ros.units import UPDATE_SAMPLES


class _Step(nn.Module):
    def __init__(self, model: VotingModel) -> None:
        super().__init__()
        self.model = model
        self.names = list(model.initial_state(1))

    def forward(
        self, audio: Tensor, table: Tensor, traits: Tensor, *values: Tensor
    ) -> tuple[Tensor, ...]:
        state = dict(zip(self.names, values, strict=True))
        votes = self.model(audio, table, traits, state)
        return votes.lateral, votes.fields, votes.energy, votes.q, *(state[n] for n in self.names)


def export(checkpoint: Path) -> Path:
    """Write the ONNX twin that the listener then prefers, and return its path."""
    import onnx

    model, _ = load_checkpoint(checkpoint)
    if not isinstance(model, VotingModel):
        raise BiearError(f"{checkpoint} is a sector model. Only voting models can be exported.")
    step = _Step(model).eval().requires_grad_(False)
    inputs = [
        torch.zeros(1, *shape)
        for shape in ((2, UPDATE_SAMPLES), (2, BINS, 10, len(DIRECTIONS)), (TRAITS,))
    ]
    for name in ("torch.onnx", "onnx_ir"):
        logging.getLogger(name).setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        program = torch.onnx.export(
            step,
            (*inputs, *model.initial_state(1).values()),
            input_names=[*INPUTS, *(f"state_{name}" for name in step.names)],
            output_names=[*OUTPUTS, *(f"next_{name}" for name in step.names)],
            opset_version=18,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    proto = program.model_proto
    graph = proto.graph
    # The exporter notes the source file of every node, and stamps a newer format than it needs.
    for item in (
        graph,
        *graph.node,
        *graph.input,
        *graph.output,
        *graph.value_info,
        *graph.initializer,
    ):
        del item.metadata_props[:]
    proto.ir_version = 8
    onnx.helper.set_model_props(proto, {"checkpoint": fingerprint(checkpoint)})
    path = checkpoint.with_suffix(".onnx")
    with atomic(path) as scratch:
        scratch.write_bytes(proto.SerializeToString())
    return path
