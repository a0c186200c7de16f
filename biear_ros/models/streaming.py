"""Steps of a streaming network on ONNX Runtime, for one stream or for several at once."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from biear_ros.units import Array

State = dict[str, Array]
TOGETHER = 2  # Two streams in one batch cost a quarter less than one after the other.


class Call(NamedTuple):
    """One stream's next inputs, each with a batch of one, and its state."""

    inputs: Mapping[str, Array]
    state: State


class StreamingNetwork:
    """`together` is the same network's session for a batch of TOGETHER, if it has one."""

    def __init__(self, session: Any, together: Any = None) -> None:
        self._session, self._together = session, together
        states = [x for x in session.get_inputs() if x.name.startswith("state_")]
        self._shapes = {x.name: x.shape for x in states}
        self._batches: dict[str, tuple[list[Array], Array]] = {}

    def initial_state(self) -> State:
        """Every state starts at zero."""
        return {name: np.zeros(shape, np.float32) for name, shape in self._shapes.items()}

    def step(self, inputs: Mapping[str, Array], state: State) -> list[Array]:
        """The outputs, without their batch axis. This puts the next state into `state`."""
        results = self._session.run(None, {**inputs, **state})
        return self._answer(results, state)

    def steps(self, calls: Sequence[Call]) -> list[list[Array]]:
        """The same for several streams."""
        answers = []
        while self._together and len(calls) >= TOGETHER:
            batch, calls = calls[:TOGETHER], calls[TOGETHER:]
            feed = {x: self._batched(x, [y.inputs[x] for y in batch]) for x in batch[0].inputs}
            feed |= {x: np.concatenate([y.state[x] for y in batch]) for x in self._shapes}
            results = self._together.run(None, feed)
            for item, call in enumerate(batch):
                answers.append(self._answer([x[item : item + 1] for x in results], call.state))
        return answers + [self.step(*call) for call in calls]

    def _batched(self, name: str, items: list[Array]) -> Array:
        """An input that is the very same array in every step, as a head's table, is joined once."""
        before, batch = self._batches.get(name, ([], items[0]))
        if list(map(id, before)) != list(map(id, items)):
            batch = np.concatenate(items)
            self._batches[name] = (items, batch)
        return batch

    def _answer(self, results: list[Array], state: State) -> list[Array]:
        count = len(results) - len(self._shapes)
        state.update(zip(self._shapes, results[count:], strict=True))
        return [x[0] for x in results[:count]]
