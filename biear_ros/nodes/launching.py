"""What the launch files have in common."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import yaml
from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from biear_ros.config import NodeConfig, RecordingConfig, check_prompt_entries, read_parameter_file
from biear_ros.errors import BiearError
from biear_ros.paths import user_path
from biear_ros.schema import parse_yaml

Arguments = dict[str, tuple[str | None, str]]  # the default, unless one is needed, and the meaning
LISTENING: Arguments = {
    "audio_topic": ("", "The audio topic, live or in the bag; by default the driver's"),
    "head": ("", "generic (the default), pair:METRES, array:NAME, array:FILE.csv, or a SOFA file"),
    "room": ("", "A file from biear calibrate-room, for better distances"),
    "model": ("", "default, paper, or the path of a checkpoint"),
    "prompt": ("", "A sound to find from the start, such as: a dog barking"),
    "clap": ("", "The folder that biear save-clap wrote, for prompts"),
    "people": ("", "session to recognise voices, or a file from biear enrol to name them too"),
    "voice_model": ("", "The folder that biear save-voice-model wrote"),
    "joint": ("", "The joint that turns the head, by its name on joint_states"),
    "odometry_topic": ("", "An Odometry topic, such as odom, if the base turns or drives"),
    "reference_topic": ("", "An audio topic that has what the robot's loudspeaker is given"),
    "reference_channel": ("", "The channel of the input that has that; a preset knows its own"),
}
FILE: Arguments = {
    "params_file": ("", "A copy of config/localizer.yaml; the arguments above win over it")
}


class Launch:
    """The arguments that were given, and the nodes that they make."""

    def __init__(self, given: dict[str, str]) -> None:
        self.given = given
        self.files = [user_path(given["params_file"])] if given["params_file"] else []
        # launch_ros would only warn about a file that is missing, and go on with the defaults.
        self.config = read_parameter_file(self.files[0]) if self.files else NodeConfig()
        self.listening: dict[str, Any] = {name: given[name] for name in LISTENING if given[name]}
        self.reference_channel = self.config.reference_channel
        for channel in self.numbers("reference_channel", int)[:1]:
            self.reference_channel = self.listening["reference_channel"] = channel

    @property
    def recording(self) -> RecordingConfig:
        """What to read in a bag."""
        values: dict[str, Any] = vars(self.config) | self.listening
        return RecordingConfig(**{name: values[name] for name in vars(RecordingConfig())})

    def flag(self, name: str) -> bool:
        """An argument that is true or false."""
        return self.given[name].lower() in ("true", "1")

    def numbers(self, name: str, kind: type) -> tuple[Any, ...]:
        """An argument such as 0,1."""
        try:
            return tuple(map(kind, self.given[name].strip("[] ").replace(",", " ").split()))
        except ValueError as error:
            raise BiearError(f"{name} must be numbers with commas between them.") from error

    def prompts(self) -> tuple[str, ...]:
        """The argument `prompts`, a list in YAML, or else the parameter file's."""
        if not self.given["prompts"]:
            return self.config.prompts
        remedy = """prompts must be a list, as in prompts:="['a dog barking', 'a doorbell']"."""
        try:
            entries = parse_yaml(self.given["prompts"], yaml.BaseLoader)  # Every scalar is a text.
        except yaml.YAMLError as error:
            raise BiearError(remedy) from error
        check_prompt_entries(entries)
        if not isinstance(entries, list) or not all(isinstance(x, str) for x in entries):
            raise BiearError(remedy)
        return tuple(entries)

    def node(self, name: str, settings: Mapping[str, object], *files: Path, **more: Any) -> Node:
        """One of our nodes. The launch ends when it does."""
        values = {key: _parameter(value) for key, value in settings.items()}
        return Node(
            package="biear_ros",
            executable=name,
            name=name,
            namespace=self.given["namespace"],
            parameters=[*files, values],
            output="screen",
            on_exit=Shutdown(),
            **more,
        )


def _parameter(value: object) -> object:
    """launch_ros reads a text as YAML, unless it is told the type."""
    if not isinstance(value, tuple):
        return ParameterValue(value, value_type=type(value))
    if value and isinstance(value[0], str):
        return ParameterValue(list(value), value_type=list[str])
    return list(value)


def describe(arguments: Arguments, nodes: Callable[[Launch], list[Node]]) -> LaunchDescription:
    """A launch file's content."""

    def start(context: LaunchContext) -> list[Node]:
        return nodes(Launch({name: context.launch_configurations[name] for name in arguments}))

    declared = [
        DeclareLaunchArgument(name, default_value=default, description=meaning)
        for name, (default, meaning) in arguments.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=start)])
