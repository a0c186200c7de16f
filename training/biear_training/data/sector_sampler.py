"""The paper's training clips: one second, each talker in a sector of their own."""

import numpy as np
import torch
from scipy import fft
from torch import Tensor

from biear_ros.errors import BiearError
from biear_ros.microphones.sofa import read_measurements
from biear_ros.models.sectors import SECTOR_DEG, SECTORS
from biear_ros.units import SAMPLE_RATE, Array, distance_index
from biear_training.data.banks import KNOTS_HZ, Bank, ClipBank, Equaliser
from biear_training.data.corpus import Corpus
from biear_training.data.feed import Batch, Plan, on_device, stacked

_TALKERS = ("speech", "place", "colour")  # A plan has a row of each for every talker.
COLOUR_DB = 3.0
LEVEL = 0.03  # the RMS of a talker one metre away, without augmentation


class SectorSampler:
    """Speech through the measured responses of one head, or of one head in one room.

    With `augment`, talkers are equally loud and randomly coloured, and a clip has hiss and any
    gain. Without it, as in the paper, a talker's level falls with their distance.
    """

    def __init__(
        self,
        corpus: Corpus,
        files: tuple[str, ...],
        count_shares: tuple[float, ...],
        augment: bool = True,
    ) -> None:
        self.augment = augment
        self.speech = ClipBank(*corpus.joined("speech"))
        self._bounds = np.cumsum(count_shares)[:-1] / sum(count_shares)
        sets = [read_measurements(corpus.folder / name) for name in files]
        taps = min(max(x.responses.shape[-1] for x in sets), SAMPLE_RATE)
        self.size = fft.next_fast_len(SAMPLE_RATE + taps, real=True)
        spectra = [fft.rfft(x.responses[..., :taps], self.size) for x in sets]
        self._spectra = Bank(np.concatenate(equalised(spectra)).astype(np.complex64))
        self._equaliser = Equaliser(self.size)
        hiss = np.random.default_rng(0).random(60 * SAMPLE_RATE, np.float32) - 0.5
        self._hiss = ClipBank(hiss, np.array([len(hiss)]))
        azimuths = np.concatenate([x.azimuths for x in sets]).round(3) % 360
        sectors, self.positions = np.divmod(azimuths / SECTOR_DEG, 1)
        self.sectors = sectors.astype(int)
        metres = np.concatenate([x.distances for x in sets]).round(2)
        self.distances = distance_index(metres)
        self._levels = Bank((np.ones_like(metres) if augment else 1 / metres).astype(np.float32))
        if (covered := len(set(self.sectors))) < len(count_shares) - 1:
            raise BiearError(
                f"The recipe's heads cover {covered} sectors, too few for its talkers. "
                "Shorten scenes.source_count_shares."
            )

    def draw(self, rng: np.random.Generator) -> Plan:
        """Pick a clip's talkers and noise. Its labels are [SECTORS]."""
        count = int(self._bounds.searchsorted(rng.random(), side="right"))
        present, position = np.zeros((2, SECTORS), np.float32)
        distance = np.zeros(SECTORS, np.int64)
        places: list[int] = []
        while len(places) < count:
            place = int(rng.integers(len(self.sectors)))
            if not present[sector := self.sectors[place]]:
                present[sector], position[sector] = 1, self.positions[place]
                distance[sector] = self.distances[place]
                places.append(place)
        speech = [self.speech.pick(rng, SAMPLE_RATE) for _ in places]
        colour = rng.standard_normal((count, len(KNOTS_HZ)), np.float32) * COLOUR_DB
        levels = [10 ** rng.uniform(-2.5, -1), 10 ** rng.uniform(-2.5, -0.8)]
        return {
            "speech": np.array(speech, np.int64).reshape(count, 3),
            "place": np.array(places, np.int64),
            "colour": colour * self.augment,
            "hiss": np.array(self._hiss.pick(rng, 2 * SAMPLE_RATE)),
            "levels": np.array(levels if self.augment else [0, LEVEL], np.float32),
            "present": present,
            "position": position,
            "distance": distance,
        }

    def render(self, plans: list[Plan], device: torch.device) -> Batch:
        """Mix the clips on the device."""
        rows = {name: np.concatenate([plan[name] for plan in plans]) for name in _TALKERS}
        rows["scene"] = np.repeat(np.arange(len(plans)), [len(plan["place"]) for plan in plans])
        batch = stacked([{n: x for n, x in p.items() if n not in _TALKERS} for p in plans], device)
        hiss_level, gain = batch.pop("levels")[..., None, None].unbind(1)
        audio = self._hiss.cut(batch.pop("hiss"), 2 * SAMPLE_RATE).unflatten(1, (2, -1))
        audio = audio * hiss_level
        if len(rows["scene"]):
            talkers = on_device(rows, device)
            audio.index_add_(0, talkers["scene"], self._heard(talkers))
        return {**batch, "audio": audio * gain}

    def _heard(self, talkers: Batch) -> Tensor:
        """Each talker at the ears [talkers, 2, samples]."""
        places = talkers["place"]
        dry = torch.fft.rfft(self.speech.cut(talkers["speech"], SAMPLE_RATE), self.size)
        dry = dry * self._equaliser.gains(talkers["colour"])
        heard = torch.fft.irfft(dry[:, None] * self._spectra.on(places.device)[places], self.size)
        heard = heard[..., :SAMPLE_RATE]
        levels = heard.square().mean(dim=(1, 2)).sqrt() + 1e-9
        return heard * (self._levels.on(places.device)[places] / levels)[:, None, None]


def equalised(sets: list[Array]) -> list[Array]:
    """Equalise sets of spectra [directions, 2, bins] to one mean spectrum for each ear.

    Each distance is a measurement of its own, whose loudspeaker and microphones would give it away.
    """
    colours = [np.sqrt(np.mean(np.abs(x) ** 2, axis=0) / np.mean(np.abs(x) ** 2)) for x in sets]
    shared = np.mean(colours, axis=0)
    return [x * (shared + 1e-3) / (own + 1e-3) for x, own in zip(sets, colours, strict=True)]
