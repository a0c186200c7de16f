"""The settings of BiEAR's study, its rows, and the training runs that each row needs."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from biear_ros.errors import BiearError
from biear_ros.microphones.sofa import read_measurements
from biear_ros.models.card import BackEnd, FrontEndConfig
from biear_ros.schema import checked
from biear_ros.simulation.data import SPLITS, listed
from biear_training.study.runs import Run, known_rows
from biear_training.training.recipe import Recipe


@dataclass(frozen=True)
class Row:
    """One of the paper's models."""

    title: str
    backend: BackEnd
    frontend: FrontEndConfig
    transferred: bool = False  # The paper also fine-tunes this model in rooms.


_FIXED = FrontEndConfig("none")
ROWS = {
    "deepear": Row("DeepEar", "deepear", _FIXED, True),
    "auralnet": Row("AuralNet", "auralnet", _FIXED, True),
    "fixed": Row("No controller", "sectors", _FIXED),
    "single_absolute": Row("Single, absolute", "sectors", FrontEndConfig("single", "absolute")),
    "single_relative": Row("Single, relative", "sectors", FrontEndConfig("single", "relative")),
    "dual_absolute": Row("Dual, absolute", "sectors", FrontEndConfig("dual", "absolute")),
    "dual_relative": Row("Dual, relative", "sectors", FrontEndConfig("dual", "relative"), True),
}
TALKERS = (1, 2, 3)
AGAIN, TRANSFERRED = ", another seed", " + transfer"  # These are added to a row's title.
NOISE = "changing noise"  # a test set


@checked
class Study:
    """training/studies/README.md explains each setting."""

    stages: tuple[Recipe, ...]
    rooms: tuple[str, ...]
    test_clips: int
    transfer: Recipe | None = None
    rows: tuple[str, ...] = tuple(ROWS)
    repeated: tuple[str, ...] = ()
    changing_noise: bool = False
    paper: Literal["biear"] = "biear"

    def __post_init__(self) -> None:
        if not self.stages or not 3 <= self.test_clips <= 100_000:
            raise BiearError("A study needs a stage, and test_clips must be from 3 to 100000.")
        known_rows((*self.rows, *self.repeated), ROWS)
        if len({Path(room).stem for room in self.rooms}) < len(self.rooms):
            raise BiearError("Two rooms have the same file name. Rename one.")

    def check(self, data: Path) -> None:
        """Refuse now what would otherwise fail after hours of training."""
        for split in SPLITS:
            listed(data, "speech", split, self.stages[-1].non_commercial)
        for room in self.rooms:
            read_measurements(data / room)

    def entries(self, rows: list[str]) -> dict[str, dict[str, list[Run]]]:
        """For each test set, the models that are scored on it, by title."""
        anechoic: dict[str, list[Run]] = {}
        for name in rows:
            anechoic[ROWS[name].title] = self.runs(name)
            if name in self.repeated:
                anechoic[ROWS[name].title + AGAIN] = self.runs(name, again=True)
        tests = {"seen": anechoic, "unseen": anechoic}
        if self.changing_noise:
            tests[NOISE] = anechoic
        for room in self.rooms:
            tests[room] = self._transferred(rows, room) if self.transfer else anechoic
        return tests

    def all_runs(self, name: str) -> list[Run]:
        """Every run that a row needs for all test sets, each once."""
        tests = self.entries([name]).values()
        return list(dict(run for test in tests for runs in test.values() for run in runs).items())

    def _transferred(self, rows: list[str], room: str) -> dict[str, list[Run]]:
        models = {}
        for name in rows:
            if ROWS[name].transferred:
                models[ROWS[name].title] = self.runs(name)
                models[ROWS[name].title + TRANSFERRED] = self.transfer_runs(name, room)
        return models

    def runs(self, name: str, again: bool = False) -> list[Run]:
        """A row's stages, in order. All but the last have fixed filters, and rows share them."""
        row, (*first, last) = ROWS[name], self.stages
        shared = [
            (f"{row.backend}_stage_{number}", replace(x, backend=row.backend, frontend=_FIXED))
            for number, x in enumerate(first, 1)
        ]
        own = replace(last, backend=row.backend, frontend=row.frontend)
        if again:
            return [*shared, (f"{name}_again", replace(own, seed=own.seed + 100))]
        return [*shared, (name, own)]

    def transfer_runs(self, name: str, room: str) -> list[Run]:
        """A row's stages, followed by fine-tuning in a room."""
        assert self.transfer
        row = ROWS[name]
        recipe = replace(self.transfer, backend=row.backend, frontend=row.frontend, heads=(room,))
        return [*self.runs(name), (f"{name}_in_{Path(room).stem}", recipe)]
