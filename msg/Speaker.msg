# One tracked source of sound. A float that is not estimated is NaN.
# A silent track keeps its id for the parameter track_lifetime, which is 8 s by default.

uint8 DISTANCE_UNKNOWN=0
uint8 DISTANCE_0_5M=1  # under 0.75 m
uint8 DISTANCE_1M=2    # from 0.75 m
uint8 DISTANCE_2M=3    # from 1.5 m
uint8 DISTANCE_3M=4    # from 2.5 m
uint8 DISTANCE_FAR=5   # from 3.5 m

uint32 id                    # names a track, not a person; never reused in a run
float32 azimuth              # radians in (-pi, pi]: 0 ahead, positive to the left
float32 azimuth_stddev       # radians
bool front_back_ambiguous    # if so, azimuth is the candidate nearer to straight ahead
float32 mirror_azimuth       # the other candidate, if ambiguous
float32 elevation            # radians, positive upwards; only an array hears it
float32 confidence           # 0 to 1
float32 speech_probability   # 0 to 1
float32 level_db             # at the ears when last heard, relative to full scale
bool active                  # heard within the last second
builtin_interfaces/Time active_since
builtin_interfaces/Time last_heard
# Unknown unless one class is at least 38% likely to be right, and 85% to be right or next to right.
# So it is unknown in a talker's first half second, and often until the room's scale is known.
uint8 distance_class
float32 distance_confidence  # the probability that the class is right
