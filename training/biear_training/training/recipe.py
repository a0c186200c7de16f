"""A recipe holds everything that decides a training run, except where its files are."""

from dataclasses import astuple, dataclass, field
from typing import Literal

from biear_ros.errors import BiearError
from biear_ros.models.card import (
    BASELINES,
    BY_SECTORS,
    BackEnd,
    DescriberConfig,
    DistanceConfig,
    FrontEndConfig,
    FusionConfig,
    SectorConfig,
    SeparatorConfig,
    VotingConfig,
)
from biear_ros.models.selecttsl.config import SelectConfig
from biear_training.data.prompted_config import PromptedConfig
from biear_training.data.sampler import MAX_SOURCES
from biear_training.data.scene_config import SceneConfig


@dataclass(frozen=True)
class VotingLoss:
    """The weight of each term of losses.voting_losses."""

    lateral: float = 3.0
    misses: float = 0.0  # This adds to `lateral` only where a source is, and so raises the recall.
    present: float = 6.0
    offset: float = 0.6
    spread: float = 0.05
    sounding: float = 0.4
    speech: float = 0.8
    distance: float = 0.4
    masks: float = 1.0


@dataclass(frozen=True)
class SeparatorLoss:
    """The weight of each term of separator_losses.separator_losses."""

    snr: float = 0.1
    magnitude: float = 0.15
    mask: float = 1.0
    log_spectrum: float = 0.0


@dataclass(frozen=True)
class Recipe:
    """docs/training.md explains each setting."""

    backend: BackEnd
    steps: int
    frontend: FrontEndConfig = field(default_factory=FrontEndConfig)
    scenes: SceneConfig = field(default_factory=SceneConfig)
    selecttsl: SelectConfig = field(default_factory=SelectConfig)
    voting: VotingConfig = field(default_factory=VotingConfig)
    voting_loss: VotingLoss = field(default_factory=VotingLoss)
    describer: DescriberConfig = field(default_factory=DescriberConfig)
    separator: SeparatorConfig = field(default_factory=SeparatorConfig)
    separator_loss: SeparatorLoss = field(default_factory=SeparatorLoss)
    fusion: FusionConfig = field(default_factory=FusionConfig)
    distance: DistanceConfig = field(default_factory=DistanceConfig)
    prompted: PromptedConfig = field(default_factory=PromptedConfig)  # SelectTSL and its baselines
    heads: tuple[str, ...] = ()  # `sectors` only: one head's SOFA files, within the data folder
    seed: int = 0
    batch: int = 16
    distinct_scenes: int = 0  # This is a fixed set's size. With 0, every scene is new.
    chunks: int = 1  # A scene is learned in this many steps, by truncated backpropagation in time.
    optimiser: Literal["adam", "muon"] = "adam"
    learning_rate: tuple[float, ...] = (1e-4,)  # the knots of a piecewise linear schedule
    warmup_steps: int = 0
    weight_decay: float = 0.0
    gradient_clip: float = 1.0
    device: Literal["auto", "cpu", "cuda"] = "auto"
    bfloat16: bool = False
    compile: bool = False
    validate_every: int = 500
    validation_scenes: int = 96
    patience: int = 0  # Training stops after this many validations without a gain, unless it is 0.
    non_commercial: bool = False
    licence: str = ""
    data: str = ""
    sectors: SectorConfig = field(default_factory=SectorConfig)

    def __post_init__(self) -> None:
        scenes = self.scenes
        counts = scenes.source_count_shares
        rules = {
            "steps, chunks and validate_every must be at least 1": (
                min(self.steps, self.chunks, self.validate_every) >= 1
            ),
            "batch must be from 1 to 4096, and validation_scenes from batch to 20000": (
                1 <= self.batch <= 4096 and self.batch <= self.validation_scenes <= 20_000
            ),
            "seed, learning_rate, warmup_steps and weight_decay cannot be negative": (
                min(self.seed, *self.learning_rate, self.warmup_steps, self.weight_decay) >= 0
            ),
            "patience cannot be negative, and distinct_scenes must be from 0 to 10 million": (
                self.patience >= 0 and 0 <= self.distinct_scenes <= 10_000_000
            ),
            "no weight of voting_loss can be negative": min(astuple(self.voting_loss)) >= 0,
            "no weight of separator_loss can be negative": min(astuple(self.separator_loss)) >= 0,
            "learning_rate needs a value": bool(self.learning_rate),
            "gradient_clip must be above 0": self.gradient_clip > 0,
            "scenes.seconds must be from 1 to 60, and divide into chunks of whole tenths": (
                1 <= scenes.seconds <= 60
                and round(scenes.seconds * 100) % (10 * self.chunks or 1) == 0
            ),
            f"scenes.source_count_shares needs 1 to {MAX_SOURCES + 1} shares, none negative": (
                0 < len(counts) <= MAX_SOURCES + 1 and min(counts) >= 0 and sum(counts) > 0
            ),
            "scenes.t60 must rise from at least 0.1 to at most 1.5": (
                0.1 <= scenes.t60[0] <= scenes.t60[1] <= 1.5
            ),
            "scenes.head_variants must be from 1 to 16": 1 <= scenes.head_variants <= 16,
            "scenes.pool must be from 8 to 200000": 8 <= scenes.pool <= 200_000,
            f"the back-end `{self.backend}` needs `heads`": (
                self.backend not in BY_SECTORS or bool(self.heads)
            ),
            "training the recognition needs a width in selecttsl.recogniser": (
                self.prompted.trains != "recognition" or self.selecttsl.recogniser > 0
            ),
            "only a baseline takes a prompted.input other than mix": (
                self.prompted.input == "mix" or self.backend in BASELINES
            ),
            "only the back-end `voting` takes `chunks`": self.backend == "voting"
            or self.chunks == 1,
            f"the back-end `{self.backend}` needs scenes that have sources": (
                self.backend not in ("describer", "separator", "distance") or sum(counts[1:]) > 0
            ),
        }
        for rule, kept in rules.items():
            if not kept:
                raise BiearError(f"In the recipe, {rule}.")
