"""Start the localizer, with its source of audio and its picture if they are asked for."""

import math
from pathlib import Path

from ament_index_python import get_package_share_directory, get_packages_with_prefixes
from launch import LaunchDescription
from launch_ros.actions import Node

import biear_ros.nodes.launch_environment  # noqa: F401
from biear_ros.errors import BiearError
from biear_ros.microphones.array_loading import picked_settings
from biear_ros.nodes.body_output import followers_settings
from biear_ros.nodes.launching import FILE, LISTENING, Arguments, Launch, describe
from biear_ros.paths import user_path

FLOOR_FRAME = "base_footprint"
BASE_FRAMES = ("base_link", FLOOR_FRAME)
ARGUMENTS: Arguments = {
    "source": ("topic", "topic, microphone, or the path of an audio file or a bag to play once"),
    "device": ("", "For the microphone: a name that biear doctor lists, or a part of one"),
    "channels": ("", "The left and right channel, such as 1,0; an array knows its own"),
    **LISTENING,
    "prompts": ("", "More sounds to find, as a list: ['a dog barking', 'a knock | threshold=0.7']"),
    "focus": ("", "Whose audio focus/audio carries: talker (the default), an id, or a label"),
    "ignore": ("", "Sectors whose talk is background, such as: 60 to 100, 170 to -170"),
    "transcribe": ("false", "true to publish transcripts; it needs the extra `transcribe`"),
    "wake": ("", "Wake phrases, with commas between them; they turn on the transcripts too"),
    "whisper": ("", "Whisper's hub name, or the folder that biear save-whisper wrote"),
    "language": ("", "Of the transcripts: en (the default), another code, or auto"),
    "hri_voices": ("false", "true to publish the voices of REP-155; it needs hri_msgs"),
    "frame_id": ("", "The frame of every azimuth; by default head_link"),
    "mounting_yaw_deg": ("", "Where the head or the array faces in that frame"),
    "head_height_m": ("", "How high the microphones are above the floor, for better distances"),
    **FILE,
    "namespace": ("", "The namespace of the nodes and their topics"),
    "use_sim_time": ("", "true to take time from /clock"),
    "rviz": ("false", "true to show the speakers in RViz"),
    "parent_frame": ("", "Publish a static transform from this frame to the head's"),
    "head_pose": (
        "0,0,0",
        "That transform: x,y,z in metres, and then maybe yaw,pitch,roll in radians",
    ),
}


def _nodes(launch: Launch) -> list[Node]:
    frame = launch.given["frame_id"] or launch.config.frame_id
    timed = launch.given["use_sim_time"]
    clock = {"use_sim_time": launch.flag("use_sim_time")} if timed else {}
    return [
        *_hearing(launch, frame, clock),
        *([launch.node("hri_voices", clock)] if launch.flag("hri_voices") else []),
        *_transcriber(launch, clock),
        *_transform(launch, frame),
        *_rviz(launch, frame, clock),
    ]


def _hearing(launch: Launch, frame: str, clock: dict[str, bool]) -> list[Node]:
    given, config = launch.given, launch.config
    channels = launch.numbers("channels", int) or config.channels
    shared = {**clock, "frame_id": frame, **({"channels": channels} if channels else {})}
    settings: dict[str, object] = {**launch.listening, **shared}
    settings |= _mounting(launch)
    prompts = launch.prompts()
    if given["prompts"]:
        settings["prompts"] = prompts or ("",)  # ROS cannot pass an empty list.
    settings |= {name: given[name] for name in ("focus", "ignore") if given[name]}
    if given["device"] and given["source"] != "microphone":
        raise BiearError("device is the microphone's. Add source:=microphone.")
    if given["source"] == "topic":
        return [launch.node("localizer", settings, *launch.files)]
    if given["source"] == "microphone":
        topic = given["audio_topic"] or config.audio_topic or "audio/audio_stamped"
        device = {"device": given["device"]} if given["device"] else {}
        head: dict[str, object] = {"head": given["head"] or config.head}
        head |= {"head_receivers": config.head_receivers} if config.head_receivers else {}
        chosen: dict[str, object] = {"audio_topic": topic}
        chosen |= picked_settings(channels, launch.reference_channel)
        head["reference_channel"] = launch.reference_channel
        return [
            launch.node("localizer", {**settings, **chosen}, *launch.files),
            launch.node("microphone", {**shared, **device, **head, "topic": topic}, *launch.files),
        ]
    if not user_path(given["source"]).exists():
        raise BiearError(
            f"{given['source']} does not exist. source is topic, microphone or a path."
        )
    played = "player/audio_stamped"  # apart from any microphone that is running
    prompted = any((given["prompt"], config.prompt, *prompts))
    recording = {**vars(launch.recording), "await_prompts": prompted}
    settings |= {**followers_settings(launch.recording), "audio_topic": played}
    return [
        launch.node("localizer", settings, *launch.files),
        launch.node("player", {**recording, **clock, "path": given["source"], "topic": played}),
    ]


