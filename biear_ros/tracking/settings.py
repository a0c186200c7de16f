"""The tracker's settings, in groups. Times are counts of updates, and angles are degrees.

They are not parameters of the node: users tune `threshold` and `track_lifetime` in config.py.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Gate:
    """Which detections may be assigned to a track."""

    degrees: float = 18.0  # A track takes a detection within this angle, also after a pause.
    stddevs: float = 1.5  # A vague detection widens that by this many of its standard deviations.
    probability: float = 0.01  # An active track also takes one where it is this likely to be.
    sustain: float = 0.75  # Once it has an id, it needs only this share of `threshold`.
    walk_on: int = 25  # A walker who falls silent may go on for this long.


@dataclass(frozen=True)
class Penalties:
    """What is added to the angle between a track and a detection, to give the cost of the pair."""

    wrong_side: float = 10.0  # They disagree on front and back.
    faint: float = 90.0  # The detection is unsure, or is only remembered.
    tentative: float = 40.0  # The track has no id yet, and may be where a known talker has come to.
    returning: float = 30.0  # It has been silent for over a second.
    unassigned: float = 160.0  # No pair may cost more than this.


@dataclass(frozen=True)
class Lifecycle:
    """When a track gets its id, and when it ends."""

    announce: int = 2  # It is reported after this many detections in a row.
    confirm: int = 8  # A track with fewer detections may be an echo: even one word has more.
    coast: int = 2  # Such a track ends after this many updates without a detection.
    # With fewer detections, a track is taken for the start of the robot's own voice.
    min_hits_during_self_speech: int = 4
    max_tracks: int = 32


@dataclass(frozen=True)
class Motion:
    """The Bayes filter's model of a talker. Probabilities are for one update."""

    setting_off: float = 0.01
    stopping: float = 0.005
    changing_speed: float = 0.05
    drifting: float = 0.1  # The talker moves by one degree.
    outlier: float = 1e-3  # The detection is nowhere near the talker.
    sharpness: float = 0.8  # This scales a detection's standard deviation, which covers outliers.
    # A detection tells where the source last sounded clearly, which may be some updates ago.
    staleness: float = 0.5  # Each further update of that lag is less likely by this factor.
    usual_distance_m: float = 2.5  # A source of unknown distance has the parallax of this one.


@dataclass(frozen=True)
class FrontBack:
    """How a track decides between a direction and its front-back mirror image."""

    # On somebody else's head, or one without pinnae, the model's log-odds count beyond a margin.
    generic_margin: float = 1.9
    smooth_margin: float = 4.0
    weight: float = 0.3  # Successive detections are far from independent.
    changing: float = 1e-4  # This probability lets new evidence overturn an old belief.
    proving_degrees: float = 8.0  # A turn this large proves the side of a still source.
    shift_degrees: float = 8.0  # A proven side outlasts a pause, if the talker shifts this little,
    returning_odds: float = 2.5  # but with at most these log-odds: it may be somebody else.
    known: float = 0.7  # Below this probability, the track is flagged as ambiguous.
    sure: float = 0.97  # From this one, it is no longer looked for on the other side.


@dataclass(frozen=True)
class Turning:
    """Stricter rules for a brisk turn, when the model has little memory to tell echoes by."""

    brisk_degrees: float = 1.5  # The head turns this far in one update.
    after: int = 3  # The rules hold for this many updates more.
    gate_degrees: float = 5.0
    telling_degrees: float = 10.0  # In a smaller turn, noise would choose between the two sides.
    announce: int = 5  # A new source must sound clearly in this many updates.
    # Servo noise moves with the head, so its direction stays the same while the room's turn.
    servo_turn_degrees: float = 4.0  # That shows once the head turns this far in one update.
    servo_slack: float = 0.4  # The noise may seem to move by this share of that turn.
    servo_degrees: float = 5.0  # Detections this near it are dropped.


GATE, PENALTIES, LIFECYCLE = Gate(), Penalties(), Lifecycle()
MOTION, FRONT_BACK, TURNING = Motion(), FrontBack(), Turning()
