"""Where the scorer runs: in the caller, or in a process of its own.

A thread would not do. Loading CLAP holds Python's lock for seconds, and would hold up the listener.
"""

import logging
import os
import signal
import subprocess
import sys
import weakref
from concurrent.futures import Future
from contextlib import suppress
from logging.handlers import QueueHandler
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from queue import SimpleQueue
from threading import Thread
from types import SimpleNamespace
from typing import Any, Protocol

from biear_ros.config import ListenerConfig
from biear_ros.errors import BiearError
from biear_ros.microphones.head import Head
from biear_ros.prompts.scorer import Request, Scorer
from biear_ros.prompts.wording import warnings

RESTART = "Set a prompt to restart it."
log = logging.getLogger("biear_ros")


class Worker(Protocol):
    """Whatever answers the selector's requests."""

    @property
    def progress(self) -> str:
        """What a user should know while the prompts load, if there is anything."""

    def submit(self, request: Request) -> Future[Any]:
        """See Scorer."""

    def close(self) -> None:
        """Free what it has loaded."""


class Inline:
    """Every answer is ready at once, and errors are raised."""

    progress = ""

    def __init__(self, config: ListenerConfig, head: Head) -> None:
        self._setup = (config, head)
        self._scorer = Scorer(*self._setup)

    def submit(self, request: Request) -> Future[Any]:
        """See Scorer."""
        future: Future[Any] = Future()
        future.set_result(self._scorer(request))
        return future

    def close(self) -> None:
        """Unload the engine."""
        self._scorer = Scorer(*self._setup)


class Background:
    """Requests are answered in order. The process starts with the first, and after its death."""

    def __init__(self, config: ListenerConfig, head: Head) -> None:
        self._setup = (config, head)
        self._child: _Child | None = None
        self._warnings: list[str] = []

    @property
    def progress(self) -> str:
        """What the process has last said of its work, and the warnings about the wording.

        The service replies before the process has answered, so those warnings cannot wait for it.
        """
        said = self._child.progress if self._child else ""
        return " ".join([said, *self._warnings]).strip()

    def submit(self, request: Request) -> Future[Any]:
        """See Scorer."""
        if not self._child or (
            self._child.process.poll() is not None and isinstance(request, tuple)
        ):
            self.close()
            self._child = _Child(*self._setup)
            weakref.finalize(self, self._child.end)
        if isinstance(request, tuple):
            self._warnings = warnings(request)
        future: Future[Any] = Future()
        self._child.requests.put((request, future))
        return future

    def close(self) -> None:
        """End the process."""
        if self._child:
            self._child.end()
        self._child = None


class _Child:
    """The process, and a thread that waits on it."""

    def __init__(self, config: ListenerConfig, head: Head) -> None:
        self.progress = ""
        self.requests: SimpleQueue[tuple[Request, Future[Any]] | None] = SimpleQueue()
        ours, theirs = Pipe()
        threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), str(config.threads))
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-c", f"from {__name__} import serve; serve({theirs.fileno()})"],
                pass_fds=[theirs.fileno()],
                env={**os.environ, **threads, "PYTHONPATH": os.pathsep.join(sys.path)},
                stdin=subprocess.DEVNULL,
                start_new_session=True,  # so that Ctrl-C is for its parent to handle
            )
        Thread(target=self._relay, args=(ours, (config, head)), daemon=True).start()

    def end(self) -> None:
        self.requests.put(None)
        self.process.kill()
        self.process.wait()

    def _relay(self, pipe: Connection, setup: tuple[ListenerConfig, Head]) -> None:
        with pipe:
            for request, future in iter(self.requests.get, None):
                if not future.set_running_or_notify_cancel():
                    continue
                try:
                    pipe.send((setup if isinstance(request, tuple) else None, request))
                    while isinstance(answer := pipe.recv(), logging.LogRecord):
                        self.progress = answer.getMessage()
                except (EOFError, OSError):
                    answer = BiearError(_ending(self.process.wait()))
                self.progress = ""
                (future.set_exception if isinstance(answer, BiearError) else future.set_result)(
                    answer
                )


def _ending(status: int) -> str:
    """Why the process has ended, from its exit status."""
    if status == -signal.SIGKILL:  # That is the signal of the kernel's out-of-memory killer.
        cause = "was killed, perhaps for lack of memory"
    elif status < 0:
        cause = f"ended by a signal ({signal.strsignal(-status)})"
    else:
        cause = f"ended with status {status}, and its error output says why"
    return f"The process for prompts {cause}. {RESTART}"


def serve(descriptor: int) -> None:
    """The process's whole life. It ends with its parent's end of the pipe."""
    os.nice(5)
    pipe, scorer = Connection(descriptor), None
    log.addHandler(QueueHandler(SimpleNamespace(put_nowait=pipe.send)))
    with suppress(EOFError, OSError):
        while True:
            setup, request = pipe.recv()
            try:
                scorer = scorer or Scorer(*setup)
                pipe.send(scorer(request))
            except BiearError as error:
                pipe.send(error)
            except Exception as error:
                pipe.send(BiearError(f"The prompt engine failed with {error!r}. {RESTART}"))
