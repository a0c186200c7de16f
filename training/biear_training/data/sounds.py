"""The labelled sounds that prompts name, and CLAP's embeddings of them, cached on disk."""

import hashlib
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

import numpy as np
from tqdm import tqdm

from biear_ros.errors import BiearError
from biear_ros.files import atomic
from biear_ros.models.clap import Clap, unit
from biear_ros.units import SAMPLE_RATE, Array
from biear_training.data import wordings
from biear_training.data.corpus import Corpus
from biear_training.data.prompted_config import PromptedConfig

CUE_SAMPLES = SAMPLE_RATE  # a clip's first second
VOICES = 48
# Two labels are unrelated below this cosine of their texts' embeddings, and synonyms above that.
UNRELATED, SYNONYMS = 0.55, 0.85
Clips = dict[str, list[Array]]


def labelled(corpus: Corpus, leave_out: Collection[str] = ()) -> Clips:
    """The split's events by label, and some of its utterances as the class `speech`."""
    speech = corpus.rows("speech")
    voices = [{**row, "label": wordings.SPEECH} for row in speech[:: len(speech) // VOICES + 1]]
    rows = _labelled_rows(corpus, "events") + voices
    clips = _decoded(corpus, [row for row in rows if row["label"] not in leave_out])
    if len(clips) < 2:
        raise BiearError(f"The split {corpus.split!r} needs sounds of two classes. Add some.")
    return clips


def _labelled_rows(corpus: Corpus, table: str) -> list[dict[str, str]]:
    rows = corpus.rows(table)
    if not all(row.get("label") for row in rows):
        raise BiearError(f"Every row of {corpus.folder / table}.csv needs a label. Add them.")
    return rows


def _decoded(corpus: Corpus, rows: list[dict[str, str]]) -> Clips:
    clips: Clips = {}
    for row in tqdm(rows, f"Decoding {corpus.split} sounds", leave=False, disable=None):
        if len(clip := corpus.decode(row)[: 5 * SAMPLE_RATE]):
            clips.setdefault(row["label"], []).append(clip)
    return clips


@dataclass(frozen=True)
class Vectors:
    """A label's embeddings: of each training wording, each clip's cue, and each whole clip."""

    texts: dict[str, Array]
    cues: dict[str, Array]
    wholes: dict[str, Array] = field(default_factory=dict)


def vectors(corpus: Corpus, clips: Clips, clap: str) -> Vectors:
    """Embed the wordings and the clips. CLAP is loaded only if the cache lacks them."""
    texts = {label: wordings.for_training(label) for label in clips}
    paths = {}
    for label, own in clips.items():
        key = hashlib.sha256(repr((clap, texts[label])).encode() + np.concatenate(own).tobytes())
        paths[label] = corpus.cache / "clap" / f"{key.hexdigest()[:12]}.npy"
    if missing := [label for label in clips if not paths[label].exists()]:
        model = Clap(clap)
        with model.reading([text for label in missing for text in texts[label]]):
            for label in tqdm(missing, "CLAP", leave=False, disable=None):
                with atomic(paths[label]) as scratch:
                    np.save(scratch, _embedded(model, texts[label], clips[label]))
    found = Vectors({}, {})
    for label, path in paths.items():
        written, heard = np.split(np.load(path), [len(texts[label])])
        found.texts[label], found.cues[label], found.wholes[label] = written, *np.split(heard, 2)
    return found


def _embedded(model: Clap, texts: list[str], clips: list[Array]) -> Array:
    cues = [model.sound(clip[:CUE_SAMPLES]) for clip in clips]
    wholes = [
        model.sound(clip) if len(clip) > CUE_SAMPLES else cue
        for clip, cue in zip(clips, cues, strict=True)
    ]
    return np.vstack([model.texts(texts), cues, wholes])


Embed = Callable[[Corpus, Clips, str], Vectors]


class Library:
    """The sounds of one split, by label. Only training takes any beyond events.csv."""

    def __init__(self, config: PromptedConfig, corpus: Corpus, embed: Embed = vectors) -> None:
        self.corpus = corpus
        self.clips = labelled(corpus, config.held_out)
        self._classes = set(self.clips)
        shares = dict.fromkeys(self.clips, (1 - config.more_sounds_share) / len(self.clips))
        if config.more_sounds_share and corpus.split == "train":
            rows = _labelled_rows(corpus, "sounds")
            if corpus.non_commercial and (corpus.folder / "household.csv").exists():
                rows += _labelled_rows(corpus, "household")
            kept = [x for x in rows if not wordings.is_like_any(x["label"], config.held_out)]
            more = _decoded(corpus, kept)
            # A kind with many clips is drawn more often, but not in proportion.
            total = sum(len(own) ** 0.5 for own in more.values())
            for label, own in more.items():
                self.clips[label] = self.clips.get(label, []) + own
                share = config.more_sounds_share * len(own) ** 0.5 / total
                shares[label] = shares.get(label, 0) + share
        self.vectors = embed(corpus, self.clips, config.clap)
        self._labels, self._shares = list(shares), np.array(list(shares.values())) + 1e-9
        texts = np.stack([self.vectors.texts[label].mean(axis=0) for label in shares])
        self._meanings = dict(zip(shares, unit(texts - texts.mean(axis=0)), strict=True))
        wholes = self.vectors.wholes or self.vectors.cues
        self._typical = np.mean([own.mean(axis=0) for own in wholes.values()], axis=0)

    def shuffled(self, rng: np.random.Generator) -> list[str]:
        """All labels, as they come when each is drawn by its share and not put back."""
        waits = rng.exponential(1 / self._shares)
        return [self._labels[index] for index in np.argsort(waits)]

    def clip(self, rng: np.random.Generator, label: str, pick: int) -> Array:
        """That clip of the label. For speech it is any utterance."""
        if label == wordings.SPEECH:
            return self.corpus.speech[rng.integers(len(self.corpus.speech))]
        return self.clips[label][pick]

    def whole(self, label: str, pick: int) -> Array:
        """How CLAP's embedding of that clip differs from a typical one."""
        return (self.vectors.wholes or self.vectors.cues)[label][pick] - self._typical

    def kinship(self, some: Sequence[str], others: Sequence[str]) -> Array:
        """How far each of some labels means each of the others, from 0 to 1.

        The classes of events.csv exclude each other, however alike their names are.
        """
        one, other = (np.stack([self._meanings[x] for x in labels]) for labels in (some, others))
        rivals = [[x != y and {x, y} <= self._classes for y in others] for x in some]
        return np.where(rivals, 0, np.interp(one @ other.T, (UNRELATED, SYNONYMS), (0, 1)))
