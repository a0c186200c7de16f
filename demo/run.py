"""Play clip.flac through the installed nodes, and print what was heard beside the truth."""

import csv
import math
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import rclpy
import soundfile
from ament_index_python import get_package_prefix
from biear_ros.msg import Speaker, SpeakerArray
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from biear_ros.audio.pcm import nanoseconds
from biear_ros.errors import BiearError
from biear_ros.units import DISTANCE_CLASSES

HERE = Path(__file__).parent
TRUTH = list(csv.DictReader((HERE / "truth.csv").read_text().splitlines()))
START_STAMP = 1000.0  # The player gives the clip's first sample this stamp, in seconds.
ROW_SECONDS = 0.5
PATIENCE_SECONDS = 120  # for the next row, since a first start can be slow


class Demo:
    """Runs the localizer and the player in the namespace of a node that listens to them."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._executor = SingleThreadedExecutor(context=node.context)
        self._executor.add_node(node)
        self._messages: list[SpeakerArray] = []
        self.processes: list[subprocess.Popen[bytes]] = []
        self._start("localizer", max_lag=0.0)  # A slow computer is then late, and drops no audio.

    def rows(self, speed: float = 1.0) -> Iterator[str]:
        """Play the clip, and give a row for every half second of it."""
        self._node.create_subscription(SpeakerArray, "speakers", self._messages.append, 200)
        # The localizer says once a second that it has no audio. After that, no message is missed.
        self._next_message(time.monotonic() + PATIENCE_SECONDS)
        self._start("player", path="clip.flac", start_stamp=START_STAMP, speed=speed)
        count = int(soundfile.info(HERE / "clip.flac").duration / ROW_SECONDS)
        for number in range(1, count + 1):
            seconds = number * ROW_SECONDS
            yield row(seconds, self._message_at(seconds).speakers)

    def close(self) -> None:
        """Stop the nodes."""
        for process in self.processes:
            process.send_signal(signal.SIGINT)
        for process in self.processes:
            process.wait()
        self._executor.shutdown()

    def _start(self, executable: str, **parameters: object) -> None:
        path = Path(get_package_prefix("biear_ros"), "lib", "biear_ros", executable)
        options = ["-r", f"__ns:={self._node.get_namespace()}", "--log-level", "error"]
        for name, value in parameters.items():
            options += ["-p", f"{name}:={value}"]
        self.processes.append(subprocess.Popen([path, "--ros-args", *options], cwd=HERE))

    def _message_at(self, seconds: float) -> SpeakerArray:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            message = self._next_message(deadline)
            if round(nanoseconds(message.header.stamp) / 1e9 - START_STAMP, 1) == seconds:
                return message

    def _next_message(self, deadline: float) -> SpeakerArray:
        while not self._messages:
            if any(process.poll() for process in self.processes):
                raise BiearError("A node has stopped. See its message above.")
            if time.monotonic() > deadline:
                raise BiearError(
                    "The nodes do not answer. Run: source .workspace/env.sh; biear doctor"
                )
            self._executor.spin_once(timeout_sec=0.1)
        return self._messages.pop(0)


def row(seconds: float, speakers: list[Speaker]) -> str:
    """The time, the true talkers, and the active speakers."""
    talking = [x for x in TRUTH if float(x["start"]) < seconds <= float(x["end"])]
    truth = "".join(
        f"{float(x['azimuth_deg']):+.0f}° {x['distance_m']}m".ljust(10) for x in talking
    )
    heard = "".join(_describe(speaker).ljust(15) for speaker in speakers if speaker.active)
    return f"{seconds:4.1f} s   {truth or '-':<22}{heard or '-'}".rstrip()


def _describe(speaker: Speaker) -> str:
    distance = ("", *DISTANCE_CLASSES)[speaker.distance_class]
    flag = "*" if speaker.front_back_ambiguous else ""
    return f"#{speaker.id} {math.degrees(speaker.azimuth):+.0f}°{flag} {distance}"


def _main() -> int:
    os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", ROS_DOMAIN_ID="87")
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    print("Two talkers in a simulated room, on a head that the model has not been given.")
    print("Positive is to the left. A talker stays active for a second after their last word.")
    print("A distance is shown only when it is fairly sure, and may be one class out.")
    print("* marks a direction that could also be its mirror image behind the ears.\n")
    print(f"  time   {'truth':<22}heard", flush=True)
    demo, anybody = Demo(rclpy.create_node("demo", namespace=f"/demo_{os.getpid()}")), False
    try:
        for line in demo.rows():
            print(line, flush=True)
            anybody = anybody or "#" in line
        if not anybody:
            raise BiearError("The demo heard nobody. Run: source .workspace/env.sh; biear doctor")
    except BiearError as error:
        print(error, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    finally:
        demo.close()
        rclpy.shutdown()
    print("\nTry your own recording: .venv/bin/biear localize FILE.wav")
    print("If it comes from bare microphones, add their spacing: --head pair:0.15")
    return 0


if __name__ == "__main__":
    sys.exit(_main())
