"""Running a case's scenes through the listener, and through its peers."""

from dataclasses import replace

from tqdm import tqdm

from biear_ros import Listener, ListenerConfig
from biear_ros.evaluation.metrics import Score
from biear_training.benchmark.cases import Maker, scenes
from biear_training.benchmark.peers import PEERS, reports
from biear_training.benchmark.tally import Tally


def ours(maker: Maker, count: int, config: ListenerConfig) -> dict[str, float]:
    """Each scene is heard by a new listener."""
    tally = Tally()
    for scene in tqdm(scenes(maker, count), total=count, leave=False, disable=None):
        listener = Listener(replace(config, head=scene.head))
        tally.add(listener.push(scene.audio.T), scene.truths, scene.distances)
    return tally.figures()


def theirs(maker: Maker, count: int) -> list[dict[str, float]]:
    """The F1 of each of PEERS on the same scenes."""
    scores = {peer: {"f1": Score(), "folded_f1": Score(folded=True)} for peer in PEERS.values()}
    for scene in tqdm(scenes(maker, count), total=count, leave=False, disable=None):
        for peer, named in scores.items():
            said = reports(peer, scene)
            for score in named.values():
                score.add(said, scene.truths)
    return [{name: score.f1 for name, score in named.items()} for named in scores.values()]
