"""The biear-transfer command."""

import argparse
import os
import sys
from pathlib import Path

import numpy as np

from biear_ros.calibration import room_calibration
from biear_ros.cli.evaluate import add_truth
from biear_ros.cli.options import add_options, read_options
from biear_ros.cli.running import run
from biear_ros.config import StreamConfig
from biear_ros.errors import BiearError
from biear_ros.evaluation import evaluate
from biear_ros.files import json_bytes, json_keys
from biear_ros.ingest.recordings import open_recording
from biear_ros.localization.engines import checkpoint_path, open_engine
from biear_ros.output_folder import OutputFolder, read_manifest
from biear_ros.position.room_file import RoomFile, write_room
from biear_ros.scratch import scratch_folder
from biear_ros.simulation.stages import Measured
from biear_ros.units import UPDATE_SECONDS
from biear_training.transfer.labelled import Labelled, from_recording, from_room

FIGURES, ROOM, MANIFEST = "transfer.json", "room.yaml", ".biear-transfer.json"


def main(argv: list[str] | None = None) -> int:
    """Fine-tune a model on a labelled recording or a room, and score it before and after."""
    parser = argparse.ArgumentParser(prog="biear-transfer", description=main.__doc__)
    add = parser.add_argument
    add("input", type=Path, help="A bag or an audio file with truth, or a room's SOFA file.")
    add("--output", type=Path, required=True, metavar="DIR", help="The run's folder.")
    add(
        "--data", type=Path, metavar="DIR", help="For a SOFA file: a data folder, or any of speech."
    )
    add("--steps", type=int, default=200, help="[200]")
    add("--seed", type=int, default=0, help="[0]")
    add_truth(parser)
    add_options(parser)
    arguments = parser.parse_args(argv)
    return run(parser.prog, lambda: _transfer(arguments), extra="train")


def _transfer(arguments: argparse.Namespace) -> None:
    config, output = read_options(arguments), arguments.output
    if not 1 <= arguments.steps <= 1_000_000 or arguments.seed < 0:
        raise BiearError("--steps must be from 1 to 1000000, and --seed cannot be negative.")
    start, head = checkpoint_path(config), open_engine(config).head

    from biear_training.training.loop import Trainer
    from biear_training.training.run_folder import RESUME, run_folder
    from biear_training.transfer.tuning import recipe_for, scored
    from biear_training.transfer.windows import Windows

    if start.resolve().parent == Path(os.path.realpath(output)):
        raise BiearError(f"{start} would be overwritten. Choose another --output.")
    run_folder(output)  # The user need not wait for the trainer's refusal.
    with_room = bool(head) and arguments.input.suffix.lower() != ".sofa"
    unlisted = (output / ROOM).exists() and ROOM not in read_manifest(output / MANIFEST)
    if with_room and unlisted and (output / RESUME).exists():
        # Nothing tells the room file of a run with no manifest from one of `biear calibrate-room`.
        print(f"The run goes on, and {output / ROOM} stays as it is.")
        with_room = False
    names = [FIGURES, ROOM] if with_room else [FIGURES]
    folder = OutputFolder(output, MANIFEST, names, recognise=_is_figures)

    with scratch_folder(output) as scratch:
        print("Preparing the audio.", flush=True)
        parts = _parts(arguments, config, scratch)
        name = arguments.input.resolve().name
        recipe = recipe_for(start, name, parts["train"], config, arguments.steps, arguments.seed)
        size = round(recipe.scenes.seconds / UPDATE_SECONDS)
        windows = {x: Windows(parts[x], size, head, config.mounting_yaw_deg) for x in parts}
        trainer = Trainer(recipe, scratch, output, start, windows.__getitem__)
        if with_room:
            _calibrate_room(arguments, config, folder)
        print(f"Training from step {trainer.step} to {recipe.steps}.", flush=True)
        trainer.run()
        model = trainer.conclude()
        print("Scoring the model before and after.", flush=True)
        before, after = (scored(path, parts["test"], config) for path in (start, model))
    seconds = {split: len(part.blocks) * UPDATE_SECONDS for split, part in parts.items()}
    figures = {"model": model.name, "seconds": seconds, "before": before, "after": after}
    folder.write({FIGURES: json_bytes({"version": evaluate.VERSION, **figures})})
    print(f"On the {seconds['test']:.0f} s that were held out:")
    print(evaluate.summary("Before", before), evaluate.summary("After", after), sep="\n")
    if np.nan_to_num(after["f1"]) <= np.nan_to_num(before["f1"]):
        print("It is no better. Keep the model that you have, or train longer, or record more.")
    else:
        print(f"The better model is {model}")


def _is_figures(path: Path) -> bool:
    return path.name == FIGURES and json_keys(path) == {
        "version",
        "model",
        "seconds",
        "before",
        "after",
    }


def _calibrate_room(
    arguments: argparse.Namespace, config: StreamConfig, folder: OutputFolder
) -> None:
    """Write a room file if there is a room, and else remove an earlier run's."""
    room = _room(arguments, config)
    with folder.replacing(ROOM) as new:
        if room:
            write_room(room, new / ROOM)
    if room:
        print(f"The room is {folder.path / ROOM}. {room_calibration.agreement(room)}")


def _room(arguments: argparse.Namespace, config: StreamConfig) -> RoomFile | None:
    """The room that `biear calibrate-room` would make of the talk at the truth's distances."""
    with open_recording(arguments.input, config) as recording:
        truth = evaluate.find_truth(recording, arguments.truth, arguments.truth_topic)
        assert truth
        clips = room_calibration.measure_recording(recording.packets(), truth, config)
    if not clips:
        return None
    try:
        room = room_calibration.calibrated_room(clips, config.head)
        room_calibration.check_labels(room)
    except BiearError as error:
        print(f"There is no room file. {error}")
        return None
    return room


def _parts(
    arguments: argparse.Namespace, config: StreamConfig, scratch: Path
) -> dict[str, Labelled]:
    if arguments.input.suffix.lower() == ".sofa":
        if not arguments.data:
            raise BiearError("A SOFA file needs speech to play through it. Name a folder: --data.")
        if config.mounting_yaw_deg:
            raise BiearError("A SOFA file's azimuths are the head's. Set --mounting-yaw-deg 0.")
        stage = Measured(arguments.input, config.head_receivers, moving=False)
        return from_room(stage, arguments.data, arguments.seed, scratch)
    with open_recording(arguments.input, config) as recording:
        truth = evaluate.find_truth(recording, arguments.truth, arguments.truth_topic)
        if truth is None:
            raise BiearError(f"{arguments.input} has no topic `truth`. Give a table with --truth.")
        return from_recording(recording, truth, config, scratch)


if __name__ == "__main__":
    sys.exit(main())
