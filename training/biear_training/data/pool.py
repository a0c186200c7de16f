"""A pool of examples that cost far more to make than to learn from, kept on disk.

All workers and processes of a run share it through the system's file cache, and a run that is
resumed finds it made.
"""

import hashlib
from collections.abc import Callable

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save_file

from biear_ros.files import atomic
from biear_training.data.corpus import Corpus
from biear_training.data.feed import Plan

PER_FOLDER = 250  # Each write looks through its folder for what a killed run has left.


class Pool:
    """`make` gives the examples of one entry. `recipe` is all else that decides them."""

    def __init__(
        self, corpus: Corpus, recipe: object, size: int, make: Callable[[int], list[Plan]]
    ) -> None:
        origin = (corpus.folder.resolve(), corpus.split, corpus.non_commercial, recipe)
        key = hashlib.sha256(repr(origin).encode()).hexdigest()[:12]
        self._folder, self._size, self._make = corpus.cache / f"pool-{key}", size, make

    def draw(self, rng: np.random.Generator) -> Plan:
        """A random example of a random entry."""
        while True:
            with safe_open(self.entry(int(rng.integers(self._size))), "np") as file:
                if count := int(file.metadata()["examples"]):
                    index = int(rng.integers(count))
                    names = file.keys()
                    return {name: file.get_slice(name)[index : index + 1][0] for name in names}

    def entry(self, number: int) -> str:
        """The path of an entry's file, which is written if it is not there yet."""
        path = self._folder / str(number // PER_FOLDER) / f"{number}.safetensors"
        if not path.exists():
            examples = self._make(number)
            names = examples[0] if examples else ()
            stacked = {name: np.stack([x[name] for x in examples]) for name in names}
            with atomic(path) as scratch:
                save_file(stacked, scratch, {"examples": str(len(examples))})
        return str(path)
