"""Training scenes that are cut from a labelled recording."""

import numpy as np
import torch

from biear_ros.evaluation.truth import joined
from biear_ros.microphones.head import Head
from biear_ros.models.sectors import SECTOR_DEG, SECTORS
from biear_ros.units import ACTIVE_UPDATES, Array, wrap
from biear_training.data.feed import Batch, Plan, stacked
from biear_training.data.heads import description
from biear_training.data.labels import within
from biear_training.transfer.labelled import Labelled

MIXED_SHARE = 0.3  # This share of windows is mixed with another, to get more talkers at once.
SLOTS = 8
AUDIBLE_UPDATES = 3  # A sector model's source must sound in this many of the ten updates.
NO_DISTANCE = -100  # PyTorch's cross-entropy ignores this label.


class Windows:
    """With a `head`, windows have the voting model's labels, and else those of a sector model."""

    def __init__(self, source: Labelled, updates: int, head: Head | None, yaw: float) -> None:
        self._source, self._updates, self._head, self._yaw = source, updates, head, yaw

    def draw(self, rng: np.random.Generator) -> Plan:
        """Draw a window, and give it a random gain."""
        audio, rows = self._window(rng)
        if rng.random() < MIXED_SHARE:
            more, others = self._window(rng)
            others["id"] += rows["id"].max(initial=0) + 1
            apart = np.abs(wrap(rows["azimuth"][:, None] - others["azimuth"])).min(initial=180)
            if apart >= 20 and len({*rows["id"], *others["id"]}) <= 3:
                audio, rows = audio + more, joined([rows, others])
        sources = [rows[rows["id"] == x] for x in np.unique(rows["id"])]
        labels = self._for_votes(sources, self._head) if self._head else _for_sectors(sources)
        return {"audio": audio * np.float32(10 ** rng.uniform(-0.5, 0.3)), **labels}

    def render(self, plans: list[Plan], device: torch.device) -> Batch:
        """Stack the windows, which need no rendering."""
        return stacked(plans, device)

    def _window(self, rng: np.random.Generator) -> tuple[Array, Array]:
        start = int(rng.integers(len(self._source.blocks) - self._updates + 1))
        part = self._source.part(start, start + self._updates)
        rows = part.rows[part.rows["sounds"]]
        rows["azimuth"] = wrap(rows["azimuth"] - self._yaw)
        return np.concatenate(list(part.blocks), axis=1), rows

    def _for_votes(self, sources: list[Array], head: Head) -> Plan:
        """Label only where the sources are. A truth is too coarse to time each syllable."""
        azimuth, active = np.zeros((2, self._updates, SLOTS), np.float32)
        for slot, rows in enumerate(sources[:SLOTS]):
            path = np.unwrap(rows["azimuth"], period=360)
            azimuth[:, slot] = wrap(np.interp(np.arange(self._updates), rows["update"], path))
            active[rows["update"], slot] = 1
        table, traits = description(head)
        return {
            "azimuth": azimuth,
            "present": within(torch.from_numpy(active), ACTIVE_UPDATES).numpy(),
            "symmetric": np.array(head.symmetric),
            "table": table,
            "traits": traits,
        }


def _for_sectors(sources: list[Array]) -> Plan:
    present, position = np.zeros((2, SECTORS), np.float32)
    distance = np.zeros(SECTORS, np.int64)
    for rows in sorted(sources, key=len):
        if len(rows) >= AUDIBLE_UPDATES:
            middle = rows[len(rows) // 2]
            whole, part = divmod(round(float(middle["azimuth"]), 3) % 360 / SECTOR_DEG, 1)
            present[int(whole)], position[int(whole)] = 1, part
            distance[int(whole)] = middle["distance"] - 1 if middle["distance"] else NO_DISTANCE
    return {"present": present, "position": position, "distance": distance}
