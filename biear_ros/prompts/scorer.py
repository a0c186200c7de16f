"""An engine with its prompts. Nothing heavy is imported before the first prompt."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from biear_ros.config import ListenerConfig
from biear_ros.microphones.head import Head
from biear_ros.models.card import SELECTTSL_CHECKPOINT
from biear_ros.models.clap_files import not_installed
from biear_ros.paths import user_path
from biear_ros.prompts.prompt import Prompt
from biear_ros.prompts.segment import PromptEngine, Segment
from biear_ros.prompts.wording import warnings

if TYPE_CHECKING:
    from biear_ros.models.clap import Clap

Request = tuple[Prompt, ...] | Segment


@dataclass(frozen=True)
class _Loaded:
    engine: PromptEngine
    clap: "Clap"
    templates: tuple[str, ...]  # the forms in which the engine gives a prompt's text to CLAP


@dataclass(frozen=True)
class Prepared:
    """What the listener must know of prompts that are ready."""

    warning: str = ""
    about_voices: bool = True  # Unless one is, plain speech need not be scored.


class Scorer:
    """It answers prompts with a Prepared, and a segment as PromptEngine.score does."""

    def __init__(self, config: ListenerConfig, head: Head) -> None:
        self._config, self._head = config, head
        self._loaded: _Loaded | None = None
        self._known: dict[tuple[str | bytes, ...], Any] = {}
        self._encoded: list[Any] = []

    def __call__(self, request: Request) -> Any:
        loaded = self._loaded = self._loaded or _load(self._config, self._head)
        if not isinstance(request, tuple):
            return loaded.engine.score(request, self._encoded)
        self._encode(loaded, request)
        warning = " ".join([loaded.engine.warning, *warnings(request)]).strip()
        return Prepared(warning, any(map(loaded.engine.is_about_voices, self._encoded)))

    def _encode(self, loaded: _Loaded, prompts: tuple[Prompt, ...]) -> None:
        """The new prompts' texts take one pass of CLAP's text encoder together."""
        keys = [x.meaning for x in prompts]
        new = {key: x for key, x in zip(keys, prompts, strict=True) if key not in self._known}
        texts = [form.format(x.text) for x in new.values() if x.text for form in loaded.templates]
        with loaded.clap.reading(texts):
            known = self._known | {key: loaded.engine.encode(x) for key, x in new.items()}
        self._known = {key: known[key] for key in keys}
        self._encoded = [known[key] for key in keys]


def _load(config: ListenerConfig, head: Head) -> _Loaded:
    if config.prompt_engine == "selecttsl":
        try:
            from biear_ros.prompts.selecttsl import SelectEngine
        except ModuleNotFoundError as error:
            raise not_installed(error) from error
        engine = SelectEngine(config.clap, head, selecttsl_path(config), config.threads)
        return _Loaded(engine, engine.clap, ("{}",))

    from biear_ros.models.clap import Clap
    from biear_ros.prompts.open_vocabulary import OpenVocabulary
    from biear_ros.prompts.vocabulary import TEMPLATES

    clap = Clap(config.clap, config.threads)
    return _Loaded(OpenVocabulary(clap), clap, TEMPLATES)


def selecttsl_path(config: ListenerConfig) -> Path:
    """The checkpoint that the setting `selecttsl` names."""
    named = config.selecttsl
    return SELECTTSL_CHECKPOINT if named == "default" else user_path(named)
