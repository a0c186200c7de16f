"""What frozen CLAP hears in each patch of a spectrogram, before it takes their mean."""

from pathlib import Path

import numpy as np

from biear_ros.models import clap_files, clap_folder
from biear_ros.models.clap import SIZE
from biear_ros.models.clap_mel import CLIP_SAMPLES, decibels
from biear_ros.models.onnx_twin import open_session
from biear_ros.units import Array

# Rows from the bass up, columns in time, and features, of CLAP's third and last stages.
FINE, COARSE = (4, 16, 384), (2, 8, 768)
EMBEDDINGS = (1 + COARSE[0] * COARSE[1], SIZE)  # of the whole clip, and then of each coarse patch
SHAPES = (FINE, COARSE, EMBEDDINGS)
RANGE_DB = 85.0  # CLAP has rarely heard digital silence above 8 kHz.


class ClapPatches:
    """`name` is what Clap takes."""

    def __init__(self, name: str, threads: int = 1) -> None:
        folder = clap_files.locate(name)
        with clap_files.loading(folder):
            graph, _ = clap_folder.encoders(folder)
            stored = graph.read_bytes() if isinstance(graph, Path) else graph
            self._session = open_session(_with_patches(stored), threads)

    def __call__(self, signal: Array) -> Array:
        """Mono audio is cut into equal clips. Each gives one row, which holds SHAPES end to end."""
        rows = []
        for clip in np.array_split(signal, -(-len(signal) // CLIP_SAMPLES)):
            outputs = self._session.run(None, {"decibels": decibels(clip, range_db=RANGE_DB)})
            rows.append(np.concatenate([x.ravel() for x in outputs]))
        return np.stack(rows)


def _with_patches(stored: bytes) -> bytes:
    """A graph of clap_export with other outputs, so that every saved folder serves."""
    import onnx

    model = onnx.load_from_string(stored)
    nodes = model.graph.node
    *_, fine, coarse = (index for index, x in enumerate(nodes) if x.op_type == "ReduceMean")
    projection = nodes[coarse + 1 : coarse + 4]
    results = [nodes[fine].input[0], nodes[coarse].input[0], projection[-1].output[0]]
    joined = [nodes[coarse].output[0], nodes[coarse].input[0]]
    projection[0].input[0] = "mean_and_patches"
    del nodes[coarse + 4 :], model.graph.output[:]
    nodes.insert(coarse + 1, onnx.helper.make_node("Concat", joined, ["mean_and_patches"], axis=0))
    model.graph.output.extend(map(onnx.helper.make_empty_tensor_value_info, results))
    return bytes(model.SerializeToString())
