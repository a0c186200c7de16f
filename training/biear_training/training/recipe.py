"""A recipe holds everything that decides a training run, except where its files are."""

from dataclasses import field
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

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
    SpeechFilterConfig,
    SuppressorConfig,
    VotingConfig,
)
from biear_ros.models.selecttsl.config import SelectConfig
from biear_ros.schema import checked, within
from biear_training.data.prompted_config import PromptedConfig
from biear_training.data.scene_config import SceneConfig
from biear_training.data.scene_plan import MAX_SOURCES


@checked
class VotingLoss:
    """The weight of each term of losses.voting_losses."""

    lateral: NonNegativeFloat = 3.0
    misses: NonNegativeFloat = 0.0  # adds to `lateral` where a source is, to raise the recall
    present: NonNegativeFloat = 6.0
    offset: NonNegativeFloat = 0.6
    spread: NonNegativeFloat = 0.05
    sounding: NonNegativeFloat = 0.4
    speech: NonNegativeFloat = 0.8
    masks: NonNegativeFloat = 1.0


def _without_distance(weights: Any) -> Any:
    """Stored recipes and resume files may weigh a distance loss, which the model no longer has."""
    if isinstance(weights, dict):
        return {name: weight for name, weight in weights.items() if name != "distance"}
    return weights


@checked
class SeparatorLoss:
    """The weight of each term of separator_losses.separator_losses."""

    snr: NonNegativeFloat = 0.1
    magnitude: NonNegativeFloat = 0.15
    mask: NonNegativeFloat = 1.0
    log_spectrum: NonNegativeFloat = 0.0


@checked
class Recipe:
    """A setting that is named after a back-end has its variants and layer sizes, from card.py."""

    backend: BackEnd  # one of our models, or a study's baseline
    steps: PositiveInt
    frontend: FrontEndConfig = field(default_factory=FrontEndConfig)  # the adaptive filters
    scenes: SceneConfig = field(default_factory=SceneConfig)  # what the scenes are made of
    selecttsl: SelectConfig = field(default_factory=SelectConfig)
    voting: VotingConfig = field(default_factory=VotingConfig)
    voting_loss: Annotated[VotingLoss, BeforeValidator(_without_distance)] = VotingLoss()
    describer: DescriberConfig = field(default_factory=DescriberConfig)
    separator: SeparatorConfig = field(default_factory=SeparatorConfig)
    separator_loss: SeparatorLoss = field(default_factory=SeparatorLoss)
    fusion: FusionConfig = field(default_factory=FusionConfig)
    distance: DistanceConfig = field(default_factory=DistanceConfig)
    prompted: PromptedConfig = field(default_factory=PromptedConfig)  # SelectTSL and its baselines
    heads: tuple[str, ...] = ()  # `sectors` and its baselines: one head's SOFA files, within DATA
    seed: NonNegativeInt = 0  # It decides the first weights and every scene.
    batch: Annotated[int, within(1, 4096)] = 16
    # This is the size of a fixed set. With 0, every scene is new.
    distinct_scenes: Annotated[int, within(0, 10_000_000)] = 0
    chunks: PositiveInt = 1  # the steps of truncated backpropagation in time through one scene
    optimiser: Literal["adam", "muon"] = "adam"
    # These are the rates at evenly spaced steps, with straight lines between.
    learning_rate: tuple[NonNegativeFloat, ...] = (1e-4,)
    warmup_steps: NonNegativeInt = 0
    weight_decay: NonNegativeFloat = 0.0
    gradient_clip: PositiveFloat = 1.0
    device: Literal["auto", "cpu", "cuda"] = "auto"
    bfloat16: bool = False  # mixed precision
    compile: bool = False  # Compiled code needs a C++ compiler.
    validate_every: PositiveInt = 500  # steps
    validation_scenes: Annotated[int, within(1, 20_000)] = 96  # a fixed set, from `val`
    patience: NonNegativeInt = 0  # validations without a gain that end training; 0 is no limit
    non_commercial: bool = False  # Also train on rows whose licence has -NC.
    licence: str = ""  # This and `data` are text for the checkpoint's card.
    data: str = ""
    sectors: SectorConfig = field(default_factory=SectorConfig)
    suppressor: SuppressorConfig = field(default_factory=SuppressorConfig)
    speech_filter: SpeechFilterConfig = field(default_factory=SpeechFilterConfig)

    def __post_init__(self) -> None:
        scenes = self.scenes
        counts = scenes.source_count_shares
        rules = {
            "validation_scenes must be at least batch": self.batch <= self.validation_scenes,
            "learning_rate needs a value": bool(self.learning_rate),
            "scenes.seconds must be from 1 to 60, and divide into chunks of whole tenths": (
                1 <= scenes.seconds <= 60 and round(scenes.seconds * 100) % (10 * self.chunks) == 0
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
            "training the recognition needs a width in selecttsl.recogniser or clap_guide": (
                self.prompted.trains != "recognition" or self.selecttsl.recognises
            ),
            "training the guide needs a prompted.pool": (
                self.prompted.trains != "recognition"
                or not self.selecttsl.clap_guide
                or self.prompted.pool > 0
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
