"""Message definitions, for writing bags and for reading those from before Iron, which hold none."""

from functools import cache

from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

AUDIO = "audio_common_msgs/msg/"
STAMPED, PLAIN, INFO = (AUDIO + name for name in ("AudioDataStamped", "AudioData", "AudioInfo"))
# mgonzs13's flavour of audio_common_msgs states the format within each message.
DESCRIBED_STAMPED, DESCRIBED = AUDIO + "AudioStamped", AUDIO + "Audio"
WITH_STAMPS, WITHOUT_STAMPS = (STAMPED, DESCRIBED_STAMPED), (PLAIN, DESCRIBED)
SPEAKERS = "biear_ros/msg/SpeakerArray"
POSITIONS = "biear_ros/msg/PositionArray"

# These repeat msg/, which a wheel does not include. A test keeps the two the same.
DEFINITIONS = {
    PLAIN: "uint8[] data",
    STAMPED: "std_msgs/Header header; AudioData audio",
    INFO: """uint8 channels; uint32 sample_rate; string sample_format; uint32 bitrate
        string coding_format""",
    "biear_ros/msg/Speaker": """uint8 DISTANCE_UNKNOWN=0; uint8 DISTANCE_0_5M=1; uint8 DISTANCE_1M=2
        uint8 DISTANCE_2M=3; uint8 DISTANCE_3M=4; uint8 DISTANCE_FAR=5; uint32 id; float32 azimuth
        float32 azimuth_stddev; bool front_back_ambiguous; float32 mirror_azimuth; float32 elevation
        float32 confidence; float32 speech_probability; float32 level_db; bool active
        builtin_interfaces/Time active_since; builtin_interfaces/Time last_heard
        uint8 distance_class; float32 distance_confidence""",
    "biear_ros/msg/TargetTrack": """string prompt; float32 score
        builtin_interfaces/Time last_matched; Speaker source""",
    "biear_ros/msg/QTrajectory": """builtin_interfaces/Time first_frame; float32 frame_period
        float32[] centre_frequencies; float32[] baseline_q; float32[] left; float32[] right""",
    SPEAKERS: """uint8 OK=0; uint8 NO_AUDIO=1; uint8 BAD_INPUT=2; uint8 SELF_SPEECH=3; uint8 NONE=0
        uint8 LOADING=1; uint8 READY=2; uint8 BEHIND=3; uint8 FAILED=4; std_msgs/Header header
        uint8 status; string detail; bool motion_compensated; Speaker[] speakers; Speaker[] sounds
        TargetTrack[] targets; string[] prompts; uint8 prompt_status; QTrajectory q""",
    "biear_ros/msg/Position": """uint32 id; float32 distance; float32 distance_spread
        bool has_position; float64 x; float64 y; float64[4] covariance""",
    POSITIONS: "std_msgs/Header header; Position[] positions",
}
OTHER_DEFINITIONS = {
    PLAIN: """float32[] float32_data; int32[] int32_data; int16[] int16_data; int8[] int8_data
        uint8[] uint8_data""",
    INFO: "int32 format; int32 channels; int32 rate; int32 chunk",
    DESCRIBED: "AudioData audio_data; AudioInfo info",
    DESCRIBED_STAMPED: "std_msgs/Header header; Audio audio",
}


@cache
def typestore(other_flavour: bool = False) -> Typestore:
    """The standard messages, ours, and audio_common's in ros-drivers' or mgonzs13's flavour."""
    store = get_typestore(Stores.ROS2_JAZZY)
    for name, text in (DEFINITIONS | (OTHER_DEFINITIONS if other_flavour else {})).items():
        store.register(get_types_from_msg(text.replace(";", "\n"), name))
    return store


@cache
def typestore_for(kind: str, definition: str) -> Typestore:
    """The types that decode one kind of message: the bag's own if it defines them, or else ours."""
    if not definition.strip():
        return typestore(other_flavour=kind in (DESCRIBED, DESCRIBED_STAMPED))
    store = get_typestore(Stores.EMPTY)
    store.register(get_types_from_msg(definition, kind))
    return store
