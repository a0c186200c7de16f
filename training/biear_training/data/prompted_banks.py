"""SelectTSL's training scenes for a GPU: the host picks indices, and the device does the rest."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from tqdm import trange

from biear_ros.evaluation.metrics import PAUSE
from biear_ros.models.selecttsl.config import MAX_TARGETS
from biear_ros.simulation.scenes import ACTIVE_RANGE_DB, Source, responses
from biear_ros.units import HOP, UPDATE_SAMPLES, Array, fold
from biear_training.data import rendering, wordings
from biear_training.data.banks import KNOTS_HZ, Bank, ClipBank, Equaliser
from biear_training.data.feed import Batch, Plan, on_device, stacked
from biear_training.data.prompted_sampler import (
    COLOUR_DB,
    LATE_SHARE,
    LEAST_LEVEL,
    LEVEL_DB,
    NOISE_DB,
    SPEED,
    PromptedSampler,
    cue_samples,
)

PATHS = 12  # of sources, in each room
REACH = 4  # The resampler reads so many samples on each side.
_SOURCES = ("excerpt", "speed", "colour", "gain", "path")  # These have a row for each source.


class BankedScenes:
    """A sampler's kind of scene, from banks of its sounds and of paths through its rooms."""

    def __init__(self, sampler: PromptedSampler) -> None:
        self._sampler, corpus = sampler, sampler.corpus
        self._speech, self._noise = ClipBank(*corpus.joined("speech")), _joined(corpus.noise)
        clips = [clip for own in sampler.clips.values() for clip in own]
        self._sounds = _joined([clip[cue_samples(len(clip)) :] for clip in clips])
        firsts = np.cumsum([0, *map(len, sampler.clips.values())])
        self._first_clip = dict(zip(sampler.clips, firsts.tolist(), strict=False))
        self._equaliser = Equaliser(sampler.samples)

        rng, silence = np.random.default_rng((0, 6)), np.zeros(sampler.samples, np.float32)
        paths = []
        for _ in trange(sampler.config.banked_rooms, desc="Rooms", leave=False, disable=None):
            room = sampler.room(rng)
            for _ in range(PATHS):
                source = Source(silence, *sampler.path(rng, room))
                paths.append((*responses(source, sampler.head, room, rng), fold(source.azimuths)))
        self._steady, self._changing, self._azimuths = map(_padded, zip(*paths, strict=True))

    def draw(self, rng: np.random.Generator) -> Plan:
        """`own` [prompts, MAX_TARGETS] numbers each prompt's sources, and has -1 for none."""
        sampler = self._sampler
        labels, sources, picks = sampler.cast(rng)
        count, room = len(sources), rng.integers(sampler.config.banked_rooms)
        speeds = np.exp(rng.uniform(-SPEED, SPEED, count))
        excerpts = [self._excerpt(rng, *x) for x in zip(sources, picks, speeds, strict=True)]
        owns, cues, texts = zip(*sampler.questions(rng, labels, sources, picks), strict=True)
        noise = [self._noise.pick(rng, sampler.samples) for _ in range(2)]
        return {
            "excerpt": np.array(excerpts),
            "speed": speeds,
            "colour": rng.normal(0, COLOUR_DB, (count, len(KNOTS_HZ))).astype(np.float32),
            "gain": 10 ** (rng.uniform(-LEVEL_DB, LEVEL_DB, count).astype(np.float32) / 20),
            "path": PATHS * room + rng.choice(PATHS, count, replace=False),
            "noise": np.array(noise),
            "noise_gain": np.array(10 ** (-rng.uniform(*NOISE_DB) / 20), np.float32),
            "own": np.array([[*own, *[-1] * (MAX_TARGETS - len(own))] for own in owns]),
            "cue": np.array(cues, np.float32),
            "text": np.array(texts, np.float32),
        }

    def render(self, plans: list[Plan], device: torch.device) -> Batch:
        """The batch that the sampler would give, with all of its sources convolved at once."""
        counts = [len(plan["path"]) for plan in plans]
        rows = {name: np.concatenate([plan[name] for plan in plans]) for name in _SOURCES}
        rows["scene"] = np.repeat(np.arange(len(plans)), counts)
        rows["first"] = np.cumsum([0, *counts[:-1]])
        sources = on_device(rows, device)
        batch = stacked([{n: x for n, x in p.items() if n not in _SOURCES} for p in plans], device)

        dry, paths = self._dry(sources), sources["path"]
        sounding = activity(dry) & (dry.std(dim=-1, keepdim=True) > LEAST_LEVEL)
        steady, changing = self._steady.on(device)[paths], self._changing.on(device)[paths]
        ears = torch.vmap(rendering.heard)(dry, steady, changing)
        power = ears.unflatten(2, (-1, UPDATE_SAMPLES)).square().mean(dim=(1, 3))
        scale = sounding.sum(dim=1) / (power * sounding).sum(dim=1).clamp(min=1e-20)
        ears = ears * (sources["gain"] * scale.sqrt())[:, None, None]
        noise = self._noise.cut(batch.pop("noise"), dry.shape[1])
        noise = noise * batch.pop("noise_gain")[:, None, None]
        audio = noise.index_add(0, sources["scene"], ears)
        level = audio.std(dim=(1, 2), keepdim=True)

        own = batch.pop("own")
        named, chosen = (own >= 0)[..., None], sources["first"][:, None, None] + own.clamp(min=0)
        return {
            **batch,
            "audio": audio / level,
            "target": (ears[chosen] * named[..., None]).sum(dim=2) / level[:, None],
            "azimuth": (self._azimuths.on(device)[paths][chosen] * named).mT,
            "present": (bridged(sounding)[chosen] & named).mT.float(),
        }

    def _excerpt(self, rng: np.random.Generator, label: str, pick: int, speed: float) -> list[int]:
        """Which bank, the clip's start and length, its loop's period, an offset, and an onset."""
        samples, speech = self._sampler.samples, label == wordings.SPEECH
        bank = self._speech if speech else self._sounds
        clip = rng.integers(len(bank.starts)) if speech else self._first_clip[label] + pick
        start, length = int(bank.starts[clip]), int(bank.lengths[clip])
        if speech:  # An utterance's first second may be a cue too.
            start, length = start + cue_samples(length), length - cue_samples(length)
        spare = length - int(samples * speed) - REACH
        period = length + int(rng.integers(max(-spare, 0) + 1))
        offset = int(rng.integers(spare + 1 if spare >= 0 else period))
        onset = int(rng.integers(samples * 2 // 3)) if rng.random() < LATE_SHARE else 0
        return [speech, start, length, period, offset, onset]

    def _dry(self, sources: Batch) -> Tensor:
        """Each source [sources, samples] at its speed and colour, by a windowed sinc."""
        speech, start, length, period, offset, onset = sources["excerpt"][..., None].unbind(1)
        steps = torch.arange(self._sampler.samples, device=start.device)
        times = steps * sources["speed"][:, None]
        before, fraction = times.long(), (times % 1).float()
        cutoff = (1 / sources["speed"][:, None]).clamp(max=1).float()
        dry = torch.zeros_like(fraction)
        for lag in range(1 - REACH, REACH + 1):
            places = (offset + before + lag) % period
            at = start + places % length
            voice, sound = self._speech.at(at * speech), self._sounds.at(at * (1 - speech))
            values = voice.where(speech > 0, sound) * (places < length)
            taper = torch.cos(torch.pi / 2 * (fraction - lag) / REACH).square()
            dry += values * cutoff * torch.sinc(cutoff * (fraction - lag)) * taper
        spectra = torch.fft.rfft(dry * (steps >= onset)) * self._equaliser.gains(sources["colour"])
        return torch.fft.irfft(spectra, len(steps))


def activity(signals: Tensor) -> Tensor:
    """simulation.scenes.activity for signals [sources, samples] of whole updates."""
    power = signals.unflatten(1, (-1, 2 * HOP)).var(dim=-1, correction=0)
    loud = power.square().sum(dim=1, keepdim=True) / (power.sum(dim=1, keepdim=True) + 1e-30)
    updates = functional.avg_pool1d(power, UPDATE_SAMPLES // (2 * HOP))
    return updates > loud * 10 ** (-ACTIVE_RANGE_DB / 10)


def bridged(sounding: Tensor) -> Tensor:
    """The updates [sources, updates] within Truth.segments, which go on through short pauses."""
    steps = torch.arange(sounding.shape[1], device=sounding.device).expand_as(sounding)
    last = steps.where(sounding, -PAUSE - 1).cummax(dim=1).values
    following = steps.where(sounding, sounding.shape[1] + PAUSE).flip(1).cummin(dim=1).values
    return following.flip(1) - last <= PAUSE


def _joined(clips: list[Array]) -> ClipBank:
    return ClipBank(np.concatenate(clips, dtype=np.float32), np.cumsum([len(x) for x in clips]))


def _padded(arrays: tuple[Array, ...]) -> Bank:
    """Arrays of unequal shapes in one bank, filled up with zeros."""
    values = np.zeros((len(arrays), *np.max([x.shape for x in arrays], axis=0)), np.float32)
    for row, x in zip(values, arrays, strict=True):
        row[tuple(map(slice, x.shape))] = x
    return Bank(values)
