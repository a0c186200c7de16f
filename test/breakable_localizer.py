"""The real localizer, with parts that a test can break while it runs.

A part fails while the working folder has a file of its name. The file's text says how: `once`,
`always`, or `poisoned`, which is for good, but only in the object that is called first.
"""

import sys
from functools import wraps
from pathlib import Path

from biear_ros.listener import Listener
from biear_ros.nodes import localizer, markers
from biear_ros.nodes.audio_input import AudioInput
from biear_ros.nodes.localizer_diagnostics import LocalizerDiagnostics
from biear_ros.nodes.messages import MAKER
from biear_ros.nodes.sound_outputs import SoundOutputs
from biear_ros.separation.separator import SourceStream
from biear_ros.separation.stage import SeparationStage

PARTS = {
    Listener: ("__init__", "reset", "end_utterances", "set_prompts", "retune", "close"),
    SeparationStage: ("update",),
    SourceStream: ("call",),
    type(MAKER): ("speaker_array",),
    markers: ("markers",),
    AudioInput: ("read",),
    LocalizerDiagnostics: ("statuses",),
    SoundOutputs: ("await_delivery",),
}


def breakable(function, switch):
    poisoned = []

    @wraps(function)
    def call(first, *others, **options):
        how = switch.read_text() if switch.exists() else ""
        if how in ("once", "poisoned"):
            switch.write_text("")
        if how == "poisoned":
            poisoned.append(first)
        if how or any(first is x for x in poisoned):
            raise ZeroDivisionError(f"{switch} is broken")
        return function(first, *others, **options)

    return call


if __name__ == "__main__":
    for owner, names in PARTS.items():
        for name in names:
            setattr(owner, name, breakable(getattr(owner, name), Path(name)))
    sys.exit(localizer.main())
