"""The example, told of speakers by a head that is simulated without any audio."""

import math

import pytest

pytest.importorskip("biear_ros.msg", reason="needs the ROS 2 workspace: run `make test`")

import rclpy
from biear_ros.msg import Person, PersonArray, Speaker, SpeakerArray
from geometry_msgs.msg import PointStamped

from biear_ros.examples.turn_to_speaker import TurnToSpeaker
from biear_ros.nodes.messages import MAKER


@pytest.fixture
def example(robot, request):
    """The node in this process, so that each message is answered before the next."""
    speed = getattr(request, "param", ["-p", "max_speed:=2"])
    rclpy.init(args=["--ros-args", "-r", f"__ns:={robot.namespace}", *speed])
    yield (node := TurnToSpeaker())
    node.destroy_node()
    rclpy.shutdown()


def tell(example, tenths, degrees, *, spoke=(0, math.inf), focus=True, **fields):
    """Give the speed that is commanded, in degrees a second."""
    stamp, since, last = (MAKER.time(x * 10**8) for x in (tenths, spoke[0], min(tenths, spoke[1])))
    speaker = Speaker(
        id=1, azimuth=math.radians(degrees), active_since=since, last_heard=last, **fields
    )
    heard = SpeakerArray(speakers=[speaker], motion_compensated=True)
    heard.header.stamp, heard.header.frame_id = stamp, "head_link"
    example.on_people(PersonArray(people=[Person(id=1, focus=focus)]))
    example._steer(heard)
    return math.degrees(example._speed)


@pytest.mark.parametrize(("talker", "limit", "spoke"), [(120, 60, 30), (-100, 90, math.inf)])
def test_a_neck_at_its_limit_is_pushed_for_a_second_at_most(example, talker, limit, spoke):
    yaw, pushed = 0.0, 0
    for tenths in range(110):
        speed = tell(example, tenths, talker - yaw + (-1) ** tenths, spoke=(0, spoke))
        pushed += abs(yaw) == limit and speed != 0
        yaw = max(-limit, min(yaw + speed / 10, limit))
    assert (abs(yaw), speed) == (limit, 0)
    assert 0 < pushed <= 10
    assert tell(example, 110, -talker / 2) * talker < 0


def test_a_speaker_who_flips_between_front_and_back_is_no_sign_of_movement(example):
    speeds = [tell(example, tenths, (150, 30)[tenths % 2]) for tenths in range(30)]
    assert any(speeds)
    assert not any(speeds[15:])


def test_a_base_that_turns_slowly_is_not_stopped(example):
    yaw = 0.0
    for tenths in range(150):
        yaw += min(tell(example, tenths, 170 - yaw), 20) / 10
    assert yaw == pytest.approx(170, abs=3)


@pytest.mark.parametrize("example", [[]], indirect=True)
def test_only_the_focus_is_turned_to_slowly_and_looked_at(robot, example):
    points = robot.collect(PointStamped, "look_at")
    robot.until(example._look_at.get_subscription_count)
    assert not any(tell(example, tenths, -60, focus=False) for tenths in range(20))
    assert tell(
        example, 23, 90, spoke=(20, 23), distance_class=Speaker.DISTANCE_2M
    ) == math.degrees(0.5)
    robot.until(lambda: points)
    header, point = points[0].header, points[0].point
    assert (header.frame_id, header.stamp) == ("head_link", MAKER.time(23 * 10**8))
    assert (point.x, point.y, point.z) == pytest.approx((0, 2, 0), abs=1e-6)
