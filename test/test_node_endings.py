"""However a node ends, it leaves nothing that fails as Python exits."""

import subprocess
import sys

import pytest

pytest.importorskip("biear_ros.msg", reason="needs the ROS 2 workspace: run `make test`")

# The collector finalises a cycle's objects in any order. This takes the order that rclpy cannot
# bear from an executor that was never shut down: its guard condition first.
NODE = """
import gc, sys
from rclpy.node import Node
from rclpy.signals import SignalHandlerGuardCondition
from biear_ros.errors import BiearError
from biear_ros.nodes.running import spin

def make():
    node = Node("ending")
    node.ticks = []
    node.create_timer(0.01, lambda: node.ticks.append(1))
    return node

def wind_up(node):
    if sys.argv[1] == "fails":
        raise BiearError("It fails.")

gc.disable()
status = spin("ending", make, finished=lambda node: node.ticks, wind_up=wind_up)
for guard in [x for x in gc.get_objects() if isinstance(x, SignalHandlerGuardCondition)]:
    guard.__del__()
gc.collect()
sys.exit(status)
"""


@pytest.mark.parametrize(("ending", "status"), [("finishes", 0), ("fails", 2)])
def test_a_node_ends_without_a_traceback_in_any_order_of_collection(ending, status):
    ended = subprocess.run([sys.executable, "-c", NODE, ending], capture_output=True, text=True)
    assert "Traceback" not in ended.stderr
    assert ended.returncode == status
