"""Refusing a lifecycle transition that does not fit the state, as rclcpp does."""

from collections.abc import Callable
from functools import partial

from lifecycle_msgs.srv import ChangeState
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.lifecycle import LifecycleNode

Callback = Callable[[ChangeState.Request, ChangeState.Response], ChangeState.Response]

NOT_CONFIGURED = "The localizer is not configured. Configure it first."


def refuse_wrong_transitions(node: LifecycleNode) -> None:
    """rclpy lets its error end the process, as when a manager activates an active node."""
    for service in node.services:
        if service.srv_type is ChangeState:
            service.callback = partial(_change_state, node, service.callback)


def _change_state(
    node: LifecycleNode,
    callback: Callback,
    request: ChangeState.Request,
    response: ChangeState.Response,
) -> ChangeState.Response:
    try:
        return callback(request, response)
    except rclpy_implementation.RCLError:
        name = request.transition.label or request.transition.id
        node.get_logger().warning(
            f"The transition {name} is not possible in this state. "
            "If a manager starts this node, set autostart to false."
        )
        return ChangeState.Response(success=False)
