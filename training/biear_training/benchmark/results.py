"""The file of results: the figures of each case, with the method that gave them."""

import hashlib
import platform
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import yaml
from pydantic import BaseModel, ValidationError

from biear_ros import config
from biear_ros.errors import BiearError
from biear_ros.files import fingerprint, write_text
from biear_ros.paths import user_path
from biear_ros.schema import read_yaml
from biear_training.benchmark.catalogue import BENCHMARKS

HEADING = "# Written by `biear-benchmark all`. docs/results.md explains the figures.\n"


class Method(BaseModel):
    """`code` is a `code_digest`."""

    split: str | None
    size: int
    unit: str | None
    processor: str
    code: str


class Entry(BaseModel):
    """One case."""

    method: Method
    figures: dict[str, float]


class _File(BaseModel):
    version: Literal[1]
    cases: dict[str, Entry]


def read(path: Path) -> dict[str, Entry]:
    """The entries, by BENCHMARK/CASE. A file that does not exist yet has none."""
    try:
        return _File.model_validate(read_yaml(path)).cases if path.exists() else {}
    except ValidationError as error:
        fault = error.errors()[0]
        reason = f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}"
        raise BiearError(f"{path} is no file of results ({reason}). Choose another.") from error


def store(path: Path, key: str, entry: Entry) -> None:
    """Add or replace one entry. The file is read again, since another run may have added to it."""
    rounded = {name: round(x, 4) for name, x in entry.figures.items()}
    cases = read(path) | {key: Entry(method=entry.method, figures=rounded)}
    content = _File(version=1, cases=dict(sorted(cases.items()))).model_dump()
    text = yaml.safe_dump(content, default_flow_style=None, sort_keys=False, width=110)
    write_text(path, HEADING + text)


def method(benchmark: str, split: str, size: int, code: str) -> Method:
    """How a case of this benchmark is measured on this computer."""
    named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return Method(
        split=split if "--split" in BENCHMARKS[benchmark].options else None,
        size=size,
        unit=BENCHMARKS[benchmark].unit or None,
        processor=named[1] if named else platform.machine(),
        code=code,
    )


def code_digest(checkpoints: Sequence[str]) -> str:
    """It changes with the source, with the shipped weights and with these checkpoints."""
    package, training = Path(config.__file__).resolve().parent, Path(__file__).parents[1]
    files = sorted([*package.rglob("*.py"), *package.glob("weights/*"), *training.rglob("*.py")])
    parts = [*map(fingerprint, files)]
    parts += [fingerprint(path) if (path := user_path(x)).is_file() else x for x in checkpoints]
    # Without the letter, YAML would read a digest such as 12e345678901 as a number.
    return "c" + hashlib.sha256(" ".join(parts).encode()).hexdigest()[:12]
