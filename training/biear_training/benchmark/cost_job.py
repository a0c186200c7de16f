"""The job whose cost is measured. It is also a script, which times any checkout on PYTHONPATH.

So it uses only what docs/interfaces.md has described since release afd4a65.
"""

import json
import sys
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from biear_ros import Listener, ListenerConfig

CHUNK_SAMPLES, UPDATE_SAMPLES = 160, 1600
WARM_UP_UPDATES = 10  # The networks' first runs belong to the start.


def started(settings: dict[str, Any], utterances: bool) -> Listener:
    """A listener with all its models loaded."""
    listener = Listener(ListenerConfig(**settings))
    listener.separate(utterances=utterances)
    return listener


def update_seconds(listener: Listener, audio: Any) -> Iterator[float]:
    """The processor time of each update of audio [samples, channels], in chunks of 10 ms."""
    for chunks in audio.reshape(-1, UPDATE_SAMPLES // CHUNK_SAMPLES, CHUNK_SAMPLES, audio.shape[1]):
        start = time.process_time()
        for chunk in chunks:
            listener.push(chunk)
        yield time.process_time() - start


if __name__ == "__main__":  # The first line is the job, and each further one names a turn's audio.
    job = json.loads(input())
    own = started(job["settings"], job["utterances"])
    for line in sys.stdin:
        print(json.dumps(list(update_seconds(own, np.load(json.loads(line))))), flush=True)
