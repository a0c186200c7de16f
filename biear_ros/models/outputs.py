"""What the voting model says about each direction. All but PRESENT suppose a source near it."""

from biear_ros.units import DISTANCE_CLASSES

PRESENT = 0  # logit: a source within about 7.5° has sounded in the last second
OFFSET = 1  # from the direction to the source, in OFFSET_UNIT_DEG of lateral angle
SPREAD = 2  # log of the offset's expected error
SOUNDING = 3  # logit: it has sounded in the last 200 ms
SPEECH = 4  # logit
DISTANCE = slice(5, 5 + len(DISTANCE_CLASSES))  # logits
FIELDS = DISTANCE.stop

OFFSET_UNIT_DEG = 5.0
