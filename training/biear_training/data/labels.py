"""The truth about a rendered scene, as the models learn it."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from biear_ros.units import ACTIVE_UPDATES, Array, fold, wrap
from biear_training.data.feed import Batch
from biear_training.data.rendering import Rendered
from biear_training.data.scene_plan import MAX_SOURCES, ScenePlan

SOUNDING_UPDATES = 2
SAME_PLACE_DEG = 6.0


def by_source(values: list[Array], updates: int) -> Array:
    """Each source's values in each update, as [updates, MAX_SOURCES]."""
    table = np.zeros((updates, MAX_SOURCES), np.float32)
    for slot, own in enumerate(values):
        table[:, slot] = own
    return table


def source_labels(plan: ScenePlan, scene: Rendered, azimuths: Array, symmetric: bool) -> Batch:
    """`azimuth`, `present`, `sounding` and `speech` [updates, MAX_SOURCES].

    A silent source keeps the azimuth at which it last sounded, since nothing can know better.
    A talker and a noise in one place make one track, which is a speaker while they talk.
    """
    device = scene.audio.device
    active = torch.zeros(plan.updates, MAX_SOURCES, device=device)
    for slot, image in enumerate(scene.images):
        active[:, slot] = image.active
    present = within(active, ACTIVE_UPDATES)
    last_sounded = (torch.arange(plan.updates, device=device)[:, None] * active).cummax(0).values

    places = fold(azimuths) if symmetric else azimuths
    together = np.abs(wrap(places[:, :, None] - places[:, None])) < SAME_PLACE_DEG
    kinds = by_source([np.array(x.speech) for x in plan.sources], plan.updates)
    speech = torch.from_numpy(kinds).to(device)
    beside_a_talker = (torch.from_numpy(together).to(device) * (speech * present)[:, None]).amax(2)
    return {
        "azimuth": torch.from_numpy(azimuths).to(device).gather(0, last_sounded.long()),
        "present": present,
        "sounding": within(active, SOUNDING_UPDATES),
        "speech": torch.maximum(speech, beside_a_talker),
    }


def within(active: Tensor, updates: int) -> Tensor:
    """Whether each source of [updates, sources] has sounded in the last few updates."""
    return functional.max_pool1d(functional.pad(active.T, (updates - 1, 0)), updates, stride=1).T
