"""What both papers' studies share: rows whose stages train one after the other."""

import logging
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from biear_ros.errors import BiearError
from biear_ros.files import fingerprint, json_bytes, json_keys
from biear_ros.models.card import Card
from biear_ros.models.checkpoint import Model, save_checkpoint
from biear_ros.output_folder import OutputFolder
from biear_training.training import devices
from biear_training.training.loop import Trainer, is_finished
from biear_training.training.recipe import Recipe
from biear_training.training.run_folder import BEST, RESUME, run_folder

TABLES, RESULTS, START_NOTE = "tables.md", "results.json", "start.sha256"
log = logging.getLogger("biear_ros")
Run = tuple[str, Recipe]  # its folder's name, and its recipe


def known_rows(chosen: Collection[str], rows: Collection[str]) -> list[str]:
    """The chosen rows, in the order of all rows."""
    if unknown := set(chosen) - set(rows):
        raise BiearError(f"There is no row {min(unknown)}. The rows are {', '.join(rows)}.")
    return [name for name in rows if name in chosen]


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """In Markdown."""
    return "\n".join(f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *rows])


class Runner:
    """It trains in the study's folder. A run that several rows share is trained once.

    `starts` are the models that first stages begin with, by file name. They are made from `start`.
    """

    def __init__(
        self,
        data: Path,
        output: Path,
        workers: int,
        start: Path | None,
        starts: Mapping[str, tuple[Model, Card]],
    ) -> None:
        self.data, self.output, self.workers = data, output, workers
        self._starts = starts
        self._done: set[str] = set()
        names = [TABLES, RESULTS, START_NOTE, *starts]
        self._folder = OutputFolder(
            output, ".biear-study.json", names, inputs=[start], recognise=_is_of_a_study
        )
        self._start_digest = fingerprint(start) if start else "none"
        note = output / START_NOTE
        other_start = note.exists() and note.read_text() != self._start_digest
        if other_start and any(output.glob(f"*/{RESUME}")):
            raise BiearError(
                f"{output} holds runs from another --start. Give the same one as before, "
                "or choose another --output."
            )

    def tabled_rows(self, chosen: Collection[str], runs: Mapping[str, Sequence[Run]]) -> list[str]:
        """The chosen rows, and those that were finished before. `runs` has every row's runs."""
        rows = []
        for row, own in runs.items():
            if row in chosen:
                for name, _ in own:
                    run_folder(self.output / name)  # A refusal must not come after hours.
                rows.append(row)
            elif all(is_finished(recipe, self.output / name) for name, recipe in own):
                self._done.update(name for name, _ in own)
                rows.append(row)
            elif (self.output / row).exists():
                log.warning("The row %s is unfinished or of other settings, and is left out.", row)
        return rows

    def begin(self) -> None:
        """Once the processes have joined, write the first models and the note of --start."""
        if devices.rank_and_count()[0] == 0:
            with self._folder.replacing(START_NOTE, *self._starts) as new:
                (new / START_NOTE).write_text(self._start_digest)
                for name, (model, card) in self._starts.items():
                    save_checkpoint(model, card, new / name)
        devices.wait_for_all()

    def trained(self, runs: Sequence[Run], start: Path | None) -> Path:
        """Begin each run from the best checkpoint of the one before, and give the last one's."""
        for name, recipe in runs:
            if name not in self._done:
                Trainer(recipe, self.data, self.output / name, start).run(self.workers)
                self._done.add(name)
            start = self.output / name / BEST
        assert start
        return start

    def publish(self, numbers: dict[str, Any], tables: str) -> None:
        """Write results.json and tables.md."""
        self._folder.write({TABLES: tables.encode(errors="replace"), RESULTS: json_bytes(numbers)})


def _is_of_a_study(path: Path) -> bool:
    """Whether a file that no manifest lists is as a study writes it."""
    note = path.with_name(START_NOTE)
    if not (note.is_file() and re.fullmatch(rb"none|[0-9a-f]{64}", note.read_bytes())):
        return False
    if path.name == TABLES:
        return b"Written by `biear-study`" in path.read_bytes()
    if path.name == RESULTS:
        # BiEAR's results are by test set, and SelectTSL's are by row, each with its threshold.
        keys = json_keys(path)
        return {"seen", "unseen"} <= keys or 0 < len(keys) == path.read_text().count('"threshold"')
    return path == note or note.read_text() != "none"  # Only --start makes first models.
