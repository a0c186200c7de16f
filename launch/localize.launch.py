"""Start the localizer, and a player if the source is a recording."""

from pathlib import Path

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from biear_ros.config import NodeConfig, RecordingConfig, read_parameter_file

ARGUMENTS = {
    "source": ("topic", "topic, or the path of an audio file or a bag to play once"),
    "audio_topic": ("", "The audio topic, live or in the bag; by default the driver's"),
    "head": ("", "generic (the default), pair:METRES, or a SOFA file or folder"),
    "model": ("", "default, or the path of a checkpoint"),
    "prompt": ("", "A sound to find from the start, such as: a dog barking"),
    "params_file": ("", "A copy of config/localizer.yaml; the arguments above win over it"),
    "namespace": ("", "The namespace of the nodes and their topics"),
    "use_sim_time": ("", "true to take time from /clock"),
}


def _nodes(context: LaunchContext) -> list[Node]:
    given = {name: context.launch_configurations[name] for name in ARGUMENTS}
    files = [Path(given["params_file"]).expanduser()] if given["params_file"] else []
    # launch_ros would only warn about a file that is missing, and go on with the defaults.
    config = read_parameter_file(files[0]) if files else NodeConfig()
    texts = {
        name: given[name] for name in ("audio_topic", "head", "model", "prompt") if given[name]
    }
    clock = (
        {"use_sim_time": given["use_sim_time"].lower() in ("true", "1")}
        if given["use_sim_time"]
        else {}
    )

    def node(executable: str, settings: dict[str, object], *first: Path) -> Node:
        values = {
            name: ParameterValue(value, value_type=type(value)) for name, value in settings.items()
        }
        return Node(
            package="biear_ros",
            executable=executable,
            name=executable,
            namespace=given["namespace"],
            parameters=[*first, {**values, **clock}],
            output="screen",
            on_exit=Shutdown(),
        )

    if given["source"] == "topic":
        return [node("localizer", {**texts}, *files)]
    played = "player/audio_stamped"  # apart from any microphone that is running
    recording = {name: getattr(config, name) for name in vars(RecordingConfig())}
    recording["audio_topic"] = given["audio_topic"] or config.audio_topic
    recording["await_prompts"] = bool(given["prompt"] or config.prompt)
    return [
        node("localizer", {**texts, "audio_topic": played}, *files),
        node("player", {**recording, "path": given["source"], "topic": played}),
    ]


def generate_launch_description() -> LaunchDescription:
    """Called by ros2 launch."""
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=meaning)
        for name, (default, meaning) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=_nodes)])
