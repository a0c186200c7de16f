"""The prompt engines beside two baselines, on SelectTSL's metrics and sweeps."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np
from tqdm import trange

from biear_ros import Listener, Track, Update
from biear_ros.evaluation.metrics import Score, Truth
from biear_ros.evaluation.ospa import ospa_t
from biear_ros.models.clap import Clap
from biear_ros.prompts.prompt import Prompt
from biear_ros.prompts.scorer import selecttsl_path
from biear_ros.prompts.selecttsl import SelectEngine
from biear_ros.tracking.association import assign
from biear_training.benchmark.prompted_scenes import PAIR, PromptedScene, Scenario, prompted_scene
from biear_training.benchmark.protocol import Case, Figures, Settings, Suite, by_method
from biear_training.benchmark.scenes import load
from biear_training.data import wordings

_REAL = Scenario("real", targets=(1,), classes="all")
_CUES = Scenario(cued=True, asked=("text", "front", "stretched", "other", "both"))
# Each with its share of the number of scenes.
SCENARIOS = {
    "room_1": (replace(_REAL, asked=("text", "wrong")), 1.0),
    "room_2": (replace(_REAL, interferers=2), 1.0),
    "room_absent": (replace(_REAL, targets=(0,)), 1.0),
    "room_unheard": (replace(_REAL, classes="unheard", asked=("text", "wrong")), 0.5),
    "paper": (Scenario(asked=("text", "wrong", "paraphrase")), 1.0),
    "held_out": (Scenario(classes="held_out", asked=("text", "wrong")), 0.5),
    "cues": (_CUES, 0.5),
    "random_cue": (Scenario(cued=True, asked=("text", "random")), 0.5),
    **{f"speed_{x}": (Scenario(target_speed=x), 0.3) for x in (5, 15, 50)},
    **{f"level_{x}": (Scenario(room=x), 0.3) for x in "ABC"},
    "moving_noise": (Scenario(interferer_speed=30), 0.3),
}
BANDS = (0.85, 0.7, 0.5)  # the paper's, of CLAP's similarity between paraphrase and caption
LINK_DEG = 15.0
Reports = list[dict[int, float]]


def suite(settings: Settings) -> Suite:
    """The size is a number of scenes."""
    contest = Contest(settings)
    return {
        name: Case(partial(contest.measure, x), share) for name, (x, share) in SCENARIOS.items()
    }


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

    def figures(self) -> Figures:
        """`false_target` is the share of the scenes without the sound that had a target."""
        return {
            "f1": self._wide.f1,
            "f1_5_deg": self._narrow.f1,
            "error_deg": self._wide.error,
            "mota": self._wide.mota,
            "mota_5_deg": self._narrow.mota,
            "ospa_t": float(np.mean(self._ospa or np.nan)),
            "false_target": float(np.mean(self._false or np.nan)),
        }


class Contest:
    """One listener for each engine and head hears all scenes, and is reset between them."""

    def __init__(self, settings: Settings) -> None:
        self._kit, self._engines, config = settings.kit, settings.engines, settings.listener
        self._listener = cache(
            lambda x, head: Listener(replace(config, prompt_engine=x, head=head))
        )
        self._alone = cache(lambda: SelectEngine(config.clap, load(PAIR), selecttsl_path(config)))
        self._clap = cache(lambda: Clap(config.clap))

    def measure(self, scenario: Scenario, count: int) -> Figures:
        """By method, and by way of asking."""
        marks: dict[str, Marks] = defaultdict(Marks)
        for number in trange(count, leave=False, disable=None):
            scene = prompted_scene(self._kit, scenario, number)
            for method, prompt, reports in self._answers(scene):
                name = f"{method}/{self._way(scene, prompt)}" if prompt else method
                marks[name].add(reports, scene.truths)
        return by_method(
            {x: marks[x].figures() | {"scenes": marks[x].scenes} for x in sorted(marks)}
        )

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
        yield "all_sources", None, _reports(sources)
        loudest = [sorted(tracks, key=lambda x: x.level_db)[-1:] for tracks in sources]
        yield "loudest_source", None, _reports(loudest)
        if "selecttsl" in self._engines and scene.head == PAIR:
            for prompt in scene.prompts:
                [peaks] = self._alone().peaks(scene.audio, [self._alone().encode(prompt)])
                yield "selecttsl_alone", prompt, linked([list(x) for x in peaks])

    def _way(self, scene: PromptedScene, prompt: Prompt) -> str:
        if prompt.label != "paraphrase":
            return prompt.label
        one, other = self._clap().texts([prompt.text, wordings.caption(scene.label)])
        band = next((f"from_{x}" for x in BANDS if one @ other >= x), f"below_{BANDS[-1]}")
        return f"paraphrase_{band}"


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
