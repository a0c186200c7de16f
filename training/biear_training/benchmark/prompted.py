"""The prompt engines beside two baselines, on SelectTSL's metrics and sweeps."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from tqdm import trange

from biear_ros import Listener, ListenerConfig, Track, Update
from biear_ros.evaluation.metrics import Score, Truth
from biear_ros.evaluation.ospa import ospa_t
from biear_ros.models.clap import Clap
from biear_ros.prompts.prompt import Prompt
from biear_ros.prompts.scorer import selecttsl_path
from biear_ros.prompts.selecttsl import SelectEngine
from biear_ros.tracking.association import assign
from biear_training.benchmark.cases import load
from biear_training.benchmark.prompted_cases import PAIR, PromptedCases, PromptedScene, Setting
from biear_training.data import wordings

_REAL = Setting("real", targets=(1,), classes="all")
_CUES = Setting(cued=True, asked=("text", "front", "stretched", "other", "both"))
# Each with its share of the number of scenes.
CASES = {
    "room_1": (replace(_REAL, asked=("text", "wrong")), 1.0),
    "room_2": (replace(_REAL, interferers=2), 1.0),
    "room_absent": (replace(_REAL, targets=(0,)), 1.0),
    "room_unheard": (replace(_REAL, classes="unheard", asked=("text", "wrong")), 0.5),
    "paper": (Setting(asked=("text", "wrong", "paraphrase")), 1.0),
    "held_out": (Setting(classes="held_out", asked=("text", "wrong")), 0.5),
    "cues": (_CUES, 0.5),
    "random_cue": (Setting(cued=True, asked=("text", "random")), 0.5),
    **{f"speed_{x}": (Setting(target_speed=x), 0.3) for x in (5, 15, 50)},
    **{f"level_{x}": (Setting(room=x), 0.3) for x in "ABC"},
    "moving_noise": (Setting(interferer_speed=30), 0.3),
}
COLUMNS = ("F1 10°", "F1 5°", "Error", "MOTA* 10°", "MOTA* 5°", "OSPA-T", "False target")
PAPER = "The paper reports an error of 0.98° and MOTA* 0.92, with other data and far more compute."
BANDS = (0.85, 0.7, 0.5)  # the paper's, of CLAP's similarity between paraphrase and caption
LINK_DEG = 15.0
Reports = list[dict[int, float]]


class Marks:
    """Sums over the scenes of one row. Front and back are folded."""

    def __init__(self) -> None:
        self._wide, self._narrow = Score(folded=True), Score(folded=True, tolerance=5)
        self._ospa: list[float] = []
        self._false: list[bool] = []
        self.scenes = 0

    def add(self, reports: Reports, truths: Sequence[Truth]) -> None:
        """Take in a scene."""
        self.scenes += 1
        for score in (self._wide, self._narrow):
            score.add([list(x.values()) for x in reports], truths)
        self._ospa += ospa_t(reports, truths)
        if not truths:
            self._false.append(any(reports))

    def figures(self) -> list[float]:
        """As in COLUMNS. The last is the share of the scenes without the sound that had one."""
        wide, narrow = self._wide, self._narrow
        ospa, false = (float(np.mean(x or np.nan)) for x in (self._ospa, self._false))
        return [wide.f1, narrow.f1, wide.error, wide.mota, narrow.mota, ospa, false]


class Contest:
    """One listener for each engine and head hears all scenes, and is reset between them."""

    def __init__(
        self, cases: PromptedCases, config: ListenerConfig, engines: Sequence[str]
    ) -> None:
        self._cases, self._engines = cases, engines
        self._listener = cache(
            lambda x, head: Listener(replace(config, prompt_engine=x, head=head))
        )
        self._alone = cache(lambda: SelectEngine(config.clap, load(PAIR), selecttsl_path(config)))
        self._clap = cache(lambda: Clap(config.clap))

    def measure(self, setting: Setting, count: int) -> dict[tuple[str, str], Marks]:
        """By method, and by way of asking."""
        marks: dict[tuple[str, str], Marks] = defaultdict(Marks)
        for number in trange(count, leave=False, disable=None):
            scene = self._cases.scene(setting, number)
            for method, prompt, reports in self._answers(scene):
                marks[method, self._way(scene, prompt)].add(reports, scene.truths)
        return dict(sorted(marks.items()))

    def _answers(self, scene: PromptedScene) -> Iterator[tuple[str, Prompt | None, Reports]]:
        for engine in self._engines:
            listener = self._listener(engine, scene.head)
            listener.reset()
            listener.set_prompts(scene.prompts)
            updates = listener.push(scene.audio.T)
            for prompt in scene.prompts:
                found = [[x.source for x in u.targets if x.prompt == prompt.label] for u in updates]
                yield engine, prompt, _reports(found)
        sources = [_active(update) for update in updates]
        yield "all sources", None, _reports(sources)
        loudest = [sorted(tracks, key=lambda x: x.level_db)[-1:] for tracks in sources]
        yield "loudest source", None, _reports(loudest)
        if "selecttsl" in self._engines and scene.head == PAIR:
            for prompt in scene.prompts:
                peaks = self._alone().peaks(scene.audio, self._alone().encode(prompt))
                yield "selecttsl alone", prompt, linked([list(x) for x in peaks])

    def _way(self, scene: PromptedScene, prompt: Prompt | None) -> str:
        if prompt is None or prompt.label != "paraphrase":
            return prompt.label if prompt else "none"
        one, other = self._clap().texts([prompt.text, wordings.caption(scene.label)])
        band = next((f"from {x:.2f}" for x in BANDS if one @ other >= x), f"below {BANDS[-1]:.2f}")
        return f"paraphrase, {band}"


def _active(update: Update) -> list[Track]:
    return [track for track in (*update.speakers, *update.sounds) if track.active]


def _reports(found: Sequence[Sequence[Track]]) -> Reports:
    return [{x.id: x.azimuth_deg for x in tracks if x.active} for tracks in found]


def linked(peaks: Sequence[Sequence[float]]) -> Reports:
    """The model gives no ids, so a peak takes that of the nearest earlier one."""
    last: list[float] = []
    reports: Reports = []
    for azimuths in peaks:
        apart = np.abs(np.subtract.outer(azimuths, last))
        ids = dict(assign(np.where(apart <= LINK_DEG, apart, np.inf), unmatched=LINK_DEG))
        for index, azimuth in enumerate(azimuths):
            if index not in ids:
                ids[index] = len(last)
                last.append(azimuth)
            last[ids[index]] = azimuth
        reports.append({ids[index]: azimuth for index, azimuth in enumerate(azimuths)})
    return reports
