"""What both papers' studies share: rows whose stages train one after the other."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from biear_ros.errors import BiearError
from biear_ros.files import write_text
from biear_training.training.loop import BEST, RESUME, Trainer
from biear_training.training.recipe import Recipe

Run = tuple[str, Recipe]  # its folder's name, and its recipe


def known_rows(chosen: Collection[str], rows: Collection[str]) -> list[str]:
    """The chosen rows, in the order of all rows."""
    if unknown := set(chosen) - set(rows):
        raise BiearError(f"There is no row {min(unknown)}. The rows are {', '.join(rows)}.")
    return [name for name in rows if name in chosen]


@dataclass(frozen=True)
class Runner:
    """It trains in the study's folder. A run that several rows share is trained once."""

    data: Path
    output: Path
    workers: int
    _done: set[str] = field(default_factory=set)

    def keep_to(self, start: Path | None) -> None:
        """Note the study's --start, and refuse another once anything is trained."""
        note = self.output / "start.sha256"
        digest = hashlib.sha256(start.read_bytes()).hexdigest() if start else "none"
        if note.exists() and note.read_text() != digest and any(self.output.glob(f"*/{RESUME}")):
            raise BiearError(
                f"{self.output} holds runs from another --start. Give the same one as before, "
                "or choose another --output."
            )
        write_text(note, digest)

    def trained(self, runs: Sequence[Run], start: Path | None) -> Path:
        """Begin each run from the best checkpoint of the one before, and give the last one's."""
        for name, recipe in runs:
            if name not in self._done:
                Trainer(recipe, self.data, self.output / name, start).run(self.workers)
                self._done.add(name)
            start = self.output / name / BEST
        assert start
        return start
