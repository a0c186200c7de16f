"""Node parameters, made from the typed configuration."""

from dataclasses import fields
from typing import Any, TypeVar

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node

from biear_ros.schema import build

T = TypeVar("T")


def declare(node: Node, config: type[Any], read_only: bool = False) -> None:
    """Declare every setting. Types are checked later, so that 1 may stand for 1.0."""
    for setting in fields(config):
        descriptor = ParameterDescriptor(
            description=setting.metadata["meaning"], dynamic_typing=True, read_only=read_only
        )
        default = list(setting.default) if isinstance(setting.default, tuple) else setting.default
        node.declare_parameter(setting.name, default, descriptor)


def read(node: Node, config: type[T], changes: dict[str, Any] | None = None) -> T:
    """The node's settings, with any changes."""
    names = [setting.name for setting in fields(config)]  # type: ignore[arg-type]
    values = {name: node.get_parameter(name).value for name in names} | (changes or {})
    given = {name: value for name, value in values.items() if value is not None}
    return build(
        config,
        {
            name: value if isinstance(value, str | int | float) else list(value)
            for name, value in given.items()
        },
    )


def unknown(node: Node) -> list[str]:
    """Parameters that were given to the node, and that it does not have."""
    overrides = node._parameter_overrides  # rclpy has no public way to list them
    return [n for n in overrides if not node.has_parameter(n) and not n.startswith("qos_overrides")]
