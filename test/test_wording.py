"""Warnings about prompts that CLAP will misread."""

import csv

import pytest

from biear_ros import Prompt
from biear_ros.prompts.vocabulary import names
from biear_ros.prompts.wording import FILE, FOREIGN, NEGATION, OPTIONS, warnings
from biear_training.data import wordings
from scenery import siren

ENGLISH = """
didgeridoo; sitar; dishwasher; oximeter beeps; HVAC hum; Roomba; kerplunk; cock-a-doodle-doo
café chatter; a piñata; El Camino engine; Beyoncé singing; crescendo; a man speaking Spanish
someone saying no; a person shouting "no"; no. 5 bus; a no-load motor; non-stop barking; knot
nothing but rain; a do not disturb chime; a baby that won't stop crying; a notification
DOORBELL; 440 Hz; R2-D2; la la la singing; 🐕
"""
OTHER_LANGUAGES = """
un chien qui aboie; sonnette; bébé qui pleure; ein Hund bellt; Türklingel; ein Baby weint
un perro ladrando; timbre de la puerta; un cane che abbaia; um cachorro latindo; deurbel; Feueralarm
en hund som skäller; szczekający pies; köpek havlıyor; tiếng chó sủa; собака лает; σκύλος
犬の鳴き声; 犬; 개 짖는 소리; نباح كلب; कुत्ता भौंक रहा है; สุนัขเห่า
"""
NEGATIONS = """
no speech; NOT music; anything but speech; music without vocals; a sound that isn't a voice
nobody talking; non-speech sounds; everything except the TV; sounds other than speech
don\u2019t find dogs; ignore the radio; nothing but rain, and no thunder
"""
NOT_A_DOG = f'The prompt "not a dog" {NEGATION}'


def listed(table):
    return [text for line in table.strip().splitlines() for text in line.split("; ")]


def test_english_with_rare_words_gets_no_warning():
    assert warnings(map(Prompt, listed(ENGLISH))) == []


def test_none_of_our_own_names_gets_a_warning():
    texts = [name.text for name in names()]
    for label in wordings._WORDINGS:
        texts += wordings.for_training(label) + wordings.paraphrases(label)
    assert len(texts) > 1000
    assert warnings(map(Prompt, texts)) == []


def test_no_label_of_the_data_kit_gets_a_warning(kit):
    with (kit / "sounds.csv").open() as file:
        labels = {row["label"] for row in csv.DictReader(file)}
    assert labels
    assert warnings(map(Prompt, labels)) == []


@pytest.mark.parametrize(
    ("table", "advice"),
    [
        (OTHER_LANGUAGES, FOREIGN),
        (NEGATIONS, NEGATION),
        ("a dog | threshold=0.7; a bell, Label = door", OPTIONS),
        ("~/bell.wav; DOG.MP3", FILE),
    ],
)
def test_each_doubtful_text_is_quoted_with_its_advice(table, advice):
    texts = listed(table)
    assert warnings(map(Prompt, texts)) == [f'The prompt "{text}" {advice}' for text in texts]


def test_a_label_is_not_judged_and_a_text_is_judged_once():
    prompts = [Prompt(cue=siren(1), label="не собака"), Prompt("a dog", label="no cat")]
    prompts += [Prompt("not a dog", label=label) for label in "ab"]
    assert warnings(prompts) == [NOT_A_DOG]
