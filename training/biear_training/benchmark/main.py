"""The biear-benchmark command. It prints Markdown tables."""

import argparse
import statistics
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from biear_ros.cli.running import run
from biear_ros.config import CLAP_HUB_NAME, ENGINES, ListenerConfig
from biear_ros.errors import BiearError
from biear_ros.scratch import scratch_folder

if TYPE_CHECKING:
    from biear_training.benchmark.cases import Cases

MAX_SCENES = 10_000
MAX_MINUTES = 10_000
Case = TypeVar("Case")


def main(argv: list[str] | None = None) -> int:
    """Measure a model through the streaming listener."""
    parser = argparse.ArgumentParser(prog="biear-benchmark", description=main.__doc__)
    commands = parser.add_subparsers(required=True)
    accuracy = commands.add_parser(
        "accuracy", help="directions, distances and tracks, beside peers"
    )
    accuracy.add_argument("--no-peers", action="store_true", help="leave out the classical methods")
    accuracy.set_defaults(command=_accuracy)
    alarms = commands.add_parser("alarms", help="how often the monitor complains of healthy audio")
    alarms.set_defaults(command=_alarms)
    faults = commands.add_parser("faults", help="how often it names a fault within 3 s")
    faults.set_defaults(command=_faults)
    recordings = commands.add_parser("recordings", help="real devices' pairs, beside GCC-PHAT")
    recordings.add_argument("table", type=Path, help="a table of recordings; see docs/results.md")
    recordings.set_defaults(command=_recordings)
    prompts = commands.add_parser("prompts", help="the prompt engines, beside two baselines")
    prompts.add_argument("--engines", nargs="+", choices=ENGINES, default=ENGINES)
    prompts.add_argument("--selecttsl", default="default", help="a SelectTSL checkpoint")
    prompts.set_defaults(command=_prompts)
    events = commands.add_parser("events", help="several prompts at once, and their events")
    events.add_argument(
        "--event-threshold", type=float, default=ListenerConfig.event_threshold, help="the setting"
    )
    events.set_defaults(command=_events)
    voices = commands.add_parser("voices", help="separated speech, beside the better ear and peers")
    voices.add_argument("--no-peers", action="store_true", help="leave out AuxIVA and the mask")
    voices.add_argument("--whisper", default="openai/whisper-base", help="its hub name or folder")
    voices.add_argument("--bfloat16", action="store_true", help="run Whisper faster, if supported")
    voices.set_defaults(command=_voices)
    turning = commands.add_parser("turning", help="a robot that turns and talks, told of it or not")
    turning.set_defaults(command=_turning)
    arrays = commands.add_parser("arrays", help="arrays on the full circle, beside peers")
    distances = commands.add_parser("distances", help="distance, unaided and in a calibrated room")
    driving = commands.add_parser("driving", help="positions from a base that drives")
    for command, module in ((arrays, "arrays"), (distances, "distances"), (driving, "driving")):
        command.set_defaults(command=partial(_suite, module))
    facing = commands.add_parser("facing", help="turn_to_speaker in a closed loop; it needs ROS")
    facing.set_defaults(command=_facing)
    speed = commands.add_parser("speed", help="processor time and memory")
    speed.add_argument("--separate", action="store_true", help="give every track its own audio")
    speed.set_defaults(command=_speed)
    node = commands.add_parser("node", help="the localizer over DDS, in real time; it needs ROS")
    node.add_argument("--minutes", type=int, default=2, help="(default: 2)")
    node.add_argument("--faults", action="store_true", help="damage the stream every 10 s")
    node.add_argument("--engine", choices=ENGINES, help="set a prompt, for this engine")
    node.set_defaults(command=_node)
    fuzz = commands.add_parser("fuzz", help="10,000 random chunkings, formats and corruptions")
    fuzz.set_defaults(command=_fuzz)
    bags = commands.add_parser("bags", help="biear evaluate on a long bag and on a short one")
    bags.set_defaults(command=_bags)
    frontend = commands.add_parser("frontend", help="a training step, beside plain autograd")
    frontend.set_defaults(command=_frontend)
    sequences = commands.add_parser("sequences", help="random orders of the listener's methods")
    sequences.add_argument("--count", type=int, default=10_000, help="(default: 10000)")
    sequences.add_argument("--first-listener", type=int, default=0, help="replay from this one")
    sequences.set_defaults(command=_sequences)
    gaps = commands.add_parser("gaps", help="the localizer through gaps and stalls; it needs ROS")
    gaps.add_argument("--minutes", type=int, default=20, help="(default: 20)")
    gaps.set_defaults(command=_gaps)
    for command in (sequences, gaps):
        command.add_argument("--seed", type=int, default=0, help="(default: 0)")
    monitoring, spatial = (alarms, faults), (arrays, distances, driving)
    for command in (prompts, events, node):
        command.add_argument("--clap", default=CLAP_HUB_NAME, help="CLAP's hub name, or its folder")
    for command in (speed, bags):
        command.add_argument("--minutes", type=int, default=60, help="of audio (default: 60)")
    for command in (
        accuracy,
        *monitoring,
        prompts,
        events,
        voices,
        turning,
        facing,
        bags,
        *spatial,
    ):
        command.add_argument(
            "--data", type=Path, default=Path("data"), help="the data folder (default: data)"
        )
    counts = {accuracy: 60, alarms: 300, faults: 40, prompts: 150, events: 120, voices: 50}
    counts |= {turning: 100, facing: 6, arrays: 60, distances: 120, driving: 40}
    for command, scenes in counts.items():
        command.add_argument(
            "--split",
            choices=("val", "test"),
            default="val",
            help="choose on val (the default), report on test",
        )
        command.add_argument(
            "--scenes", type=int, default=scenes, help=f"for a full case (default: {scenes})"
        )
        command.add_argument("--cases", nargs="+", metavar="NAME", help="only these")
    for command in (accuracy, recordings, prompts, events, voices, turning, speed, *spatial):
        command.add_argument("--model", default="default", help="a checkpoint")
        command.add_argument("--describer", default="default", help="a describer's checkpoint")
        command.add_argument("--separator", default="default", help="a separator's checkpoint")
    arguments = parser.parse_args(argv)
    return run(parser.prog, lambda: arguments.command(arguments), extra="train")


