"""The biear-train command."""

import argparse
import os
import sys
from pathlib import Path

from biear_ros.cli.running import run
from biear_ros.schema import build, read_yaml


def main(argv: list[str] | None = None) -> int:
    """Train, or go on training, as a recipe says."""
    parser = argparse.ArgumentParser(prog="biear-train", description=main.__doc__)
    parser.add_argument("recipe", type=Path, help="a YAML file; see training/recipes")
    parser.add_argument(
        "--data", type=Path, default=Path("data"), help="the data folder (default: data)"
    )
    parser.add_argument("--output", type=Path, help="the run's folder (default: runs/RECIPE)")
    parser.add_argument("--start", type=Path, help="a checkpoint to take the first weights from")
    arguments = parser.parse_args(argv)
    return run(parser.prog, lambda: _train(arguments), extra="train")


def _train(arguments: argparse.Namespace) -> None:
    from biear_training.recipe import Recipe

    recipe = build(Recipe, read_yaml(arguments.recipe))

    import torch

    from biear_training.export import export
    from biear_training.loop import Trainer

    torch.set_flush_denormal(True)
    if "WORLD_SIZE" in os.environ:  # started by torchrun
        torch.distributed.init_process_group("gloo")
    output = arguments.output or Path("runs") / arguments.recipe.stem
    trainer = Trainer(recipe, arguments.data, output, arguments.start)
    trainer.run()
    if trainer.rank == 0:
        if recipe.backend in ("voting", "describer"):
            print("Exporting the model to ONNX.")
            export(output / "model.safetensors")
        print(f"The model is {output / 'model.safetensors'}")
    if torch.distributed.is_initialized():
        torch.distributed.destroy_process_group()


if __name__ == "__main__":
    sys.exit(main())
