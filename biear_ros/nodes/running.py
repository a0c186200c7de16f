"""Starting and stopping a node's process."""

import logging
import signal
import sys
from collections.abc import Callable
from typing import Any

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from biear_ros.errors import BiearError

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class RosLog(logging.Handler):
    """Passes the library's warnings on to /rosout."""

    def __init__(self, node: Node) -> None:
        super().__init__()
        self._logger = node.get_logger()

    def emit(self, record: logging.LogRecord) -> None:
        self._logger.warning(record.getMessage())


def spin(
    name: str,
    make: Callable[[], Node],
    finished: Callable[[Any], bool] = lambda _: False,
    work: Callable[[Any], None] | None = None,
    wind_up: Callable[[Any], None] = lambda _: None,
) -> int:
    """Run a node until it is finished or told to stop, and give the exit status.

    `work` does its own waiting, briefly, and takes turns with the executor. `wind_up` runs at the
    end. It is no part of `destroy_node`, which Kilted also calls on a node that failed to start.
    """
    # Under ros2 launch, Ctrl-C arrives twice. It is only noted, wherever the node has got to.
    stops: list[int] = []
    for number in STOP_SIGNALS:
        signal.signal(number, lambda number, _: stops.append(number))
    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        print(
            f"{name}: ROS cannot use the arguments or the parameter file. {error}", file=sys.stderr
        )
        return 2
    executor = SingleThreadedExecutor()
    try:
        node = make()
        executor.add_node(node)
        while not stops and not finished(node):
            executor.spin_once(timeout_sec=0 if work else 0.2)
            if work:
                work(node)
        wind_up(node)
        node.destroy_node()
    except BiearError as error:
        rclpy.logging.get_logger(name).fatal(str(error))
        return 2
    finally:
        # Python takes its handlers away as it exits, and a late second signal would then kill it.
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_IGN)
        executor.shutdown()  # Left to the garbage collector, it sometimes prints a traceback.
        rclpy.try_shutdown()
    return 0
