"""All checks of the listener's input, with each warning given once."""

from biear_ros.heads.array import MicArray
from biear_ros.heads.head import Head
from biear_ros.ingest.array_health import ArrayHealth
from biear_ros.ingest.health import Health
from biear_ros.ingest.mismatch import MismatchWatch, Verdict
from biear_ros.types import Block

YAW_PATIENCE = 10  # The yaw may be missing for so many updates without a warning.


class InputChecks:
    """`health` judges each block by itself, and `watch` judges what people say over seconds."""

    def __init__(self, head: Head | MicArray | None) -> None:
        self.health = Health(two_ears=not isinstance(head, MicArray))
        self.watch = ArrayHealth(head) if isinstance(head, MicArray) else MismatchWatch(head)
        self._without_yaw = 0
        self._given: set[str | Verdict] = set()

    @property
    def mismatch(self) -> str:
        """Cause and remedy of a fault in the wiring or the head, whether it stops us or not."""
        return self.watch.verdict.message if self.watch.verdict else ""

    @property
    def problem(self) -> str:
        """Cause and remedy of a lasting fault that makes directions meaningless, or nothing."""
        return self.health.problem or self.watch.problem

    @property
    def array(self) -> MicArray | None:
        """The array without its failed microphones, if the head is one."""
        return self.watch.array if isinstance(self.watch, ArrayHealth) else None

    @property
    def left_out(self) -> list[str]:
        """Each of those microphones, with the cause."""
        return self.watch.warnings if isinstance(self.watch, ArrayHealth) else []

    @property
    def warnings(self) -> list[str]:
        """What harms the audio now, without making it useless."""
        return [*self.health.warnings, *self.left_out]

    def reset(self) -> None:
        """Forget the last second. What is known of the wiring and the head still holds."""
        self.health = Health(self.health.two_ears)

    def check(self, block: Block) -> tuple[bool, tuple[str, ...]]:
        """Whether the block can give directions, and the warnings that are new."""
        self.health.check(block)
        healthy = self.health.usable and not block.self_speech
        if healthy and isinstance(self.watch, ArrayHealth):
            self.watch.check(block)
        elif healthy and isinstance(self.watch, MismatchWatch):
            self.watch.check(block.audio)
        self._without_yaw = self._without_yaw + 1 if block.yaw_problem else 0
        yaw_problem = block.yaw_problem if self._without_yaw >= YAW_PATIENCE else ""

        new = [x for x in (*self.warnings, yaw_problem) if x and x not in self._given]
        self._given.update(new)
        # A fault that comes back has other figures in its message, but is not news.
        verdict = self.watch.verdict
        if verdict and verdict.kind.warns and verdict not in self._given:
            self._given.add(verdict)
            new.append(verdict.message)
        return healthy and not self.problem, tuple(new)
