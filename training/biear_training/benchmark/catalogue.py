"""The benchmarks by name. Each is the module of that name, as protocol.py describes it."""

from typing import NamedTuple

MODELS = ("--model", "--describer", "--separator")
DATA = ("--data", "--split")
WITH_ROS = ("facing", "node", "gaps")


class Benchmark(NamedTuple):
    """`unit` names the option that sets a case's size, and `size` is its default."""

    summary: str
    unit: str
    size: int
    options: tuple[str, ...] = (*DATA, *MODELS)
    default_case: str = ""  # If there is one, the benchmark's own command runs only this.


# They run in this order. The first two measure peak memory, to which any earlier one would add.
# The last one changes PyTorch's settings.
BENCHMARKS = {
    "speed": Benchmark(
        "processor time and memory", "minutes", 60, (*MODELS, "--separate"), "plain"
    ),
    "bags": Benchmark("biear evaluate on a long and a short bag", "minutes", 60, ("--data",)),
    "cost": Benchmark(
        "percent of a core by stage, and memory, in the cases pair, array, utterances and "
        "conversation",
        "minutes",
        2,
        (*DATA, "--clap", "--beside"),
    ),
    "endurance": Benchmark(
        "a long conversation's slowest update and memory", "minutes", 480, (*DATA, "--clap")
    ),
    "recordings": Benchmark(
        "real devices' pairs, beside GCC-PHAT", "", 1, ("table", *MODELS, "--threshold")
    ),
    "accuracy": Benchmark(
        "directions and tracks", "scenes", 60, (*DATA, *MODELS, "--no-peers", "--threshold")
    ),
    "talkers": Benchmark("whether one talker gives one track", "scenes", 40),
    "arrays": Benchmark("arrays on the full circle, beside peers", "scenes", 60),
    "distances": Benchmark("distance, unaided and in a calibrated room", "scenes", 120),
    "driving": Benchmark("positions from a base that drives", "scenes", 40),
    "turning": Benchmark("a robot that turns and talks, told of it or not", "scenes", 100),
    "alarms": Benchmark("how often the monitor complains of healthy audio", "scenes", 300, DATA),
    "faults": Benchmark("how often it names a fault within 3 s", "scenes", 40, DATA),
    "voices": Benchmark(
        "separated speech", "scenes", 50, (*DATA, *MODELS, "--no-peers", "--whisper", "--bfloat16")
    ),
    "echo": Benchmark(
        "hearing while the robot sounds",
        "scenes",
        40,
        (*DATA, *MODELS, "--no-peers", "--whisper", "--bfloat16"),
    ),
    "people": Benchmark("knowing people by their voices", "scenes", 8),
    "reception": Benchmark(
        "visitors beside a television", "scenes", 8, (*DATA, *MODELS, "--whisper")
    ),
    "wake": Benchmark("wake phrases and transcripts", "scenes", 100, (*DATA, *MODELS, "--whisper")),
    "events": Benchmark(
        "several prompts at once", "scenes", 120, (*DATA, *MODELS, "--clap", "--event-threshold")
    ),
    "prompts": Benchmark(
        "the prompt engines", "scenes", 150, (*DATA, *MODELS, "--clap", "--engines", "--selecttsl")
    ),
    "fuzz": Benchmark("random chunkings, formats and corruptions", "count", 10_000, ()),
    "sequences": Benchmark(
        "random orders of the listener's methods", "count", 10_000, ("--seed", "--first-listener")
    ),
    "facing": Benchmark("turn_to_speaker in a closed loop, with ROS", "scenes", 6, DATA),
    "node": Benchmark(
        "the node's cost, with ROS", "minutes", 2, ("--faults", "--engine", "--clap"), "plain"
    ),
    "gaps": Benchmark("the node through gaps and stalls, with ROS", "minutes", 20, ("--seed",)),
    "frontend": Benchmark("a training step, beside plain autograd", "", 1, ()),
}