def _transcriber(launch: Launch, clock: dict[str, bool]) -> list[Node]:
    given = {
        name: launch.given[name] for name in ("wake", "whisper", "language") if launch.given[name]
    }
    if launch.flag("transcribe") or "wake" in given:
        return [launch.node("transcriber", {**given, **clock}, *launch.files)]
    if given:
        raise BiearError(f"{next(iter(given))} is the transcriber's. Add transcribe:=true.")
    return []


def _mounting(launch: Launch) -> dict[str, object]:
    """A transform from the base also tells the localizer where on the base its head is."""
    settings: dict[str, object] = {}
    if yaw := launch.numbers("mounting_yaw_deg", float):
        settings["mounting_yaw_deg"] = yaw[0]
    if height := launch.numbers("head_height_m", float):
        settings["head_height_m"] = height[0]
    parent = launch.given["parent_frame"].rsplit("/", 1)[-1]
    x, y, z, *radians = (*launch.numbers("head_pose", float), *[0.0] * 6)[:6]
    yaw_deg, pitch_deg, roll_deg = (math.degrees(math.remainder(x, math.tau)) for x in radians)
    pose = {"head_x_m": x, "head_y_m": y, "head_yaw_deg": yaw_deg}
    pose |= {"head_pitch_deg": pitch_deg, "head_roll_deg": roll_deg}
    if parent == FLOOR_FRAME:  # REP-120 puts it on the floor, while base_link may be at any height.
        pose["head_height_m"] = max(z, 0.0)
    if parent in BASE_FRAMES:
        settings = {name: value for name, value in pose.items() if value} | settings
    return settings


def _transform(launch: Launch, frame: str) -> list[Node]:
    pose, parent = launch.numbers("head_pose", float), launch.given["parent_frame"]
    if len(pose) not in (3, 6):
        raise BiearError("head_pose takes three numbers or six, such as 0.1,0,1.2.")
    if any(pose) and not parent:
        raise BiearError("head_pose needs the frame that it is in. Add parent_frame:=base_link.")
    if not parent:
        return []
    names = ("frame-id", "child-frame-id", "x", "y", "z", "yaw", "pitch", "roll")
    options = zip(names, (parent, frame, *pose), strict=False)
    return [
        Node(
            package=_installed("tf2_ros"),
            executable="static_transform_publisher",
            name="head_transform",
            namespace=launch.given["namespace"],
            arguments=[x for name, value in options for x in (f"--{name}", str(value))],
        )
    ]


def _rviz(launch: Launch, frame: str, clock: dict[str, bool]) -> list[Node]:
    if not launch.flag("rviz"):
        return []
    view = Path(get_package_share_directory("biear_ros"), "config", "speakers.rviz")
    return [
        Node(
            package=_installed("rviz2"),
            executable="rviz2",
            namespace=launch.given["namespace"],
            arguments=["-d", str(view), "-f", frame],
            parameters=[clock] if clock else [],
        )
    ]


def _installed(package: str) -> str:
    """launch would notice only after starting the other nodes, and leave them running."""
    if package not in get_packages_with_prefixes():
        name = package.replace("_", "-")
        raise BiearError(f"{package} is missing. Run: sudo apt install ros-$ROS_DISTRO-{name}")
    return package


def generate_launch_description() -> LaunchDescription:
    """Called by ros2 launch."""
    return describe(ARGUMENTS, _nodes)
