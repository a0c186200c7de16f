"""Our messages as rclpy's classes."""

import array

import numpy as np
from audio_common_msgs.msg import AudioInfo
from builtin_interfaces.msg import Time
from std_msgs.msg import Header

from biear_ros.messages import Maker
from biear_ros.msg import QTrajectory, Speaker, SpeakerArray, TargetTrack

_KINDS = (AudioInfo, Header, QTrajectory, Speaker, SpeakerArray, TargetTrack, Time)
MAKER = Maker(
    {kind.__name__: kind for kind in _KINDS}.__getitem__,
    lambda values: array.array("f", values.astype(np.float32).tobytes()),
)
