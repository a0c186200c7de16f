"""Hidden folders for unfinished work, which may hold speech and so must not outlast their run.

A run holds a lock in its scratch folder. The system releases a lock however a process ends, even
by SIGKILL. So a later run can tell an abandoned folder from one that is in use, and remove it.
"""

import fcntl
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import mkdtemp

PREFIX = ".biear-scratch-"
_LOCK = "lock"
# The files that a run writes; those that make way for them; and those again, once all have left.
_NEW, _OLD, _REPLACED = "new", "old", "replaced"


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """Yield an empty folder within `parent`. A parent that is made for it goes again if empty."""
    with ExitStack() as stack:
        for folder in reversed((parent, *parent.parents)):
            if not folder.exists():
                stack.callback(_remove_if_empty, folder)
        parent.mkdir(parents=True, exist_ok=True)
        remove_abandoned(parent)
        scratch = Path(mkdtemp(prefix=PREFIX, dir=parent))
        stack.callback(shutil.rmtree, scratch, ignore_errors=True)
        lock = stack.enter_context((scratch / "unlocked").open("w"))
        with suppress(OSError):  # On a file system without locks, no other run removes the folder.
            fcntl.flock(lock, fcntl.LOCK_EX)
            Path(lock.name).rename(scratch / _LOCK)  # No run ever finds it before it is held.
        stack.callback(_empty, scratch)
        (scratch / _NEW).mkdir()
        yield scratch / _NEW


def move_out(new: Path, leaving: Sequence[str], coming: Sequence[str]) -> None:
    """Replace the names `leaving` in a scratch folder's parent with its own names `coming`.

    After an error or a Ctrl-C, nothing has moved. After SIGKILL, the next run settles it.
    """
    scratch, parent = new.parent, new.parent.parent
    (scratch / _OLD).mkdir()
    moves = [(parent / name, scratch / _OLD / name) for name in leaving]
    moves.append((scratch / _OLD, scratch / _REPLACED))
    moves += [(new / name, parent / name) for name in coming]
    try:
        for source, target in moves:
            source.rename(target)
    except BaseException:
        for source, target in reversed(moves):
            if os.path.lexists(target) and not os.path.lexists(source):
                target.rename(source)
        raise


def remove_abandoned(parent: Path) -> None:
    """Remove the scratch folders of this user's runs that were killed."""
    for scratch in parent.glob(f"{PREFIX}*"):
        with suppress(OSError), (scratch / _LOCK).open("r+") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)  # This fails while its run lives.
            _settle_and_remove(scratch)
    # The scratch folders of the first `biear separate` had no lock.
    for scratch in parent.glob(".separate-????????"):
        with suppress(OSError):
            if {*os.listdir(scratch)} == {_NEW, _OLD}:
                _settle_and_remove(scratch)


def _settle_and_remove(scratch: Path) -> None:
    """A run that was killed within `move_out` has its moves finished, or else undone."""
    if scratch.is_symlink() or scratch.stat().st_uid != os.getuid():
        return
    whole = _NEW if (scratch / _REPLACED).exists() else _OLD
    for path in list(scratch.glob(f"{whole}/*")):
        if not os.path.lexists(scratch.parent / path.name):
            path.rename(scratch.parent / path.name)
    _empty(scratch)
    shutil.rmtree(scratch)


def _empty(scratch: Path) -> None:
    """The lock goes last, so that a run that is killed here still has its folder removed."""
    for name in (_NEW, _OLD, _REPLACED):
        shutil.rmtree(scratch / name, ignore_errors=True)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
