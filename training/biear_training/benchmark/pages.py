"""The manual's tables, which are written from the file of results.

A page has a table between `<!-- results:NAME -->` and `<!-- /results -->`.
LAYOUT says what is in it.
"""

import math
import re
from pathlib import Path
from typing import Any

from biear_ros.errors import BiearError
from biear_ros.files import write_text
from biear_ros.schema import read_yaml
from biear_training.benchmark import results

RESULTS = Path("training/results/figures.yaml")
LAYOUT = Path("training/results/tables.yaml")
PAGES = (Path("docs/results.md"), Path("README.md"))
_TABLE = re.compile(r"(<!-- results:(\w+) -->\n).*?(<!-- /results -->)", re.DOTALL)
_FIELD = re.compile(r"\{([^{}:]+):([^{}]+)\}")


def require_checkout() -> None:
    """Refuse to run in any other folder."""
    if not LAYOUT.is_file():
        raise BiearError(f"There is no {LAYOUT} here. Run this in the biear_ros checkout.")


def write_tables() -> None:
    """Bring the pages up to date."""
    require_checkout()
    for page in PAGES:
        text = page.read_text(encoding="utf-8")
        if (new := with_tables(text, results.read(RESULTS), read_yaml(LAYOUT))) != text:
            write_text(page, new)


def with_tables(page: str, entries: dict[str, results.Entry], layout: dict[str, Any]) -> str:
    """The text of a page, with its tables as the entries give them."""
    return _TABLE.sub(lambda x: x[1] + _table(entries, **layout[x[2]]) + x[3], page)


def _table(
    entries: dict[str, results.Entry], title: str, columns: dict[str, str], rows: dict[str, Any]
) -> str:
    """A row without any figure is left out."""
    values = {
        f"{key}/{name}": value
        for key, entry in entries.items()
        for name, value in (entry.figures | {"size": entry.method.size}).items()
        if not math.isnan(value)
    }

    def cell(prefix: str, form: str) -> str:
        paths = [f"{prefix}/{name}" for name, _ in _FIELD.findall(form)]
        if not all(path in values for path in paths):
            return ""
        return _FIELD.sub(lambda x: format(values[f"{prefix}/{x[1]}"], x[2]), form)

    header, body = [title, *columns], []
    for label, row in rows.items():
        prefix, *forms = row if isinstance(row, list) else [row, *columns.values()]
        if any(cells := [cell(prefix, form) for form in forms]):
            body.append([label, *cells])
    return _markdown(header, body) if body else "Not measured yet.\n"


def _markdown(header: list[str], body: list[list[str]]) -> str:
    """A size that all rows share goes into the title, in place of its column."""
    title, unit, *others = header
    sizes = {size for _, size, *_ in body}
    if unit in ("Scenes", "Trials") and len(sizes) == 1:
        header = [f"{title} ({sizes.pop()} {unit.lower()} each)", *others]
        body = [[label, *cells] for label, _, *cells in body]
    first, *rest = (f"| {' | '.join(line)} |\n" for line in [header, *body])
    return "".join([first, "|---" * len(header) + "|\n", *rest])
