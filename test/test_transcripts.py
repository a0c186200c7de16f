"""Transcripts and wake phrases, without ROS."""

import json
import sys

import numpy as np
import pytest
import soundfile

from biear_ros import BiearError
from biear_ros.config import TranscriberConfig
from biear_ros.models.whisper import Reading, Whisper
from biear_ros.words.transcriber import SAME, Transcriber
from biear_ros.words.wake import unlikeness
from scenery import RATE, ROOT, scene, siren, voice


def lines_of(folder):
    return [json.loads(x) for x in (folder / "utterances.jsonl").read_text().splitlines()]


@pytest.mark.parametrize(
    ("phrase", "text"),
    [
        ("Hey Kuri", "Hey, Curie, come here."),
        ("turtlebot", "Turtle bot!"),
        ("Zoë", "ZOE?"),
        ("R2D2", "Stop, R2-D2."),
        ("Philip", "Fillip"),
        ("小爱", "你好小爱同学"),
        ("Алиса", "Привет, алиса!"),
    ],
)
def test_a_phrase_is_found_by_its_sound(phrase, text):
    assert unlikeness(phrase, text) <= SAME


@pytest.mark.parametrize(
    ("phrase", "text"),
    [("robot", "I study robotics."), ("hey robot", "A robot."), ("Marvin", ""), ("Spot", "Stop!")],
)
def test_other_words_are_not_the_phrase(phrase, text):
    assert unlikeness(phrase, text) > SAME


def test_separate_says_who_said_what_and_who_woke_the_robot(whisper, biear, wav, tmp_path):
    clip = wav(soundfile.read(ROOT / "demo/clip.flac", frames=7 * RATE)[0])
    options = [
        "--whisper",
        whisper,
        "--wake",
        "Jarvis, Liddle Robbot",
        "--wake",
        "Marvin",
        "--focus",
    ]
    status, output, _ = biear("separate", clip, "--output", tmp_path / "said", *options, "talker")
    first, second = lines_of(tmp_path / "said")
    assert (status, first["id"], first["wake"], second["id"], second["wake"]) == (
        0,
        1,
        True,
        2,
        False,
    )
    assert first["text"].lower().startswith("good morning")
    assert second["text"].lower().startswith("before you go")
    assert f"#1 (wake): {first['text']}" in output
    assert "#2 for" not in output  # The focus has stayed with the first.


@pytest.mark.parametrize(
    ("heard", "again", "gain", "wakes"),
    [
        ("Hey Robus", "Hey robot", 0.0, True),
        ("Hey Robus", "Hey Robus", 0.5, False),
        ("The road", "Hey robot", 0.0, False),
        ("The road", "Hey robot", 0.5, True),
        ("Thanks", "Hey robot", 0.9, False),
    ],
)
def test_a_second_reading_must_gain_more_the_less_alike_the_first_is(
    whisper, monkeypatch, heard, again, gain, wakes
):
    readings = {"": Reading(heard, -1, 0), "hey robot": Reading(again, gain - 1, 0)}
    monkeypatch.setattr(Whisper, "read", lambda _, clip, hint="": readings[hint])
    transcriber = Transcriber(TranscriberConfig(whisper=whisper, wake="hey robot"))
    assert bool(transcriber.transcribe(voice(1, 1)).wake_phrase) == wakes


def test_background_is_written_and_not_transcribed(whisper, biear, wav, tmp_path):
    clip = wav(scene((voice(1, 4, [(0.2, 3)]), 50)))
    options = ["--transcribe", "--whisper", whisper, "--ignore", "30 to 70"]
    biear("separate", clip, "--output", tmp_path / "said", *options)
    [line] = lines_of(tmp_path / "said")
    assert (line["background"], line["text"], line["wake"]) == (True, "", False)
    assert (tmp_path / "said" / line["path"]).exists()


def test_no_words_are_invented_for_what_is_not_speech(whisper):
    transcriber = Transcriber(TranscriberConfig(whisper=whisper, language="auto"))
    for sound in (np.zeros(RATE), np.random.default_rng(0).normal(size=RATE), siren(2), np.ones(9)):
        assert transcriber.transcribe(sound).text == ""
    words = transcriber.transcribe(1e-3 * voice(2, 3))
    assert (words.text[:13], words.language) == ("Before you go", "en")


def test_a_saved_folder_needs_neither_the_hub_nor_pytorch(whisper, biear, tmp_path, monkeypatch):
    assert biear("save-whisper", tmp_path / "w", "--whisper", whisper)[0] == 0
    for name in ("huggingface_hub", "torch", "transformers"):
        monkeypatch.setitem(sys.modules, name, None)
    config = TranscriberConfig(whisper=str(tmp_path / "w"))
    assert Transcriber(config).transcribe(voice(1, 2)).text.startswith("Good morning")
    (tmp_path / "w/model.bin").write_text("cut")
    with pytest.raises(BiearError, match="damaged"):
        Transcriber(config)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--transcribe", "--whisper", "/no/folder"], "save-whisper"),
        (["--transcribe", "--language", "english"], "such as en"),
        (["--wake", "?!"], "needs a word"),
        (["--wake", "a" * 61], "60 characters"),
        (["--language", "de"], "Add --transcribe"),
    ],
)
def test_what_is_wrong_is_named(whisper, biear, tmp_path, options, message):
    start = ["separate", ROOT / "demo/clip.flac", "--output", tmp_path / "said"]
    status, _, error = biear(*start, "--whisper", whisper, *options)
    assert (status, message in error) == (2, True)
    assert not list(tmp_path.glob("said/*"))


def test_a_missing_runtime_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "ctranslate2", None)
    with pytest.raises(BiearError, match="pip install ctranslate2"):
        Transcriber(TranscriberConfig())
