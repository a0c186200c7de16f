"""The localizer's topic `known_distances`, and its service `~/save_room`."""

import math
from collections.abc import Callable

from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy

from biear_ros.errors import BiearError
from biear_ros.listener import SENSOR_SPREAD, Listener
from biear_ros.msg import PositionArray
from biear_ros.nodes.failures import Failures
from biear_ros.nodes.inbox import Inbox, ReceivedMessage
from biear_ros.nodes.lifecycle import NOT_CONFIGURED
from biear_ros.srv import SaveRoom

ROLE = "known_distances"


class RoomInput:
    """`listener` gives the present listener, if there is one."""

    def __init__(
        self, node: Node, inbox: Inbox, failures: Failures, listener: Callable[[], Listener | None]
    ) -> None:
        self._node, self._failures, self._listener = node, failures, listener
        # A best-effort subscriber matches any publisher, and only the latest distances matter.
        qos = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)
        inbox.subscribe(ROLE, PositionArray, ROLE, qos)
        node.create_service(SaveRoom, "~/save_room", self._save)

    def without_distances(self, received: list[ReceivedMessage]) -> list[ReceivedMessage]:
        """Hand the distances among these to the listener, and return the other messages."""
        positions = [x for item in received if item.role == ROLE for x in item.message.positions]
        listener = self._listener()
        for position in positions:
            if listener and not math.isnan(position.distance):
                spread = position.distance_spread if position.distance_spread > 0 else SENSOR_SPREAD
                try:
                    listener.add_distance(position.id, position.distance, spread)
                except BiearError as error:
                    self._node.get_logger().warning(f"{ROLE}: {error}", throttle_duration_sec=60)
        return [item for item in received if item.role != ROLE]

    def _save(self, request: SaveRoom.Request, _: object) -> SaveRoom.Response:
        if not (listener := self._listener()):
            return SaveRoom.Response(message=NOT_CONFIGURED)
        with self._failures.caught("saving the room"):
            try:
                count = listener.save_room(request.path)
            except (BiearError, OSError) as error:
                return SaveRoom.Response(message=str(error))
            return SaveRoom.Response(
                success=True, message=f"Wrote {count} clips to {request.path}."
            )
        return SaveRoom.Response(message=self._failures.notice)
