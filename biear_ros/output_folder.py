"""The writer of every command's output folder. It replaces that command's files, and no others.

A manifest in the folder lists the files that the command wrote, each with its SHA-256. A file that
it does not list, or that has changed since, is the user's.
"""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from biear_ros.errors import BiearError
from biear_ros.files import fingerprint, json_bytes, reported_as_unwritable
from biear_ros.scratch import move_out, remove_abandoned, scratch_folder

VERSION = 1
FILE_MANAGERS_CACHES = (".DS_Store", "Thumbs.db")  # These come of only looking at a folder.


class OutputFolder:
    """Make one before the work begins: it refuses a folder in which anything would be lost.

    `names` are the files and subfolders that the command writes. List an index first: it then
    leaves first and arrives last, so that no reader finds an index of missing files.
    `inputs` are what the command reads, and so must not replace.
    `recognise` says whether an unlisted file is the command's, as in a folder with no manifest.
    """

    def __init__(
        self,
        path: Path,
        manifest: str,
        names: Sequence[str],
        *,
        inputs: Iterable[Path | None] = (),
        recognise: Callable[[Path], bool] = lambda path: False,
    ) -> None:
        self.path, self._manifest, self._names = path, manifest, names
        self._inputs = [Path(os.path.realpath(x)) for x in inputs if x]
        self._recognise = recognise
        with reported_as_unwritable(path):
            nearest = next(x for x in (path, *path.absolute().parents) if x.exists())
            if not nearest.is_dir():
                raise BiearError(f"{nearest} is a file. Choose a folder for the output.")
            if not os.access(nearest, os.W_OK):
                raise BiearError(
                    f"Cannot write in {nearest}. Choose another folder for the output."
                )
            remove_abandoned(path)
            self._replaceable(self._all_names())

    @contextmanager
    def replacing(self, *names: str) -> Iterator[Path]:
        """Yield a scratch folder, whose files move in together once the block has succeeded.

        They replace `names`, or with no names, all that an earlier run wrote.
        """
        with reported_as_unwritable(self.path), scratch_folder(self.path) as new:
            yield new
            names = names or self._all_names()
            coming = [name for name in reversed(names) if (new / name).exists()]
            digests = read_manifest(self.path / self._manifest)
            digests = {x: digest for x, digest in digests.items() if _top(x) not in names}
            for file in (file for name in coming for file in _files(new / name)):
                digests[file.relative_to(new).as_posix()] = fingerprint(file)
            manifest = {"version": VERSION, "sha256": dict(sorted(digests.items()))}
            (new / self._manifest).write_bytes(json_bytes(manifest))
            leaving = self._replaceable(names)  # The user may have been at work meanwhile.
            move_out(new, leaving, [self._manifest, *coming])

    def write(self, contents: dict[str, bytes]) -> None:
        """Replace these files together, and keep the others."""
        with self.replacing(*contents) as new:
            for name, content in contents.items():
                (new / name).write_bytes(content)

    def _all_names(self) -> tuple[str, ...]:
        listed = {_top(x) for x in read_manifest(self.path / self._manifest)}
        earlier = sorted(x.name for x in self.path.glob("*") if x.name in listed)
        return tuple(dict.fromkeys([*self._names, *earlier]))

    def _replaceable(self, names: Sequence[str]) -> list[str]:
        """Those of the names that exist, and the manifest. Anything of the user's is refused."""
        digests = read_manifest(self.path / self._manifest)
        present = [name for name in names if os.path.lexists(self.path / name)]
        for name in present:
            if any(x.is_relative_to(self.path.resolve() / name) for x in self._inputs):
                raise BiearError(
                    f"{self.path / name} would be lost, and this command reads it. "
                    "Choose another output."
                )
            for file in _files(self.path / name):
                digest = digests.get(file.relative_to(self.path).as_posix())
                if file.name in FILE_MANAGERS_CACHES:
                    continue
                if not file.is_file():
                    raise in_the_way(file)
                if not (digest == fingerprint(file) if digest else self._recognise(file)):
                    raise in_the_way(file)
        return present + [self._manifest] * os.path.lexists(self.path / self._manifest)


def read_manifest(path: Path) -> dict[str, str]:
    """Each listed file's SHA-256, by its path within the folder."""
    if not os.path.lexists(path):
        return {}
    try:
        manifest = json.loads(path.read_bytes())
        is_later = manifest["version"] > VERSION
        digests = {} if is_later else {**manifest["sha256"]}
    except (ValueError, TypeError, KeyError, RecursionError, OSError) as error:
        raise in_the_way(path) from error
    if is_later:
        raise BiearError(f"{path} is from a later biear_ros. Upgrade, or choose another output.")
    if manifest.keys() != {"version", "sha256"}:
        raise in_the_way(path)
    return digests


def in_the_way(path: Path) -> BiearError:
    """The error for a user's file in the place of an output."""
    return BiearError(
        f"{path} would be lost: it is not an earlier run's, or it has been changed since. "
        "Move it, or choose another output."
    )


def _top(relative: str) -> str:
    return relative.partition("/")[0]


def _files(path: Path) -> list[Path]:
    """What a subfolder holds, or else the path itself."""
    return sorted(path.iterdir()) if path.is_dir() and not path.is_symlink() else [path]
