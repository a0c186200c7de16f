"""The voting model's examples: scenes on two ears, with where each source seems to be."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy import fft
from torch import Tensor
from torch.nn import functional

from biear_ros.simulation.scenes import horizontal_equivalent
from biear_ros.units import HOP, WINDOW, Array
from biear_training.data.acoustics import Acoustics, MeasuredRoom
from biear_training.data.feed import Batch, Plan, on_device
from biear_training.data.heads import HeadBank, Rig, description
from biear_training.data.labels import by_source, source_labels
from biear_training.data.planner import ScenePlanner
from biear_training.data.rendering import Rendered, Renderer, together
from biear_training.data.scene_plan import ScenePlan

Generator = np.random.Generator


@dataclass(frozen=True)
class PairScene:
    """A plan, with the azimuths [updates, MAX_SOURCES] that two ears can know of its sources."""

    plan: ScenePlan
    azimuths: Array
    symmetric: bool  # Nothing tells front from back.


class PairScenes:
    """Scenes on any head. Every model that listens with two ears learns from these."""

    def __init__(self, planner: ScenePlanner, heads: HeadBank) -> None:
        self.planner, self.heads = planner, heads

    def draw(self, rng: Generator) -> tuple[Rig, PairScene]:
        """A head, and a scene on it."""
        rig, planner = self.heads.draw(rng), self.planner
        acoustics: Acoustics
        if rig.room:
            acoustics = MeasuredRoom(
                rig.head, rig.room.responses, rig.room.sources, planner.updates
            )
        else:
            acoustics = planner.simulated_room(rng, rig.head, rig.raised)
        return rig, self.scene(rig, planner.plan(rng, acoustics))

    @staticmethod
    def scene(rig: Rig, plan: ScenePlan) -> PairScene:
        """A plan as this head hears it."""
        level = [horizontal_equivalent(x.place.azimuths, x.place.elevation) for x in plan.sources]
        azimuths = by_source([rig.apparent(x) for x in level], plan.updates)
        return PairScene(plan, azimuths, rig.head.symmetric or rig.described.symmetric)

    def render(self, scene: PairScene, device: torch.device) -> tuple[Rendered, Batch]:
        """Its audio, and its labels."""
        rendered = Renderer(self.planner.banks, device).render(scene.plan)
        return rendered, source_labels(scene.plan, rendered, scene.azimuths, scene.symmetric)


class VotingSampler:
    """The masks that it gives have `cell_frames` frames in each of their rows."""

    def __init__(self, scenes: PairScenes, cell_frames: int) -> None:
        self._scenes, self._cell_frames = scenes, cell_frames

    def draw(self, rng: Generator) -> tuple[PairScene, Plan]:
        """A scene, and what the model is told of its head."""
        rig, scene = self._scenes.draw(rng)
        table, traits = description(rig.described)
        return scene, {"table": table, "traits": traits, "symmetric": np.array(scene.symmetric)}

    def render(self, plans: list[tuple[PairScene, Plan]], device: torch.device) -> Batch:
        """Audio [2, samples], labels [updates, MAX_SOURCES] and masks, for each scene."""
        examples = []
        for scene, head in plans:
            rendered, labels = self._scenes.render(scene, device)
            masks = self._masks(scene.plan, rendered)
            examples.append({"audio": rendered.audio, "masks": masks, **labels})
            examples[-1] |= on_device(head, device)
        return together(examples)

    def _masks(self, plan: ScenePlan, scene: Rendered) -> Tensor:
        """Each cell's shares of direct speech and of other direct sound [cells, bins, 2]."""
        total = self._powers(scene.sound).sum(dim=0)
        direct = total.new_zeros(*total.shape, 2)
        for source, image in zip(plan.sources, scene.images, strict=True):
            gains = np.sum(np.abs(fft.rfft(source.place.direct, WINDOW)[:, 1:]) ** 2, axis=0)
            gains = torch.from_numpy(gains.astype(np.float32)).to(total.device)
            direct[..., int(not source.speech)] += self._powers(image.dry) * gains
        return (direct / (total[..., None] + 1e-12)).clamp(max=1)

    def _powers(self, audio: Tensor) -> Tensor:
        """|STFT|² [..., cells, bins], framed and pooled as the model does it."""
        frames = functional.pad(audio, (HOP, 0)).unfold(-1, WINDOW, HOP)
        spectra = torch.fft.rfft(frames * torch.hann_window(WINDOW, device=audio.device))[..., 1:]
        powers = spectra.real.square() + spectra.imag.square()
        return powers.unflatten(-2, (-1, self._cell_frames)).sum(dim=-2)
