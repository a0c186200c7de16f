"""How the microphones are mounted on the base: their tilt, and their height above the floor."""

import numpy as np
from scipy.spatial.transform import Rotation

from biear_ros.config import ListenerConfig
from biear_ros.units import Array


class Mounting:
    """Tracks count their azimuths from `facing_deg`, where a line of microphones faces."""

    def __init__(self, config: ListenerConfig, facing_deg: float) -> None:
        angles = (config.head_pitch_deg, config.head_roll_deg, config.mounting_yaw_deg + facing_deg)
        self._to_level = Rotation.from_euler("YXZ", angles, degrees=True).as_matrix()
        self.height_m = config.head_height_m or None
        self._turn_sign = -1 if config.upside_down else 1

    def on_the_base(self, turn_deg: float) -> float:
        """A turn about the microphones' own axis as one about the vertical."""
        return self._turn_sign * turn_deg

    def to_room(self, yaw_deg: float) -> Array:
        """The rotation from the frame of the tracks to the room's, while the head has this yaw."""
        cos, sin = np.cos(np.radians(yaw_deg)), np.sin(np.radians(yaw_deg))
        return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]) @ self._to_level

    def from_room(self, vector: complex, yaw_deg: float) -> complex:
        """A level vector x + iy of the room, as ahead and i times left in the tracks' frame."""
        ahead, left, _ = np.array([vector.real, vector.imag, 0]) @ self.to_room(yaw_deg)
        return complex(ahead, left)