def _accuracy(arguments: argparse.Namespace) -> None:
    from biear_training.benchmark import accuracy
    from biear_training.benchmark.peers import PEERS
    from biear_training.benchmark.suite import suite

    with _cases(arguments) as cases:
        chosen = _chosen(arguments, suite(cases, cases.corpus.cache))
        ours = {}
        _header("Case", "Scenes", "Figures")
        for name, case in chosen.items():
            count = _count(arguments, case.share)
            ours[name] = figures = accuracy.ours(case.maker, count, _config(arguments))
            _row(name, count, ", ".join(f"{key} {_number(figures[key])}" for key in case.shown))
        compared = [name for name, case in chosen.items() if case.peers]
        if compared and not arguments.no_peers:
            print()
            _header("Folded F1 (F1)", "Ours", *PEERS)
            for name in compared:
                results = [ours[name], *accuracy.theirs(chosen[name].maker, arguments.scenes)]
                _row(name, *(f"{x['folded_f1']:.3f} ({x['f1']:.3f})" for x in results))


def _alarms(arguments: argparse.Namespace) -> None:
    from biear_training.benchmark.alarms import alarm
    from biear_training.benchmark.healthy import groups

    with _cases(arguments) as cases:
        chosen = _chosen(arguments, groups(cases))
        _header("Healthy audio", "Takes", "Blanked", "With a warning")
        for name, takes in chosen.items():
            problems, warnings = zip(*map(alarm, takes(arguments.scenes)), strict=True)
            _row(name, len(problems), sum(map(bool, problems)), sum(map(bool, warnings)))


def _faults(arguments: argparse.Namespace) -> None:
    from biear_training.benchmark import faults

    with _cases(arguments) as cases:
        chosen = _chosen(arguments, faults.FAULTS)
        setups = faults.setups(cases, arguments.scenes)
        _header("Named, or the direction is right", *setups)
        for name, fault in chosen.items():
            _row(name, *(faults.share_handled(takes, fault) for takes in setups.values()))


