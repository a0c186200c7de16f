"""Which kinds of sound a prompt names, and how prompts compete, with the real CLAP's texts."""

import numpy as np
import pytest

from biear_ros import Prompt
from biear_ros.models.clap import Clap
from biear_ros.prompts import vocabulary
from biear_ros.prompts.open_vocabulary import OpenVocabulary
from biear_ros.prompts.vocabulary import Vocabulary, embedded

KINDS = {x.text: x.kinds[0] for x in vocabulary.names() if not x.family}
SMOKE, BELL, DOG = "a smoke alarm", "a doorbell", "a dog barking"


@pytest.fixture(scope="module")
def encoder(clap):
    return Clap(str(clap))


@pytest.fixture(scope="module")
def engine(encoder):
    return OpenVocabulary(encoder)


def odds(engine, sound, *texts):
    """The log-odds of each text, for a sound with this embedding."""
    encoded = [engine.encode(Prompt(text)).text for text in texts]
    return np.array([engine._text_odds(sound, text, encoded) for text in encoded])


def like(*kinds):
    """A real sound's embedding has a cosine of about a half with that of its name."""
    return 0.5 * Vocabulary().kinds[[KINDS[kind] for kind in kinds]].mean(axis=0)


def test_the_shipped_embeddings_are_those_of_the_list(encoder):
    names = vocabulary.names()
    shipped = Vocabulary()._texts
    assert len(shipped) == len(names) == len({name.text for name in names})
    assert all(name.kinds for name in names)
    fresh = embedded(encoder, [name.text for name in names[::20]])
    assert (fresh * shipped[::20]).sum(axis=1).min() > 0.99


@pytest.mark.parametrize(
    ("text", "named", "not_named"),
    [
        ("somebody rings the doorbell", [BELL], [SMOKE, DOG]),
        ("an alarm", [SMOKE, "a siren", "an alarm clock"], [BELL, DOG]),
        ("someone is talking", ["a man speaking", "a woman speaking"], ["laughter"]),
        ("a lady talks", ["a woman speaking"], ["a man speaking"]),
    ],
)
def test_a_text_names_its_own_kinds_in_any_words(encoder, text, named, not_named):
    meant = Vocabulary().named_by(embedded(encoder, [text])[0])
    assert min(meant[KINDS[x]] for x in named) > 0.4
    assert max(meant[KINDS[x]] for x in not_named) < 0.25


def test_a_kind_is_partly_named_by_one_that_sounds_alike(encoder):
    meant = Vocabulary().named_by(embedded(encoder, ["an alarm clock"])[0])
    assert 0.2 < meant[KINDS["a buzzer"]] < meant[KINDS["an alarm clock"]]


@pytest.mark.parametrize(
    ("heard", "text"),
    [
        (SMOKE, "doorbell"),
        ("a vacuum cleaner", "fire alarm"),
        ("a man speaking", "a woman speaking"),
        ("a woman speaking", "a man speaking"),
    ],
)
def test_a_prompt_loses_to_a_neighbour_that_nobody_has_set(engine, heard, text):
    assert odds(engine, like(heard), text) < -1 < 2 < odds(engine, like(heard), heard)


def test_a_broader_prompt_and_a_paraphrase_match_beside_a_narrower_one(engine):
    texts = (SMOKE, "an alarm", "the smoke detector is beeping", BELL)
    assert (odds(engine, like(SMOKE), *texts) > 1).tolist() == [True, True, True, False]


def test_a_sound_between_two_prompts_is_sure_for_neither(engine):
    between = like(BELL, "a telephone ringing")
    assert odds(engine, between, BELL) > 2
    assert odds(engine, between, BELL, "a telephone ringing").max() < 1.5
