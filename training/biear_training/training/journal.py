"""A run's record of its validations: log.jsonl, and the same for TensorBoard."""

import json
import math
import time

from tqdm import tqdm

from biear_ros.errors import BiearError
from biear_ros.output_folder import OutputFolder
from biear_training.training.run_folder import LOG


class Journal:
    """Entries after `step` are dropped, because a resumed run makes them again."""

    def __init__(self, folder: OutputFolder, step: int, writes: bool) -> None:
        self._folder, self._path, self._writes = folder, folder.path / LOG, writes
        self.entries: list[dict[str, float]] = []
        if step and self._path.exists():
            try:
                entries = map(json.loads, self._path.read_text().splitlines())
                self.entries = [entry for entry in entries if entry["step"] <= step]
            except (ValueError, KeyError, TypeError) as error:
                raise BiearError(f"{self._path} is damaged. Delete it to go on.") from error

    @property
    def since_best(self) -> int:
        """The number of validations since the one with the lowest loss."""
        losses = [x["val"] if math.isfinite(x["val"]) else math.inf for x in self.entries]
        return len(losses) - 1 - losses.index(min(losses)) if losses else 0

    def add(self, figures: dict[str, float]) -> None:
        """Record one validation."""
        self.entries.append({name: round(value, 4) for name, value in figures.items()})
        if not self._writes:
            return
        from torch.utils.tensorboard import SummaryWriter

        tqdm.write(json.dumps(self.entries[-1]))
        lines = "".join(json.dumps(entry) + "\n" for entry in self.entries)
        self._folder.write({LOG: lines.encode()})
        step, folder = int(figures["step"]), self._path.parent / "tensorboard"
        with SummaryWriter(folder, purge_step=step, filename_suffix=".new") as board:
            for name in figures.keys() - {"step"}:
                board.add_scalar(name, figures[name], step)
        # Files are read in the order of their names, which the writer dates only to the second.
        for path in sorted(folder.glob("events.out.tfevents.*.new")):
            path.rename(folder / f"events.out.tfevents.{time.time_ns()}")
