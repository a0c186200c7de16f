"""Hearing for robots with two microphones. `__all__` is the library's whole public API."""

import importlib
import pkgutil
from typing import TYPE_CHECKING, Any

# In a ROS workspace, the generated `msg` and `srv` packages may live in another folder.
__path__ = pkgutil.extend_path(__path__, __name__)
__version__ = "0.1.0"
__all__ = [
    "BiearError",
    "Event",
    "Interruption",
    "Listener",
    "ListenerConfig",
    "Prompt",
    "Target",
    "Track",
    "Update",
    "Utterance",
    "Voice",
]

if TYPE_CHECKING:
    from biear_ros.config import ListenerConfig
    from biear_ros.errors import BiearError
    from biear_ros.listener import Listener
    from biear_ros.prompts.prompt import Prompt
    from biear_ros.types import Event, Interruption, Target, Track, Update, Utterance, Voice

_HOMES = {
    "BiearError": "errors",
    "Event": "types",
    "Interruption": "types",
    "Listener": "listener",
    "ListenerConfig": "config",
    "Prompt": "prompts.prompt",
    "Target": "types",
    "Track": "types",
    "Update": "types",
    "Utterance": "types",
    "Voice": "types",
}


def __getattr__(name: str) -> Any:
    # On first use, so that a program that only reads our messages needs none of our libraries.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
