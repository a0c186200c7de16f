"""Start the localizer, and a player if the source is a recording."""

from launch import LaunchDescription
from launch_ros.actions import Node

from biear_ros.config import RecordingConfig
from biear_ros.nodes.launching import FILE, LISTENING, Arguments, Launch, describe

ARGUMENTS: Arguments = {
    "source": ("topic", "topic, or the path of an audio file or a bag to play once"),
    **LISTENING,
    **FILE,
    "namespace": ("", "The namespace of the nodes and their topics"),
    "use_sim_time": ("", "true to take time from /clock"),
}


def _nodes(launch: Launch) -> list[Node]:
    given, config = launch.given, launch.config
    clock = {"use_sim_time": launch.flag("use_sim_time")} if given["use_sim_time"] else {}
    settings = {**launch.texts, **clock}
    if given["source"] == "topic":
        return [launch.node("localizer", settings, *launch.files)]
    played = "player/audio_stamped"  # apart from any microphone that is running
    recording = {name: getattr(config, name) for name in vars(RecordingConfig())}
    recording["audio_topic"] = given["audio_topic"] or config.audio_topic
    recording["await_prompts"] = bool(given["prompt"] or config.prompt)
    return [
        launch.node("localizer", {**settings, "audio_topic": played}, *launch.files),
        launch.node("player", {**recording, **clock, "path": given["source"], "topic": played}),
    ]


def generate_launch_description() -> LaunchDescription:
    """Called by ros2 launch."""
    return describe(ARGUMENTS, _nodes)
