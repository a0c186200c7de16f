"""Directions and tracks with two ears, beside classical methods."""

from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import soundfile

from biear_ros.calibration.head_calibration import calibrate, covariance
from biear_ros.calibration.writing import write_sofa
from biear_ros.cli.main import main as biear
from biear_ros.dsp import machines
from biear_ros.simulation.recording import JOINT
from biear_ros.simulation.scenes import Source
from biear_ros.units import SAMPLE_RATE, UPDATE_SAMPLES, Array
from biear_training.benchmark import field_scenes as field
from biear_training.benchmark import peers
from biear_training.benchmark.protocol import Case, Figures, Settings, Suite
from biear_training.benchmark.scenes import Generator, Kit, Maker, Scene, draw, room_holding, stage
from biear_training.benchmark.scoring import directions
from biear_training.data.corpus import excerpt

MACHINES = {
    "airplane",
    "chainsaw",
    "engine",
    "helicopter",
    "train",
    "vacuum cleaner",
    "washing machine",
}
FOLDED = ("folded_f1", "folded_recall", "folded_error_deg", "id_switches", "onset_ms", "warned")
ALL_ROUND = ("f1", "error_deg", "wrong_side", "flagged", *FOLDED)
NO_SPEECH = ("with_speaker",)


def suite(settings: Settings) -> Suite:
    """The size is a number of scenes."""
    kit, scratch = settings.kit, settings.scratch
    room, own = kit.measured((1, 2, 3)), kit.simulated(kit.heads, (1, 2, 3))
    narrow, wide = (kit.simulated([f"pair:{metres}"], (1, 2)) for metres in (0.08, 0.2))
    varied = [*kit.heads[:2], "pair:0.08", "pair:0.15"]
    calibrated = cache(lambda head: _calibrated(kit, head, scratch))
    turned = cache(lambda head: _turned(kit, head, _bursts(scratch), scratch))
    spoken = cache(lambda head: _turned(kit, head, kit.corpus.folder, scratch))
    synthetic = [lambda _, samples: np.zeros(samples), machines.hiss, machines.hum]

    def case(
        maker: Maker, names: tuple[str, ...], compared: bool = False, share: float = 1
    ) -> Case:
        def measure(count: int) -> Figures:
            ours = directions(draw(maker, count), settings.listener)
            figures = {name: ours[name] for name in names}
            if compared and not settings.no_peers:
                figures |= peers.figures(peers.PEERS, draw(maker, count))
            return figures

        return Case(measure, share)

    return {
        "anechoic": case(kit.measured((3,), "heads/ku100/1.5m.sofa"), ALL_ROUND, compared=True),
        "room_1_2": case(kit.measured((1, 2)), ALL_ROUND),
        "room": case(room, ALL_ROUND, compared=True),
        "noisy_room": case(kit.noisy(room, 5), ALL_ROUND, compared=True),
        "own_head": case(own, ALL_ROUND, compared=True),
        "generic_head": case(_told(own, lambda _: "generic"), ALL_ROUND),
        "calibrated_head": case(_told(own, calibrated), ALL_ROUND),
        "turned_head": case(_told(own, turned), ALL_ROUND),
        "turned_head_speech": case(_told(own, spoken), ALL_ROUND),
        "pair_8cm": case(narrow, FOLDED, compared=True),
        "pair_20cm": case(wide, FOLDED, compared=True),
        "generic_on_8cm": case(_told(narrow, lambda _: "generic"), FOLDED),
        "8cm_on_20cm": case(_told(wide, lambda _: "pair:0.08"), FOLDED),
        "hiss_and_hum": case(kit.without_speech(synthetic), NO_SPEECH, share=0.5),
        "machines": case(kit.without_speech([_recorded(kit, True)]), NO_SPEECH),
        "other_sounds": case(kit.without_speech([_recorded(kit, False)]), NO_SPEECH),
        "tones": case(kit.without_speech([machines.tone, machines.alarm]), NO_SPEECH),
        "shoebox": case(field.shoebox(kit), FOLDED, compared=True),
        "by_a_wall": case(field.shoebox(kit, by_a_wall=True), FOLDED, compared=True),
        "no_bass": case(field.shoebox(kit, corner_hz=900), FOLDED),
        "vacuum_cleaner": case(field.under_a_vacuum_cleaner(kit, varied), FOLDED),
        "crowd": case(field.in_a_crowd(kit, varied), FOLDED),
        "more_voices": case(Kit(kit.corpus, more_voices=True).simulated(varied, (1,)), FOLDED),
        "unbalanced_room": case(field.unbalanced(room, 6), ALL_ROUND),
        "unbalanced_head": case(field.unbalanced(own, 6), ALL_ROUND),
        "turns": case(kit.turns, ALL_ROUND, share=0.1),
        "walking": case(kit.walking, ALL_ROUND, share=0.2),
    }


def _told(maker: Maker, head: Callable[[str], str]) -> Maker:
    """The same scenes, heard with another description of the head."""

    def make(rng: Generator, number: int) -> Scene:
        scene = maker(rng, number)
        return replace(scene, head=head(scene.true_head))

    return make


def _recorded(kit: Kit, machine: bool) -> Callable[[Generator, int], Array]:
    """Draws from the split's recorded machines, or from all its other sounds."""
    rows = [row for row in kit.corpus.rows("events") if (row["label"] in MACHINES) == machine]

    def sound(rng: Generator, samples: int) -> Array:
        while not len(clip := kit.corpus.decode(rows[rng.integers(len(rows))])):
            pass
        return excerpt(clip, samples, rng)

    return sound


def _calibrated(kit: Kit, head: str, scratch: Path) -> str:
    """The head as `biear calibrate` learns it from 24 clips of 3 s, a metre away in a room."""
    rng = np.random.default_rng((0, 3, kit.heads.index(head)))
    azimuths, updates = np.arange(-180.0, 180, 15), 30
    room = room_holding(rng, azimuths, 1.0, t60=(0.3, 0.6))
    covariances = []
    for azimuth in azimuths:
        noise = rng.standard_normal(updates * UPDATE_SAMPLES)
        signal = kit.speech(rng, updates) if kit.heads.index(head) % 2 else noise
        scene = stage(rng, head, room, [Source(signal, np.full(updates, azimuth), 1.0)])
        covariances.append(covariance(scene.audio))
    path = scratch / Path(head).name
    write_sofa(calibrate(azimuths, np.array(covariances), head).head, path)
    return str(path)


def _bursts(scratch: Path) -> Path:
    """A folder of white noise that is 150 ms on and 150 ms off."""
    (folder := scratch / "bursts").mkdir(exist_ok=True)
    gate = np.tile(np.repeat([0.1, 0], round(0.15 * SAMPLE_RATE)), 40)
    noise = gate * np.random.default_rng(0).standard_normal(len(gate))
    soundfile.write(folder / "bursts.wav", noise, SAMPLE_RATE)
    return folder


def _turned(kit: Kit, head: str, sounds: Path, scratch: Path) -> str:
    """The same from the commands themselves: a minute's bag of the head turning in steps."""
    bag, path = (scratch / f"{Path(head).stem}_{sounds.name}{x}" for x in ("", ".sofa"))
    scene = ["--scene", "calibration", "--responses", head, "--t60", "0.45"]
    voice = ["--data", str(sounds), "--split", kit.corpus.split]
    with redirect_stdout(None):
        biear(["simulate", *scene, *voice, f"--seed={kit.heads.index(head)}", f"--output={bag}"])
        biear(["calibrate", str(bag), "--joint", JOINT, f"--output={path}"])
    return str(path)
