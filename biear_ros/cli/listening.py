"""How `localize` and `separate` hear a recording, and what they tell of its faults."""

import argparse
import logging
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

from biear_ros.cli.options import chunked, read_options, read_prompts
from biear_ros.errors import BiearError
from biear_ros.ingest.recordings import Recording
from biear_ros.ingest.stream import Stream
from biear_ros.listener import Listener
from biear_ros.prompts.prompt import distinct
from biear_ros.types import Update

log = logging.getLogger("biear_ros")


class Listening:
    """A listener, set up as the options of `add_listening` say."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        self._arguments = arguments
        self.config = read_options(arguments)
        self.prompts = distinct(read_prompts(arguments, self.config))
        self.listener = Listener(replace(self.config, prompt=""))
        self.stream = Stream(self.listener)

    def updates(self, recording: Recording) -> Iterator[Update]:
        """Hear it all, and log its faults. A fault that let nothing be heard is an error."""
        problem, told, usable = "", "", False
        for update in self._heard(recording):
            for warning in update.warnings:
                log.warning("%s", warning)
            if update.problem not in ("", problem):
                problem, since = update.problem, update.time
            usable = usable or bool(update.speakers or update.sounds)
            if usable and problem != told:
                log.warning("At %.1f s: %s", since, told := problem)
            yield update
        if problem and not usable:
            raise BiearError(problem)

    def _heard(self, recording: Recording) -> Iterator[Update]:
        listener = self.listener
        packets = chunked(recording.packets(), self._arguments)
        first = list(islice(packets, 1))  # Bad input is refused before the wait for CLAP.
        recording.suggest_yaw()
        listener.set_prompts(self.prompts)
        if warning := listener.prompt_status[1]:
            log.warning("%s", warning)
        silent = True
        for packet in chain(first, packets):
            silent = silent and not any(packet.data)
            yield from self.stream.push(packet)
        yield from listener.flush()
        if silent:
            log.warning("Every sample is zero. Check that the microphone is not muted.")
        elif listener.time < 0.5:
            log.warning(
                "The audio lasts %.2f s. A speaker needs about half a second.", listener.time
            )
