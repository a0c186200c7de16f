"""Copy a part of a data folder that is small enough to send to another computer."""

import argparse
import csv
import shutil
import sys
from collections import Counter
from pathlib import Path

from biear_ros.cli.running import run, say
from biear_ros.errors import BiearError
from biear_ros.files import atomic
from biear_ros.simulation.data import listed

# Each table's share of the bytes, and each split's. What one leaves goes to the next.
TABLES = {"responses": 0.14, "noise": 0.05, "speech_more": 0.07, "events": 0.24, "sounds": 0.15}
TABLES |= {"household": 0.05, "speech": 0.3}
SPLITS = {"val": 0.2, "train": 0.8}
Row = dict[str, str]


def in_turn(rows: list[Row]) -> list[Row]:
    """The first row of each speaker, label or head, then the second of each, and so on."""
    seen: Counter[str] = Counter()
    turns = []
    for row in rows:
        seen[group := row.get("speaker") or row.get("label") or row.get("head", "")] += 1
        turns.append(seen[group])
    return [row for _, row in sorted(zip(turns, rows, strict=True), key=lambda pair: pair[0])]


def pack(data: Path, output: Path, most_bytes: float, further: list[str]) -> None:
    """`further` are files that a recipe names, by their paths within the data folder."""
    if output.exists():
        raise BiearError(f"{output} exists. Name a new folder.")
    with atomic(output) as new:
        new.mkdir()
        most_bytes -= sum(_copy(data, path, new) for path in further)
        left = 0.0
        for table, share in TABLES.items():
            kept: list[dict[str, str]] = []
            for split, part in SPLITS.items():
                left += most_bytes * share * part
                is_there = (data / f"{table}.csv").exists() or table == "speech"
                rows = in_turn(listed(data, table, split, non_commercial=True)) if is_there else []
                for row in (x for x in rows if x.get("kind") != "room"):
                    is_first = not kept or kept[-1]["split"] != split
                    if is_first or _size(data / row["path"]) <= left:
                        left -= _copy(data, row["path"], new)
                        kept.append(row)
            _write_table(new / f"{table}.csv", kept)
        if left < 0:
            raise BiearError("Not even one row of each table fits. Raise --megabytes.")


def _size(path: Path) -> int:
    if not path.is_file():
        raise BiearError(f"{path} does not exist.")
    return path.stat().st_size


def _copy(data: Path, path: str, output: Path) -> int:
    if Path(path).is_absolute() or ".." in Path(path).parts:
        raise BiearError(f"{path} lies outside {data}. Only files within it can be packed.")
    size = _size(data / path)
    (output / path).parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(data / path, output / path)
    return size


def _write_table(path: Path, rows: list[Row]) -> None:
    if rows:
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)


def _execute() -> None:
    parser = argparse.ArgumentParser(prog="python -m biear_training.pack", description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("data"), help="the data folder")
    parser.add_argument("--output", type=Path, default=Path("runs/data"), help="a new folder")
    parser.add_argument("--megabytes", type=float, default=24, help="(default: 24)")
    parser.add_argument("--also", nargs="+", default=[], metavar="PATH", help="further files")
    arguments = parser.parse_args()
    pack(arguments.data, arguments.output, arguments.megabytes * 1e6, arguments.also)
    say(f"Wrote {arguments.output}.")


if __name__ == "__main__":
    sys.exit(run("pack", _execute))
