"""The files of a training run."""

from collections.abc import Iterable
from pathlib import Path

from biear_ros.errors import BiearError
from biear_ros.models.card import read_card
from biear_ros.models.export import is_twin
from biear_ros.output_folder import OutputFolder
from biear_training.training import resume

LATEST, BEST, RESUME = (f"{name}.safetensors" for name in ("model", "best", "resume"))
LATEST_TWIN, BEST_TWIN, LOG = "model.onnx", "best.onnx", "log.jsonl"


def run_folder(path: Path, inputs: Iterable[Path | None] = ()) -> OutputFolder:
    """The folder of a new run, or of one that goes on. Only a new run would replace its inputs."""
    names = [RESUME, LATEST, BEST, LATEST_TWIN, BEST_TWIN, LOG]
    if (path / RESUME).is_file():
        resume.read_progress(path / RESUME)  # Damage and a later version have their own advice.
        inputs = ()
    return OutputFolder(path, ".biear-run.json", names, inputs=inputs, recognise=_is_of_the_run)


def _is_of_the_run(path: Path) -> bool:
    """In a run with no manifest, the resume file tells. `biear export` may have added a twin."""
    if not path.with_name(RESUME).is_file():
        return False
    recipes = resume.read_progress(path.with_name(RESUME)).recipes
    if path.name in (LATEST, BEST):
        try:
            return read_card(path).recipes == recipes
        except BiearError:
            return False
    if path.name == LOG:
        return all(line.startswith(b'{"step": ') for line in path.read_bytes().splitlines())
    return path.name == RESUME or is_twin(path)
