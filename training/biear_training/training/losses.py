"""What each back-end is trained to minimise."""

import torch
from torch import Tensor
from torch.nn import functional

from biear_ros.microphones.steering import DIRECTIONS, LATERALS, MAX_DELAY_UNIT
from biear_ros.models import io
from biear_ros.models.sectors import Sectors
from biear_ros.models.voting import Votes
from biear_ros.units import SAMPLE_RATE
from biear_training.data.feed import Batch

bce = functional.binary_cross_entropy_with_logits

DELAY_ERROR = 0.1  # Cheap microphones get the ITD wrong by this many samples.
SPEECH_FILTER_WEIGHTS = {"other": 1.0, "speech": 0.3, "present": 0.3}
SUPPRESSOR_WEIGHTS = {"levels": 1.0, "others": 2.0}
SECTOR_WEIGHTS = {"detection": 0.25, "azimuth": 0.45, "distance": 0.35}  # λ1, λ2, λ3
FUSION_WEIGHTS = {"present": 8.0, "offset": 0.6, "spread": 0.05, "sounding": 0.4, "elevation": 0.4}
DISTANCE_WEIGHTS = {"metres": 1.0, "relative": 1.0, "t60": 1.0}


def sector_losses(sectors: Sectors, batch: Batch) -> dict[str, Tensor]:
    """The terms of the paper's Eq. 7, summed over sectors, for labels [batch, sectors]."""
    present = batch["present"]
    distance = functional.cross_entropy(sectors.distance.mT, batch["distance"], reduction="none")
    terms = {
        "detection": bce(sectors.presence, present, reduction="none"),
        "azimuth": present * (sectors.position - batch["position"]).square(),
        "distance": present * distance,
    }
    return {name: term.sum(dim=1).mean() for name, term in terms.items()}


def voting_losses(votes: Votes, batch: Batch) -> dict[str, Tensor]:
    """Those terms of VotingLoss that the batch has labels [batch, updates, sources] for."""
    azimuth, present = batch["azimuth"][:, :, None], batch["present"][:, :, None]
    directions = azimuth.new_tensor(DIRECTIONS)[:, None]
    symmetric = batch["symmetric"][:, None, None]
    absent = 1000 * (1 - present)
    across = _fold(azimuth) - _fold(directions)  # [batch, updates, directions, sources]
    around = ((azimuth - directions + 180) % 360 - 180).abs()
    blur = _blur(azimuth, batch["traits"])
    lateral = _box((across.abs() / blur + absent).amin(dim=-1))
    # Where nothing can tell front from back, the right answer is one half for each.
    target = torch.where(symmetric, lateral / 2, _box((around + absent).amin(dim=-1)))

    # Each direction describes the nearest source, and its mirror's if it has none of its own.
    apart = across.abs() + absent + 12 * ((around > across.abs() + 1) & ~symmetric[..., None])
    nearest = apart.argmin(dim=-1, keepdim=True)

    def of_nearest(labels: Tensor) -> Tensor:
        return labels.expand_as(across).gather(-1, nearest)[..., 0]

    offset = of_nearest(across)
    weight = _box(offset.abs() / of_nearest(blur) - 2.5) * of_nearest(present)
    weight = weight * torch.where(of_nearest(apart) > offset.abs() + 1, 0.25, 1.0)
    weight = weight / (8 * offset.shape[0] * offset.shape[1])  # This makes its sum about one.

    fields = votes.fields
    error = (fields[..., io.OFFSET] - offset / io.OFFSET_UNIT_DEG).abs()
    spread = fields[..., io.SPREAD]
    near_source = {"offset": error, "spread": spread + (error.detach() + 0.02) * torch.exp(-spread)}
    for name, field in (("sounding", io.SOUNDING), ("speech", io.SPEECH)):
        if name in batch:
            labels = of_nearest(batch[name][:, :, None])
            near_source[name] = bce(fields[..., field], labels, reduction="none")
    return {
        "lateral": bce(votes.lateral, lateral[..., : len(LATERALS)]),
        "misses": (lateral[..., : len(LATERALS)] * functional.softplus(-votes.lateral)).mean(),
        "present": bce(fields[..., io.PRESENT], target),
        **({"masks": bce(votes.masks.float(), batch["masks"])} if "masks" in batch else {}),
        **{name: (weight * loss).sum() for name, loss in near_source.items()},
    }


