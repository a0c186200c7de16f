"""Whether this computer keeps up. It goes by the wall clock, so that other programs count."""

import time
from collections.abc import Iterator

import numpy as np

from biear_ros.config import ListenerConfig
from biear_ros.doctor.finding import Finding
from biear_ros.dsp.filters import convolve
from biear_ros.listener import Listener
from biear_ros.units import SAMPLE_RATE, UPDATE_SAMPLES, UPDATE_SECONDS, rays

WARM_UP_UPDATES, UPDATES = 5, 25
BUSY, TOO_BUSY = 0.4, 0.8  # shares of real time; the node and more talkers take the rest
# A conversation needs models that may not be here. In the benchmark `cost` it takes up to 1.2 times
# as long as the utterances alone. This adds a margin, since its prompts mostly rest there.
CONVERSATION_RATIO = 1.3


def of_settings(config: ListenerConfig) -> Finding:
    """The load of the user's head and model. It loads no prompts, and hears no echo."""
    share = _load(Listener(config))
    text = (
        f"Directions with the head {config.head} take {share:.0%} of one core, "
        "before any utterances, echo or prompts."
    )
    if share < BUSY:
        return Finding("ok", f"{text} This computer keeps up with that.")
    return Finding(
        "note" if share < TOO_BUSY else "PROBLEM",
        f"{text} The node may drop audio. Stop other programs, raise `threads`, or use the "
        "model `default`.",
    )


def of_set_ups(threads: int) -> Iterator[Finding]:
    """The four set-ups of docs/results.md. One that is too much is no problem unless it is used."""
    yield _judged("A pair", _load(Listener(ListenerConfig(head="pair:0.15", threads=threads))))
    # At this threshold the bursts are speakers, and so they are separated.
    array = Listener(
        ListenerConfig(head="array:respeaker_usb", threads=threads, speech_threshold=0)
    )
    yield _judged("Four microphones", _load(array))
    array.reset()
    array.separate(utterances=True)
    share = _load(array)
    yield _judged("Four microphones with utterances", share)
    yield _judged(
        "A whole conversation without the transcriber, as estimated", CONVERSATION_RATIO * share
    )


def _judged(set_up: str, share: float) -> Finding:
    text = f"{set_up}: about {share:.0%} of one core."
    if share < BUSY:
        return Finding("ok", f"{text} It keeps up.")
    risk = "may" if share < TOO_BUSY else "will"
    return Finding("note", f"{text} With the node and more talkers, it {risk} drop audio.")


def _load(listener: Listener) -> float:
    """The share of real time that it takes to hear bursts of noise from two sides."""
    samples = (WARM_UP_UPDATES + UPDATES) * UPDATE_SAMPLES
    noise = np.random.default_rng(0).normal(0, 0.03, (2, samples))
    turn = np.arange(samples) // (SAMPLE_RATE // 8) % 2
    bursts, channels = (noise[0] * turn, noise[1] * (1 - turn)), list(listener.intake.channels)
    audio = np.random.default_rng(1).normal(0, 1e-3, (samples, max(channels) + 1))
    responses = listener.microphones.arriving(rays(np.array([30.0, -60.0])))
    for burst, response in zip(bursts, responses, strict=True):
        audio[:, channels] += convolve(burst, response).T
    first, rest = np.split(audio, [WARM_UP_UPDATES * UPDATE_SAMPLES])
    listener.push(first)
    start = time.perf_counter()
    listener.push(rest)
    return (time.perf_counter() - start) / (UPDATES * UPDATE_SECONDS)
