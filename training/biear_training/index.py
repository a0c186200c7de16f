"""The biear-index command."""

import argparse
import csv
import hashlib
import io
import os
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import soundfile
from tqdm import tqdm

from biear_ros.cli.running import run
from biear_ros.errors import BiearError
from biear_ros.output_folder import OutputFolder
from biear_ros.simulation.data import SPLITS
from biear_training.data import published_sets
from biear_training.data.published_sets import Entry

HELD_OUT = 0.1  # of speakers and of heads, for each split that a set lacks
NEEDED = {"speech": "LibriSpeech or TIMIT", "responses": "SOFA files of heads"}


def main(argv: list[str] | None = None) -> int:
    """Make a data folder's tables from LibriSpeech, TIMIT, ESC-50 and SOFA files, as published."""
    parser = argparse.ArgumentParser(prog="biear-index", description=main.__doc__)
    parser.add_argument("folders", nargs="+", type=Path, help="where they are; nothing is copied")
    parser.add_argument(
        "--output", type=Path, default=Path("data"), help="the data folder (default: data)"
    )
    parser.add_argument(
        "--max-hours",
        type=float,
        default=25.0,
        help="of training speech, each of which takes 230 MB of cache (default: 25)",
    )
    arguments = parser.parse_args(argv)
    return run(parser.prog, lambda: _index(arguments))


def _index(arguments: argparse.Namespace) -> None:
    output = Path(os.path.realpath(arguments.output))
    if not arguments.max_hours > 0:
        raise BiearError("--max-hours must be above 0.")
    tables: dict[str, dict[Path, Entry]] = {"speech": {}, "events": {}, "responses": {}}
    for folder in arguments.folders:
        if not (found := list(_entries(folder))):
            raise BiearError(
                f"{folder} holds no LibriSpeech, TIMIT, ESC-50 or usable SOFA file. Check the "
                "path, and unpack any archive."
            )
        for table, entry in found:
            tables[table].setdefault(entry["path"].resolve(), entry)
    files = {name: f"{name}.csv" for name in tables if tables[name]}
    data_folder = OutputFolder(output, ".biear-index.json", list(files.values()))
    speech, events, responses = (list(table.values()) for table in tables.values())
    speech = _split(speech, "speaker")
    if speech and {x["split"] for x in speech} != set(SPLITS):
        raise BiearError("The speech has too few speakers to split. Add a training subset.")
    rows = {
        "speech": _limited(speech, arguments.max_hours),
        "events": events,
        "responses": _heads(responses),
    }
    data_folder.write({file: _csv(rows[name], output) for name, file in files.items()})
    for name, file in files.items():
        counts = Counter(entry["split"] for entry in rows[name])
        print(f"{output / file}: " + ", ".join(f"{counts[split]} {split}" for split in SPLITS))
    for name, source in NEEDED.items():
        if not (output / f"{name}.csv").exists():
            print(f"Training also needs {source}. Index those into the same folder.")


def _entries(top: Path) -> Iterator[tuple[str, Entry]]:
    paths = [top.absolute()] if top.is_file() else []
    visited = set()
    for folder, folders, names in os.walk(os.path.abspath(top), followlinks=True):
        if (real := os.path.realpath(folder)) in visited:
            folders.clear()
            continue
        visited.add(real)
        paths += [Path(folder, name) for name in names if not name.startswith(".")]
    for path in tqdm(sorted(paths), top.name, leave=False, disable=None):
        if path.name == "esc50.csv":
            yield from (("events", entry) for entry in published_sets.esc50(path))
        elif path.suffix.lower() == ".sofa" and (entry := published_sets.responses(path)):
            yield "responses", entry
        elif entry := published_sets.utterance(path):
            yield "speech", entry


def _shuffled(names: set[str]) -> list[str]:
    return sorted(names, key=lambda name: hashlib.sha256(os.fsencode(name)).digest())


def _split(entries: list[Entry], owner: str) -> list[Entry]:
    """What a set leaves open trains, but for a share of its owners for each split that is empty."""
    free = _shuffled({x[owner] for x in entries if not x["split"]})
    size = max(round(HELD_OUT * len(free)), 1)
    chosen: dict[str, str] = {}
    for split in sorted({"val", "test"} - {x["split"] for x in entries}):
        chosen |= dict.fromkeys(free[:size], split)
        free = free[size:]
    return [{**x, "split": x["split"] or chosen.get(x[owner], "train")} for x in entries]


def _heads(entries: list[Entry]) -> list[Entry]:
    """With too few heads to hold one out, each is in every split."""
    heads = [entry for entry in entries if entry["kind"] == "head"]
    rooms = [entry for entry in entries if entry["kind"] == "room"]
    if len({entry["head"] for entry in heads}) < 5:
        return [{**entry, "split": split} for entry in heads for split in SPLITS] + rooms
    return _split(heads, "head") + rooms


def _limited(speech: list[Entry], hours: float) -> list[Entry]:
    """Every speaker in turn, until `train` has this many hours, and each other split a tenth."""
    turns: Counter[str] = Counter()
    ranked = []
    for entry in speech:
        turns[entry["speaker"]] += 1
        ranked.append((turns[entry["speaker"]], entry))
    left = {split: 3600 * hours * (1 if split == "train" else HELD_OUT) for split in SPLITS}
    kept = []
    for _, entry in sorted(ranked, key=lambda pair: pair[0]):
        if left[entry["split"]] > 0:
            try:
                seconds = round(soundfile.info(entry["path"]).duration, 2)
            except soundfile.SoundFileError as error:
                raise BiearError(f"{error} Mend or remove that file.") from error
            left[entry["split"]] -= seconds
            kept.append({**entry, "seconds": seconds})
    return sorted(kept, key=lambda entry: entry["path"])


def _csv(entries: list[Entry], folder: Path) -> bytes:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(entries[0]))
    writer.writeheader()
    for entry in entries:
        writer.writerow({**entry, "path": os.path.relpath(entry["path"].resolve(), folder)})
    return text.getvalue().encode()


if __name__ == "__main__":
    sys.exit(main())
