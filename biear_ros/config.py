"""The one typed configuration behind node parameters, command options and config/localizer.yaml."""

import difflib
import math
import re
from dataclasses import field
from functools import lru_cache
from numbers import Integral
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator, ValidationInfo, field_validator

from biear_ros.errors import BiearError
from biear_ros.schema import build, check_range, checked, read_yaml
from biear_ros.units import MAX_MICROPHONES

CLAP_HUB_NAME = "laion/clap-htsat-fused"
WHISPER_HUB_NAME = "openai/whisper-base"
PromptEngine = Literal["open_vocabulary", "selecttsl"]
ENGINES = get_args(PromptEngine)
PRESETS_REFERENCE = -1
SESSION = "session"
CURRENT_TALKER = "talker"
MAX_FOCUS_CHARACTERS = 400
MAX_SECTORS = 32
PROMPT_EXAMPLE = "a doorbell | cue=~/bell.wav | label=door | threshold=0.7"
# These parameters may be changed while the node runs.
TUNABLE = (
    *("threshold", "speech_threshold", "prompt_threshold", "event_threshold"),
    *("track_lifetime", "self_speech_tail", "focus", "ignore", "attention_seconds"),
    *("max_lag", "publish_q"),
)


def setting(default: Any, meaning: str, limits: tuple[float, float] | None = None) -> Any:
    """A field with its documentation, and the range of each of its numbers."""
    return field(default=default, kw_only=True, metadata={"meaning": meaning, "limits": limits})


@checked
class Settings:
    """A group of fields that `setting` has made."""

    @field_validator("*")
    @classmethod
    def _keep_limits(cls, value: Any, info: ValidationInfo) -> Any:
        limits = cls.__dataclass_fields__[str(info.field_name)].metadata["limits"]
        if not limits:
            return value
        if not isinstance(value, tuple):
            return check_range(value, *limits)
        if value and not 2 <= len(value) == len(set(value)) <= MAX_MICROPHONES:
            raise ValueError(
                "needs two different numbers, left then right, such as 0,1. "
                f"An array takes up to {MAX_MICROPHONES}."
            )
        return tuple(check_range(index, *limits) for index in value)


def _focus_as_text(focus: Any) -> str:
    """An id may come as a number, since YAML and `ros2 param set` make one of a bare 3."""
    if not isinstance(focus, str | Integral):
        raise ValueError(f'must be one text in "quotes" or a whole number, not {focus!r}.')
    if len(str(focus)) > MAX_FOCUS_CHARACTERS:
        raise ValueError("is longer than any label. Give talker, an id or a label.")
    return str(focus)


@lru_cache(maxsize=4)
def sectors_of(text: str) -> tuple[tuple[float, float], ...]:
    """Each sector's right edge and its width. It is the shorter way between its two edges."""
    number, sectors = r"([-+]?\d{1,3}(?:\.\d+)?)°?", []
    parts = re.split("[,;]", text.replace("\N{MINUS SIGN}", "-"))
    for part in filter(None, map(str.strip, parts)):
        edges = re.fullmatch(rf"{number}\s*(?:to|\.\.)\s*{number}", part, re.IGNORECASE)
        first, last = map(float, edges.groups()) if edges else (0, 0)
        if not (last - first) % 360 or max(abs(first), abs(last)) > 360 or len(parts) > MAX_SECTORS:
            raise ValueError(f"must be up to {MAX_SECTORS} sectors, as in: 60 to 100, -30.5 to 0.")
        width = (last - first) % 360
        sectors.append((first, width) if width <= 180 else (last, 360 - width))
    return tuple(sectors)


