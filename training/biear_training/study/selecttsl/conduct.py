"""SelectTSL's study from start to end: training, scoring and its table."""

import math
from collections.abc import Collection
from pathlib import Path

import torch

from biear_ros.errors import BiearError
from biear_ros.models.card import Card
from biear_ros.models.checkpoint import Model, load_checkpoint
from biear_ros.models.selecttsl.model import SelectTSL
from biear_training.study.runs import Runner, known_rows, table
from biear_training.study.selecttsl.plan import ROWS, SelectStudy
from biear_training.study.selecttsl.scores import COLUMNS, Result, Scorer, difference
from biear_training.training import devices
from biear_training.training.baselines import any_model
from biear_training.training.recipe import Recipe

_EXTRACTING = ("guidance.", "extraction.", "recogniser.")


def conduct(
    study: SelectStudy,
    chosen: Collection[str],
    data: Path,
    output: Path,
    workers: int,
    start: Path | None,
) -> None:
    """Train what is missing, and write results.json and tables.md."""
    chosen = known_rows(chosen, ROWS)
    if not start and study.stages[0].prompted.trains == "localisation":
        raise BiearError(
            "The first stage does not train the extraction network. Give a trained one with "
            "--start biear_ros/weights/selecttsl.safetensors, or set prompted.trains to all."
        )
    chains = {row: study.runs(row) for row in ROWS}
    start_names = {row: f"start_{runs[0][0]}.safetensors" for row, runs in chains.items()}
    first_recipes = {start_names[row]: chains[row][0][1] for row in chosen}
    starts = {name: _with_extraction(start, x) for name, x in first_recipes.items() if start}
    runner = Runner(data, output, workers, start, starts)
    rows = runner.tabled_rows(chosen, chains)
    last, scorer = study.stages[-1], None
    with devices.joined():
        # The test clips are made first, so that what the data lacks does not show only after hours.
        if devices.rank_and_count()[0] == 0:
            scorer = Scorer(data, output / "cache", study.test_clips, last.prompted.clap)
        runner.begin()
        models = {x: runner.trained(chains[x], start and output / start_names[x]) for x in rows}
    if not scorer:
        return
    results = {x: scorer.of(path, ROWS[x].recipe(last).prompted) for x, path in models.items()}
    numbers = {
        name: {**dict(zip(COLUMNS, x.figures, strict=True)), "threshold": x.threshold}
        for name, x in results.items()
    }
    runner.publish(numbers, _page(study, results))


def _with_extraction(path: Path, recipe: Recipe) -> tuple[Model, Card]:
    """A new model that has only the extraction network of another, so no localiser is ahead."""
    trained, trained_card = load_checkpoint(path, any_model)
    if not isinstance(trained, SelectTSL):
        raise BiearError(f"--start needs a SelectTSL model for this study, and {path} is not one.")
    torch.manual_seed(recipe.seed)
    card = Card(
        recipe.backend, recipe.frontend, recipes=trained_card.recipes, selecttsl=recipe.selecttsl
    )
    model, weights = any_model(card), trained.state_dict()
    taken = {name: x for name, x in model.state_dict().items() if name.startswith(_EXTRACTING)}
    if any(name not in weights or weights[name].shape != x.shape for name, x in taken.items()):
        raise BiearError(
            f"The extraction network of {path} is not the study's. Give the stages its "
            "`selecttsl` sizes, or leave --start out."
        )
    model.load_state_dict({name: weights[name] for name in taken}, strict=False)
    return model, card


def _page(study: SelectStudy, results: dict[str, Result]) -> str:
    rows = []
    for name, result in results.items():
        cells = ["" if math.isnan(x) else f"{x:.2f}" for x in result.figures]
        against = ""
        if name != "selecttsl" and "selecttsl" in results:
            against = "{:+.2f} ± {:.2f}".format(*difference(result, results["selecttsl"]))
        rows.append([ROWS[name].title, *cells, against])
    scenes = " + ".join(f"{stage.steps * stage.batch:,}" for stage in study.stages)
    return (
        "# The table of SelectTSL's study\n\n"
        f"Written by `biear-study`. Each row trained on at most {scenes} scenes, and was tested on "
        f"{study.test_clips:,} clips.\nWith the row selecttsl, the last column has a 95% interval "
        "over those, which leaves out the luck of training.\n\n"
        f"{table(['Model', *COLUMNS, 'F1 against SelectTSL'], rows)}\n"
    )
