"""Fit the PLDA that scores the default voice model's embeddings of our separator's output."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.linalg import eigh
from scipy.optimize import minimize_scalar
from tqdm import tqdm

from biear_ros.cli.running import run, say
from biear_ros.models.voice_model import VoiceModel
from biear_ros.people.chunks import chunks_of
from biear_ros.people.plda import Plda, Take
from biear_training.data.corpus import Corpus
from biear_training.data.voice_takes import takes, voices

SEED, AXES = 11, 100
TAKES = {"train": 8, "val": 12}  # of each speaker
SHRINKAGE = 0.5  # A few hundred speakers leave the covariances rough, so they lean to a sphere.
Speaker = list[list[Take]]  # the chunks of each take


def embedded(corpus: Corpus) -> list[Speaker]:
    """The chunks of each speaker's takes."""
    model, speakers = VoiceModel("default"), []
    for number, clips in enumerate(tqdm(voices(corpus).values(), leave=False, disable=None)):
        own = takes(corpus, clips, TAKES[corpus.split], np.random.default_rng((SEED, number)))
        chunks = [chunks_of(model, samples, 0, has_ended=True) for samples in own]
        speakers.append([[Take(x.embedding, x.seconds) for x in each] for each in chunks])
    return speakers


def fitted(speakers: list[Speaker]) -> Plda:
    """By the covariances between people, between their takes, and within those."""
    noises, deviations, means, lengths = [], [], [], []
    for speaker in speakers:
        wholes = [Take.joined(chunks) for chunks in speaker if chunks]
        for chunks in (x for x in speaker if len(x) > 1):
            first, rest = chunks[0], Take.joined(chunks[1:])
            noises.append(
                (first.embedding - rest.embedding)
                / np.hypot(first.seconds**-0.5, rest.seconds**-0.5)
            )
        means.append(np.mean([x.embedding for x in wholes], axis=0))
        deviations += [(x.embedding - means[-1]) / np.sqrt(1 - 1 / len(wholes)) for x in wholes]
        lengths += [x.seconds for x in wholes]
    noise, within, between = (np.cov(np.transpose(x)) for x in (noises, deviations, means))
    sphere = np.eye(len(within)) * np.trace(within) / len(within)
    axes = eigh(between, within + SHRINKAGE * sphere)[1][:, -AXES:]
    noise, within, between = (
        np.diag(axes.T @ x @ axes) for x in (noise, within + SHRINKAGE * sphere, between)
    )
    take = np.maximum(within - noise * np.mean(np.reciprocal(lengths)), 0.1 * within)
    person = np.maximum(between - within / TAKES["train"], 0.01 * within)
    return Plda(np.mean(means, axis=0), axes, person, take, noise, np.ones(()))


def trials(plda: Plda, speakers: list[Speaker], enrolled: int) -> tuple[np.ndarray, np.ndarray]:
    """The log-ratios of later takes against the first `enrolled`: their own, and others'."""
    wholes = [[Take.joined(chunks) for chunks in speaker if chunks] for speaker in speakers]
    voiceprints = np.array([plda.voiceprint(x[:enrolled]) for x in wholes])
    same, others = [], []
    for number, own in enumerate(wholes):
        for take in own[enrolled:]:
            ratios = plda.log_ratios(take, voiceprints)
            same.append(ratios[number])
            others.append(np.delete(ratios, number))
    return np.array(same), np.concatenate(others)


def calibrated(plda: Plda, speakers: list[Speaker]) -> Plda:
    """With the weight that makes its log-ratios right on other voices."""
    same, others = trials(plda, speakers, enrolled=2)

    def cost(weight: float) -> float:
        return float(
            np.logaddexp(0, -weight * same).mean() + np.logaddexp(0, weight * others).mean()
        )

    return replace(plda, weight=np.array(minimize_scalar(cost, bounds=(0.05, 2)).x))


def _execute(argv: list[str] | None) -> None:
    parser = argparse.ArgumentParser(prog="python -m biear_training.plda", description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("data"), help="the data folder")
    parser.add_argument("--output", type=Path, default=Path("runs/plda.safetensors"))
    arguments = parser.parse_args(argv)
    cache = arguments.output.parent / "cache"
    train, val = (embedded(Corpus(arguments.data, split, cache)) for split in ("train", "val"))
    calibrated(fitted(train), val).save(arguments.output)
    say(f"Wrote {arguments.output}.")


if __name__ == "__main__":
    sys.exit(run("plda", lambda: _execute(None)))
