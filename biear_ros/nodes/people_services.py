"""The localizer's services `~/enrol`, `~/rename`, `~/forget` and `~/list_people`."""

from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.node import Node

from biear_ros.config import SESSION
from biear_ros.errors import BiearError
from biear_ros.listener import Listener
from biear_ros.nodes.failures import Failures
from biear_ros.nodes.lifecycle import NOT_CONFIGURED
from biear_ros.srv import Enrol, Forget, ListPeople, Rename

Action = Callable[[Listener, Any], str]  # It does what a request asks, and says so.


def _enrol(listener: Listener, request: Any) -> str:
    lasting = ", until the node ends" if listener.config.people == SESSION else ""
    return f"Enrolled {listener.enrol(request.name, request.id)}{lasting}."


def _rename(listener: Listener, request: Any) -> str:
    listener.rename(request.name, request.new_name)
    return "Renamed."


def _forget(listener: Listener, request: Any) -> str:
    listener.forget(request.name)
    return "Forgotten."


def _list_people(listener: Listener, _: Any) -> str:
    return f"{len(listener.enrolled)} enrolled."


def serve_people(
    node: Node, failures: Failures, listener_now: Callable[[], Listener | None]
) -> None:
    """Offer the services. A refusal changes nothing."""

    def answer(action: Action, request: Any, response: Any) -> Any:
        if not (listener := listener_now()):
            response.message = NOT_CONFIGURED
            return response
        with failures.caught("changing its people"):
            try:
                response.message, response.success = action(listener, request), True
            except BiearError as error:
                response.message = str(error)
            response.names = listener.enrolled
        response.message = response.message or failures.notice
        return response

    actions = {Enrol: _enrol, Rename: _rename, Forget: _forget, ListPeople: _list_people}
    for kind, action in actions.items():
        node.create_service(kind, f"~/{action.__name__.lstrip('_')}", partial(answer, action))
