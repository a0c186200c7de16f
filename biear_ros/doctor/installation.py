"""Checks of the software and the sound cards."""

import importlib
import platform
from collections.abc import Iterator
from importlib.util import find_spec

from biear_ros import __version__
from biear_ros.audio.devices import inputs
from biear_ros.config import ListenerConfig
from biear_ros.doctor.finding import Finding
from biear_ros.doctor.known_devices import head_advice
from biear_ros.errors import INSTALL_TORCH, BiearError
from biear_ros.models import clap_files, clap_folder
from biear_ros.models.clap import Clap
from biear_ros.models.clap_text import tokenizer

ONE_LETTER_TOKENIZER = """{
    "version": "1.0", "added_tokens": [], "model": {"type": "BPE", "vocab": {"a": 0}, "merges": []}
}"""


def software(config: ListenerConfig) -> Iterator[Finding]:
    """Beyond what the listener needs."""
    yield Finding(
        "ok", f"biear_ros {__version__}, Python {platform.python_version()}, {platform.machine()}."
    )
    yield _ros()
    yield from _prompts(config)


def _prompts(config: ListenerConfig) -> Iterator[Finding]:
    """What prompts need depends on the settings `clap` and `prompt_engine`. Nothing is fetched."""
    folder = clap_files.named_folder(config.clap)
    saved = folder is not None and clap_folder.is_saved(folder)
    if folder and saved:
        clap_folder.check(folder)
        yield Finding("ok", f"The saved CLAP in {folder} is whole.")
    packages = ["tokenizers"]
    packages += [] if folder else ["huggingface_hub"]
    packages += [] if saved else ["onnx"]
    packages += ["torch"] if config.prompt_engine == "selecttsl" else []
    absent = [package for package in packages if not find_spec(package)]
    for package in packages:
        if package not in absent:
            _try_out(package)
    if not absent:
        if saved:
            Clap(config.clap).texts(["a dog barking"])
        yield Finding("ok", "The packages for prompts are installed.")
        return
    from_pypi = [package for package in absent if package != "torch"]
    commands = [f"pip install {' '.join(from_pypi)}"] if from_pypi else []
    commands += [INSTALL_TORCH] if "torch" in absent else []
    yield Finding("note", f"Prompts would need: {'; '.join(commands)}")


def _try_out(package: str) -> None:
    """A package may be installed and still not load, or have changed its calls."""
    try:
        importlib.import_module(package)
        if package == "tokenizers":
            tokenizer(ONE_LETTER_TOKENIZER)("a")
    except Exception as error:  # A broken package may raise anything.
        raise BiearError(
            f"Prompts cannot run: {package} is installed, but fails ({error!r}). "
            "Install it again, or install another version."
        ) from error


def _ros() -> Finding:
    if not find_spec("rclpy"):
        return Finding("note", "ROS 2 is not sourced. For the nodes, source install/setup.bash.")
    for module, remedy in {
        "rclpy.node": "Use the Python that your ROS 2 was built for.",
        "biear_ros.msg": "Build with colcon, and source install/setup.bash. After `make demo`, "
        "source .workspace/env.sh.",
        "audio_common_msgs.msg": "Run: sudo apt install ros-$ROS_DISTRO-audio-common-msgs",
    }.items():
        try:
            messages = importlib.import_module(module)
        except ImportError as error:
            return Finding("PROBLEM", f"{str(error).splitlines()[0]}. {remedy}")
    flavour = "mgonzs13" if hasattr(messages, "AudioStamped") else "ros-drivers"
    return Finding("ok", f"ROS 2, our messages, and the audio_common_msgs of {flavour}.")


def devices() -> Iterator[Finding]:
    """One for each that can record."""
    try:
        found = inputs()
    except BiearError as error:
        yield Finding("note", f"Recording from a microphone is not possible. {error}")
        return
    for device in found:
        channels = device["max_input_channels"]
        if channels > 1:
            yield Finding("ok", f"{device['name']!r}, up to {channels} channels.")
        else:
            yield Finding("note", f"{device['name']!r} is mono, and cannot be used.")
        yield from head_advice(device["name"], channels)
    if not found:
        yield Finding("note", "None can record. Plug one in, and be in the group `audio`.")
