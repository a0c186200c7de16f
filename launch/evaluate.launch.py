"""Replay a bag through the live localizer on simulated time, and score what it says."""

from launch import LaunchDescription
from launch_ros.actions import Node

import biear_ros.nodes.launch_environment  # noqa: F401
from biear_ros.config import RecordingConfig, StreamConfig
from biear_ros.nodes.body_output import followers_settings
from biear_ros.nodes.launching import FILE, LISTENING, Arguments, Launch, describe

ARGUMENTS: Arguments = {
    "bag": (None, "A bag, or an audio file"),
    "output": ("evaluation", "The folder for metrics.json and index.html"),
    "truth": ("", "A CSV table or another bag; by default the bag's own topic"),
    "truth_topic": ("", "The SpeakerArray topic of the truth; by default truth"),
    "prompts": ("true", "false leaves out the truth's prompts"),
    "audio": ("false", "true lets the report play a few utterances to whoever gets it"),
    "speed": ("0", "Seconds of audio a second; 0 is as fast as the node hears, and 1 with prompts"),
    **LISTENING,
    **FILE,
    "namespace": ("evaluation", "Keeps the topics and the clock apart from a running robot's"),
}


def _nodes(launch: Launch) -> list[Node]:
    given = launch.given
    # The evaluator reads the bag, and describes its audio as a driver would.
    fed = {**vars(RecordingConfig()), "use_sim_time": True, "publish_q": True, "autostart": True}
    fed |= {"max_lag": 0.0, "check_sample_rate": False}  # Every update must be answered.
    fed |= followers_settings(launch.recording)
    settings = {
        **{
            name: value
            for name, default in vars(StreamConfig()).items()
            if (value := getattr(launch.config, name)) != default
        },
        **launch.listening,
        **{name: given[name] for name in ("output", "truth", "truth_topic", "speed")},
        "path": given["bag"],
        "truth_prompts": launch.flag("prompts"),
        "audio": launch.flag("audio"),
    }
    clock = [("/clock", "clock")]
    return [
        launch.node("localizer", {**launch.listening, **fed}, *launch.files, remappings=clock),
        launch.node("evaluator", settings),
    ]


def generate_launch_description() -> LaunchDescription:
    """Called by ros2 launch."""
    return describe(ARGUMENTS, _nodes)
