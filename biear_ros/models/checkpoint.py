"""Saving and loading PyTorch models. Nothing is ever unpickled."""

import json
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path

from safetensors.torch import load_file, save
from torch import Tensor

from biear_ros.errors import BiearError
from biear_ros.files import atomic
from biear_ros.models.card import FORMAT_VERSION, REMEDY, Card, read_card
from biear_ros.models.describer import Describer
from biear_ros.models.distance import DistanceNet
from biear_ros.models.fusion import Fusion
from biear_ros.models.sectors import SectorBackEnd, SectorModel
from biear_ros.models.selecttsl.model import Selecting, SelectTSL
from biear_ros.models.separator import Separator
from biear_ros.models.speech_filter import SpeechFilterNet
from biear_ros.models.suppressor import SuppressorNet
from biear_ros.models.voting import VotingModel

Model = (
    VotingModel
    | SectorBackEnd
    | Describer
    | Separator
    | DistanceNet
    | Fusion
    | Selecting
    | SuppressorNet
    | SpeechFilterNet
)


def new_model(card: Card) -> Model:
    """An untrained model of the kind and the sizes that the card gives."""
    if card.backend == "describer":
        return Describer(card.describer)
    if card.backend == "separator":
        return Separator(card.separator)
    if card.backend == "distance":
        return DistanceNet(card.distance)
    if card.backend == "suppressor":
        return SuppressorNet(card.suppressor)
    if card.backend == "speech_filter":
        return SpeechFilterNet(card.speech_filter)
    if card.backend == "fusion":
        return Fusion(card.fusion)
    if card.backend == "selecttsl":
        return SelectTSL(card.selecttsl)
    if card.backend == "voting":
        return VotingModel(card.frontend, card.voting)
    return SectorModel(card.frontend, card.sectors)


def save_checkpoint(model: Model, card: Card, path: Path) -> None:
    """Write a model with its card."""
    tensors = {name: x.to("cpu", copy=True).contiguous() for name, x in model.state_dict().items()}
    with atomic(path) as scratch:
        scratch.write_bytes(
            save(tensors, {"biear": json.dumps(asdict(replace(card, version=FORMAT_VERSION)))})
        )


def load_checkpoint(path: Path, make: Callable[[Card], Model] = new_model) -> tuple[Model, Card]:
    """The model in a checkpoint, in evaluation mode, and its card."""
    card = read_card(path)
    model = make(card)
    tensors = load_file(path)
    if card.version < 4:
        tensors = {name: migrated(card.backend, name, x) for name, x in tensors.items()}
    try:
        model.load_state_dict(tensors)
    except RuntimeError as error:
        raise BiearError(f"The weights in {path} do not fit its model. {REMEDY}") from error
    if not all(tensor.isfinite().all() for tensor in tensors.values()):
        raise BiearError(
            f"The weights in {path} are not all finite: its training diverged. {REMEDY}"
        )
    return model.eval(), card


def migrated(backend: str, name: str, tensor: Tensor) -> Tensor:
    """A weight from before version 4, or its optimiser's state, without the distance outputs.

    The voting model's last layer had a lateral logit, and for each side five fields and then five
    distance classes. The describer's had the logit of speech and then six of distance.
    """
    if backend == "voting" and name.startswith("reader.last.") and tensor.shape[:1] == (21,):
        return tensor[[*range(6), *range(11, 16)]]
    if backend == "describer" and name.startswith("last.") and tensor.shape[:1] == (7,):
        return tensor[:1]
    return tensor
