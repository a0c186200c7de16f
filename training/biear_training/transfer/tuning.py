"""Fine-tuning a checkpoint on labelled audio, and scoring it before and after."""

import hashlib
from dataclasses import replace
from pathlib import Path
from typing import Any

from biear_ros.config import ListenerConfig
from biear_ros.evaluation.log import Log
from biear_ros.evaluation.progress import with_progress
from biear_ros.evaluation.scorecard import Scorecard
from biear_ros.evaluation.timeline import Moment
from biear_ros.listener import Listener
from biear_ros.models.card import read_card
from biear_ros.units import UPDATE_SECONDS
from biear_training.data.scene_config import SceneConfig
from biear_training.training.recipe import Recipe
from biear_training.transfer.labelled import Labelled

# For each back-end, these are a window's seconds, the batch size and the first learning rate.
SIZES = {"voting": (3.0, 6, 0.0003), "sectors": (1.0, 32, 0.0008)}


def recipe_for(
    start: Path, name: str, fit: Labelled, config: ListenerConfig, steps: int, seed: int
) -> Recipe:
    """The fine-tuning recipe. It holds a hash of all inputs, so a run resumes only with those."""
    card = read_card(start)
    seconds, batch, rate = SIZES[card.backend]
    digest = hashlib.sha256(start.read_bytes() + fit.rows.tobytes())
    digest.update(repr((config.head, config.mounting_yaw_deg)).encode())
    digest.update(fit.blocks.data)
    return Recipe(
        card.backend,
        steps,
        card.frontend,
        SceneConfig(seconds=seconds),
        voting=card.voting,
        sectors=card.sectors,
        heads=(name,),
        seed=seed,
        batch=batch,
        optimiser="muon",
        learning_rate=(rate, 0.0),
        warmup_steps=10,
        gradient_clip=0.3,
        validate_every=max(steps // 5, 1),
        validation_scenes=8 * batch,
        licence=card.licence,
        data=f"{card.data} Then {name} ({digest.hexdigest()[:12]}).".strip(),
    )


def scored(model: Path, part: Labelled, config: ListenerConfig) -> dict[str, Any]:
    """Score a checkpoint on labelled audio, as biear evaluate would."""
    listener, heard = Listener(replace(config, model=str(model), channels=(), prompt="")), Log()
    updates = len(part.blocks)
    blocks = ((Moment(n * UPDATE_SECONDS, 0, 0), x) for n, x in enumerate(part.blocks, 1))
    for moment, block in with_progress(blocks, updates * UPDATE_SECONDS):
        heard.add(moment, *listener.push(block.T))
    return Scorecard(heard.speakers.table, part.rows, updates, config.mounting_yaw_deg).figures()
