"""SelectTSL's sizes and switches. The paper gives no sizes, so these are ours."""

from dataclasses import dataclass
from typing import Literal

from biear_ros.errors import BiearError

SIZE, STEP = 512, 320  # the STFT's window and hop, in samples
BINS = SIZE // 2  # all but DC
CLAP_SIZE = 512
GUIDANCE = 512
ANGLES = 180  # There is one for each degree of lateral angle from -90 on, so front equals back.
MAX_TARGETS = 2


@dataclass(frozen=True)
class SelectConfig:
    """docs/training.md names the paper's value of each switch, and its ablations."""

    embedding: int = 192
    width: int = 96
    blocks: int = 4
    chunk: int = 20  # frames
    enhancer_channels: int = 8
    estimator_width: int = 64

    fusion: Literal["film", "concatenate"] = "film"
    cross_attention: bool = True
    eie_blocks: int = 2
    magnitude: Literal["target", "mixture"] = "target"
    cues: Literal["both", "ipd", "ild", "none"] = "both"
    enhancer: Literal["full", "semantic", "acoustic", "none", "angle"] = "full"
    refinement_blocks: int = 2
    refinement_without: Literal["nothing", "convolution", "excitation", "residual"] = "nothing"
    count: Literal["separate", "attention", "embedding", "none"] = "separate"
    wrap_around: bool = False  # The paper smooths across the two ends of the pair's axis.
    votes: bool = False  # This is our addition, which votes.py describes.
    compression: Literal["log", "none"] = "log"  # of magnitudes; the paper has none
    decoder: Literal["mask", "magnitude"] = "mask"  # The paper's gives the magnitude itself.
    recogniser: int = 0  # This is the width of our addition in recogniser.py. With 0 there is none.

    def __post_init__(self) -> None:
        sizes = (self.embedding, self.width, self.chunk, self.enhancer_channels)
        if not all(4 <= x <= 1024 and x % 4 == 0 for x in (*sizes, self.estimator_width)):
            raise BiearError("The sizes under selecttsl must be multiples of 4, up to 1024.")
        if not (0 <= self.eie_blocks <= self.blocks and 1 <= self.blocks <= 16):
            raise BiearError("selecttsl.blocks must be from 1 to 16, and eie_blocks at most that.")
        if not (0 <= self.recogniser <= 1024 and self.recogniser % 4 == 0):
            raise BiearError("selecttsl.recogniser must be a multiple of 4, from 0 to 1024.")
        if not 0 <= self.refinement_blocks <= 16:
            raise BiearError("selecttsl.refinement_blocks must be from 0 to 16.")
