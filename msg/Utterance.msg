# What one speaker said between two pauses, separated from all other sound.
# It also ends at a gap in the audio, after a second without audio, and when the node stops.
# No sample is sent twice, and no utterance spans a gap.

std_msgs/Header header         # the stamp is `end`; the frame is that of the azimuth
uint32 id                      # the speaker's, as in SpeakerArray
builtin_interfaces/Time start  # of the first sample, on the clock of SpeakerArray's header
builtin_interfaces/Time end    # just after the last sample
float32 azimuth                # radians, as in Speaker: where the speaker was last heard in it
bool continues                 # it was cut at the greatest length, and the next goes on from `end`
uint32 sample_rate             # hertz: 16000
float32[] samples              # mono, at the microphones' own level; full scale is 1
