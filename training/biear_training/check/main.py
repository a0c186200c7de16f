"""The biear-check command."""

import argparse
import sys
import tempfile
from pathlib import Path
from typing import get_args

from biear_ros.cli.running import run, say
from biear_ros.errors import BiearError
from biear_ros.models.card import BackEnd
from biear_ros.scratch import scratch_folder
from biear_training.train import add_workers

TOLERANCE = 0.01  # Outputs and gradients may differ from the processor's by this share.
DEGREES = 1.0  # The listener's azimuths may differ by this much.
HEAD = (
    "Back-end | Scenes differ | Losses differ | Gradients differ | Resumes | Scenes a second "
    "| Host ms a batch | Peak GPU MB"
)


def main(argv: list[str] | None = None) -> int:
    """Check that every back-end computes, trains and resumes on this machine's GPU."""
    parser = argparse.ArgumentParser(prog="biear-check", description=main.__doc__)
    parser.add_argument(
        "--device", choices=("auto", "cpu", "cuda"), default="auto", help="(default: auto)"
    )
    parser.add_argument(
        "--backends",
        nargs="+",
        choices=get_args(BackEnd),
        default=get_args(BackEnd),
        metavar="NAME",
        help="only these, of: %(choices)s",
    )
    parser.add_argument("--batch", type=int, help="(default: 16 on a GPU, and else 2)")
    parser.add_argument(
        "--compile",
        action=argparse.BooleanOptionalAction,
        help="check the compiled code, which takes minutes (default: on a GPU)",
    )
    add_workers(parser)
    arguments = parser.parse_args(argv)
    return run(parser.prog, lambda: _check(arguments), extra="train")


def _check(arguments: argparse.Namespace) -> None:
    import torch

    from biear_training.check import listening, synthetic, training
    from biear_training.training import devices
    from biear_training.training.recipe import Recipe

    device = devices.choose(Recipe("voting", 1, device=arguments.device))
    gpu = device.type == "cuda"
    batch = arguments.batch if arguments.batch is not None else 16 if gpu else 2
    compiled = gpu if arguments.compile is None else arguments.compile
    recipes = [training.short_recipe(x, device, batch, compiled) for x in arguments.backends]
    name = torch.cuda.get_device_name(device) if gpu else "the processor, so no GPU is checked"
    say(f"PyTorch {torch.__version__} on {name}.\n\n| {HEAD} |\n|{'---|' * 8}")
    failed: list[str] = []
    with scratch_folder(Path(tempfile.gettempdir())) as scratch:
        data = synthetic.write_data(scratch / "data")
        for number, recipe in enumerate(recipes):
            found = training.check(recipe, data, scratch / str(number), arguments.workers)
            differences = " | ".join(f"{x:.0e}" for x in found.differences)
            say(
                f"| {recipe.backend} | {differences} | {'yes' if found.resumes else 'no'} "
                f"| {found.scenes_per_second:.1f} | {found.host_ms:.1f} | {found.peak_mb:.0f} |"
            )
            if not (all(x <= TOLERANCE for x in found.differences) and found.resumes):
                failed.append(recipe.backend)
        degrees = listening.difference_deg(device, scratch)
    say(f"\nWith `compute: {device.type}`, PyTorch's azimuths are within {degrees:.2f}° of ONNX's.")
    if not degrees <= DEGREES:
        failed.append("the listener")
    if failed:
        raise BiearError(f"These failed: {', '.join(failed)}. Please report the table above.")
    say("All checks passed.")


if __name__ == "__main__":
    sys.exit(main())