@checked
class ListenerConfig(Settings):
    """How to listen."""

    head: str = setting(
        "generic",
        "What carries the microphones: generic (a human-like head), pair:METRES (two bare "
        "microphones), array:NAME or array:FILE.csv (more of them), or a SOFA file or folder. "
        "A wrong head gives wrong angles.",
    )
    head_receivers: tuple[int, ...] = setting(
        (),
        "The receivers to use, of a SOFA file that has more than two. Two are left and right.",
        (0, 1023),
    )
    model: str = setting(
        "default",
        "default, paper (BiEAR as published, for the KU100 head), or the path of a checkpoint.",
    )
    describer: str = setting(
        "default",
        "default, or the path of the small model that tells speech from other sound.",
    )
    separator: str = setting(
        "default", "default, or the path of the model that gives each track its own audio."
    )
    channels: tuple[int, ...] = setting(
        (),
        "The left and right channel, counted from 0. Needed with more than two; "
        "1,0 mends swapped ears. An array knows its own, unless one is given for each microphone.",
        (0, 254),
    )
    mounting_yaw_deg: float = setting(
        0.0, "Where the head faces in the output frame, positive to the left.", (-360, 360)
    )
    head_x_m: float = setting(
        0.0, "How far the microphones are ahead of the base's origin.", (-10, 10)
    )
    head_y_m: float = setting(0.0, "How far they are to the left of it.", (-10, 10))
    head_height_m: float = setting(
        0.0,
        "How high they are above the floor, or 0 if that is not known. A low array then gives "
        "better distances, and a wrong height gives wrong ones.",
        (0, 10),
    )
    head_yaw_deg: float = setting(
        0.0, "Where the output frame faces on the base, while any joint is at zero.", (-360, 360)
    )
    head_pitch_deg: float = setting(0.0, "Its pitch there, positive downwards.", (-360, 360))
    head_roll_deg: float = setting(0.0, "Its roll there: 180 is upside down.", (-360, 360))
    room: str = setting("", "A file from biear calibrate-room, for better distances in that room.")
    reference_channel: int = setting(
        PRESETS_REFERENCE,
        "The channel that has what the robot's loudspeaker is given, so that its sound is "
        "cancelled. -1 is the preset's own, if it has one, and -2 is none.",
        (-2, 254),
    )
    threshold: float = setting(
        0.5,
        "Confidence that starts a track. Lower finds fainter talkers, and more echoes.",
        (0.05, 0.99),
    )
    speech_threshold: float = setting(
        0.4, "Speech probability from which a source is a speaker and not a sound.", (0, 1)
    )
    track_lifetime: float = setting(
        8.0, "Seconds of silence through which a track keeps its id.", (1, 3600)
    )
    self_speech_tail: float = setting(
        0.5, "Seconds after the robot has spoken in which it still does not listen.", (0, 10)
    )
    focus: Annotated[str, BeforeValidator(_focus_as_text)] = setting(
        CURRENT_TALKER,
        "Whose audio the live stream carries: talker (whoever talks), a track's id, or a "
        "prompt's label.",
    )
    ignore: str = setting(
        "",
        "Sectors whose talk is background and never gets the focus, such as: 60 to 100, 170 to "
        "-170. The degrees are those of a head that has not turned.",
    )
    attention_seconds: float = setting(
        10.0,
        "Whoever says a wake phrase keeps the focus this long after their last word.",
        (0, 3600),
    )
    people: str = setting(
        "",
        "Empty recognises no voices. session remembers them in memory only, and a file from "
        "biear enrol also names those who are in it.",
    )
    voice_model: str = setting(
        "default", "default, or a folder: one from biear save-voice-model, or with your own model."
    )
    threads: int = setting(1, "Threads that the model may use.", (1, 64))
    compute: str = setting("cpu", "cpu, or cuda to run the model on a GPU, through PyTorch.")
    prompt: str = setting("", "A sound to find from the start, such as: a dog barking.")
    prompts: tuple[str, ...] = setting(
        (),
        "More sounds to find from the start. Each is a text, with any options after it, as in: "
        f"{PROMPT_EXAMPLE}.",
    )
    prompt_engine: PromptEngine = setting(
        ENGINES[0], "open_vocabulary, which serves any head, or selecttsl, which knows one."
    )
    prompt_threshold: float = setting(
        0.5, "Score from which a source is a target. Lower finds more, and more wrong ones.", (0, 1)
    )
    event_threshold: float = setting(
        0.9, "Score from which a target also raises an event, on which a robot may act.", (0, 1)
    )
    clap: str = setting(CLAP_HUB_NAME, "CLAP's hub name, or a folder written by biear save-clap.")
    selecttsl: str = setting("default", "default, or the path of a SelectTSL checkpoint.")

    @property
    def upside_down(self) -> bool:
        """Whether a turn of the base to the left is one to the right for the microphones."""
        pitch, roll = map(math.radians, (self.head_pitch_deg, self.head_roll_deg))
        return math.cos(pitch) * math.cos(roll) < -1e-6

    @field_validator("ignore")
    @classmethod
    def _has_sectors(cls, ignore: str) -> str:
        sectors_of(ignore)
        return ignore

    @field_validator("compute")
    @classmethod
    def _is_a_device(cls, compute: str) -> str:
        if not re.fullmatch(r"cpu|cuda(:\d{1,2})?", compute):
            raise ValueError(f"must be cpu, cuda or such as cuda:1, not {compute!r}.")
        return compute


@checked
class BodyConfig(Settings):
    """Where the robot tells how it moves, and when and what it speaks."""

    joint: str = setting("", "The joint that turns the head, by its name in JointState.")
    joint_topic: str = setting("joint_states", "The JointState topic of that joint.")
    joint_sign: int = setting(1, "-1 if that joint's position grows as the head turns right.")
    odometry_topic: str = setting(
        "",
        "An Odometry topic, such as odom, if the base turns or drives. Its yaw is added to the "
        "joint's, and driving gives positions.",
    )
    robot_speaking_topic: str = setting(
        "robot_speaking", "A Bool topic that is true while the robot speaks; empty for none."
    )
    reference_topic: str = setting(
        "", "An audio topic that has what the loudspeaker is given, in place of reference_channel."
    )
    reference_format: str = setting("", "Such as S16LE,22050,1, if that topic has no audio_info.")

    def __post_init__(self) -> None:
        if self.joint_sign not in (1, -1):
            raise BiearError(f"joint_sign must be 1 or -1, not {self.joint_sign}.")

    @property
    def yaw_parts(self) -> list[str]:
        """The angles that add up to the head's yaw."""
        return ["joint"] * bool(self.joint) + ["odometry"] * bool(self.odometry_topic)


