"""A released message cannot change without breaking users' bags."""

import re

import pytest

from biear_ros.bags.types import DEFINITIONS, OTHER_DEFINITIONS
from scenery import ROOT

TIME = "builtin_interfaces/Time"
NAMES = "--- bool success string message string[] names"
RELEASED = {
    "msg/Speaker.msg": f"""uint8 DISTANCE_UNKNOWN=0 uint8 DISTANCE_0_5M=1 uint8 DISTANCE_1M=2
        uint8 DISTANCE_2M=3 uint8 DISTANCE_3M=4 uint8 DISTANCE_FAR=5 uint32 id float32 azimuth
        float32 azimuth_stddev bool front_back_ambiguous float32 mirror_azimuth float32 elevation
        float32 confidence float32 speech_probability float32 level_db bool active
        {TIME} active_since {TIME} last_heard uint8 distance_class float32 distance_confidence""",
    "msg/SpeakerArray.msg": """uint8 OK=0 uint8 NO_AUDIO=1 uint8 BAD_INPUT=2 uint8 SELF_SPEECH=3
        uint8 NONE=0 uint8 LOADING=1 uint8 READY=2 uint8 BEHIND=3 uint8 FAILED=4
        std_msgs/Header header uint8 status string detail bool motion_compensated
        Speaker[] speakers Speaker[] sounds TargetTrack[] targets string[] prompts
        uint8 prompt_status QTrajectory q""",
    "msg/TargetTrack.msg": f"string prompt float32 score {TIME} last_matched Speaker source",
    "msg/QTrajectory.msg": f"""{TIME} first_frame float32 frame_period
        float32[] centre_frequencies float32[] baseline_q float32[] left float32[] right""",
    "msg/Utterance.msg": f"""std_msgs/Header header uint32 id {TIME} start {TIME} end
        float32 azimuth bool continues uint32 sample_rate float32[] samples""",
    "msg/Event.msg": f"""std_msgs/Header header string prompt float32 score {TIME} start
        bool has_source Speaker source""",
    "msg/Interruption.msg": f"std_msgs/Header header {TIME} start Speaker source",
    "msg/Person.msg": """uint32 id string name bool enrolled float32 probability bool background
        bool focus""",
    "msg/PersonArray.msg": "std_msgs/Header header Person[] people",
    "msg/PersonUtterance.msg": "Utterance utterance string person bool enrolled bool background",
    "msg/Transcript.msg": f"""std_msgs/Header header uint32 id {TIME} start {TIME} end
        float32 azimuth bool continues string person bool enrolled string text string language
        float32 confidence bool wake string wake_phrase""",
    "srv/Enrol.srv": f"string name uint32 id {NAMES}",
    "srv/Forget.srv": f"string name {NAMES}",
    "srv/ListPeople.srv": NAMES,
    "srv/Rename.srv": f"string name string new_name {NAMES}",
    "msg/Position.msg": """uint32 id float32 distance float32 distance_spread bool has_position
        float64 x float64 y float64[4] covariance""",
    "msg/PositionArray.msg": "std_msgs/Header header Position[] positions",
    "msg/Voice.msg": "Speaker source bool speaking float32[] samples",
    "msg/VoiceArray.msg": f"""std_msgs/Header header {TIME} start uint32 sample_rate
        uint32 sample_count Voice[] voices""",
    "srv/SaveRoom.srv": "string path --- bool success string message",
    "srv/SetPrompt.srv": """uint8 REPLACE=0 uint8 ADD=1 uint8 REMOVE=2 uint8 operation string text
        float32[] cue uint32 cue_sample_rate string label
        --- bool success string message string[] prompts""",
}


@pytest.mark.parametrize("name", RELEASED)
def test_definitions_are_as_released(name):
    assert re.sub("#.*", "", (ROOT / name).read_text()).split() == RELEASED[name].split()


def test_every_definition_is_pinned():
    files = [*ROOT.glob("msg/*"), *ROOT.glob("srv/*")]
    assert {str(path.relative_to(ROOT)) for path in files} == set(RELEASED)


@pytest.mark.parametrize(
    ("tools", "definitions"),
    [("audio_common_msgs", DEFINITIONS), ("other_audio_msgs", OTHER_DEFINITIONS)],
)
def test_bags_use_the_same_definitions(tools, definitions):
    for name, definition in definitions.items():
        folder = ROOT if name.startswith("biear_ros") else ROOT / "tools" / tools
        text = (folder / f"{name.split('/', 1)[1]}.msg").read_text()
        assert re.sub("#.*", "", text).split() == definition.replace(";", "").split()
