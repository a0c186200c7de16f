"""CLAP's texts as token ids, with any version of the library `tokenizers`."""

from collections.abc import Callable

from biear_ros.models.clap_text import MAX_TOKENS


def tokenizer(definition: str) -> Callable[[str], list[int]]:
    """The function from a text to its ids. `definition` is the content of a tokenizer.json."""
    from tokenizers import Tokenizer

    loaded = Tokenizer.from_str(definition)
    # No call encodes in all versions: from 1.0 on, only a compiled tokenizer has `encode`.
    encoder = loaded.compile() if hasattr(loaded, "compile") else loaded

    def token_ids(text: str) -> list[int]:
        *start, end_of_text = encoder.encode(text).ids
        return [*start[: MAX_TOKENS - 1], end_of_text]

    return token_ids
