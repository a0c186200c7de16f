"""The settings of SelectTSL's study, its rows, and the training runs that each row needs."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

from biear_ros.errors import BiearError
from biear_ros.models.card import BackEnd
from biear_ros.schema import checked
from biear_training.benchmark.prompted_scenes import PAIR
from biear_training.study.runs import Run, known_rows
from biear_training.training.recipe import Recipe


@dataclass(frozen=True)
class Row:
    """A model, with what it changes under a recipe's `selecttsl` and `prompted`."""

    title: str
    backend: BackEnd = "selecttsl"
    switches: dict[str, Any] = field(default_factory=dict)
    prompted: dict[str, Any] = field(default_factory=dict)

    def recipe(self, stage: Recipe) -> Recipe:
        """The stage, as this row trains it."""
        return replace(
            stage,
            backend=self.backend,
            selecttsl=replace(stage.selecttsl, **self.switches),
            prompted=replace(stage.prompted, **self.prompted),
        )


BASELINES: dict[BackEnd, str] = {"sel": "SEL", "ipdnet": "IPDnet", "fnssl": "FN-SSL"}
INPUTS = {"mix": "Mix", "selected": "Sel-Joint", "clean": "Clean"}
ROWS = {
    **{
        f"{backend}_{heard}": Row(f"{title} on {name}", backend, prompted={"input": heard})
        for backend, title in BASELINES.items()
        for heard, name in INPUTS.items()
    },
    "selecttsl": Row("SelectTSL"),
    "no_prompt": Row("SelectTSL without a prompt", prompted={"prompts": False}),
    "no_eies": Row("SelectTSL without EIEs", switches={"eie_blocks": 0}),
    "no_enhancer": Row("SelectTSL without the IPD enhancer", switches={"enhancer": "none"}),
    "no_count": Row("SelectTSL without the count head", switches={"count": "none"}),
}


@checked
class SelectStudy:
    """training/studies/README.md explains each setting."""

    paper: Literal["selecttsl"]
    stages: tuple[Recipe, ...]
    test_clips: int
    rows: tuple[str, ...] = tuple(ROWS)

    def __post_init__(self) -> None:
        if not self.stages or not 5 <= self.test_clips <= 2000:
            raise BiearError("A study needs a stage, and test_clips must be from 5 to 2000.")
        if any(stage.prompted.trains not in ("all", "localisation") for stage in self.stages):
            raise BiearError("In a study, prompted.trains must be all or localisation.")
        if any(stage.prompted.head != PAIR for stage in self.stages):
            raise BiearError(f"The study tests on {PAIR}, so prompted.head must be that.")
        known_rows(self.rows, ROWS)

    def runs(self, name: str) -> list[Run]:
        """A row's stages. All but the last are those of SelectTSL, or of its baseline on Clean."""
        row, (*first, last) = ROWS[name], self.stages
        base = ROWS[f"{row.backend}_clean" if row.backend in BASELINES else "selecttsl"]
        shared = [(f"{row.backend}_stage_{n}", base.recipe(x)) for n, x in enumerate(first, 1)]
        return [*shared, (name, row.recipe(last))]