def fusion_losses(fields: Tensor, batch: Batch) -> dict[str, Tensor]:
    """The terms of FUSION_WEIGHTS, for labels [batch, updates, sources]."""
    azimuth, present = batch["azimuth"][:, :, None], batch["present"][:, :, None]
    directions = azimuth.new_tensor(io.ARRAY_AZIMUTHS)[:, None]
    around = (azimuth - directions + 180) % 360 - 180  # [batch, updates, directions, sources]
    # On a line, a source is also at its mirror image.
    mirrored = (-azimuth - directions) % 360 - 180
    symmetric = batch["traits"][:, 0, None, None, None] > 0
    around = torch.where(symmetric & (mirrored.abs() < around.abs()), mirrored, around)
    elevations = batch["elevation"][:, :, None]
    blur = 1 / (2 * elevations.deg2rad().cos()).clamp(1 / io.MAX_OVERHEAD_BLUR, 1)
    apart, nearest = (around.abs() / blur + 1000 * (1 - present)).min(dim=-1, keepdim=True)

    def of_nearest(labels: Tensor) -> Tensor:
        return labels.expand_as(around).gather(-1, nearest)[..., 0]

    weight = _box(apart[..., 0] - 2.5) / (8 * of_nearest(blur) * around.shape[0] * around.shape[1])
    error = (fields[..., io.OFFSET] - of_nearest(around) / io.OFFSET_UNIT_DEG).abs()
    spread, sounding = fields[..., io.SPREAD], of_nearest(batch["sounding"][:, :, None])
    elevation = of_nearest(elevations) / io.ELEVATION_UNIT_DEG
    near_source = {
        "offset": error,
        "spread": spread + (error.detach() + 0.02) * torch.exp(-spread),
        "sounding": bce(fields[..., io.SOUNDING], sounding, reduction="none"),
        "elevation": (fields[..., io.ELEVATION] - elevation).abs(),
    }
    return {
        "present": bce(fields[..., io.PRESENT], _box(apart[..., 0])),
        **{name: (weight * loss).sum() for name, loss in near_source.items()},
    }


def distance_losses(outputs: Tensor, labels: Tensor) -> dict[str, Tensor]:
    """The terms of DISTANCE_WEIGHTS: two Gaussian negative log-likelihoods, and an error."""
    distance, critical, t60 = labels.unbind(-1)

    def surprise(gaussian: Tensor, true: Tensor) -> Tensor:
        mean, log_spread = gaussian.unbind(-1)
        return (log_spread + 0.5 * ((true - mean) / log_spread.exp()).square()).mean()

    return {
        "metres": surprise(outputs[:, io.METRES], distance),
        "relative": surprise(outputs[:, io.RELATIVE], distance - critical),
        "t60": (outputs[:, io.LOG_T60] - t60).abs().mean(),
    }


def suppressor_losses(logits: Tensor, levels: Tensor) -> dict[str, Tensor]:
    """The terms of SUPPRESSOR_WEIGHTS. `levels` are the logs of powers over the noise's."""
    error, wanted, others = levels.exp().unbind(-1)
    gains = logits[:, :-1].sigmoid().square()
    output = gains * error + 1 - gains  # Comfort noise fills what is taken away.
    misfit = (output + 1).log() - (torch.minimum(wanted, error) + 1).log()
    # Others sound if they are well above the noise in a few bands. Fainter ones count neither way.
    strength = others.topk(4).values.log().mean(dim=-1)
    clear = (strength > 3.5) | (strength < 0)
    return {
        "levels": misfit.square().mean(),
        "others": bce(logits[clear, -1], (strength[clear] > 0).float()),
    }


def _blur(azimuth: Tensor, traits: Tensor) -> Tensor:
    """The factor that widens a source's label where a narrow pair cannot resolve its direction.

    Without this no single direction would be likely, and a talker near its axis would be missed.
    """
    max_delay = MAX_DELAY_UNIT * SAMPLE_RATE * traits[:, 2, None, None, None].exp()
    lateral = _fold(azimuth).abs().deg2rad()
    nearer = torch.asin((lateral.sin() - DELAY_ERROR / max_delay).clamp(min=-1))
    return ((lateral - nearer).rad2deg() / 7.5).clamp(1, 2.5)


def _box(degrees: Tensor) -> Tensor:
    """A soft label, which is 1 within 5° and falls to 0 at 10°."""
    return (2 - degrees / 5).clamp(0, 1)


def _fold(degrees: Tensor) -> Tensor:
    return 90 - ((degrees + 90) % 360 - 180).abs()


def speech_filter_losses(logits: Tensor, batch: Batch) -> dict[str, Tensor]:
    """The errors of both parts' compressed spectra, and of the verdicts at each update's end."""
    mixture, shares = batch["mixture"], logits[..., :-2].sigmoid()
    level = mixture.mean(dim=(1, 2), keepdim=True)

    def error(estimate: Tensor, truth: Tensor) -> Tensor:
        found, wanted = ((x / level + 1e-7).sqrt().sqrt() for x in (estimate, truth))
        return 10 * (found - wanted).square().mean()

    verdicts = logits[..., -2:].unflatten(1, (batch["present"].shape[1], -1))[:, :, -1]
    return {
        "other": error(shares * mixture, batch["other"]),
        "speech": error((1 - shares) * mixture, batch["speech"]),
        "present": bce(verdicts, batch["present"]),
    }
