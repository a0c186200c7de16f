"""The file of those who are enrolled. It holds voiceprints, which are personal data."""

import json
import os
import re
import unicodedata
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat, ValidationError

from biear_ros.errors import BiearError
from biear_ros.files import atomic
from biear_ros.people.plda import Take

VERSION = 1
MAX_PEOPLE, MAX_TAKES, MAX_NAME_CHARACTERS = 200, 8, 100
MAX_BYTES = 50_000_000
LABEL = "person_{}"  # of somebody who is not enrolled
Enrolled = dict[str, list[Take]]  # by name


class _Take(BaseModel):
    seconds: float = Field(gt=0, lt=1e6)
    embedding: list[FiniteFloat]


class _File(BaseModel):
    version: int
    model: str
    people: dict[str, list[_Take]]


def is_label(name: str) -> bool:
    """Whether it has the form of those who are not enrolled."""
    return bool(re.fullmatch(LABEL.format(r"\d+"), name.strip(), re.IGNORECASE))


def tidy_name(name: str) -> str:
    """A name as it is stored, or an error that says why it cannot be one."""
    tidy = _tidy(name)
    if not tidy or len(tidy) > MAX_NAME_CHARACTERS:
        raise BiearError(f"A name needs 1 to {MAX_NAME_CHARACTERS} characters.")
    if any(unicodedata.category(x) in ("Cc", "Cs") for x in tidy):
        raise BiearError(f"The name {tidy!r} has a control character. Type it again.")
    if is_label(tidy):
        raise BiearError(f"{tidy} is a label for somebody who is not enrolled. Choose a name.")
    return tidy


def read_people(path: Path, model: str | None = None, size: int = 0) -> tuple[Enrolled, str]:
    """The people and their voice model's name. Any `model` and `size` must be theirs."""
    foreign = f"{path} is damaged, or is not a people file. Restore it, or name another file."
    if not path.is_file() or path.stat().st_size > MAX_BYTES:
        raise BiearError(foreign)
    try:
        values = json.loads(path.read_bytes(), object_pairs_hook=partial(_without_repeats, path))
        if isinstance(values, dict) and "people" in values and values.get("version", 0) > VERSION:
            raise BiearError(f"{path} was written by a later release. Upgrade biear_ros.")
        stored = _File.model_validate(values)
    except OSError as error:
        raise BiearError(f"Cannot read {path}: {error.strerror}. Only its owner may.") from error
    except json.JSONDecodeError as error:
        raise BiearError(
            f"{foreign} Line {error.lineno}, column {error.colno} is no JSON."
        ) from error
    except (ValueError, TypeError, RecursionError, ValidationError) as error:
        if isinstance(error, BiearError):
            raise
        raise BiearError(foreign) from error
    sizes = {len(x.embedding) for takes in stored.people.values() for x in takes}
    if len(sizes) > 1 or not all(stored.people.values()) or len(stored.people) > MAX_PEOPLE:
        raise BiearError(foreign)
    if model and stored.people and stored.model != model:
        raise BiearError(
            f"{path} holds voices of the model {stored.model}, and voice_model is {model}. Set "
            "voice_model as it was, or enrol everybody again in a new file."
        )
    if size and sizes - {size}:
        raise BiearError(foreign)
    people = {
        tidy_name(name): [Take(np.array(x.embedding), x.seconds) for x in takes]
        for name, takes in stored.people.items()
    }
    return people, stored.model


def _tidy(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split())


def _without_repeats(path: Path, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON would keep only the last of two people with one name."""
    for name, count in Counter(_tidy(name).casefold() for name, _ in pairs).most_common(1):
        if count > 1:
            raise BiearError(
                f"{path} has the name {name[:MAX_NAME_CHARACTERS]!r} twice. Change one of them."
            )
    return dict(pairs)


def write_people(path: Path, people: Enrolled, model: str) -> None:
    """Write it so that only its owner can read it, at any moment."""
    entries = {
        name: [
            _Take(
                seconds=round(x.seconds, 2), embedding=x.embedding.astype(float).round(5).tolist()
            )
            for x in takes
        ]
        for name, takes in people.items()
    }
    content = _File(version=VERSION, model=model, people=entries).model_dump_json() + "\n"
    with atomic(Path(os.path.realpath(path))) as scratch:
        scratch.touch(0o600)
        scratch.write_bytes(content.encode())
