"""Those who are enrolled by name: in a file, or else in memory only."""

import os
from pathlib import Path

from biear_ros.errors import BiearError
from biear_ros.people.people_file import (
    MAX_PEOPLE,
    MAX_TAKES,
    Enrolled,
    is_label,
    read_people,
    tidy_name,
    write_people,
)
from biear_ros.people.plda import Take

MIN_SECONDS = 1.5  # of voice, to enrol somebody


class Register:
    """A node and a command may share the file, so it is read again whenever it has changed.

    Without a `model`, people can be listed, renamed and forgotten, whatever model enrolled them.
    """

    def __init__(self, path: Path | None, model: str | None = None, size: int = 0) -> None:
        self._size = size  # of that model's embeddings
        self._path, self._model, self._stored_model = path, model, ""
        self._stamp: tuple[int, ...] | None = None
        self.people: Enrolled = {}
        self.refresh()

    @property
    def names(self) -> list[str]:
        """In alphabetical order."""
        return sorted(self.people, key=str.casefold)

    def refresh(self) -> bool:
        """Read the file if it has changed, and say whether it had."""
        stamp = self._stamp_now()
        if not self._path or stamp == self._stamp:
            return False
        self.people, self._stored_model = (
            read_people(self._path, self._model, self._size) if stamp else ({}, "")
        )
        self._stamp = stamp
        return True

    def enrol(self, name: str, takes: list[Take]) -> str:
        """Add takes to a new or a known person. The answer is their name as it is stored."""
        self.refresh()
        name = self._stored(name) or tidy_name(name)
        if (seconds := sum(x.seconds for x in takes)) < MIN_SECONDS:
            raise BiearError(
                f"Only {seconds:.1f} s of voice were heard. "
                f"Enrolling needs {MIN_SECONDS:g} s, and five or more are best."
            )
        if name not in self.people and len(self.people) >= MAX_PEOPLE:
            raise BiearError(f"{MAX_PEOPLE} people are enrolled, which is the limit. Forget one.")
        self._store(self.people | {name: [*self.people.get(name, []), *takes][-MAX_TAKES:]})
        return name

    def rename(self, name: str, new_name: str) -> tuple[str, str]:
        """The answer is both names as they are stored."""
        old, new = self._known(name), tidy_name(new_name)
        if self._stored(new) not in (None, old):
            raise BiearError(
                f"{new} is enrolled already. Forget them first, or choose another name."
            )
        self._store({new if x == old else x: takes for x, takes in self.people.items()})
        return old, new

    def forget(self, name: str) -> str:
        """Remove all of a person. The answer is their name as it was stored."""
        name = self._known(name)
        self._store({x: takes for x, takes in self.people.items() if x != name})
        return name

    def _stored(self, name: str) -> str | None:
        wanted = tidy_name(name).casefold()
        return next((x for x in self.people if x.casefold() == wanted), None)

    def _known(self, name: str) -> str:
        self.refresh()
        if is_label(name):
            raise BiearError(f"{name.strip()} is not enrolled. To give them a name, enrol them.")
        if not (stored := self._stored(name)):
            listed = ", ".join(self.names[:10]) or "nobody"
            raise BiearError(f"{tidy_name(name)} is not enrolled. Those who are: {listed}.")
        return stored

    def _store(self, people: Enrolled) -> None:
        if self._path:
            write_people(self._path, people, self._model or self._stored_model)
        self.people, self._stamp = people, self._stamp_now()

    def _stamp_now(self) -> tuple[int, ...] | None:
        if not self._path or not os.path.exists(self._path):
            return None
        status = self._path.stat()
        return status.st_ino, status.st_mtime_ns, status.st_size
