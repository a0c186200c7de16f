"""The pretrained model that turns speech into a voice embedding, and the folder that holds it."""

from pathlib import Path

import numpy as np

from biear_ros.dsp.mel import kaldi_log_energies, slaney_powers
from biear_ros.errors import BiearError
from biear_ros.files import fingerprint
from biear_ros.models import resemblyzer
from biear_ros.models.onnx_twin import open_session
from biear_ros.output_folder import OutputFolder, read_manifest
from biear_ros.paths import cache_folder, user_path
from biear_ros.units import SAMPLE_RATE, Array

DEFAULT_NAME = "resemblyzer-0.1.4"
MANIFEST, DEFAULT_FILE = "voice_model.json", f"{DEFAULT_NAME}.onnx"
LEVEL = 10 ** (-26 / 20)  # Speech is brought to this RMS, since the default model hears the level.
KALDI_BANDS = 80


def save_default(folder: Path) -> None:
    """Download the default model into a folder."""
    OutputFolder(folder, MANIFEST, [DEFAULT_FILE]).write(
        {DEFAULT_FILE: resemblyzer.downloaded_graph()}
    )


class VoiceModel:
    """`name` tells one model's embeddings from another's."""

    def __init__(self, setting: str, threads: int = 1) -> None:
        """The setting is `default`, or a folder with one ONNX file."""
        path = _model_file(setting)
        digest = fingerprint(path)
        self.is_default = path.name == DEFAULT_FILE
        if self.is_default and read_manifest(path.parent / MANIFEST).get(path.name) != digest:
            raise BiearError(f"{path} is damaged. Delete its folder, and save it again.")
        self.name = DEFAULT_NAME if self.is_default else f"sha256:{digest[:16]}"
        try:
            self._session = open_session(path, threads)
            (self._input,) = self._session.get_inputs()
            self.size = len(self.embed(np.random.default_rng(0).normal(size=SAMPLE_RATE)))
        except Exception as error:  # ONNX Runtime's errors have no common base class.
            raise BiearError(
                f"{path} is damaged, or is not a voice model. Its one input must be samples "
                f"[1, samples] at 16 kHz, or Kaldi's fbank [1, frames, {KALDI_BANDS}]."
            ) from error

    def embed(self, samples: Array) -> Array:
        """The unit vector of some speech at 16 kHz."""
        inputs = (LEVEL / (samples.std() + 1e-12) * samples).astype(np.float32)
        if self.is_default:
            inputs = slaney_powers(inputs, resemblyzer.MELS)
        elif len(self._input.shape) == 3:
            inputs = kaldi_log_energies(inputs, KALDI_BANDS).astype(np.float32)
        embedding = self._session.run(None, {self._input.name: inputs[None]})[0].ravel()
        return embedding / (np.linalg.norm(embedding) + 1e-12)


def _model_file(setting: str) -> Path:
    if setting == "default":
        path = cache_folder() / "voice_model" / DEFAULT_FILE
        if not path.is_file():
            save_default(path.parent)
        return path
    files = sorted(user_path(setting).glob("*.onnx"))
    if len(files) != 1:
        raise BiearError(
            f"voice_model must be `default`, or a folder with one .onnx file, and {setting} has "
            f"{len(files)}. `biear save-voice-model FOLDER` writes one."
        )
    return files[0]
