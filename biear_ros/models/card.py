"""A checkpoint's card, which holds all that rebuilds its model. Reading it needs no PyTorch.

A checkpoint is a safetensors file whose metadata has one entry, `biear`, holding a Card as JSON.
A card of version 1 has no layer sizes. The defaults below are what it means, so they cannot change.
Version 3 adds the back-ends `fusion` and `distance`, and SelectTSL's recogniser and baselines.
Version 4 drops the distance outputs of `voting` and `describer`: see checkpoint.migrated.
It adds `voting.cell_frames`. Version 5 adds the back-ends `suppressor` and `speech_filter`, and
`selecttsl.clap_guide`.
"""

import json
from dataclasses import field
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import Field
from safetensors import SafetensorError, safe_open

from biear_ros.errors import BiearError
from biear_ros.microphones.head import Head
from biear_ros.models.selecttsl.config import SelectConfig
from biear_ros.schema import build, checked, within
from biear_ros.units import FRAMES_PER_UPDATE

FORMAT_VERSION = 5
MAX_BYTES = 500_000_000
MAX_SIZE = 2048  # No layer may be wider.
DEFAULT_CHECKPOINT = Path(__file__).parent.parent / "weights" / "default.safetensors"
DESCRIBER_CHECKPOINT = DEFAULT_CHECKPOINT.with_stem("describer")
SEPARATOR_CHECKPOINT = DEFAULT_CHECKPOINT.with_stem("separator")
FUSION_CHECKPOINT = DEFAULT_CHECKPOINT.with_stem("fusion")
DISTANCE_CHECKPOINT = DEFAULT_CHECKPOINT.with_stem("distance")
SUPPRESSOR_CHECKPOINT = DEFAULT_CHECKPOINT.with_stem("suppressor")
SPEECH_FILTER_CHECKPOINT = DEFAULT_CHECKPOINT.with_stem("speech_filter")
SELECTTSL_CHECKPOINT = DEFAULT_CHECKPOINT.with_stem("selecttsl")
REMEDY = "Use a .safetensors file written by biear-train, or the model `default`."

Size = Annotated[int, within(1, MAX_SIZE)]
EvenSize = Annotated[int, Field(multiple_of=2), within(2, MAX_SIZE)]
BackEnd = Literal[
    "voting",
    "sectors",
    "describer",
    "separator",
    "fusion",
    "distance",
    "suppressor",
    "speech_filter",
    "selecttsl",
    "deepear",
    "auralnet",
    "sel",
    "ipdnet",
    "fnssl",
]
BASELINES = ("deepear", "auralnet", "sel", "ipdnet", "fnssl")  # biear_training defines these.
BY_SECTORS = ("sectors", "deepear", "auralnet")
BY_PROMPTS = ("selecttsl", "sel", "ipdnet", "fnssl")


@checked
class FrontEndConfig:
    """The paper's variants, and two readings of it that its equations leave out."""

    controller: Literal["none", "single", "dual"] = "dual"
    control: Literal["absolute", "relative"] = "relative"
    levels: Literal["complex", "magnitudes"] = "complex"  # |Σ W X| as in Eq. 1, or Σ W |X|
    unit_area: bool = False  # If it is true, a higher Q raises the gain, as the paper's text says.
    hidden: Size = 128  # the width of the controller's GRU and of its MLP
    period: Size = 1  # Each Q holds for this many frames. The paper's controller acts in every one.

    def __post_init__(self) -> None:
        if FRAMES_PER_UPDATE % self.period:
            raise BiearError(f"The controller's period must be 1, 2, 5 or 10, not {self.period}.")


@checked
class SectorConfig:
    """How the sector models take the cross-correlation. The paper's is raw, and has no layer."""

    correlation: Literal["normalised", "raw"] = "normalised"  # A raw one carries the level.
    correlation_layer: bool = True  # With it, the numbers of parameters are the paper's.


