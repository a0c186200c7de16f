"""The biear command."""

import argparse
import sys
from importlib import import_module

from biear_ros import __version__
from biear_ros.cli.running import run

# Each command is the module of its name in this folder.
COMMANDS = {
    "doctor": "Check the installation, a microphone or a recording, and the speed.",
    "localize": "Find the speakers in a recording, or the sounds that prompts name.",
    "separate": "Write each utterance in a recording as a WAV file of that voice alone.",
    "evaluate": "Score what is heard in a bag against the truth, and write a report.",
    "simulate": "Write a bag of simulated audio, with its truth.",
    "calibrate": "Make a SOFA head from clips at known angles, or from a turning robot.",
    "calibrate-room": "Learn a room from talk at known distances, for better distances in it.",
    "enrol": "Give a voice a name, from clips of that person alone.",
    "people": "List those who are enrolled.",
    "rename": "Give somebody who is enrolled another name.",
    "forget": "Remove all of somebody who is enrolled.",
    "export": "Write the ONNX twin that makes a checkpoint of yours fast.",
    "save-clap": "Save the prompts' model to a folder, for use without internet or PyTorch.",
    "save-whisper": "Save the model that transcribes to a folder, for use without internet.",
    "save-voice-model": "Save the model that knows voices to a folder, for use without internet.",
}


def main(argv: list[str] | None = None) -> int:
    """Hearing for robots with two microphones, or a small array."""
    return run("biear", lambda: _execute(argv))


def _execute(argv: list[str] | None) -> None:
    parser = argparse.ArgumentParser(prog="biear", description=main.__doc__)
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    for name, summary in COMMANDS.items():
        # The imports take half a second. They come here, so that `run` handles a Ctrl-C in them.
        module = import_module(f"biear_ros.cli.{name.replace('-', '_')}")
        command = commands.add_parser(name, help=summary, description=summary)
        command.set_defaults(execute=module.execute)
        module.add_arguments(command)
    arguments = parser.parse_args(argv)
    arguments.execute(arguments)


if __name__ == "__main__":
    sys.exit(main())
