"""A long simulated recording, as a run of short scenes that each have new sources."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np

from biear_ros.errors import BiearError
from biear_ros.evaluation.metrics import Truth
from biear_ros.simulation import data, machines
from biear_ros.simulation.rooms import diffuse
from biear_ros.simulation.scenes import active_rms, activity
from biear_ros.simulation.stages import Stage, routes
from biear_ros.units import UPDATE_SAMPLES, Array

EPISODE, REST = 120, 15  # in updates: an episode's length, and the silence that ends it
LEVEL = 0.03  # RMS of a source at the ears
MAX_LABELS = 4  # kinds of sound in one recording


@dataclass(frozen=True)
class Actor:
    """A source in one episode. A talker has no prompt."""

    id: int
    prompt: str
    azimuths: Array
    distance: float
    active: Array  # in each update; a pause of under a second does not count


@dataclass(frozen=True)
class Cast:
    """The clips that the sources play."""

    speech: Sequence[Path]
    events: dict[str, list[Path]]  # by prompt

    @classmethod
    def read(cls, folder: Path, split: str, prompted: bool, rng: np.random.Generator) -> "Cast":
        """From a split of a data folder, or from all of any folder of speech."""
        if not folder.is_dir():
            raise BiearError(f"--data {folder} is not a folder. Name one that holds speech.")
        if (folder / "speech.csv").exists():
            speech = [folder / row["path"] for row in data.listed(folder, "speech", split, True)]
        elif not (speech := data.audio_files(folder)):
            raise BiearError(f"{folder} has no speech.csv, and no WAV, FLAC or Ogg files.")
        events: dict[str, list[Path]] = {}
        for row in data.listed(folder, "events", split, True) if prompted else ():
            if label := row.get("label", "").replace("_", " "):
                events.setdefault(label, []).append(folder / row["path"])
        if prompted and not events:
            raise BiearError(f"A prompted scene needs the column `label` in {folder}/events.csv.")
        labels = sorted(events)
        chosen = sorted(rng.permutation(len(labels))[:MAX_LABELS])
        return cls(speech, {labels[index]: events[labels[index]] for index in chosen})


def episodes(
    stage: Stage,
    cast: Cast,
    updates: int,
    talkers: Sequence[int],
    moving: bool,
    snr_db: float,
    rng: np.random.Generator,
) -> Iterator[tuple[Array, list[Actor]]]:
    """Audio [2, samples] and its sources, for `updates` in all. `talkers` are taken in turn."""
    ids = count(1)
    for number, start in enumerate(range(0, updates, EPISODE)):
        prompts = [""] * talkers[number % len(talkers)]
        prompts += [list(cast.events)[number % len(cast.events)]] if cast.events else []
        paths = routes(stage, rng, EPISODE, [moving] * len(prompts))
        if len(paths) < len(prompts):
            raise BiearError(
                f"The responses have room for only {len(paths)} sources. Lower --talkers."
            )
        noise = diffuse(stage.head, _noise(rng))
        audio, actors = noise * 10 ** (-snr_db / 20) / noise.std(), []
        for prompt, route in zip(prompts, paths, strict=True):
            signal = _signal(cast.events[prompt] if prompt else cast.speech, rng)
            sounding = activity(signal)
            ears = stage.render(signal, route, rng)
            audio += ears * 10 ** (rng.uniform(-2, 2) / 20) / active_rms(ears, sounding)
            active = np.zeros(EPISODE, bool)
            for first, end in Truth(route[0], sounding).spells():
                active[first:end] = True
            actors.append(Actor(next(ids), prompt, *route, active))
        yield LEVEL * audio[:, : (updates - start) * UPDATE_SAMPLES], actors


def _noise(rng: np.random.Generator) -> Array:
    return np.stack([machines.hiss(rng, EPISODE * UPDATE_SAMPLES) for _ in range(2)])


def _signal(clips: Sequence[Path], rng: np.random.Generator) -> Array:
    """One clip, again and again, in turns of 2.5 to 6 s with pauses between them."""
    heard = (data.decode(clips[index]) for index in rng.permutation(len(clips))[:20])
    if (clip := next((x for x in heard if len(x)), None)) is None:
        raise BiearError(f"{clips[0]} and the clips beside it are silent. Name other --data.")
    gate, start = np.zeros(EPISODE), int(rng.integers(2, 12))
    while start < EPISODE - REST - 15:
        end = min(start + int(rng.integers(25, 60)), EPISODE - REST)
        gate[start:end] = 1
        start = end + int(rng.integers(12, 25))
    samples = np.arange(EPISODE * UPDATE_SAMPLES)
    edges = samples[::160]
    ramp = np.interp(samples, edges, gate[edges // UPDATE_SAMPLES])
    return (clip[np.cumsum(ramp > 0) % len(clip)] * ramp).astype(np.float32)
