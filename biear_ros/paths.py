"""Paths as users write them in settings and tables."""

import os
import reprlib
from pathlib import Path

from biear_ros.errors import BiearError


def user_path(text: str | Path, folder: Path = Path()) -> Path:
    """The path that a user means, from `folder` if it is relative. It need not exist.

    A leading ~ or ~USER is a home folder. Any other name with a tilde is an ordinary name.
    A path that the system cannot look up is refused, so `exists` is safe to call on the result.
    """
    try:
        path = folder / os.path.expanduser(text)
        path.stat()
    except (FileNotFoundError, NotADirectoryError):
        pass
    except OSError as error:
        raise _unusable(text, error.strerror) from error
    except ValueError as error:
        raise _unusable(text, "It has a character that no file name can have") from error
    return path


def _unusable(text: str | Path, cause: object) -> BiearError:
    brief = reprlib.Repr()
    brief.maxstring = 200
    return BiearError(f"Cannot use the path {brief.repr(str(text))}: {cause}. Correct it.")


def cache_folder() -> Path:
    """Where the models that we download and convert are kept."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "biear_ros"
