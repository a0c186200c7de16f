# How far away one track is, and where. A float that is not known is NaN.
# Once there is a position, the distance follows from it, and is measured along the floor.

uint32 id                 # as in SpeakerArray
float32 distance          # metres from the microphones: the median of a log-normal belief
float32 distance_spread   # the standard deviation of its natural logarithm: 0.2 is about 20%
bool has_position         # true with odometry, while parallax, a sensor or a known room fix the place
float64 x                 # metres, in the frame of the PositionArray
float64 y
float64[4] covariance     # xx, xy, yx and yy, in square metres; it also covers a walker who seems to stand
