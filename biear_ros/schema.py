"""Typed dataclasses from what users write in YAML, with errors that name the key."""

import difflib
import math
from collections.abc import Mapping
from dataclasses import MISSING, fields, is_dataclass
from pathlib import Path
from typing import IO, Annotated, Any, Literal, TypeVar, get_args, get_origin, get_type_hints

import yaml

from biear_ros.errors import BiearError

MAX_YAML_BYTES = 1_000_000
_KINDS = {
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    str: 'one text in "quotes"',
}
# This marks a text that may be an id, since YAML and `ros2 param set` make a number of a bare 3.
OR_WHOLE_NUMBER = "or a whole number"
_TEXT_TAG = "tag:yaml.org,2002:str"
T = TypeVar("T")


class _Loader(yaml.SafeLoader):
    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        """PyYAML hands a scalar to `int` and the like, whose errors would not name its line."""
        try:
            value = super().construct_object(node, deep)
            if isinstance(value, int):
                float(value)  # A number that overflows here is too long even for a message.
        except (ValueError, ArithmeticError, LookupError) as error:
            problem = f"this is no valid {node.tag.rpartition(':')[-1]}; put a text in quotes"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark) from error
        return value

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = [key.value for key, _ in node.value if isinstance(key, yaml.ScalarNode)]
        if len(set(keys)) < len(keys):
            twice = next(key for index, key in enumerate(keys) if key in keys[:index])
            raise yaml.YAMLError(f"{twice} is set twice")
        return super().construct_mapping(node, deep)


# No setting is a date, and ROS too takes `room: 2026-02-28` for a text.
_Loader.add_constructor("tag:yaml.org,2002:timestamp", _Loader.yaml_constructors[_TEXT_TAG])


def parse_yaml(source: str | IO[bytes], loader: Any = _Loader) -> Any:
    """What a YAML document holds. Every fault in the document is a YAMLError."""
    try:
        return yaml.load(source, loader)
    except (yaml.YAMLError, OSError):
        raise
    except Exception as error:  # PyYAML passes on many, such as from `chr` for a bad escape.
        raise yaml.YAMLError(error) from error


def read_yaml(path: Path) -> dict[Any, Any]:
    """The mapping in a YAML file."""
    try:
        if path.stat().st_size > MAX_YAML_BYTES:
            raise BiearError(
                f"{path} is over 1 MB, so it is not a file of settings. Check the path."
            )
        with path.open("rb") as file:
            content = parse_yaml(file)
    except OSError as error:
        raise BiearError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except yaml.YAMLError as error:
        reason = " ".join(str(error).split())
        raise BiearError(f"{path} is not valid YAML in UTF-8: {reason}") from error
    if not isinstance(content, dict):
        raise BiearError(f"{path} must hold lines of the form `name: value`.")
    return content


def build(cls: type[T], values: Any, prefix: str = "") -> T:
    """An instance of a dataclass from a mapping with no unknown, missing or mistyped key."""
    if not isinstance(values, Mapping):
        raise BiearError(f"{prefix.rstrip('.')} must hold lines of the form `name: value`.")
    hints = get_type_hints(cls, include_extras=True)
    for key in values:
        if key not in hints:
            raise BiearError(no_such_setting(cls, str(key), prefix))
    for field in fields(cls):  # type: ignore[arg-type]
        if field.name not in values and field.default is field.default_factory is MISSING:
            raise BiearError(f"The setting {prefix}{field.name} is missing. Add it.")
    return cls(**{key: _convert(hints[key], value, prefix + key) for key, value in values.items()})


def no_such_setting(cls: type[Any], key: str, prefix: str = "") -> str:
    """The error message for a key that the dataclass does not have."""
    known = [field.name for field in fields(cls)]
    close = difflib.get_close_matches(key, known, n=1)
    advice = f"Did you mean {close[0]}?" if close else f"Known: {', '.join(known)}."
    return f"There is no setting {prefix}{key}. {advice}"


def _convert(hint: Any, value: Any, name: str) -> Any:
    if isinstance(hint, type) and is_dataclass(hint):
        return build(hint, value, name + ".")
    if isinstance(value, str) and "\0" in value:
        raise BiearError(f'{name} holds a NUL character. In "quotes", write a backslash twice.')
    if hint == Annotated[str, OR_WHOLE_NUMBER]:
        if type(value) not in (str, int):
            raise BiearError(f"{name} must be {_KINDS[str]} or {_KINDS[int]}, not {value!r}.")
        return str(value)
    options = get_args(hint)
    if type(None) in options:
        return None if value is None else _convert(options[0], value, name)
    if get_origin(hint) is Literal:
        if (word := str(value).lower()) not in options:
            raise BiearError(f"{name} must be one of {', '.join(options)}, not {value!r}.")
        return word
    if get_origin(hint) is tuple:
        if not isinstance(value, list | tuple) or (
            ... not in options and len(value) != len(options)
        ):
            count = "" if ... in options else f" of {len(options)} values"
            raise BiearError(f"{name} must be a list{count} in [brackets], not {value!r}.")
        return tuple(_convert(options[0], item, f"each entry of {name}") for item in value)
    if hint in (int, float) and not isinstance(value, bool):
        try:
            number = float(value)  # YAML 1.1 reads 1e-3 as text.
            if math.isfinite(number) and hint(number) == number:
                return hint(number)
        except (TypeError, ValueError, OverflowError):
            pass
    elif type(value) is hint:
        return value
    raise BiearError(f"{name} must be {_KINDS[hint]}, not {value!r}.")
