"""Warnings about texts that CLAP will misread: options, files, negations and other languages."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache

from biear_ros.prompts.prompt import Prompt
from biear_ros.prompts.vocabulary import names

AUDIO_FILE = re.compile(r"\.(wav|flac|ogg|opus|mp3|aiff?|m4a)$", re.IGNORECASE)
_OPTION = re.compile(r"\b(cue|label|threshold)\s*=")
# A lookahead spares "no-load motor" and "a never-ending alarm", whose sound is still the one named.
_NEGATION = re.compile(
    r"\b(?:no(?!\.? ?\d)|not|never|none|nobody|nothing|neither|nor|cannot|without|except"
    r"|excluding|ignor(?:e|ing)|absence of|(?:other|rather) than|instead of|(?:apart|aside) from"
    r"|(?:all|(?:any|every)(?:thing|one|body)(?: else)?|(?:any|every|all) \w+) but)\b(?!-)"
    r"|\wn't\b|\b(?:is|are|does|do)nt\b|\bno-one\b"
    r"|\bnon[- ]?(?:speech|human|vocal|verbal|music)"
)
# These phrases hold a negative word, and yet they name the sound that is wanted.
_AFFIRMING = re.compile(
    r"\bnothing but\b|(?:n't|\bnot|\bnever) stop|\bdo not disturb\b"
    r"|\b(?:say|shout|scream|yell|whisper)(?:s|ing)? [\"'\u201c]?no\b"
)
# The small words, and the commonest words for sounds, of the larger languages in Latin letters.
_FOREIGN_WORDS = """
un une le les du des de qui est dans sur avec quelqu chien aboie aboiement sonnette sonnerie
cloche alarme incendie femme homme voix parle pleure verre porte bruit musique pluie voiture
el los las una que del en y alguien perro gato ladrido alarma sirena mujer hombre voz habla
llora puerta vidrio ruido sonido musica lluvia coche agua
il di che uno qualcuno abbaia gatto campanello allarme uomo voce parla piange vetro porta suono
um uma da em na cachorro latido campainha mulher homem vidro barulho chuva
der das ein eine einer eines und mit von im jemand hund katze bellt hundegebell klingel klingelt
feueralarm hundebellen klingeln rauchmelder
sirene frau stimme spricht sprache weint klopfen musik staubsauger wasser
een het hond blaft deurbel vrouw stem praat huilt geluid ett som og och
"""
_FOREIGN = frozenset(_FOREIGN_WORDS.split())
_FOREIGN_ENDING = re.compile(r"\w{3}(?:[aei]ndo|cion|zione|ateur)$")
_ENGLISH_WORDS = """
a an the of on in is at to by and with café cafe piñata naïve façade
crescendo diminuendo glissando commando nintendo
"""
OPTIONS = "is all taken as text. Options work only in the entries of the setting `prompts`."
FILE = "is taken as text, and not as a file. Give the file as a cue."
FOREIGN = (
    "does not look like English, and CLAP knows no other language. "
    "Write it in common English words."
)
NEGATION = (
    "is a negation, which CLAP ignores: it will find the very sound that is named. "
    "Name only the sound that you want."
)


def warnings(prompts: Iterable[Prompt]) -> list[str]:
    """One warning for each doubtful text. It needs no model, so it can be given at once."""
    found = []
    for text in dict.fromkeys(prompt.text for prompt in prompts):
        plain = unicodedata.normalize("NFKC", text).lower().replace("\u2019", "'")
        if _OPTION.search(plain):
            found.append(f'The prompt "{text}" {OPTIONS}')
        elif AUDIO_FILE.search(plain):
            found.append(f'The prompt "{text}" {FILE}')
        elif _is_foreign(plain):
            found.append(f'The prompt "{text}" {FOREIGN}')
        elif _NEGATION.search(_AFFIRMING.sub(" ", plain)):
            found.append(f'The prompt "{text}" {NEGATION}')
    return found


def _is_foreign(text: str) -> bool:
    """Whether more words are plainly foreign than are plainly English.

    An unknown word counts for neither side, since many sounds have rare names, such as "sitar".
    """
    english = foreign = 0
    for word in _words(text):
        if word in _FOREIGN:
            foreign += 1
        elif word in _english_words() or (word.isascii() and word.endswith("ing")):
            english += 1
        elif not word.isascii() or _FOREIGN_ENDING.search(word):
            foreign += 1
    return foreign > english


@cache
def _english_words() -> frozenset[str]:
    return frozenset(_words(" ".join([_ENGLISH_WORDS, *(name.text.lower() for name in names())])))


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", text)
