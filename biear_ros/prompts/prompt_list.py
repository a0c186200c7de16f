"""The prompts that the settings `prompt` and `prompts` give.

A ROS parameter cannot hold a list of mappings, so each entry of `prompts` is one line of text:

    a doorbell | cue=~/bell.wav | label=front door | threshold=0.7
"""

import re

from biear_ros.config import PROMPT_EXAMPLE, ListenerConfig
from biear_ros.errors import BiearError
from biear_ros.paths import user_path
from biear_ros.prompts.prompt import MAX_PROMPTS, Prompt, distinct, read_cue, tidy
from biear_ros.prompts.wording import AUDIO_FILE
from biear_ros.schema import build, checked

MAX_ENTRY_CHARACTERS = 5000
_OPTION = re.compile(r"(\w+)\s*=(.*)", re.DOTALL)
# A text or a label with one of these in it has most likely swallowed an option.
_STRAY_OPTION = re.compile(r"=|\b(cue|label|threshold)\s*:", re.IGNORECASE)
_QUOTES = ("''", '""', "\u201c\u201d", "\u2018\u2019")  # Word processors curl them.
_FORM = f'Write it as in "{PROMPT_EXAMPLE}".'


@checked
class _Entry:
    text: str = ""
    cue: str = ""  # The only option that may be repeated.
    label: str = ""
    threshold: float = 0.0


def listed_prompts(config: ListenerConfig) -> tuple[Prompt, ...]:
    """`prompt`, and then those of `prompts`. Their cues are read from their files."""
    # ROS cannot pass an empty list, so [""] stands for one.
    entries = tuple(dict.fromkeys(x.strip() for x in config.prompts if x.strip()))
    if len(entries) > MAX_PROMPTS:
        raise BiearError(f"The prompts are over the limit of {MAX_PROMPTS}. Remove some.")

    by_label: dict[str, Prompt] = {}
    for entry in entries:
        try:
            prompt = _prompt(entry)
        except BiearError as error:
            raise BiearError(f"In prompts, {entry[:200]!r}: {error}") from error
        if prompt.label in by_label:
            raise BiearError(
                f"Two entries of prompts have the label {prompt.label!r}. "
                "Remove one, give it another with `| label=NAME`, or put both cues in one entry."
            )
        by_label[prompt.label] = prompt
    first = [config.prompt] if config.prompt.strip() else []
    return distinct([*first, *by_label.values()])


def _prompt(line: str) -> Prompt:
    given, cues = _options(line)
    entry = build(_Entry, given)
    text, label = tidy(entry.text), tidy(entry.label)
    if _STRAY_OPTION.search(text) or _STRAY_OPTION.search(label):
        raise BiearError(f"Each option needs a | before it, and an = after its name. {_FORM}")
    if AUDIO_FILE.search(text):
        raise BiearError("A file is not a text. Put `cue=` before its path.")
    threshold = entry.threshold if "threshold" in given else None
    if not cues:
        return Prompt(text, label=label, threshold=threshold)
    paths = [user_path(cue).absolute() for cue in dict.fromkeys(cues)]
    return read_cue(*paths, text=text, label=label, threshold=threshold)


def _options(line: str) -> tuple[dict[str, str], list[str]]:
    """The parts of an entry by name, and all its cues. The part without a name is the text."""
    if len(line) > MAX_ENTRY_CHARACTERS:
        raise BiearError(f"It is over {MAX_ENTRY_CHARACTERS} characters long. {_FORM}")
    given: dict[str, str] = {}
    cues: list[str] = []
    for part in filter(None, map(str.strip, line.split("|"))):
        option = _OPTION.fullmatch(part)
        name, value = (option[1].lower(), option[2].strip()) if option else ("text", part)
        if name in given and name != "cue":
            hint = ", or an option that lacks its =" if name == "text" else ""
            raise BiearError(f"It has more than one {name}{hint}. {_FORM}")
        if not value:
            raise BiearError(f"{name} is empty. Give it a value, or leave it out.")
        given[name] = _unquoted(value)
        if name == "cue":
            cues.append(given[name])
    return given, cues


def _unquoted(value: str) -> str:
    quoted = len(value) > 2 and value[0] + value[-1] in _QUOTES
    return value[1:-1] if quoted else value
