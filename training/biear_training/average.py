"""Weight averaging (WiSE-FT, Wortsman et al., 2022) of a model and a later stage of its training.

The mean keeps much of what the later stage has learned, and much of what it has forgotten.
"""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

from biear_ros.cli.running import run
from biear_ros.errors import BiearError


def main(argv: list[str] | None = None) -> int:
    """Write a weighted mean of two checkpoints of the voting model, with its ONNX twin."""
    parser = argparse.ArgumentParser(prog="biear_training.average", description=main.__doc__)
    parser.add_argument("earlier", type=Path)
    parser.add_argument("later", type=Path, help="a checkpoint that was trained on from the first")
    parser.add_argument("--share", type=float, default=0.5, help="of the later (default: 0.5)")
    parser.add_argument("--output", type=Path, required=True, help="a new .safetensors file")
    arguments = parser.parse_args(argv)

    def command() -> None:
        from biear_ros.models.export import export, twin_path

        if arguments.output.suffix == ".onnx" or not arguments.output.name:
            raise BiearError("--output must end in .safetensors.")
        twin_path(arguments.output)  # A user's file in the twin's place is refused at once.
        average(arguments.earlier, arguments.later, arguments.share, arguments.output)
        export(arguments.output)

    return run(parser.prog, command, extra="train")


def average(earlier: Path, later: Path, share: float, output: Path) -> None:
    """The controller stays the later one's, since it may act at another rate."""
    from biear_ros.models.checkpoint import load_checkpoint, save_checkpoint

    if not 0 <= share <= 1:
        raise BiearError("--share must be from 0 to 1.")
    if output.exists():
        raise BiearError(f"{output} exists already. Choose another --output.")
    (first, first_card), (model, card) = load_checkpoint(earlier), load_checkpoint(later)
    if card.backend != "voting" or first_card.backend != "voting":
        raise BiearError("Both checkpoints must have the back-end `voting`.")
    before, weights = first.state_dict(), model.state_dict()
    for name in (name for name in weights if ".controller." not in name):
        if before[name].shape != weights[name].shape:
            raise BiearError(f"{earlier} and {later} have layers of different sizes.")
        weights[name] = before[name].lerp(weights[name], share)
    model.load_state_dict(weights)
    note = f"The weights are {share:g} of the last stage's, and the rest are those of stage "
    note += f"{len(first_card.recipes)}."
    save_checkpoint(model, replace(card, data=f"{card.data} {note}".strip()), output)


if __name__ == "__main__":
    sys.exit(main())
