"""What is wrong with the reference, in words."""

from biear_ros.echo.follower import MIN_DELAY
from biear_ros.echo.stage import EchoStage
from biear_ros.types import Block
from biear_ros.units import SAMPLE_RATE

UNHEARD_UPDATES = 30  # The reference has sounded for this long without an echo.
SILENT_UPDATES = 30
LATE_CHUNKS, LATE_UPDATES = 3, 100  # This many late chunks are a fault, and stay one for this long.
MICROPHONE_DELAY = -30  # Between two microphones, sound takes no more samples.
UNCANCELLED = "The robot's own sound is not cancelled."
SILENT = (
    "The reference has been silent so far. If the robot has made a sound, check that "
    "reference_channel or reference_topic has what its loudspeaker is given."
)
UNHEARD = (
    "The microphones do not hear what the reference has, within half a second of it. "
    f"{UNCANCELLED} Check that it is what the loudspeaker is given, and the volume."
)
MICROPHONE = (
    "The reference sounds like one of the microphones, so it is ignored. Check reference_channel, "
    "and the order of the channels."
)
LATE = "Publish it before it is played, and in short chunks."


class ReferenceWatch:
    """A reference that is only a preset's is not `required`, so it may be silent or missing."""

    def __init__(self, stage: EchoStage, required: bool) -> None:
        self._stage, self._required = stage, required
        self.fault = ""  # what holds right now
        self._told: set[str] = set()
        self._late_chunks, self._late_update = 0, -LATE_UPDATES

    @property
    def has_sounded(self) -> bool:
        """Whether the reference has ever been audible."""
        return self._stage.reference.last_sound > 0

    @property
    def figures(self) -> dict[str, float]:
        """The delay, the drift and what the linear filter removes, once the echo has been found."""
        follower = self._stage.follower
        if not follower.canceller or follower.has_given_up:
            return {}
        return {
            "delay_ms": 1000 * follower.canceller.alignment.delay / SAMPLE_RATE,
            "drift_ppm": 1e6 * follower.canceller.alignment.mean_drift,
            "removed_db": follower.canceller.removed_db,
        }

    def check(self, block: Block) -> tuple[str, ...]:
        """The warning that is new in this block, if there is one."""
        kind, self.fault = self._fault(block)
        warning = self.fault
        if (
            not warning
            and self._required
            and not self.has_sounded
            and block.number >= SILENT_UPDATES
        ):
            kind, warning = "silent", SILENT
        if not warning or kind in self._told:
            return ()
        self._told.add(kind)
        return (warning,)

    def _fault(self, block: Block) -> tuple[str, str]:
        channel, follower = self._stage.channel, self._stage.follower
        if self._required and channel is not None and channel not in block.spare_channels:
            return (
                "missing",
                f"The audio has no channel {channel} for reference_channel. {UNCANCELLED}",
            )
        if self._stage.reference.late_chunks >= self._late_chunks + LATE_CHUNKS:
            self._late_chunks, self._late_update = self._stage.reference.late_chunks, block.number
        if block.number - self._late_update < LATE_UPDATES:
            return "late", f"The reference comes late, after its echo has been heard. {LATE}"
        if (delay := follower.refused_delay) is not None:
            if MICROPHONE_DELAY < delay < MIN_DELAY:
                return "microphone", MICROPHONE
            late_ms = -1000 * delay / SAMPLE_RATE
            return (
                "late",
                f"The reference is late: {late_ms:.0f} ms after its echo. {UNCANCELLED} {LATE}",
            )
        return ("unheard", UNHEARD) if follower.missed_updates >= UNHEARD_UPDATES else ("", "")
