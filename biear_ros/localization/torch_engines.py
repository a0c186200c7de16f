"""Both back-ends on PyTorch, which only a GPU, or a checkpoint without an export, needs."""

import math
from pathlib import Path

import numpy as np
import torch

from biear_ros.config import ListenerConfig
from biear_ros.dsp.erb import BANDS
from biear_ros.errors import BiearError
from biear_ros.localization.peaks import FAINTEST, detect
from biear_ros.localization.state_rotation import StateRotation
from biear_ros.microphones import steering
from biear_ros.microphones.head import Head
from biear_ros.models.checkpoint import load_checkpoint
from biear_ros.models.sectors import SECTOR_DEG, SectorModel, ild, ipd
from biear_ros.models.voting import VotingModel
from biear_ros.types import Detection
from biear_ros.units import HOP, SAMPLE_RATE, Array, wrap

SECTOR_STDDEV_DEG = 5.0  # the paper's model gives no uncertainty, and the tracker needs one


def open_engine(
    path: Path, head: Head | None, config: ListenerConfig
) -> "VotingEngine | SectorEngine":
    """The engine for a checkpoint."""
    torch.set_num_threads(config.threads)
    device = torch.device(config.compute)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise BiearError(
            f"compute is {device}, but PyTorch {torch.__version__} finds no such GPU. "
            "Install its CUDA build, or set compute to cpu."
        )
    model = load_checkpoint(path)[0].to(device)
    if isinstance(model, SectorModel):
        return SectorEngine(model)
    assert isinstance(model, VotingModel)
    assert head is not None
    return VotingEngine(model, head)


class VotingEngine:
    """The voting model, one update at a time."""

    def __init__(self, model: VotingModel, head: Head) -> None:
        self.head = head
        self._model = model
        self._table = torch.from_numpy(steering.vote_table(head))[None].to(model.generic_head)
        self._traits = torch.from_numpy(steering.traits(head))[None].to(model.generic_head)
        self.reset()

    def reset(self) -> None:
        """See Engine."""
        self._state = self._model.initial_state(1)
        self._rotation = StateRotation()

    def turn(self, degrees: float, known: list[float]) -> None:
        """See Engine."""
        state = {name: x.cpu().numpy().copy() for name, x in self._state.items()}
        self._rotation.turn(degrees, known, state)
        self._state = {name: torch.from_numpy(x).to(self._table) for name, x in state.items()}

    def skip(self, audio: Array) -> None:
        """See Engine."""
        self._state["samples"] = torch.from_numpy(audio[None, :, -HOP:]).to(self._table)

    @torch.inference_mode()
    def step(self, audio: Array) -> tuple[list[Detection], Array]:
        """See Engine."""
        new = torch.from_numpy(audio)[None].to(self._table)
        votes = self._model(new, self._table, self._traits, self._state)
        assert votes.energy is not None
        lateral, fields, energy = (
            x[0, 0].cpu().numpy() for x in (votes.lateral, votes.fields, votes.energy)
        )
        return detect(lateral, fields, energy, self.head), votes.q[0].cpu().numpy().copy()


class SectorEngine:
    """The paper's model: the front-end runs on, and the back-end reads its last second."""

    head: Head | None = None

    def __init__(self, model: SectorModel) -> None:
        self._model = model
        self.reset()

    def reset(self) -> None:
        """See Engine."""
        self._state = self._model.frontend.initial_state(1)
        self._audio = self._state["samples"].new_zeros(1, 2, SAMPLE_RATE)
        self._cues = self._audio.new_zeros(2, 1, SAMPLE_RATE // HOP, BANDS)

    def turn(self, degrees: float, known: list[float]) -> None:
        """Its last second is audio, which cannot be turned. Only its tracks follow the head."""

    def skip(self, audio: Array) -> None:
        """It reads a whole second each time, so it cannot leave a part of it unheard."""
        self.step(audio)

    @torch.inference_mode()
    def step(self, audio: Array) -> tuple[list[Detection], Array]:
        """See Engine."""
        new = torch.from_numpy(audio)[None].to(self._audio)
        bands = self._model.filter(new, self._state)
        cues = torch.stack([ild(bands), ipd(bands)])
        self._audio = torch.cat([self._audio, new], dim=2)[:, :, new.shape[2] :]
        self._cues = torch.cat([self._cues, cues], dim=2)[:, :, cues.shape[2] :]
        sectors = self._model.decide(
            self._cues[0], self._cues[1], self._model.correlate(self._audio)
        )
        confidences = torch.sigmoid(sectors.presence[0]).cpu().numpy() * bool(self._audio.any())
        found = [
            Detection(
                azimuth=wrap(float((index + sectors.position[0, index]) * SECTOR_DEG)),
                side=1.0,
                stddev=SECTOR_STDDEV_DEG,
                confidence=float(confidences[index]),
                sounding=1.0,
                speech=1.0,  # it was trained on nothing else
                distance=sectors.distance[0, index].softmax(dim=0).cpu().numpy(),
                level_db=math.nan,
            )
            for index in np.flatnonzero(confidences >= FAINTEST).tolist()
        ]
        return found, bands.q[0].cpu().numpy().copy()
