"""Users' YAML, and dataclasses that pydantic checks, with errors that name the key."""

import difflib
import re
import reprlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from functools import wraps
from os import PathLike, fspath
from pathlib import Path
from typing import IO, Any, Literal, TypeVar, get_args, get_origin, get_type_hints

import pydantic
import yaml
from typing_extensions import dataclass_transform

from biear_ros.errors import BiearError

MAX_YAML_BYTES = 1_000_000
# What a value must be, by the first word of the type of pydantic's error.
_EXPECTED = {
    "int": "be a whole number",
    "float": "be a number",
    "finite": "be a number",
    "bool": "be true or false",
    "string": 'be one text in "quotes"',
    "tuple": "be a list in [brackets]",
    "dataclass": "hold lines of the form `name: value`",
}
_TAG = "tag:yaml.org,2002:"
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
_Loader.add_constructor(f"{_TAG}timestamp", _Loader.yaml_constructors[f"{_TAG}str"])
# YAML 1.1 takes 1e5 for a text, but people and ROS take it for a number.
_Loader.add_implicit_resolver(f"{_TAG}float", re.compile(r"\d+(\.\d*)?[eE][-+]?\d+$"), None)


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


def check_range(number: float, low: float, high: float) -> float:
    """A validator whose message names both limits. Those of pydantic name only one."""
    if not low <= number <= high:
        raise ValueError(f"must be from {low} to {high}, not {number}.")
    return number


def within(low: float, high: float) -> pydantic.AfterValidator:
    """The limits of a number, for use in `Annotated`."""
    return pydantic.AfterValidator(lambda number: check_range(number, low, high))


@dataclass_transform(frozen_default=True)
def checked(cls: type[T]) -> type[T]:
    """Make a frozen dataclass that converts and checks its fields, and raises BiearError.

    A field's validator raises ValueError with the words that follow the field's name.
    `__post_init__` raises BiearError with a whole sentence.
    """
    declared: Any = cls
    declared._tidy = pydantic.field_validator("*", mode="before")(classmethod(_tidy))
    config = pydantic.ConfigDict(extra="forbid", allow_inf_nan=False)
    made: Any = pydantic.dataclasses.dataclass(declared, frozen=True, config=config)
    validate = made.__init__

    @wraps(validate)
    def initialise(self: T, /, *values: Any, **named_values: Any) -> None:
        with _explained(made):
            validate(self, *values, **named_values)

    made.__init__ = initialise
    return made


def build(cls: type[T], values: Any) -> T:
    """An instance of a `checked` dataclass from a mapping, whose values may be mappings too."""
    with _explained(cls):
        return pydantic.TypeAdapter(cls).validate_python(values)


def no_such_setting(cls: type[Any], key: str, prefix: str = "") -> str:
    """The error message for a key that the dataclass does not have."""
    known = [field.name for field in fields(cls)]
    close = difflib.get_close_matches(key, known, n=1)
    advice = f"Did you mean {close[0]}?" if close else f"Known: {', '.join(known)}."
    return f"There is no setting {prefix}{key}. {advice}"


def _tidy(cls: Any, value: Any, info: pydantic.ValidationInfo) -> Any:
    """Take a keyword in any case and a path as text. Refuse what pydantic would let through."""
    hint = cls.__dataclass_fields__[info.field_name].type
    for entry in value if isinstance(value, list | tuple) else [value]:
        if isinstance(entry, bool) and hint not in (bool, str, tuple[str, ...]):
            raise ValueError("cannot be true or false. Give it a value.")
        if isinstance(entry, str) and "\0" in entry:
            raise ValueError('holds a NUL character. In "quotes", write a backslash twice.')
    if get_origin(hint) is Literal:
        return str(value).lower()
    return fspath(value) if isinstance(value, PathLike) else value


@contextmanager
def _explained(cls: type[Any]) -> Iterator[None]:
    try:
        yield
    except pydantic.ValidationError as error:
        # A misspelt key comes first, since it is also why the right one is missing.
        first = min(error.errors(), key=lambda x: x["type"] != "unexpected_keyword_argument")
        raise BiearError(_message(cls, first)) from error


def _message(cls: type[Any], error: Any) -> str:
    """One of pydantic's errors, in the words of someone who writes a file of settings."""
    kind, location, context = error["type"], error["loc"], error.get("ctx", {})
    if kind in ("unexpected_keyword_argument", "invalid_key"):
        *parents, key = location
        prefix = "".join(f"{x}." for x in parents if isinstance(x, str))
        return no_such_setting(_hint(cls, parents), str(key), prefix)
    if isinstance(context.get("error"), BiearError):
        return str(context["error"])

    name = ".".join(x for x in location if isinstance(x, str)) or "The file"
    is_entry = bool(location) and isinstance(location[-1], int)
    if kind == "too_long" or (kind == "missing" and is_entry):
        count = len(get_args(_hint(cls, location[:-1] if is_entry else location)))
        return f"{name} must be a list of {count} values in [brackets]."
    if kind == "missing":
        return f"The setting {name} is missing. Add it."
    if is_entry:
        name = f"each entry of {name}"
    if kind == "value_error":
        return f"{name} {context['error']}"
    expected = _EXPECTED.get(kind.split("_")[0]) or error["msg"].removeprefix("Input should ")
    return f"{name} must {expected}, not {reprlib.repr(error['input'])}."


def _hint(hint: Any, location: Sequence[str | int]) -> Any:
    """The type of what lies at a location within a dataclass."""
    for part in location:
        hint = get_args(hint)[0] if isinstance(part, int) else get_type_hints(hint)[part]
        if type(None) in get_args(hint):
            hint = get_args(hint)[0]
    return hint
