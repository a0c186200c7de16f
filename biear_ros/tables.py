"""CSV tables as people and spreadsheets save them."""

import csv
import difflib
import math
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from unicodedata import normalize

from biear_ros.errors import BiearError
from biear_ros.paths import user_path

MAX_BYTES = 20_000_000
HEADER_WITHIN = 20  # The header must be within this many lines, as a title may come first.
# These units may be typed after a number, by the last word of its column's name.
_UNITS = {"deg": r"(°|deg|degrees)$", "m": r"m$", "start": r"s$", "end": r"s$"}
# Spreadsheets and people label a row that sums up the others in these ways.
_SUMMARY = re.compile(
    r"(grand |sub-?)?(totals?|sum|average|mean|count|summe|gesamt|ergebnis|somme|合計|合计)"
    r"\s*([:(].*)?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Row:
    """One row's cells by column. `place` names the file and the row in messages."""

    cells: dict[str, str]
    place: str

    def text(self, column: str) -> str:
        """A cell that must not be empty."""
        if not self.cells.get(column):
            raise BiearError(f"{self.place}: {column} is empty. Fill it in, or delete the row.")
        if "\0" in self.cells[column]:
            raise BiearError(f"{self.place}: {column} holds a NUL character. Type it again.")
        return self.cells[column]

    def path(self, folder: Path) -> Path:
        """The file in the column `path`, which must exist. It may be relative to a folder."""
        text = self.text("path").replace("\\", "/")
        try:
            path = user_path(text, folder)
        except BiearError as error:
            raise BiearError(f"{self.place}: {error}") from error
        if not path.exists():
            raise BiearError(
                f"{self.place}: {path} does not exist. Correct the path, or delete the row if it "
                "is a note or a total."
            )
        return path

    def choice(self, column: str, choices: tuple[str, ...]) -> str:
        """One of some words in lower case. The cell may have it in any case."""
        if (word := normalize("NFKC", self.text(column)).lower()) not in choices:
            raise BiearError(
                f"{self.place}: {column} is {self.cells[column]!r}. Write {' or '.join(choices)}."
            )
        return word

    def number(self, column: str) -> float:
        """A number, with a decimal point or comma. The column's unit may follow it."""
        text = self.text(column)
        plain = normalize("NFKC", text).lstrip("'").replace("−", "-").replace(",", ".")
        plain = re.sub(_UNITS.get(column.rsplit("_", 1)[-1], ""), "", plain)
        try:
            if math.isfinite(value := float(plain)):
                return value
        except ValueError:
            pass
        raise BiearError(
            f"{self.place}: {column} is {text!r}. Write a plain number, such as 2 or 1.5."
        )


def read_table(
    path: Path, columns: tuple[str, ...], max_bytes: int = MAX_BYTES, optional: tuple[str, ...] = ()
) -> list[Row]:
    """The rows under the first line that names all `columns`, in any case, order and delimiter.

    A column that may have either of two names is given as "this or that".
    """
    missing = list(columns)
    try:
        if path.stat().st_size > max_bytes:
            raise BiearError(
                f"{path} is over {max_bytes // 10**6} MB, so it is no such table. Check the path."
            )
        with path.open(encoding="utf-8-sig") as file:
            lines = file.readlines()
        for start, line in enumerate(lines[:HEADER_WITHIN]):
            for delimiter in ",;\t|":
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
                header = [re.sub(r"[\W_]+", "_", cell.lower()).strip("_") for cell in cells]
                absent = [x for x in columns if not set(x.split(" or ")) & set(header)]
                missing = min(missing, absent, key=len)
                if not missing:
                    _check(path, header, columns, optional)
                    rows = _rows(path, lines, start + 1, header, delimiter)
                    _refuse_summaries(rows, columns, path.parent)
                    return rows
    except OSError as error:
        raise BiearError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except (UnicodeError, csv.Error) as error:
        raise BiearError(f"{path} is not a UTF-8 table ({error}). Save it as CSV UTF-8.") from error
    raise BiearError(
        f"{path} needs a header row with the columns {', '.join(columns)}, saved as CSV UTF-8."
        + (f" It lacks {', '.join(missing)}." if len(missing) < len(columns) else "")
    )


def _check(
    path: Path, header: list[str], columns: tuple[str, ...], optional: tuple[str, ...]
) -> None:
    known = [name for column in (*columns, *optional) for name in column.split(" or ")]
    if any(header.count(column) > 1 for column in known):
        raise BiearError(f"{path} names a column twice. Delete or rename one.")
    for column in (x for x in optional if x not in header):
        if close := difflib.get_close_matches(column, sorted(set(header) - set(known)), 1, 0.8):
            raise BiearError(f"{path} has a column {close[0]}. Name it {column}, or delete it.")


def _refuse_summaries(rows: list[Row], columns: tuple[str, ...], folder: Path) -> None:
    for row in rows:
        column, text = next(((x, text) for x, text in row.cells.items() if text), ("", ""))
        if column in columns and _SUMMARY.fullmatch(text) and not os.path.exists(folder / text):
            raise BiearError(f"{row.place}: {text!r} sums up the other rows. Delete that row.")


def _rows(path: Path, lines: list[str], start: int, header: list[str], delimiter: str) -> list[Row]:
    rows = []
    for place, raw in _records(path, lines, start, delimiter, len(header)):
        cells = [cell.strip() for cell in raw]
        if not any(cells) or (cells[0].startswith(("#", "```")) and not any(cells[1:])):
            continue
        if any(cells[len(header) :]):
            raise BiearError(
                f"{place} has more cells than the header. Write decimals with a point, "
                f"and put quotes around text that contains {delimiter!r}."
            )
        cells += [""] * (len(header) - len(cells))
        rows.append(Row(dict(zip(header, cells, strict=False)), place))
    return rows


def _records(
    path: Path, lines: list[str], start: int, delimiter: str, width: int
) -> Iterator[tuple[str, list[str]]]:
    """The place and the cells of each row from the line `start` on. A cell may span lines."""
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
    first = start
    try:
        for cells in reader:
            end = start + reader.line_num
            if later := [line for cell in cells for line in cell.split("\n")[1:]]:
                # A second stray quote closes the first, and the rows between them become a cell.
                if any(line.count(delimiter) >= width - 1 for line in later):
                    raise csv.Error
                list(csv.reader(lines[first:end], reader.dialect, strict=True))
            yield f"{path}, row {first + 1}", cells
            first = end
    except csv.Error as error:
        raise BiearError(
            f'{path}, row {first + 1}: a quote (") is not closed, so the rows after it would be '
            "lost. Close it, or delete it."
        ) from error