def _recordings(arguments: argparse.Namespace) -> None:
    from biear_training.benchmark.recordings import measure

    devices = measure(arguments.table, _config(arguments))
    titles = ("Found", "Extra", "Error (°)", "GCC-PHAT found", "Pairs without a talker")
    _header("Device", "Pairs with a talker", *titles, "… that had a speaker")
    for name, device in devices.items():
        ours, counts = device.ours, device.counts
        figures = (ours.recall, 1 - ours.precision, ours.error, device.gcc_phat.recall)
        shown = (f"{x:.2f}".replace("nan", "") for x in figures)
        empty = (counts["without_talker"], counts["false_speaker"])
        _row(name.replace("|", "\\|"), counts["with_talker"], *shown, *empty)


def _prompts(arguments: argparse.Namespace) -> None:
    from biear_training.benchmark.prompted import CASES, COLUMNS, PAPER, Contest
    from biear_training.benchmark.prompted_cases import PromptedCases

    chosen = _chosen(arguments, CASES)
    config = replace(_config(arguments), selecttsl=arguments.selecttsl, clap=arguments.clap)
    with _cases(arguments) as cases:
        contest = Contest(PromptedCases(cases), config, arguments.engines)
        _header("Case", "Method", "Prompt", "Scenes", *COLUMNS)
        for name, (setting, share) in chosen.items():
            rows = contest.measure(setting, _count(arguments, share))
            for key, marks in rows.items():
                figures = (f"{x:.2f}".replace("nan", "") for x in marks.figures())
                _row(name, *key, marks.scenes, *figures)
    print(f"\n{PAPER}")


def _events(arguments: argparse.Namespace) -> None:
    from biear_training.benchmark import events
    from biear_training.benchmark.event_cases import EventCases

    with _cases(arguments) as cases:
        chosen = _chosen(arguments, events.suite(EventCases(cases)))
        config = replace(_config(arguments), event_threshold=arguments.event_threshold)
        hear = events.hearing(replace(config, clap=arguments.clap))
        _header("Case", "Scenes", "Figures")
        for name, case in chosen.items():
            figures = case.measure(count := _count(arguments, case.share), hear)
            _row(name, count, ", ".join(f"{key} {_number(x)}" for key, x in figures.items()))


def _voices(arguments: argparse.Namespace) -> None:
    from biear_training.benchmark import utterances, voices
    from biear_training.benchmark.voice_cases import VoiceCases
    from biear_training.benchmark.words import Transcriber

    config = _config(arguments)
    with _cases(arguments) as cases:
        makers = VoiceCases(cases)
        chosen = _chosen(arguments, voices.suite(makers) | {"turns": (makers.turns, 0.5)})
        turns = chosen.pop("turns", None)
        if chosen:
            transcriber = Transcriber(arguments.whisper, arguments.bfloat16)
            _header("Case", "Scenes", "Method", *voices.COLUMNS)
        for name, (maker, share) in chosen.items():
            count = _count(arguments, share)
            rows = voices.measure(maker, count, config, transcriber, not arguments.no_peers)
            for method, marks in rows.items():
                _row(name, count, method, *map(_number, marks.figures()))
        if turns:
            print()
            _figures(utterances.measure(turns[0], _count(arguments, turns[1]), config))


def _turning(arguments: argparse.Namespace) -> None:
    from biear_training.benchmark import turning

    with _cases(arguments) as cases:
        chosen = _chosen(arguments, turning.suite(cases))
        _header("Case", "Told", "Shares of the trials")
        for name, maker in chosen.items():
            trials = turning.trials(cases, maker, arguments.scenes)
            for told in (True, False):
                shares = turning.measure(trials, _config(arguments), told)
                _row(name, told, ", ".join(f"{key} {x:.2f}" for key, x in shares.items()))


def _suite(module: str, arguments: argparse.Namespace) -> None:
    with _cases(arguments) as cases:
        chosen = _chosen(arguments, import_module(f"{__package__}.{module}").suite(cases))
        _header("Case", "Figures")
        for name, measure in chosen.items():
            figures = measure(arguments.scenes, _config(arguments))
            _row(name, ", ".join(f"{key} {x:.3f}" for key, x in figures.items()))


