"""CLAP's audio encoder (HTS-AT, a Swin transformer) as an ONNX graph, for clips of 2.5 s.

The graph is written straight from the weights, because an exporter would need PyTorch.

CLAP loops a short clip to 10 s, and stacks four strips of 2.5 s into one image. For a clip of
2.5 s the strips are equal, so only one is computed, as if it repeated for ever. That takes a
quarter of the time, with CLAP's own weights. A test compares it with `transformers`.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

from biear_ros.models.clap_mel import FRAMES, MELS
from biear_ros.units import Array

PATCH, WINDOW = 4, 8
DEPTHS = (2, 2, 6, 2)
POOLED_STAGES = (1, 2)  # The means of their tokens are among the features.
_PREFIX = "audio_model.audio_encoder."
# Without VNNI, an x86 processor adds two products of 8 bits in 16 bits, which can overflow.
# With weights of 7 bits it cannot, so every processor computes the same sums.
WEIGHT_LIMIT = 64
_RUNTIME = "com.microsoft"  # the domain of ONNX Runtime's own operators
# In this stage a few tokens are far larger than the rest after GELU, so each gets its own scale.
_PEAKY_STAGE = "layers.2."


@dataclass(frozen=True)
class _SwinBlock:
    """One Swin block. Its windows are moved by `shift` cells along both axes."""

    name: str
    shift: int
    bias: Array  # [windows along time, heads, cells of a window, cells of a window]


def audio_graph(checkpoint: Path, quantised: bool) -> bytes:
    """A model from `decibels` [MELS, FRAMES] to `features`, whose embedding is not normalised.

    If it is `quantised`, the blocks' linear layers run in integers. The layers between the stages
    never do, because they would double the error and are a small part of the work.
    """
    with safe_open(checkpoint, "np") as file:
        names = [x for x in file.keys() if x.startswith("audio_")]  # noqa: SIM118
        weights = {name.removeprefix(_PREFIX): file.get_tensor(name) for name in names}
    graph = _Graph(weights, quantised)
    x, pooled = graph.patches("decibels"), []
    for stage in range(len(DEPTHS)):
        shape = (MELS // PATCH >> stage, FRAMES // PATCH >> stage)
        grid = np.arange(shape[0] * shape[1]).reshape(shape)
        for index in range(DEPTHS[stage]):
            block = _block(weights, stage, index)
            x = graph.add("Add", x, graph.attend(x, block, grid))
            x = graph.add("Add", x, graph.feed_forward(x, block))
        if stage in POOLED_STAGES:
            pooled.append(graph.mean(x))
        if stage < len(DEPTHS) - 1:
            x = graph.merge(x, f"layers.{stage}.downsample", grid)
    pooled.append(graph.mean(graph.norm(x, "norm")))
    hidden = graph.add("Relu", graph.exact(pooled[-1], "audio_projection.linear1"))
    embedding = graph.exact(hidden, "audio_projection.linear2")
    return graph.serialised(graph.reshape(graph.add("Concat", embedding, *pooled, axis=1), -1))


def _block(weights: dict[str, Array], stage: int, index: int) -> _SwinBlock:
    name = f"layers.{stage}.blocks.{index}"
    table = weights[f"{name}.attention.self.relative_position_bias_table"]
    places = weights[f"{name}.attention.self.relative_position_index"]
    rows = min(MELS // PATCH >> stage, WINDOW)
    windows = (FRAMES // PATCH >> stage) // WINDOW
    # A window that is taller than the strip holds each cell several times.
    copies, cells = WINDOW // rows, rows * WINDOW
    repeated = table[places].reshape(copies, cells, copies, cells, -1)
    merged = np.logaddexp.reduce(repeated, axis=2).mean(axis=0)
    bias = np.tile(merged.transpose(2, 0, 1), (windows, 1, 1, 1))
    shift = WINDOW // 2 if index % 2 and windows > 1 else 0
    wrapped = np.arange(cells) % WINDOW >= WINDOW - shift  # The shift wraps these round.
    bias[-1] -= 100 * (wrapped[:, None] != wrapped)
    return _SwinBlock(name, shift, bias)


class _Graph:
    """Each method adds nodes, and returns the name of their result. Tokens are [cells, width]."""

    def __init__(self, weights: dict[str, Array], quantised: bool) -> None:
        self._weights, self._quantised = weights, quantised
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def add(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        names = [x if isinstance(x, str) else self._constant(x) for x in inputs]
        result = f"{operator}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [result], **attributes))
        return result

    def serialised(self, result: str) -> bytes:
        self._nodes.append(helper.make_node("Identity", [result], ["features"]))
        inputs = [helper.make_tensor_value_info("decibels", TensorProto.FLOAT, (MELS, FRAMES))]
        outputs = [helper.make_tensor_value_info("features", TensorProto.FLOAT, ("size",))]
        graph = helper.make_graph(self._nodes, "clap_audio", inputs, outputs, self._constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8).SerializeToString()

    def patches(self, decibels: str) -> str:
        parts = ("running_mean", "running_var", "weight", "bias")
        mean, variance, gain, offset = (self._weights[f"batch_norm.{x}"][:, None] for x in parts)
        scale = gain / np.sqrt(variance + 1e-5)
        x = self.add("Add", self.add("Mul", decibels, scale), offset - mean * scale)
        x = self.reshape(x, MELS // PATCH, PATCH, FRAMES // PATCH, PATCH)
        x = self.reshape(self.add("Transpose", x, perm=(0, 2, 1, 3)), -1, PATCH * PATCH)
        return self.norm(self.exact(x, "patch_embed.proj"), "patch_embed.norm")

    def attend(self, x: str, block: _SwinBlock, grid: Array) -> str:
        across, heads, cells, _ = block.bias.shape
        shifted = np.roll(grid, (-block.shift, -block.shift), (0, 1))
        order = shifted.reshape(-1, cells // WINDOW, across, WINDOW).swapaxes(1, 2).ravel()
        x = self.add("Gather", self.norm(x, f"{block.name}.layernorm_before"), order)
        size = len(self._weights[f"{block.name}.layernorm_before.bias"]) // heads

        def project(part: str, *axes: int) -> str:
            y = self.linear(x, f"{block.name}.attention.self.{part}")
            y = self.reshape(y, -1, across, cells, heads, size)
            return self.add("Transpose", y, perm=(0, 1, *axes))

        query = self.add("Mul", project("query", 3, 2, 4), np.array(size**-0.5, np.float32))
        scores = self.add("MatMul", query, project("key", 3, 4, 2))
        attention = self.add("Softmax", self.add("Add", scores, block.bias))
        y = self.add("MatMul", attention, project("value", 3, 2, 4))
        y = self.reshape(self.add("Transpose", y, perm=(0, 1, 3, 2, 4)), grid.size, -1)
        y = self.linear(y, f"{block.name}.attention.output.dense")
        return self.add("Gather", y, order.argsort())

    def feed_forward(self, x: str, block: _SwinBlock) -> str:
        x = self.norm(x, f"{block.name}.layernorm_after")
        x = self.linear(x, f"{block.name}.intermediate.dense")
        x = self.add("Gelu", x, domain=_RUNTIME)
        name = f"{block.name}.output.dense"
        if not (self._quantised and name.startswith(_PEAKY_STAGE)):
            return self.linear(x, name)
        matrix, bias = self._layer(name)
        peaks = self.add("Max", self.add("ReduceMax", x, axes=[1]), np.array(1, np.float32))
        product = self._in_integers(self.add("Div", x, peaks), matrix, np.zeros_like(bias))
        return self.add("Add", self.add("Mul", product, peaks), bias)

    def merge(self, x: str, name: str, grid: Array) -> str:
        order = np.stack([grid[r::2, c::2] for c in (0, 1) for r in (0, 1)], axis=-1)
        x = self.reshape(self.add("Gather", x, order.ravel()), grid.size // 4, -1)
        return self.exact(self.norm(x, f"{name}.norm"), f"{name}.reduction")

    def linear(self, x: str, name: str) -> str:
        return self._in_integers(x, *self._layer(name)) if self._quantised else self.exact(x, name)

    def exact(self, x: str, name: str) -> str:
        return self.add("Gemm", x, *self._layer(name))

    def norm(self, x: str, name: str) -> str:
        gain, offset = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        return self.add("LayerNormalization", x, gain, offset)

    def mean(self, x: str) -> str:
        return self.add("ReduceMean", x, axes=[0])

    def reshape(self, x: str, *shape: int) -> str:
        return self.add("Reshape", x, np.array(shape, np.int64))

    def _in_integers(self, x: str, matrix: Array, bias: Array) -> str:
        """The weights have a scale for each output, and `x` gets its scale as the model runs."""
        scales = (np.abs(matrix).max(axis=0) + 1e-12) / WEIGHT_LIMIT
        steps = np.rint(matrix / scales).astype(np.int8)
        return self.add("DynamicQuantizeMatMul", x, steps, scales, "", bias, domain=_RUNTIME)

    def _layer(self, name: str) -> tuple[Array, Array]:
        """A linear layer's matrix [inputs, outputs] and bias."""
        weight = self._weights[f"{name}.weight"]
        bias = self._weights.get(f"{name}.bias", np.zeros(len(weight), np.float32))
        return weight.reshape(len(weight), -1).T, bias

    def _constant(self, value: Array) -> str:
        name = f"constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(value, name))
        return name
