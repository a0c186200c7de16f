# All that is heard: ten messages for each second of audio, and one a second without any.

uint8 OK=0
uint8 NO_AUDIO=1     # nothing has come for a second
uint8 BAD_INPUT=2    # the audio can give no directions, as when it is mono or mp3
uint8 SELF_SPEECH=3  # robot_speaking is true, or was a moment ago

uint8 NONE=0     # no prompt is set
uint8 LOADING=1  # CLAP or a new prompt is being loaded
uint8 READY=2    # targets are being sought
uint8 BEHIND=3   # the processor is too busy, so sounds are scored later and less often
uint8 FAILED=4   # detail names the remedy; then set the prompt again

# The time of the last sample heard, or the node's clock if none could be.
# Every azimuth is in header.frame_id at that time.
std_msgs/Header header
uint8 status             # OK, NO_AUDIO, BAD_INPUT or SELF_SPEECH
string detail            # the cause and remedy of a fault or a warning, then news of the prompts
bool motion_compensated  # the head's yaw was known, and every track turned with it
Speaker[] speakers       # sources of speech, including silent ones
Speaker[] sounds         # sources that are not speech; one that changes list keeps its id
TargetTrack[] targets    # for each prompt, active ones come first, and then higher scores
string[] prompts         # the labels that are set
uint8 prompt_status      # NONE, LOADING, READY, BEHIND or FAILED
QTrajectory q
