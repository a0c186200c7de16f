"""The watch node: what the localizer hears, in a terminal, such as over SSH."""

import math
import shutil
import sys
import textwrap
import time

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data

from biear_ros.msg import PersonArray, SpeakerArray
from biear_ros.nodes.markers import name, person_of, sources
from biear_ros.nodes.running import spin

PERIOD_SECONDS, PIPED_PERIOD_SECONDS = 0.2, 1.0
STALE_SECONDS = 3.0
RADIUS = 5  # in lines, each of which is as high as two characters are wide
STATUSES = ("OK", "NO_AUDIO", "BAD_INPUT", "SELF_SPEECH")


def dial(heard: SpeakerArray) -> list[str]:
    """The robot from above, facing up, with each active source's id in its direction."""
    rows = [[" "] * (4 * RADIUS + 5) for _ in range(2 * RADIUS + 1)]
    marks = [(math.radians(x), ".") for x in range(0, 360, 15)]
    active = [x for x, _ in sources(heard) if x.active]
    marks += [(x.mirror_azimuth, "?") for x in active if x.front_back_ambiguous]
    marks += [(x.azimuth, str(x.id)[-3:]) for x in active]
    for azimuth, text in marks:
        column = 2 * RADIUS + 2 - round(2 * RADIUS * math.sin(azimuth))
        rows[RADIUS - round(RADIUS * math.cos(azimuth))][column : column + len(text)] = text
    rows[RADIUS][2 * RADIUS : 2 * RADIUS + 5] = "L ^ R"
    return ["".join(row).rstrip() for row in rows]


def table(heard: SpeakerArray, people: PersonArray | None = None) -> list[str]:
    """The status, and a line for each speaker and target."""
    lines = [f"{STATUSES[heard.status]} {heard.detail}".strip()]
    for x, prompts in sources(heard):
        words = [*person_of(x, people), *prompts]
        other = f"(or {math.degrees(x.mirror_azimuth):+.0f})" if x.front_back_ambiguous else ""
        state = f"{x.level_db:.0f} dB" if x.active else "silent"
        azimuth = f"{math.degrees(x.azimuth):+4.0f} deg"
        azimuth += "" if math.isnan(x.elevation) else f" {math.degrees(x.elevation):+3.0f} up"
        lines.append(f"{name(x):<9} {azimuth} {other:<9} {state:<7} {', '.join(words)}".rstrip())
    return lines if len(lines) > 1 or heard.status else [*lines, "Nobody is speaking."]


class Watch(Node):
    """Redraws a terminal. Into a pipe, it prints only the table."""

    def __init__(self) -> None:
        super().__init__("watch")
        self._heard, self._received = SpeakerArray(), -math.inf
        self._started = time.monotonic()
        self._warnings: dict[str, tuple[str, float]] = {}
        self._topic = self.resolve_topic_name("speakers")
        self.create_subscription(SpeakerArray, "speakers", self._keep, qos_profile_sensor_data)
        self._people = PersonArray()
        self.create_subscription(PersonArray, "people", self._keep_people, qos_profile_sensor_data)
        self.create_subscription(DiagnosticArray, "/diagnostics", self._note, 50)
        self.create_timer(
            PERIOD_SECONDS if sys.stdout.isatty() else PIPED_PERIOD_SECONDS, self._draw
        )
        sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]

    def _keep(self, message: SpeakerArray) -> None:
        self._heard, self._received = message, time.monotonic()

    def _keep_people(self, message: PersonArray) -> None:
        self._people = message

    def _note(self, message: DiagnosticArray) -> None:
        ours = [
            self.resolve_topic_name(node)[1:] for node in ("localizer", "microphone", "transcriber")
        ]
        for status in message.status:
            if status.name.split(":")[0] in ours and status.level in (status.WARN, status.ERROR):
                self._warnings[status.name] = (status.message, time.monotonic())

    def _draw(self) -> None:
        now = time.monotonic()
        if self._received < 0 and now - self._started < STALE_SECONDS:  # Discovery is slow.
            return
        if now - self._received > STALE_SECONDS:
            picture = []
            lines = [
                f"Nothing comes on {self._topic}. Start the localizer, or give its namespace: "
                "--ros-args -r __ns:=/NAME"
            ]
        else:
            picture, lines = dial(self._heard), table(self._heard, self._people)
        warnings = (x for x, when in self._warnings.values() if now - when < STALE_SECONDS)
        lines += [f"! {x}" for x in warnings if x not in self._heard.detail]
        lines = ["".join(x if x.isprintable() else " " for x in line) for line in lines]
        if not sys.stdout.isatty():
            print(*lines, sep="\n", flush=True)
            return
        width, height = shutil.get_terminal_size()
        rows = [*picture, "", *(x for line in lines for x in textwrap.wrap(line, width - 1))]
        print("\x1b[H" + "\x1b[K\n".join(rows[: height - 1]) + "\x1b[J", flush=True)


def main() -> int:
    """Run the node."""
    try:
        return spin("watch", Watch)
    except BrokenPipeError:  # The reader, such as `head`, has closed the pipe.
        sys.stdout = None
        return 0