@checked
class VotingConfig:
    """The voting model's layer widths, and a correction that belongs to its weights."""

    channels: Size = 16  # the convolutions over time-frequency cells
    context: Size = 96  # the LSTM over the bands
    width: EvenSize = 96  # the convolutions along the lateral angle
    recall: Size = 64  # each lateral angle's LSTM
    cell_frames: Annotated[int, within(1, 2)] = 1  # Two frames in each cell halve the work.
    # On the generic head, the model underestimates a lateral source's angle by this much.
    generic_bias_deg: float = 3.0


@checked
class DescriberConfig:
    """The describer's layer sizes."""

    width: Size = 64
    # The convolutions over time and frequency have these channels. With 0 there are none.
    cell_channels: Annotated[int, within(0, MAX_SIZE)] = 0


@checked
class SeparatorConfig:
    """The separator's layer sizes."""

    width: Size = 64  # of each band's hidden vector
    blocks: Size = 3  # The first makes the mask, and the others the filter.
    narrow: Size = 8  # Each band gives this many values to the layers across all bands,
    context: Size = 128  # and those are this wide.
    gate: bool = False  # A sigmoid scales the answer, and can silence a cell as no sum can.


@checked
class FusionConfig:
    """The layer sizes of the network that fuses an array's pairs."""

    width: Size = 64  # the convolutions along the azimuth
    recall: Size = 48  # each place's LSTM


@checked
class DistanceConfig:
    """The distance network's size."""

    width: Size = 192


@checked
class SuppressorConfig:
    """The echo suppressor's size."""

    width: Size = 32


@checked
class SpeechFilterConfig:
    """The speech filter's size."""

    width: Size = 160


@checked
class Card:
    """All that rebuilds a model, and where its weights came from."""

    backend: BackEnd
    frontend: FrontEndConfig
    version: int = FORMAT_VERSION
    licence: str = ""
    data: str = ""
    recipes: tuple[str, ...] = ()  # JSON of every training stage, seed included, oldest first
    selecttsl: SelectConfig = field(default_factory=SelectConfig)
    voting: VotingConfig = field(default_factory=VotingConfig)
    describer: DescriberConfig = field(default_factory=DescriberConfig)
    separator: SeparatorConfig = field(default_factory=SeparatorConfig)
    fusion: FusionConfig = field(default_factory=FusionConfig)
    distance: DistanceConfig = field(default_factory=DistanceConfig)
    sectors: SectorConfig = field(default_factory=SectorConfig)
    suppressor: SuppressorConfig = field(default_factory=SuppressorConfig)
    speech_filter: SpeechFilterConfig = field(default_factory=SpeechFilterConfig)


def read_card(path: Path) -> Card:
    """The card of a checkpoint, or an error that says why it is not one."""
    if not path.is_file():
        raise BiearError(f"The model {path} does not exist, or is not a file. {REMEDY}")
    if path.stat().st_size > MAX_BYTES:
        raise BiearError(f"The model {path} is over 500 MB, so it is not one of ours. {REMEDY}")
    try:
        with safe_open(path, "np") as file:
            values = json.loads((file.metadata() or {})["biear"])
        version = int(values["version"])
        if version <= FORMAT_VERSION:
            return build(Card, values)
    except (SafetensorError, OSError, KeyError, ValueError, TypeError) as error:
        raise BiearError(
            f"{path} is damaged, or is not a biear_ros checkpoint. {REMEDY}"
        ) from error
    raise BiearError(
        f"{path} has format version {version}, and this release reads up to {FORMAT_VERSION}. "
        "Upgrade biear_ros."
    )


def stored_generic_head(path: Path = DEFAULT_CHECKPOINT) -> Head:
    """The head that `generic` stands for, from a voting model's checkpoint."""
    try:
        with safe_open(path, "np") as file:
            responses = file.get_tensor("generic_head")
    except SafetensorError as error:
        raise BiearError(f"The weights in {path} do not fit its model. {REMEDY}") from error
    return _generic_head(responses.tobytes(), responses.dtype.str, responses.shape)


@lru_cache(maxsize=2)  # What is worked out for a head is kept by its identity.
def _generic_head(content: bytes, dtype: str, shape: tuple[int, ...]) -> Head:
    return Head(np.frombuffer(content, dtype).reshape(shape).copy(), "generic", generic=True)
