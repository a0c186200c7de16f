"""Starting the installed nodes, for the benchmarks that need ROS."""

import os
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import rclpy
from ament_index_python import get_package_prefix

PATIENCE_SECONDS = 120
AUDIO_TOPIC = "audio/audio_stamped"


def private_node(stack: ExitStack) -> Any:
    """A node that stays on this computer, in a namespace of its own."""
    os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST")
    os.environ.setdefault("ROS_DOMAIN_ID", "87")
    context = rclpy.Context()
    context.init(args=[])
    stack.callback(context.try_shutdown)
    namespace = f"/benchmark_{os.getpid()}_{time.time_ns()}"
    node = rclpy.create_node("driver", namespace=namespace, context=context)
    stack.callback(node.destroy_node)
    return node


def installed(name: str) -> list[str]:
    """The command of one of the package's nodes."""
    return [str(Path(get_package_prefix("biear_ros"), "lib", "biear_ros", name))]


def start_node(
    stack: ExitStack, beside: Any, command: Sequence[str], parameters: Mapping[str, object]
) -> subprocess.Popen[bytes]:
    """Start a node in the namespace of another."""
    options = [word for name, x in parameters.items() if x != "" for word in ("-p", f"{name}:={x}")]
    options += ["-r", f"__ns:={beside.get_namespace()}", "--log-level", "error"]
    process = stack.enter_context(subprocess.Popen([*command, "--ros-args", *options]))
    stack.callback(process.kill)
    return process
