"""How every command prints and ends: with plain text, one message and no traceback."""

import io
import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from biear_ros.errors import INSTALL_TORCH, BiearError, printable

CLEANUP_SECONDS = 1.0  # For this long, a repeated signal does not interrupt the cleaning up.
_STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP")


class _Stopped(KeyboardInterrupt):
    """If a plain KeyboardInterrupt passes through `exec`, Python ends itself by SIGINT at exit."""


class _PlainFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record))


def say(text: str) -> None:
    """Print a line at once, even into a pipe. It may hold a user's text."""
    print(printable(text), flush=True)


def run(name: str, command: Callable[[], None], extra: str = "") -> int:
    """Run a command and give its exit status. `extra` is the pip extra that it depends on."""
    handler = logging.StreamHandler()
    handler.setFormatter(_PlainFormatter(f"{name}: %(message)s"))
    logging.basicConfig(handlers=[handler])
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A serial console may have no "°".
    signals: list[int] = []
    try:
        with _interruptible(signals):
            status = _status(name, command, extra)
    except KeyboardInterrupt:
        status = 128 + signal.SIGINT
    except Exception:
        if not signals:  # An interrupted library may raise its own error, such as an ImportError.
            raise
    return 128 + signals[0] if signals else status


def _status(name: str, command: Callable[[], None], extra: str) -> int:
    try:
        command()
    except BiearError as error:
        print(f"{name}: {error}", file=sys.stderr)
        return 2
    except ModuleNotFoundError as error:
        remedy = f'{INSTALL_TORCH}; pip install ".[{extra}]"' if extra else "pip install ."
        print(
            f"{name}: {error}. In the biear_ros checkout, run: {remedy}",
            file=sys.stderr,
        )
        return 2
    except BrokenPipeError:  # The reader, such as `head`, has closed the pipe.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        if error.filename is None:
            raise
        message = f"Cannot use {error.filename}: {error.strerror}. Check the path."
        print(printable(f"{name}: {message}"), file=sys.stderr)
        return 2
    return 0


@contextmanager
def _interruptible(signals: list[int]) -> Iterator[None]:
    """Make each stop signal act as Ctrl-C, so that partial outputs are removed, and note it."""
    raised_at = -CLEANUP_SECONDS

    def interrupt(number: int, _: object) -> None:
        nonlocal raised_at
        signals.append(number)
        if time.monotonic() - raised_at >= CLEANUP_SECONDS:
            raised_at = time.monotonic()
            raise _Stopped

    previous = {}
    if threading.current_thread() is threading.main_thread():
        for number in (x for x in signal.Signals if x.name in _STOP_SIGNALS):
            if signal.getsignal(number) != signal.SIG_IGN:  # `nohup` ignores SIGHUP.
                previous[number] = signal.signal(number, interrupt)
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
