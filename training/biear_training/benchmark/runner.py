"""Running the benchmarks' cases, printing their figures, and storing them."""

import logging
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from importlib import import_module
from pathlib import Path
from typing import Any

from biear_ros.cli.running import say
from biear_ros.config import ListenerConfig
from biear_ros.errors import BiearError
from biear_ros.scratch import scratch_folder
from biear_training.benchmark import gate, pages, results
from biear_training.benchmark.catalogue import BENCHMARKS, WITH_ROS
from biear_training.benchmark.protocol import Case, Figures, Settings, Suite

MAX_SIZES = {"scenes": 10_000, "minutes": 10_000, "count": 10_000_000}
CHECKPOINTS = ("model", "describer", "separator", "selecttsl")
HEADER = "| Case | Size | Figures |\n| --- | --- | --- |"
Options = dict[str, Any]  # those that were given on the command line
log = logging.getLogger("biear_ros")


def run_and_print(benchmark: str, options: Options) -> None:
    """Run one benchmark, on `val` unless the options say otherwise."""
    default = BENCHMARKS[benchmark].default_case
    with _settings({"split": "val"} | options) as settings:
        cases = _cases(benchmark, settings, options.get("cases", [default] if default else []))
        say(HEADER)
        for name, case in cases.items():
            size = _size(benchmark, case, options)
            _print(name, size, case.measure(size))


def run_gate(options: Options) -> None:
    """Measure other weights on the scenes of the stored figures, and refuse them if any falls."""
    pages.require_checkout()
    if options["results"].resolve() == pages.RESULTS.resolve():
        raise BiearError(f"{pages.RESULTS} holds the shipped models' figures. Choose another file.")
    shipped, named = results.read(pages.RESULTS), _named(options["names"])
    sizes = {}
    for key, entry in shipped.items():
        benchmark, _, case = key.partition("/")
        is_named = benchmark in named and case in (named[benchmark] or [case])
        if is_named and "--model" in BENCHMARKS[benchmark].options and benchmark != "speed":
            sizes[key] = entry.method.size
    if not sizes:
        raise BiearError(f"{pages.RESULTS} has no figures of a model for these benchmarks.")
    run_and_store(options | {"names": list(sizes), "sizes": sizes})
    new = results.read(options["results"])
    if fallen := list(gate.falls(shipped, {key: new[key] for key in sizes})):
        for name, then, now in fallen:
            say(f"{name} has gone from {then:.3f} to {now:.3f}.")
        raise BiearError(f"The figures above are worse by over {gate.MAX_FALL}.")
    say(f"No figure of the {len(sizes)} cases is worse by over {gate.MAX_FALL}.")


def run_and_store(options: Options) -> None:
    """Run each case whose stored figures are of other code or another method, and store it."""
    path = options["results"] or pages.RESULTS
    checkpoints = [options[x] for x in CHECKPOINTS if x in options]
    if not options["results"]:
        pages.require_checkout()
        if checkpoints or options.get("split") == "val":
            raise BiearError("The manual shows the shipped models on test. Add --results FILE.")
    stored, code, failed = results.read(path), results.code_digest(checkpoints), []
    with _settings({"split": "test"} | options) as settings:
        say(HEADER)
        for benchmark, names in _named(options["names"]).items():
            try:
                for name, case in _cases(benchmark, settings, names).items():
                    key = f"{benchmark}/{name}"
                    size = options.get("sizes", {}).get(key) or _size(benchmark, case, options)
                    method = results.method(benchmark, settings.split, size, code)
                    if options["again"] or key not in stored or stored[key].method != method:
                        stored[key] = results.Entry(method=method, figures=case.measure(size))
                        results.store(path, key, stored[key])
                    _print(key, size, stored[key].figures)
                    if not options["results"]:
                        pages.write_tables()
            except BiearError as error:  # A run of hours goes on without, say, ROS.
                log.warning("%s: %s", benchmark, error)
                failed.append(benchmark)
    if failed:
        raise BiearError(f"These did not finish, for the reasons above: {', '.join(failed)}.")


@contextmanager
def _settings(options: Options) -> Iterator[Settings]:
    def given(cls: type[Any]) -> Options:
        return {x.name: options[x.name] for x in fields(cls) if x.name in options}

    for unit, most in MAX_SIZES.items():
        if not 1 <= options.get(unit, 1) <= most:
            raise BiearError(f"--{unit} must be from 1 to {most}.")
    if min(options.get("seed", 0), options.get("first_listener", 0)) < 0:
        raise BiearError("--seed and --first-listener must be 0 or more.")
    options = {"data": Path("data")} | options
    listener = ListenerConfig(**given(ListenerConfig))
    with scratch_folder(Path(tempfile.gettempdir())) as scratch:
        yield Settings(scratch=scratch, listener=listener, **given(Settings))


def _named(names: Sequence[str]) -> dict[str, list[str]]:
    """The cases that are named of each benchmark, or none if the whole of it is."""
    parts = [name.partition("/") for name in names or BENCHMARKS]
    if unknown := {x for x, _, _ in parts} - set(BENCHMARKS):
        raise BiearError(
            f"There is no benchmark {min(unknown)}. Choose from {', '.join(BENCHMARKS)}."
        )
    named = {x: [case for own, _, case in parts if own == x] for x in BENCHMARKS}
    return {x: cases if all(cases) else [] for x, cases in named.items() if cases}


def _cases(benchmark: str, settings: Settings, names: Sequence[str]) -> Suite:
    try:
        module = import_module(f"biear_training.benchmark.{benchmark}")
    except ImportError as error:
        if benchmark not in WITH_ROS:
            raise
        raise BiearError(f"{error}. Source ROS 2 and the workspace first.") from error
    cases: Suite = module.suite(settings)
    if unknown := set(names) - set(cases):
        raise BiearError(f"There is no case {min(unknown)}. Choose from {', '.join(cases)}.")
    return {name: cases[name] for name in names or cases}


def _size(benchmark: str, case: Case, options: Options) -> int:
    full: int = options.get(BENCHMARKS[benchmark].unit, BENCHMARKS[benchmark].size)
    return max(round(case.share * full), 1)


def _print(case: str, size: int, figures: Figures) -> None:
    """A row of a Markdown table for each method."""
    rows = defaultdict(list)
    for path, value in figures.items():
        row, _, name = f"{case}/{path}".rpartition("/")
        rows[row.replace("|", "\\|")].append(f"{name} {round(value, 3):.10g}")
    for row, cells in rows.items():
        say(f"| {row} | {size} | {', '.join(cells)} |")