@checked
class RecordingConfig(BodyConfig):
    """Where the audio of a topic or a bag is, and what it is if nothing says so."""

    audio_topic: str = setting(
        "",
        "A topic of audio_common_msgs. When empty, the node takes audio/audio_stamped, "
        "audio/audio or audio, and a bag gives its own.",
    )
    sample_rate: int = setting(0, "In hertz, for audio without audio_info.", (0, 384_000))
    sample_format: str = setting("", "Such as S16LE or F32LE, for audio without audio_info.")
    channel_count: int = setting(0, "Channels in all, for audio without audio_info.", (0, 255))


@checked
class StreamConfig(RecordingConfig, ListenerConfig):
    """The settings that the commands and the node have in common."""


@checked
class NodeConfig(StreamConfig):
    """All of the node's parameters."""

    frame_id: str = setting("head_link", "The frame of every azimuth: x ahead, y to the left.")
    publish_q: bool = setting(True, "Fill SpeakerArray.q, which takes 9 kB a message.")
    max_lag: float = setting(
        1.0,
        "Seconds by which the node may fall behind before it drops audio; 0 never drops.",
        (0, 60),
    )
    check_sample_rate: bool = setting(
        True, "Give no directions while the audio comes at another rate than it declares."
    )
    robot_speaking_timeout: float = setting(
        30.0,
        "Seconds for which robot_speaking stays true if its publisher has gone; 0 is for ever.",
        (0, 3600),
    )
    autostart: bool = setting(True, "Become active at once, without a lifecycle manager.")


@checked
class TranscriberConfig(Settings):
    """How to turn utterances into words."""

    whisper: str = setting(
        WHISPER_HUB_NAME,
        "Whisper's hub name, such as openai/whisper-tiny, or a folder from biear save-whisper.",
    )
    language: str = setting("en", "A code such as en or de, or auto, which is poor on short talk.")
    wake: str = setting("", "Wake phrases, with commas between them, such as: hey robot, Marvin.")
    threads: int = setting(1, "Threads that Whisper may use.", (1, 64))


def read_parameter_file(path: Path) -> NodeConfig:
    """The localizer's settings in a ROS parameter file."""
    values: dict[str, Any] = {}
    sections = list(_sections(read_yaml(path), depth=8))
    for section in sections:
        values.update(section)
    if not sections:
        raise BiearError(
            f"{path} has no `ros__parameters` for the node `localizer`. "
            "Start from a copy of config/localizer.yaml."
        )
    values.pop("use_sim_time", None)
    if isinstance(values.get("prompt"), list):
        raise BiearError("prompt must be one text. Give a list as `prompts`.")
    check_prompt_entries(values.get("prompts"))
    return build(NodeConfig, values)


def check_prompt_entries(entries: object) -> None:
    """Refuse the mappings that YAML allows in a list, and ROS does not."""
    listed = entries if isinstance(entries, list) else [entries]
    if any(isinstance(entry, dict) for entry in listed):
        raise BiearError(
            "ROS cannot read `name: value` within prompts. Write each entry as one text in "
            f'quotes, such as "{PROMPT_EXAMPLE}".'
        )


def _sections(tree: dict[Any, Any], depth: int) -> Any:
    for name, branch in tree.items():
        if isinstance(branch, dict) and depth:
            if "ros__parameters" not in branch:
                yield from _sections(branch, depth - 1)
            elif str(name).rsplit("/", 1)[-1] in ("localizer", "*", "**"):
                section = branch["ros__parameters"]
                if isinstance(section, dict):
                    shared = not str(name).endswith("localizer")
                    yield {k: v for k, v in section.items() if not shared or _meant_for_us(k)}


def _meant_for_us(key: object) -> bool:
    """Whether a key in a section for all nodes is one of our parameters, or a typo of one."""
    common = vars(BodyConfig())  # Other nodes have similar names, such as `joints`.
    distinctive = vars(NodeConfig()).keys() - common - {"self_speech_tail"}
    typo = difflib.get_close_matches(str(key), distinctive, cutoff=0.8)
    # Swapped letters make a short name look very different to difflib.
    shuffled = sorted(str(key)) in map(sorted, distinctive)
    return key in vars(NodeConfig()) or bool(typo) or shuffled
