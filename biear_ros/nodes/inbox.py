"""Subscriptions that bypass the executor.

rclpy's executor takes about a millisecond for each message, which at a hundred chunks a second is
more than the hearing. It also hides how many are waiting. This takes them as rclpy's own
wait_for_message does.
"""

import heapq
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.qos import QoSProfile

ROLES = 32  # There can be this many subscriptions.
PASSES = 4


class ReceivedMessage(NamedTuple):
    """A message and its role, with times of the system's clock."""

    role: str
    message: Any
    sent_ns: int  # on the publisher's computer; 0 if the middleware does not say
    received_ns: int
    sequence: int | None  # its number among its publisher's, if the middleware says


class _Unserved(ReentrantCallbackGroup):
    def can_execute(self, entity: Any) -> bool:
        return False


class Inbox:
    """One subscription for each role."""

    def __init__(self, node: Node) -> None:
        self._node, self._group = node, _Unserved()
        self._subscriptions: dict[str, Any] = {}
        self._wait_set = rclpy_implementation.WaitSet(ROLES, 0, 0, 0, 0, 0, node.context.handle)

    def subscribe(self, role: str, kind: Any, topic: str, qos: QoSProfile) -> None:
        """Subscribe, in place of any earlier subscription in this role."""
        self.unsubscribe(role)
        self._subscriptions[role] = self._node.create_subscription(
            kind, topic, lambda _: None, qos, callback_group=self._group
        )

    def unsubscribe(self, role: str) -> None:
        """End the subscription in this role, if there is one."""
        if subscription := self._subscriptions.pop(role, None):
            self._wait_set.clear_entities()
            self._node.destroy_subscription(subscription)

    def take(self, timeout: float) -> list[ReceivedMessage]:
        """All that has come, in the order of sending. It waits only while there is nothing."""
        if not self._subscriptions:
            time.sleep(timeout)
            return []
        self._wait_set.clear_entities()
        for subscription in self._subscriptions.values():
            self._wait_set.add_subscription(subscription.handle)
        self._wait_set.wait(round(timeout * 1e9))
        queues: dict[str, list[ReceivedMessage]] = {role: [] for role in self._subscriptions}
        # While one queue is read, an earlier message may reach another. So all are read again.
        for _ in range(PASSES):
            taken = [x for role in queues for x in _drain(role, self._subscriptions[role])]
            for item in taken:
                queues[item.role].append(item)
            if not taken:
                break
        return list(heapq.merge(*queues.values(), key=lambda item: item.sent_ns))


def _drain(role: str, subscription: Any) -> Iterator[ReceivedMessage]:
    for _ in range(subscription.qos_profile.depth):
        if not (taken := subscription.handle.take_message(subscription.msg_type, False)):
            return
        message, info = taken
        received = info["received_timestamp"] or time.time_ns()
        sequence = info.get("publication_sequence_number")
        yield ReceivedMessage(role, message, info["source_timestamp"], received, sequence)
