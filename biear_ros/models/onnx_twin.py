"""A checkpoint's ONNX twin, which runs without PyTorch."""

from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from biear_ros.errors import BiearError
from biear_ros.files import fingerprint
from biear_ros.models.io import BATCH

# A session keeps no state, so all who run one network at one time share it.
_SESSIONS: WeakValueDictionary[tuple[str, int, int], Any] = WeakValueDictionary()


def open_session(model: Path | bytes, threads: int, batch: int = 1) -> Any:
    """A session of ONNX Runtime on the processor, whose threads sleep when they have no work."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    options.add_free_dimension_override_by_name(BATCH, batch)  # Known shapes are folded away.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.add_session_config_entry("session.set_denormal_as_zero", "1")
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])


def open_export(checkpoint: Path, threads: int, batch: int = 1) -> Any:
    """A session of this very checkpoint's export, or None if none beside it takes this batch."""
    path = checkpoint.with_suffix(".onnx")
    if not path.is_file():
        return None
    try:
        key = (fingerprint(path), threads, batch)
        session = _SESSIONS[key] = _SESSIONS.get(key) or open_session(path, threads, batch)
    except ImportError:
        raise
    except Exception as error:  # ONNX Runtime's errors have no common base class.
        raise BiearError(f"{path} is damaged. Delete it, or install biear_ros again.") from error
    source = session.get_modelmeta().custom_metadata_map.get("checkpoint")
    takes_batch = session.get_inputs()[0].shape[0] == batch
    return session if takes_batch and source == fingerprint(checkpoint) else None


def open_shipped(checkpoint: Path, threads: int) -> Any:
    """The same, for a network that comes with the package."""
    if not (session := checkpoint.is_file() and open_export(checkpoint, threads)):
        raise BiearError(f"{checkpoint} or its .onnx file is missing. Install biear_ros again.")
    return session
