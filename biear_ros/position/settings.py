"""What the belief about a source's place assumes. A spread is the stddev of a logarithm."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Bearings:
    """How far a sighting is from the truth. The errors are those at a pair's broadside."""

    detection_deg: float = 1.0
    detection_stddevs: float = 0.6  # A detection's own standard deviation also covers outliers.
    onset_deg: float = 0.35  # for countless onsets
    enough_onset_weight: float = 450.0  # Onsets of this weight have twice that variance.
    # Early reflections bend the direction. That error changes only as the head or the source moves.
    reflection_deg: float = 0.7
    reflection_m: float = 0.2


@dataclass(frozen=True)
class People:
    """How talkers move."""

    shares: tuple[float, float, float] = (0.45, 0.2, 0.35)  # who stand, keep pace, and walk
    setting_off_per_s: float = 0.01
    stopping_per_s: float = 0.07
    speed_m_s: float = 0.5  # the standard deviation along each axis
    course_s: float = 30.0  # A walker keeps their speed and their course for about this long.
    swaying_deg_per_root_s: float = 0.25
    edging_per_root_s: float = 0.08  # In the log range, once the base stands: people come up to it.
    keeping_up_m_s: float = 0.3  # Few keep pace through a greater change of the base's velocity.
    pace_spread: float = 1.0  # of the factor by which one who keeps pace changes the parallax


@dataclass(frozen=True)
class Cues:
    """How the sound of one source follows the logarithm of its distance."""

    relative_slope: float = 0.7
    relative_stddev: float = 0.12
    level_slope_db: float = -5.0
    level_stddev_db: float = 2.5
    drift_per_root_s: float = 0.04  # Talkers turn away, and raise their voices.
    drift_per_root_m: float = 0.25  # The room sounds different from each place.


BEARINGS, PEOPLE, CUES = Bearings(), People(), Cues()
