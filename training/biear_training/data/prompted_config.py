"""What SelectTSL learns from."""

from typing import Literal

from biear_ros.config import CLAP_HUB_NAME
from biear_ros.errors import BiearError
from biear_ros.schema import checked
from biear_training.data import wordings


@checked
class PromptedConfig:
    """A share is the probability that something has the trait."""

    head: str = "pair:0.2"  # This is written like the listener's setting `head`.
    rooms: Literal["paper", "any"] = "paper"  # 4 x 4 x 2 m with T60 0.2 s, or the localiser's
    seconds: float = 3.2
    pair_share: float = 0.25  # two sources of the first class
    third_class_share: float = 0.2
    moving_share: float = 0.5
    absent_share: float = 0.2  # of prompts
    cue_shares: tuple[float, float, float] = (0.6, 0.2, 0.2)  # text only, audio only, both
    held_out: tuple[str, ...] = wordings.HELD_OUT
    clap: str = CLAP_HUB_NAME
    trains: Literal["all", "extraction", "localisation", "recognition"] = "all"
    si_snr: Literal["floored", "exact"] = "floored"  # The paper's is exact.
    label_width_deg: float = 5.0  # With 0, a target's label is one bin, as in the paper.
    more_sounds_share: float = 0.0  # of the sources, from sounds.csv and any household.csv
    prompts: bool = True  # If it is false, the model is told nothing of its target.
    input: Literal["mix", "selected", "clean"] = "mix"  # of a baseline; `selected` is Sel-Joint
    pool: int = 0  # This many training scenes are rendered once and kept. With 0, each is new.
    banked_rooms: int = 0  # This many rooms are simulated once and kept. With 0, each is new.

    def __post_init__(self) -> None:
        if not (1 <= self.seconds <= 20 and round(self.seconds * 100) % 10 == 0):
            raise BiearError("prompted.seconds must be from 1 to 20, in whole tenths.")
        if not 0 <= self.label_width_deg <= 45:
            raise BiearError("prompted.label_width_deg must be from 0 to 45.")
        if not 0 <= self.pool <= 200_000:
            raise BiearError("prompted.pool must be from 0 to 200000.")
        if not 0 <= self.banked_rooms <= 1000:
            raise BiearError("prompted.banked_rooms must be from 0 to 1000.")
        shares = [value for name, value in vars(self).items() if name.endswith("_share")]
        if not (all(0 <= x <= 1 for x in (*shares, *self.cue_shares)) and any(self.cue_shares)):
            raise BiearError("The shares under prompted must be from 0 to 1, and a cue needs one.")
