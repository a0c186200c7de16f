"""SelectTSL's sizes and switches. The paper gives no sizes, so these are ours."""

from typing import Annotated, Literal

from pydantic import Field

from biear_ros.errors import BiearError
from biear_ros.schema import checked, within

SIZE, STEP = 512, 320  # the STFT's window and hop, in samples
BINS = SIZE // 2  # all but DC
CLAP_SIZE = 512
GUIDANCE = 512
ANGLES = 180  # There is one for each degree of lateral angle from -90 on, so front equals back.
MAX_TARGETS = 2
Size = Annotated[int, Field(multiple_of=4), within(4, 1024)]


@checked
class SelectConfig:
    """The switches from `fusion` to `count` are the paper's ablations, and default to its model."""

    embedding: Size = 192
    width: Size = 96
    blocks: Annotated[int, within(1, 16)] = 4
    chunk: Size = 20  # frames
    enhancer_channels: Size = 8
    estimator_width: Size = 64

    fusion: Literal["film", "concatenate"] = "film"  # how the prompt enters the extraction
    cross_attention: bool = True  # The prompt attends to the frames, in the extraction.
    eie_blocks: int = 2  # how many blocks give extraction-informed embeddings
    magnitude: Literal["target", "mixture"] = "target"  # whose magnitude the localiser sees
    cues: Literal["both", "ipd", "ild", "none"] = "both"  # interaural phase and level differences
    # These name the branches of the IPD enhancer. `angle` gives the bare phase difference instead.
    enhancer: Literal["full", "semantic", "acoustic", "none", "angle"] = "full"
    refinement_blocks: Annotated[int, within(0, 16)] = 2  # of the direction estimator
    # This part is left out of each of those blocks.
    refinement_without: Literal["nothing", "convolution", "excitation", "residual"] = "nothing"
    # This is how the head that counts the targets is joined to the one that finds directions.
    count: Literal["separate", "attention", "embedding", "none"] = "separate"
    wrap_around: bool = False  # The paper smooths across the two ends of the pair's axis.
    votes: bool = False  # This is our addition, which votes.py describes.
    compression: Literal["log", "none"] = "log"  # of magnitudes; the paper has none
    decoder: Literal["mask", "magnitude"] = "mask"  # The paper's gives the magnitude itself.
    # This is the width of our addition in recogniser.py. With 0 there is none.
    recogniser: Annotated[int, Field(multiple_of=4), within(0, 1024)] = 0
    clap_guide: Annotated[int, within(0, 1024)] = 0  # The same for the one in guide.py.

    @property
    def recognises(self) -> bool:
        """Whether it has either of the two."""
        return bool(self.recogniser or self.clap_guide)

    def __post_init__(self) -> None:
        if self.recogniser and self.clap_guide:
            raise BiearError("Set either selecttsl.recogniser or selecttsl.clap_guide to 0.")
        if not 0 <= self.eie_blocks <= self.blocks:
            raise BiearError("selecttsl.eie_blocks must be from 0 to selecttsl.blocks.")