def _facing(arguments: argparse.Namespace) -> None:
    try:
        from biear_training.benchmark import facing
    except ImportError as error:
        raise BiearError(f"{error}. Source ROS 2 and the workspace first.") from error

    with _cases(arguments) as cases:
        chosen = _chosen(arguments, {"own_head": cases.heads, "pair": ["pair:0.15"]})
        _header("Case", "Told", "Turns", "Within 2 s", "Median (s)", "Longest (s)")
        for name, heads in chosen.items():
            talks = [facing.talk(cases, heads, number) for number in range(arguments.scenes)]
            for told in (True, False):
                times = [x for talk in talks for x in facing.seconds_to_face(talk, told)]
                spread = (f"{x:.2f}" for x in (statistics.median(times), max(times)))
                _row(name, told, len(times), sum(x <= 2 for x in times), *spread)


@contextmanager
def _cases(arguments: argparse.Namespace) -> Iterator["Cases"]:
    """The cases of the chosen split, with a scratch folder as their corpus's cache."""
    from biear_training.benchmark.cases import Cases
    from biear_training.data.corpus import Corpus

    with scratch_folder(Path(tempfile.gettempdir())) as folder:
        yield Cases(Corpus(arguments.data, arguments.split, folder, non_commercial=True))


def _chosen(arguments: argparse.Namespace, cases: dict[str, Case]) -> dict[str, Case]:
    if not 1 <= arguments.scenes <= MAX_SCENES:
        raise BiearError(f"--scenes must be from 1 to {MAX_SCENES}.")
    if unknown := set(arguments.cases or ()) - set(cases):
        raise BiearError(f"There is no case {min(unknown)}. Choose from {', '.join(cases)}.")
    return {name: cases[name] for name in arguments.cases or cases}


def _count(arguments: argparse.Namespace, share: float) -> int:
    """The number of scenes for a case that has this share of a full one."""
    return max(round(share * int(arguments.scenes)), 1)


def _speed(arguments: argparse.Namespace) -> None:
    from biear_training.benchmark.speed import measure

    _figures(measure(_config(arguments), _minutes(arguments), arguments.separate))


def _node(arguments: argparse.Namespace) -> None:
    try:
        from biear_training.benchmark.live import measure
    except ImportError as error:
        raise BiearError(f"{error}. Source ROS 2 and the workspace first.") from error

    seconds = 60 * _minutes(arguments)
    _figures(measure(seconds, arguments.faults, arguments.engine, arguments.clap))


def _fuzz(arguments: argparse.Namespace) -> None:
    from biear_training.benchmark.fuzz import measure

    _figures(measure(10_000))


def _sequences(arguments: argparse.Namespace) -> None:
    from biear_training.benchmark.sequences import measure

    if min(arguments.count - 1, arguments.seed, arguments.first_listener) < 0:
        raise BiearError("--count must be 1 or more, and --seed and --first-listener 0 or more.")
    _figures(measure(arguments.count, arguments.seed, arguments.first_listener))


def _gaps(arguments: argparse.Namespace) -> None:
    try:
        from biear_training.benchmark.gaps import measure
    except ImportError as error:
        raise BiearError(f"{error}. Source ROS 2 and the workspace first.") from error

    _figures(measure(60 * _minutes(arguments), abs(arguments.seed)))


def _bags(arguments: argparse.Namespace) -> None:
    from biear_training.benchmark.long_bags import measure

    _figures(measure(arguments.data, _minutes(arguments)))


def _frontend(arguments: argparse.Namespace) -> None:
    from biear_training.benchmark.frontend import measure

    _figures(measure())


def _minutes(arguments: argparse.Namespace) -> int:
    if not 1 <= arguments.minutes <= MAX_MINUTES:
        raise BiearError(f"--minutes must be from 1 to {MAX_MINUTES}.")
    return int(arguments.minutes)


def _figures(figures: dict[str, float]) -> None:
    _header("Figure", "Value")
    for name, value in figures.items():
        _row(name, f"{value:.2f}")


def _config(arguments: argparse.Namespace) -> ListenerConfig:
    return ListenerConfig(
        model=arguments.model, describer=arguments.describer, separator=arguments.separator
    )


def _number(value: float) -> str:
    return f"{value:.0f}" if isinstance(value, int) or value >= 100 else f"{value:.3f}"


def _header(*titles: str) -> None:
    _row(*titles)
    _row(*["---"] * len(titles))


def _row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


if __name__ == "__main__":
    sys.exit(main())
