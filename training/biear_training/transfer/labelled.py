"""Audio with its ground truth, split into training, validation and test parts."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from biear_ros.audio.pcm import Packet
from biear_ros.config import ListenerConfig
from biear_ros.errors import BiearError
from biear_ros.evaluation.log import Log
from biear_ros.evaluation.progress import with_progress
from biear_ros.evaluation.rows import ROW
from biear_ros.evaluation.timeline import moments
from biear_ros.evaluation.truth import TruthSource, joined
from biear_ros.ingest.recordings import Recording
from biear_ros.simulation.data import SPLITS
from biear_ros.simulation.episodes import EPISODE, Cast, episodes
from biear_ros.simulation.stages import Measured
from biear_ros.units import UPDATE_SAMPLES, UPDATE_SECONDS, Array, distance_index

SHARES = (0.65, 0.8)  # `val` and `test` begin at these shares of the labelled time.
LEAST_UPDATES = 200  # Somebody must talk in at least this many updates.
ROOM_EPISODES = (60, 9, 18)  # Each split gets this many simulated scenes.


@dataclass(frozen=True)
class Labelled:
    """Blocks [updates, 2, UPDATE_SAMPLES], and their sources as a table of ROW by update."""

    blocks: Array
    rows: Array

    def part(self, start: int, end: int) -> "Labelled":
        """The updates from `start` up to `end`, counted from zero again."""
        first, last = np.searchsorted(self.rows["update"], np.array([start, end], np.int32))
        rows = self.rows[first:last].copy()
        rows["update"] -= start
        return Labelled(self.blocks[start:end], rows)


def from_recording(
    recording: Recording, truth: TruthSource, config: ListenerConfig, scratch: Path
) -> dict[str, Labelled]:
    """Split a recording by time, so that what is held out comes after all training audio."""
    log = Log()
    packets = map(_refuse_self_speech, recording.packets())
    timeline = ((x, x.audio) for x in moments(packets, config))
    with (scratch / "audio").open("wb") as file:
        for moment, audio in with_progress(timeline, recording.seconds):
            log.add(moment, None)
            file.write(np.asarray(audio).tobytes())
    rows, seconds = joined([]), log.seconds
    if len(seconds):
        true = truth.over(seconds, log.stamps, log.yaws, log.poses)
        others = joined(list(true.targets.values()))
        others["required"] = False  # Targets are sources, but need not be speakers.
        rows = joined([true.speakers, others])
    talking = np.unique(rows["update"][rows["sounds"] & rows["required"]])
    if len(talking) < LEAST_UPDATES:
        raise BiearError(
            f"The truth has {len(talking) * UPDATE_SECONDS:.0f} s of talk, and transfer needs "
            f"{LEAST_UPDATES * UPDATE_SECONDS:.0f} s at least. Record some minutes, from all sides."
        )
    whole = _labelled(scratch / "audio", [rows])
    edges = [0, *(int(talking[int(share * len(talking))]) for share in SHARES), len(seconds)]
    return {split: whole.part(*edges[n : n + 2]) for n, split in enumerate(SPLITS)}


def _refuse_self_speech(packet: Packet) -> Packet:
    if packet.robot_speaking:
        raise BiearError(
            "The robot speaks in this bag, and the model would learn to ignore a voice. "
            "Record one in which it is silent."
        )
    return packet


def from_room(stage: Measured, data: Path, seed: int, scratch: Path) -> dict[str, Labelled]:
    """Simulate one to three talkers with a room's responses. Each split has its own voices."""
    parts = {}
    for number, (split, count) in enumerate(zip(SPLITS, ROOM_EPISODES, strict=True)):
        rng = np.random.default_rng((seed, number))
        cast = Cast.read(data, split, False, rng)
        if not (data / "speech.csv").exists():
            cast = replace(cast, speech=cast.speech[number :: len(SPLITS)])
        if not cast.speech:
            raise BiearError(f"{data} needs three files of speech at least. Add some.")
        scenes = episodes(stage, cast, count * EPISODE, (1, 2, 3), False, 30.0, rng)
        tables = []
        with (scratch / split).open("wb") as file:
            for index, scene in enumerate(tqdm(scenes, split, count, False, disable=None)):
                blocks = scene.audio.reshape(2, EPISODE, -1).swapaxes(0, 1)
                file.write(blocks.astype("f4").tobytes())
                for actor in scene.actors:
                    rows = np.zeros(EPISODE, ROW)
                    rows["update"], rows["id"] = index * EPISODE + np.arange(EPISODE), actor.id
                    rows["azimuth"], rows["sounds"] = actor.azimuths, actor.active
                    rows["distance"] = 1 + distance_index(actor.distances.round(2))
                    rows["required"] = True
                    tables.append(rows)
        parts[split] = _labelled(scratch / split, tables)
    return parts


def _labelled(audio: Path, tables: Iterable[Array]) -> Labelled:
    rows = joined(list(tables))
    blocks = np.memmap(audio, np.float32, "r").reshape(-1, 2, UPDATE_SAMPLES)
    return Labelled(blocks, rows[np.argsort(rows["update"], kind="stable")])
