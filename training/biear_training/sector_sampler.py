"""The paper's training clips: one second, each talker in a sector of their own."""

import numpy as np

from biear_ros.errors import BiearError
from biear_ros.heads.sofa import read_measurements
from biear_ros.models.sectors import SECTOR_DEG, SECTORS
from biear_ros.simulation.scenes import convolve, random_gains
from biear_ros.units import SAMPLE_RATE, Array, distance_index
from biear_training.corpus import Corpus, excerpt


class SectorSampler:
    """Speech through the measured responses of one head, or of one head in one room."""

    def __init__(
        self, corpus: Corpus, files: tuple[str, ...], count_shares: tuple[float, ...]
    ) -> None:
        self.corpus = corpus
        self.shares = np.array(count_shares) / sum(count_shares)
        self.places: dict[int, list[tuple[float, int, Array]]] = {}
        for name in files:
            measured = read_measurements(corpus.folder / name)
            for azimuth, distance, response in zip(
                measured.azimuths % 360, measured.distances, measured.responses, strict=True
            ):
                sector, position = divmod(azimuth / SECTOR_DEG, 1)
                place = (position, int(distance_index(round(distance, 2))), response)
                self.places.setdefault(int(sector), []).append(place)
        if len(self.places) < len(self.shares) - 1:
            raise BiearError(
                f"The recipe's heads cover {len(self.places)} sectors, too few for its talkers. "
                "Shorten scenes.source_count_shares."
            )

    def draw(self, rng: np.random.Generator) -> dict[str, Array]:
        """Audio [2, samples] and labels [SECTORS]."""
        audio = rng.standard_normal((2, SAMPLE_RATE)) * 10 ** rng.uniform(-3, -1.5)
        present, position = np.zeros((2, SECTORS), np.float32)
        distance = np.zeros(SECTORS, np.int64)
        count = rng.choice(len(self.shares), p=self.shares)
        for sector in rng.choice(sorted(self.places), count, replace=False):
            places = self.places[sector]
            position[sector], distance[sector], response = places[rng.integers(len(places))]
            present[sector] = 1
            speech = excerpt(
                self.corpus.speech[rng.integers(len(self.corpus.speech))], SAMPLE_RATE, rng
            )
            # Level and colour differ between measurement sets, and would give distance away.
            spectra = np.fft.rfft(convolve(speech, response)) * random_gains(rng, SAMPLE_RATE, 3)
            heard = np.fft.irfft(spectra)
            audio += heard / (heard.std() + 1e-9)
        audio = (audio * 10 ** rng.uniform(-2.5, -0.8)).astype(np.float32)
        return {"audio": audio, "present": present, "position": position, "distance": distance}
