# The Q factor of every adaptive filter, for every frame since the last message.
# The default model changes Q once in 100 ms, and holds it while nothing new sounds.
# On an array, these are the filters of the widest pair that is at most 20 cm wide.

builtin_interfaces/Time first_frame  # when the first frame ends
float32 frame_period                 # seconds
float32[] centre_frequencies         # hertz, one for each band
float32[] baseline_q                 # one for each band
float32[] left                       # frame-major: left[frame * bands + band]
float32[] right
