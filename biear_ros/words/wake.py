"""Finds a wake phrase in a text by how it sounds, since a recogniser spells names as it likes."""

import re
import unicodedata
from collections.abc import Sequence

from biear_ros.errors import BiearError

MAX_PHRASES, MAX_CHARACTERS = 16, 60
_WORD = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]|[^\W_]+")  # Chinese and Japanese have no spaces.
# These turn English spelling into rough sounds, in this order. Capitals are sounds of two letters.
_SPELLING = {
    r"^[kgp]n": "n",
    r"^wr": "r",
    r"wh": "w",
    r"ph": "f",
    r"gh(?![aeiou])": "",
    r"t?ch|sh|t(?=io)": "S",
    r"th": "T",
    r"dg|g(?=[eiy].|e$)": "j",
    r"c(?=[eiy])|z": "s",
    r"qu": "kw",
    r"[cq]": "k",
    r"x": "ks",
    r"(?<=[aeiou].)e$|(?<=[aeiou])h(?![aeiouy])": "",
    r"(?<=[aeo])w(?![aeiou])": "u",
    r"y(?![aeiou])|(?<=[^ ])y|e[ea]|ie$": "i",
    r"oo": "u",
    r"(.)\1": r"\1",
}
_VOWELS = "aeiou"
_ALIKE = (_VOWELS, "pb", "tdT", "kg", "fvT", "mn", "sS", "Sj", "vwb", "lr")
_WEAK = _VOWELS + "hrwy"  # These are easily added or lost.
NEAR = 0.4  # the cost of a weak or a like sound, where any other costs 1


def phrases_of(setting: str) -> list[str]:
    """The phrases of the setting `wake`."""
    phrases = [" ".join(x.split()) for x in setting.split(",") if x.strip()]
    if len(phrases) > MAX_PHRASES or not all(
        words_of(x) and len(x) <= MAX_CHARACTERS for x in phrases
    ):
        raise BiearError(
            f"Give up to {MAX_PHRASES} wake phrases. "
            f"Each needs a word, and may have {MAX_CHARACTERS} characters."
        )
    return phrases


def words_of(text: str) -> list[str]:
    """In small letters, without accents and punctuation."""
    letters = unicodedata.normalize("NFKD", text.casefold().replace("'", ""))
    return _WORD.findall("".join(x for x in letters if not unicodedata.category(x).startswith("M")))


def unlikeness(phrase: str, text: str) -> float:
    """From 0 for the same sound to about 1, for the words of the text that are most like it."""
    wanted, sounds = "".join(map(_sounds, words_of(phrase))), list(map(_sounds, words_of(text)))
    most_words = len(words_of(phrase)) + 2
    windows = {
        "".join(sounds[x : x + n + 1]) for x in range(len(sounds)) for n in range(most_words)
    }
    distances = (_distance(wanted, x) for x in windows if len(x) <= 2 * len(wanted))
    return min(distances, default=len(wanted)) / sum(map(_weight, wanted))


def _sounds(word: str) -> str:
    sounds = word
    for letters, sound in _SPELLING.items():
        sounds = re.sub(letters, sound, sounds)
    return sounds or word


def _weight(sound: str) -> float:
    return NEAR if sound in _WEAK else 1.0


def _distance(first: Sequence[str], second: Sequence[str]) -> float:
    """Levenshtein's distance, in which like sounds are near."""
    row = [0.0]
    for other in second:
        row.append(row[-1] + _weight(other))
    for sound in first:
        above, row = row, [row[0] + _weight(sound)]
        for index, other in enumerate(second):
            is_alike = any(sound in x and other in x for x in _ALIKE)
            swap = 0.0 if sound == other else NEAR * _weight(sound) if is_alike else 1.0
            row.append(
                min(
                    above[index] + swap, above[index + 1] + _weight(sound), row[-1] + _weight(other)
                )
            )
    return row[-1]
