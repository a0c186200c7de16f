"""What the localizer logs of its state. Each line comes once, when the state changes."""

from rclpy.node import Node

from biear_ros.config import CURRENT_TALKER
from biear_ros.listener import Listener
from biear_ros.types import PromptStatus


class LocalizerLog:
    """It remembers what it last said of each subject."""

    def __init__(self, node: Node) -> None:
        self._logger = node.get_logger()
        self._problem, self._of_prompts = "", (False, "")
        self._warnings: list[str] = []

    def problem(self, problem: str) -> None:
        """Why there are no directions; empty if there are."""
        if problem and problem != self._problem:
            self._logger.warning(problem)
        self._problem = problem

    def warnings(self, warnings: list[str]) -> None:
        """The present faults that do not stop the hearing."""
        for warning in warnings:
            if warning not in self._warnings:
                self._logger.warning(warning)
        self._warnings = warnings

    def prompts(self, status: PromptStatus, remark: str) -> None:
        """The listener's `prompt_status`."""
        if (status == "loading", remark) == self._of_prompts:
            return
        self._of_prompts = (status == "loading", remark)
        if status != "loading" and remark:
            self._logger.warning(remark)
        elif status != "none":
            self._logger.info(remark or "The prompts are ready.")

    def check_focus(self, listener: Listener) -> None:
        """A label is not refused, since its prompt may be set later. But it may be a typo."""
        labels = [prompt.label for prompt in listener.prompts]
        name = " ".join(listener.config.focus.split())
        if name not in ("", CURRENT_TALKER, *labels) and not name.removeprefix("#").isdecimal():
            self._logger.warning(
                f"focus is {name!r}, and no prompt has that label, so focus/audio is silent. "
                f"Give a track's id, or one of: {', '.join([CURRENT_TALKER, *labels])}."
            )
