"""What the localizer says of itself: its input, its timing and its filters."""

import time
from collections import deque

import numpy as np

from biear_ros.diagnostics.measurements import MUTED
from biear_ros.dsp.erb import BASELINE_Q
from biear_ros.listener import Listener
from biear_ros.messages import SELF_SPEECH
from biear_ros.nodes.audio_input import AudioInput
from biear_ros.nodes.diagnostics import Status
from biear_ros.nodes.hearing import Hearing
from biear_ros.types import Update
from biear_ros.units import UPDATE_SECONDS

RECENT_SECONDS = 10.0  # A loss stays a warning for this long.
_LEVELS = ("left_dbfs", "right_dbfs", "clipped_percent")
DROPPING = (
    "The node fell behind, and dropped old audio to stay current. Free a processor core; "
    "`biear doctor` says whether this computer can keep up."
)
LOSING = "Audio is being lost before it gets here. Check the driver's overruns, and the network."
YAW_REMEDY = "Publish radians five times a second or more, stamped by the audio's clock."
STUCK_SECONDS = 60.0
STUCK = "robot_speaking has been true for over a minute, so nothing is heard. Publish false."


class LocalizerDiagnostics:
    """The diagnostics of the node, from its activation on."""

    def __init__(self, hearing: Hearing, audio: AudioInput) -> None:
        self._hearing, self._stream, self._audio = hearing, hearing.stream, audio
        self._latencies_ms: deque[float] = deque(maxlen=100)
        self._updates: deque[Update] = deque(maxlen=10)
        self._yaw_problem, self._deaf_seconds = "", 0.0
        self._clocks = (time.monotonic(), time.process_time())
        self._losses = {DROPPING: (0.0, -np.inf), LOSING: (self._stream.lost_seconds, -np.inf)}

    @property
    def _listener(self) -> Listener:
        return self._hearing.listener

    def note(self, update: Update, received_ns: int) -> None:
        """Note an update that has just been published, and when its last chunk came."""
        self._latencies_ms.append((time.time_ns() - received_ns) / 1e6)
        self._updates.append(update)
        self._yaw_problem = self._listener.yaw.problem or self._yaw_problem
        self._deaf_seconds = (self._deaf_seconds + UPDATE_SECONDS) * update.self_speech

    def statuses(self) -> dict[str, Status]:
        """The statuses by name. Their load is that since the last call."""
        statuses = {"input": self._input(), "timing": self._timing(), "filters": self._filters()}
        if self._listener.echo.channel is not None or self._audio.reference.topic:
            statuses["echo"] = self._echo()
        return statuses | ({"motion": self._motion()} if self._listener.yaw.parts else {})

    def missing_yaw(self) -> str:
        """The topics and the joint that are not there, in words."""
        return f"{self._audio.body_topics.silence()} {self._audio.body.missing_joint()}".strip()

    def _echo(self) -> Status:
        watch = self._listener.echo_watch
        if fault := self._audio.reference.warning or watch.fault:
            return Status("WARN", fault, watch.figures)
        if not watch.has_sounded:
            return Status("OK", "The reference has been silent so far.", {})
        return Status("OK", "The robot's own sound is cancelled.", watch.figures)

    def _motion(self) -> Status:
        audio, known = self._audio, [x.motion_compensated for x in self._updates]
        values = {"compensated_percent": 100.0 * sum(known) / max(len(known), 1)}
        if cause := self.missing_yaw():
            return Status("WARN", f"{cause} The head is taken to be still.", values)
        if not known or not audio.flowing:
            return Status("STALE", "No audio has been heard lately.", {})
        if all(known):
            return Status("OK", "Tracks turn with the head.", values)
        return Status("WARN", f"{self._yaw_problem} {YAW_REMEDY}", values)

    def _input(self) -> Status:
        audio, monitor, pcm = self._audio, self._listener.monitor, self._audio.format.pcm
        levels = monitor.levels
        values = {
            "topic": audio.topics.topic,
            "format": f"{pcm.sample_format} {pcm.sample_rate} Hz {pcm.channels} ch" if pcm else "",
            "left_dbfs": float(levels.recent_db[0]),
            "right_dbfs": float(levels.recent_db[1]),
            "clipped_percent": float(100 * levels.clipped_share),
            "damaged_samples": self._listener.intake.damaged,
        }
        if not audio.flowing:
            return Status("STALE", audio.topics.silence(), values | dict.fromkeys(_LEVELS, np.nan))
        if self._deaf_seconds and not audio.problem:
            stuck = self._deaf_seconds > STUCK_SECONDS
            return Status("WARN" if stuck else "OK", STUCK if stuck else SELF_SPEECH, values)
        if problem := audio.problem or monitor.problem:
            return Status("ERROR", problem, values)
        found = [*audio.warnings, *monitor.warnings, MUTED * levels.muted]
        warnings = " ".join(filter(None, found))
        return Status("WARN" if warnings else "OK", warnings or "Hearing.", values)

    def _timing(self) -> Status:
        (before, spent), self._clocks = self._clocks, (time.monotonic(), time.process_time())
        now, stream = self._clocks[0], self._stream
        totals = {DROPPING: self._audio.dropped_seconds, LOSING: stream.lost_seconds}
        for cause, total in totals.items():
            if total > self._losses[cause][0]:
                self._losses[cause] = (total, now)
        recent = [x for x, (_, when) in self._losses.items() if now - when < RECENT_SECONDS]
        latencies = self._latencies_ms or [np.nan]
        values = {
            "latency_ms": float(np.median(latencies)),
            "longest_latency_ms": max(latencies),
            "load_percent": 100 * (self._clocks[1] - spent) / max(now - before, 1e-3),
            "dropped_seconds": totals[DROPPING],
            "lost_seconds": totals[LOSING],
            "doubled_chunks": stream.doubled,
            "restarts": stream.restarts,
        }
        return Status("WARN" if recent else "OK", " ".join(recent) or "Keeping up.", values)

    def _filters(self) -> Status:
        if not self._updates or not self._audio.flowing:
            return Status("STALE", "No audio has been filtered lately.", {})
        q = np.concatenate([update.q for update in self._updates], axis=1)
        values = {
            "left_mean_q": float(q[0].mean()),
            "right_mean_q": float(q[1].mean()),
            "lowest_q": float(q.min()),
            "highest_q": float(q.max()),
            "change_from_baseline_percent": float(100 * np.abs(q / BASELINE_Q - 1).mean()),
        }
        return Status("OK", "The filters' Q over the last second.", values)
