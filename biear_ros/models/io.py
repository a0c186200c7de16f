"""The inputs and outputs of the exported models. This module needs no PyTorch."""

import numpy as np

from biear_ros.microphones.steering import TRAITS

BATCH = "batch"  # The first axis has this name in a twin that takes a batch of any size.

# In a step of the voting model, the state follows these inputs, and the next state the outputs.
VOTING_INPUTS = ("audio", "table", "traits")
VOTING_OUTPUTS = ("lateral", "fields", "energy", "filter_q")

# These index the `fields` of each direction. All but PRESENT suppose that a source is near it.
PRESENT = 0  # logit: a source within about 7.5° has sounded in the last second
OFFSET = 1  # the angle from the direction to the source, in OFFSET_UNIT_DEG of lateral angle
SPREAD = 2  # log of the offset's expected error
SOUNDING = 3  # logit: it has sounded in the last 200 ms
SPEECH = 4  # logit: it is speech
FIELDS = 5  # The ONNX twin of a checkpoint before version 4 gives five more, which nothing reads.
OFFSET_UNIT_DEG = 5.0

# The fusion network reads maps over these directions: four kinds of votes in each band, and then
# four of what the pairs say. For each azimuth it gives the first four fields above, and ELEVATION.
FUSION_INPUTS = ("maps", "traits")
ARRAY_AZIMUTHS = np.arange(0.0, 360, OFFSET_UNIT_DEG)
ARRAY_ELEVATIONS = np.array([-40.0, -20, 0, 20, 35, 50, 65])
ARRAY_PLACES = len(ARRAY_AZIMUTHS) // 2
VOTE_BANDS = 3
ARRAY_MAPS, ARRAY_TRAITS = 4 * VOTE_BANDS + 4, 5
ELEVATION, ARRAY_FIELDS = 4, 5
ELEVATION_UNIT_DEG = 20.0
# Azimuths draw together overhead. From 60° up, a source's peak widens as the secant of its
# elevation, by up to this factor. Otherwise no single azimuth is likely, and it is missed.
MAX_OVERHEAD_BLUR = 4.0

# The describer reads [FRAMES, FRAME_FEATURES] and [SUMMARY_FEATURES]. Its first output is the
# logit of speech.
DESCRIBER_INPUTS = ("frames", "summary")
FRAMES = 80  # Each lasts 20 ms.
FINE_BANDS, COARSE_BANDS = 96, 24
FRAME_FEATURES = FINE_BANDS + 2 * COARSE_BANDS
# A describer with convolutions over cells reads more in each frame: two spatial maps, each with a
# value for every two fine bands, and a flag that is 0 before the audio begins.
SPATIAL_FEATURES = FINE_BANDS + 1
SUMMARY_FEATURES = 5 * COARSE_BANDS + TRAITS + 3

# The distance network reads position.distance_cues. It gives the mean and the log of the standard
# deviation of the log of the distance, in metres and in critical distances; and the log of T60.
DISTANCE_BANDS = 12
DISTANCE_FEATURES = 711
METRES, RELATIVE, LOG_T60, DISTANCE_OUTPUTS = slice(0, 2), slice(2, 4), 4, 5

# The suppressor reads echo.cues: [ECHO_FRAMES, ECHO_BANDS, ECHO_FEATURES] in each update.
ECHO_FRAMES, ECHO_BANDS, ECHO_FEATURES = 6, 32, 15

# In a step of the separator, too, the state follows the inputs and the next state the output.
SEPARATOR_INPUTS = ("covariance", "steering", "traits")
INTERFERERS = 3  # It is told of this many at most.
SEPARATOR_TRAITS = TRAITS + 2  # the head's, whether the target is speech, and the interferers
