# All that is heard: ten messages for each second of audio, and one a second without any.

uint8 OK=0
uint8 NO_AUDIO=1
uint8 BAD_INPUT=2
uint8 SELF_SPEECH=3

uint8 NONE=0
uint8 LOADING=1
uint8 READY=2
uint8 BEHIND=3
uint8 FAILED=4

# The time of the last sample heard, or the node's clock if none could be.
# Every azimuth is in header.frame_id at that time.
std_msgs/Header header
uint8 status             # OK, NO_AUDIO, BAD_INPUT or SELF_SPEECH
string detail            # the cause and remedy of any status but OK, then news of the prompts
bool motion_compensated  # the head's yaw was known, and every track turned with it
Speaker[] speakers
Speaker[] sounds         # sources that are not speech
TargetTrack[] targets
string[] prompts
uint8 prompt_status      # NONE, LOADING, READY, BEHIND or FAILED
QTrajectory q
