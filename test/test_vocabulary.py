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
    return engine.text_odds(sound, encoded)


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


def test_a_prompt_yields_to_a_rival_that_fits_better_and_costs_it_nothing(engine):
    phone = "a telephone ringing"
    sound = like(BELL, phone, phone)
    alone = np.concatenate([odds(engine, sound, x) for x in (BELL, phone)])
    bell, telephone = odds(engine, sound, BELL, phone)
    assert telephone == pytest.approx(alone[1])
    assert bell < alone[0] - 1


def test_calibration_makes_texts_pass_more_equal_shares_of_the_sounds_they_do_not_mean(engine):
    highs = []
    for words in (SMOKE, DOG, "glass breaking", "music", "a bang", "a cow mooing", "a dragon"):
        text = engine.encode(Prompt(words)).text
        others = engine._everyday.other_than(text.embedding, text.named)
        assert 400 < len(others) <= 1000
        high = np.quantile(engine._against_vocabulary(others, text), 0.98)
        highs.append([high, high - text.even])
    before, after = np.std(highs, axis=0)
    assert after < 0.7 * before


@pytest.mark.parametrize(
    ("text", "expected"),
    [("a man speaking", True), ("someone calling for help", True), (BELL, False), (DOG, False)],
)
def test_only_a_prompt_about_voices_keeps_clap_awake_for_speech(engine, text, expected):
    assert engine.is_about_voices(engine.encode(Prompt(text))) == expected
