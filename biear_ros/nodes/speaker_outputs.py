"""The localizer's topics `speakers`, `positions`, `people`, `~/markers` and `~/poses`."""

from geometry_msgs.msg import PoseArray
from rclpy.node import Node
from visualization_msgs.msg import MarkerArray

from biear_ros.msg import PersonArray, PositionArray, SpeakerArray
from biear_ros.nodes import markers


class SpeakerOutputs:
    """Markers and poses are made only while they have a subscriber."""

    def __init__(self, node: Node) -> None:
        self._speakers = node.create_publisher(SpeakerArray, "speakers", 100)
        self._positions = node.create_publisher(PositionArray, "positions", 100)
        self._people = node.create_publisher(PersonArray, "people", 100)
        self._markers = node.create_publisher(MarkerArray, "~/markers", 10)
        self._poses = node.create_publisher(PoseArray, "~/poses", 10)

    @property
    def wants_positions(self) -> bool:
        """Whether a subscriber would get anything of them."""
        return any(x.get_subscription_count() for x in (self._positions, self._markers))

    @property
    def wants_people(self) -> bool:
        """The same for them."""
        return any(x.get_subscription_count() for x in (self._people, self._markers))

    def publish(
        self, heard: SpeakerArray, positions: PositionArray | None, people: PersonArray | None
    ) -> None:
        """Publish an update, or a status."""
        if positions:
            self._positions.publish(positions)
        if people:
            self._people.publish(people)
        self._speakers.publish(heard)
        if self._markers.get_subscription_count():
            self._markers.publish(markers.markers(heard, positions, people))
        if self._poses.get_subscription_count():
            self._poses.publish(markers.poses(heard))
