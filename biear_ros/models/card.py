"""What a checkpoint says about itself. Reading that needs no PyTorch.

A checkpoint is a safetensors file whose metadata has one entry, `biear`, holding a Card as JSON.
"""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from safetensors import SafetensorError, safe_open

from biear_ros.errors import BiearError
from biear_ros.models.selecttsl.config import SelectConfig
from biear_ros.schema import build

FORMAT_VERSION = 1
MAX_BYTES = 500_000_000
DEFAULT_CHECKPOINT = Path(__file__).parent.parent / "weights" / "default.safetensors"
DESCRIBER_CHECKPOINT = DEFAULT_CHECKPOINT.with_stem("describer")
SELECTTSL_CHECKPOINT = DEFAULT_CHECKPOINT.with_stem("selecttsl")
REMEDY = "Use a .safetensors file written by biear-train, or the model `default`."

BackEnd = Literal["voting", "sectors", "describer", "selecttsl", "deepear", "auralnet"]
BASELINES = ("deepear", "auralnet")  # defined in biear_training
BY_SECTORS = ("sectors", *BASELINES)


@dataclass(frozen=True)
class FrontEndConfig:
    """The paper's variants, and two readings of it that its equations leave out."""

    controller: Literal["none", "single", "dual"] = "dual"
    control: Literal["absolute", "relative"] = "relative"
    levels: Literal["complex", "magnitudes"] = "complex"  # |Σ W X| as in Eq. 1, or Σ W |X|
    unit_area: bool = False  # a higher Q then raises the gain, as the paper's text has it


@dataclass(frozen=True)
class Card:
    """All that rebuilds a model, and where its weights came from."""

    backend: BackEnd
    frontend: FrontEndConfig
    version: int = FORMAT_VERSION
    licence: str = ""
    data: str = ""
    recipes: tuple[str, ...] = ()  # JSON of every training stage, seed included, oldest first
    selecttsl: SelectConfig = field(default_factory=SelectConfig)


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
