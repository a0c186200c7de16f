"""Knowing people by their voices, and the file of those who are enrolled."""

import json
import stat
from itertools import combinations

import numpy as np
import pytest
import soundfile
from onnx import TensorProto, helper

from biear_ros import BiearError, Listener, ListenerConfig
from biear_ros.dsp.mel import slaney_powers
from biear_ros.models.voice_model import VoiceModel
from biear_ros.people.gallery import MAX_LEARNED, Gallery, Person
from biear_ros.people.people_file import MAX_PEOPLE, MAX_TAKES, write_people
from biear_ros.people.plda import Plda, Take
from biear_ros.people.register import Register
from biear_ros.people.turns import SAME_TRACK, Turn
from scenery import RATE, ROOT, hear, scene, voice

ODD_NAME = '<b>Zoë</b>, "the 2nd" {0} %s $(x)'
TAKE = Take(np.ones(4) / 2, 5.0)


def clip(number):
    return ROOT / f"demo/voices/{number}.flac"


def spoken(audio, **settings):
    listener = Listener(ListenerConfig(**settings))
    listener.separate(utterances=True)
    said = [x for update in listener.push(audio) for x in update.utterances]
    return [*said, *listener.end_utterances()], listener


@pytest.fixture(scope="module")
def swapping():
    """One voice talks at 50°, then another in its place, and then the first at -40°."""
    return scene(
        (voice(1, 13, [(0.3, 3.3)]), 50),
        (voice(2, 13, [(4.5, 7.5)]), 50),
        (voice(1, 13, [(8.7, 12)]), -40),
    )


def test_a_person_lasts_through_a_move_and_is_not_inherited_with_a_track(voice_model, swapping):
    said, _ = spoken(swapping, people="session")
    first, other, moved = ([x for x in said if t < x.end < t + 4.3] for t in (0, 4.3, 8.6))
    assert first[0].id == other[0].id != moved[0].id
    assert {x.person for x in first + moved} - {None} == {"person_1"}
    assert moved[-1].person == "person_1"
    assert other[-1].person == "person_2"


def test_turns_that_are_each_too_short_add_up_on_one_track(voice_model):
    spans = [(x, x + 0.8) for x in (0.3, 2.3, 4.3)]
    said, _ = spoken(scene((voice(3, 6.5, spans), 30)), people="session")
    assert [x.person for x in said] == [None, "person_1", "person_1"]


def test_a_change_of_voice_at_one_place_ends_the_utterance(voice_model):
    in_line = np.concatenate([voice(1, 3), voice(2, 3), np.zeros(RATE)])
    audio = scene((in_line, 30))
    assert any(x.start < 2.4 and x.end > 3.6 for x in spoken(audio)[0])
    said, _ = spoken(audio, people="session")
    assert (said[0].person, said[-1].person) == ("person_1", "person_2")
    assert not any(x.start < 2.4 and x.end > 3.6 for x in said)
    assert all(len(x.samples) == round((x.end - x.start) * RATE) for x in said)


def test_two_who_take_turns_on_one_track_are_both_expected_there():
    ada, bob = Person("Ada"), Person("Bob")
    after_ada = Turn(0, person=ada).odds_after(SAME_TRACK)
    assert Turn(0, after_ada, person=bob).odds_after(0.01) == {ada: SAME_TRACK, bob: 0.01}
    gallery = Gallery(Plda(np.zeros(4), np.eye(4), *np.ones((3, 4)), np.zeros(())))
    known = gallery.add_stranger(TAKE)
    assert gallery.guess(TAKE, {}, ()).probability == pytest.approx(0.1)
    assert gallery.guess(TAKE, {known: SAME_TRACK}, ()).probability > 0.8


def test_another_talkers_leakage_is_no_change_of_voice(voice_model):
    said, _ = spoken(soundfile.read(ROOT / "demo/clip.flac")[0], people="session")
    assert [x.person for x in said] == ["person_1", "person_2"] * 2


def test_one_voice_at_two_places_at_once_is_two_people(voice_model):
    audio = scene((voice(1, 5, [(0, 4)]), 50), (np.roll(voice(1, 9), 4 * RATE)[: 5 * RATE], -40))
    said, _ = spoken(audio, people="session")
    left, right = ({x.person for x in said if side * x.azimuth_deg > 0} for side in (1, -1))
    assert (left | right) - {None}
    assert not (left & right) - {None}


def test_people_in_line_are_given_once_through_breaks_and_resets(voice_model):
    rng, audio = (
        np.random.default_rng(0),
        scene((np.concatenate([voice(1, 3), voice(2, 3)] * 3), 30)),
    )
    listener, said = Listener(ListenerConfig(people="session")), []
    listener.separate(utterances=True)
    for chunk in np.split(audio, np.sort(rng.integers(len(audio), size=14))):
        said += [x for update in listener.push(chunk) for x in update.utterances]
        if rng.random() < 0.5:
            said += listener.end_utterances()
        elif rng.random() < 0.2:
            listener.reset()
    said += listener.end_utterances()
    assert all(len(x.samples) == round((x.end - x.start) * RATE) > 0 for x in said)
    assert all(x.end <= y.start for x, y in combinations(said, 2) if x.id == y.id)
    assert 16 < sum(x.end - x.start for x in said) < 19


def test_nothing_is_computed_unless_people_is_set(two_talkers, monkeypatch):
    monkeypatch.setattr(VoiceModel, "__init__", lambda *_: pytest.fail("A model was loaded."))
    said, listener = spoken(two_talkers)
    assert {x.person for x in said} == {None}
    with pytest.raises(BiearError, match="Set `people`"):
        listener.enrol("Ada")


def test_enrol_name_list_rename_and_forget(voice_model, biear, wav, swapping, tmp_path):
    file = ["--people", tmp_path / "people.json"]
    assert biear("enrol", ODD_NAME, clip(1), *file)[0] == 0
    assert biear("enrol", "Bob", wav(scene((voice(2, 8), -20)), "bob.wav"), *file)[0] == 0
    assert stat.S_IMODE(file[1].stat().st_mode) == 0o600
    stored = file[1].read_bytes()

    assert biear("separate", wav(swapping), "--output", tmp_path / "said", *file)[0] == 0
    lines = (tmp_path / "said/utterances.jsonl").read_text().splitlines()
    names = [json.loads(line)["person"] for line in lines]
    assert list(dict.fromkeys(names)) == [ODD_NAME, "Bob"]
    assert file[1].read_bytes() == stored

    assert biear("rename", "bob", "Rob", *file)[0] == 0
    assert biear("people", *file)[1].splitlines() == [ODD_NAME, "Rob"]
    assert biear("forget", ODD_NAME, *file)[0] == 0
    assert json.loads(file[1].read_text())["people"].keys() == {"Rob"}
    assert "Those who are: Rob" in biear("forget", "Bob", *file)[2]
    assert stat.S_IMODE(file[1].stat().st_mode) == 0o600


def test_silence_and_noise_enrol_nobody(voice_model, biear, wav, tmp_path):
    for level in (0, 0.1):
        sound = wav(level * np.random.default_rng(0).normal(size=5 * RATE))
        status, _, error = biear("enrol", "Ada", sound, "--people", tmp_path / "people.json")
        assert (status, "No speech" in error) == (2, True)
    assert not (tmp_path / "people.json").exists()


def test_a_clip_of_two_talkers_enrols_nobody(voice_model, biear, tmp_path):
    error = biear("enrol", "Ada", ROOT / "demo/clip.flac", "--people", tmp_path / "people.json")[2]
    assert "several places" in error


def test_only_who_is_enrolled_is_written_and_another_program_can_forget(
    voice_model, tmp_path, caplog
):
    path, talk = tmp_path / "people.json", scene((voice(1, 5, [(0.2, 4)]), 50))
    _, listener = spoken(talk, people=str(path))
    assert (path.exists(), "does not exist yet" in caplog.text) == (False, True)
    with pytest.raises(BiearError, match="track 9"):
        listener.enrol("Ada", 9)
    listener.enrol("Ada")
    [speaker] = listener.push(talk)[-1].speakers
    assert (speaker.person, speaker.enrolled) == ("Ada", True)
    assert speaker.person_probability > 0.9

    Register(path).forget("Ada")
    assert {x.person for update in listener.push(talk)[10:] for x in update.speakers} <= {
        None,
        "person_2",
    }
    assert listener.enrolled == []


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("my own notes", "not a people file"),
        ('{"version": 1, "model": "m", "people": {"Ada": []}}', "not a people file"),
        ('{"version": 1, "model": "m", "people": {"Ada": [], "ADA": []}}', "'ada' twice"),
        (
            '{"version": 1, "model": "m", "people": {"A": [{"seconds": 5, "embedding": [1]}]}}',
            "damaged",
        ),
        ('{"version": 2, "model": "m", "people": {}}', "later release"),
        (
            '{"version": 1, "model": "old", "people": {"A": [{"seconds": 5, "embedding": [1]}]}}',
            "voices of the model old.*enrol everybody again",
        ),
    ],
)
def test_a_file_that_does_not_fit_is_refused_and_kept(tmp_path, content, message):
    (path := tmp_path / "people.json").write_text(content)
    with pytest.raises(BiearError, match=message):
        Register(path, "m", 4).enrol("Ada", [TAKE])
    assert path.read_text() == content


@pytest.mark.parametrize("name", ["", " ", "a" * 101, "Ada\x1b[2J", "Person_3"])
def test_what_cannot_be_a_name_is_refused(name):
    with pytest.raises(BiearError):
        Register(None).enrol(name, [TAKE])


def test_the_limits_of_people_and_of_their_takes(tmp_path):
    write_people(path := tmp_path / "p", {f"n{x}": [TAKE] for x in range(MAX_PEOPLE)}, "m")
    register = Register(path, "m")
    with pytest.raises(BiearError, match="200 people"):
        register.enrol("Ada", [TAKE])
    register.enrol("N7", [TAKE] * 20)
    assert len(Register(path).people["n7"]) == MAX_TAKES


def test_passers_by_take_bounded_memory_and_push_out_nobody_who_is_enrolled():
    gallery = Gallery(Plda(np.zeros(4), np.eye(4), *np.ones((3, 4)), np.ones(())))
    gallery.follow({"Ada": [TAKE]})
    for _ in range(3 * MAX_PEOPLE):
        last = gallery.add_stranger(TAKE)
    for _ in range(3 * MAX_LEARNED):
        gallery.learn(last, TAKE)
    assert (len(gallery.people), gallery.people[0].name) == (MAX_PEOPLE + 1, "Ada")
    assert (last.name, len(last.learned)) == ("person_600", MAX_LEARNED)


def test_a_new_listener_can_go_on_with_the_people_of_one_that_failed(voice_model):
    talk = scene((voice(1, 5, [(0.2, 4)]), 50))
    _, failed = spoken(talk, people="session")
    failed.enrol("Ada")
    listener = Listener(failed.config)
    listener.people.go_on_from(failed.people)
    assert listener.push(talk)[-1].speakers[0].person == "Ada"


def test_a_folder_may_hold_another_voice_model(tmp_path):
    """This one takes the loudest frame of each of Kaldi's bands."""
    node = helper.make_node("ReduceMax", ["feats"], ["embs"], axes=[1], keepdims=0)
    feats = helper.make_tensor_value_info("feats", TensorProto.FLOAT, [1, "frames", 80])
    embs = helper.make_tensor_value_info("embs", TensorProto.FLOAT, [1, 80])
    graph, opsets = helper.make_graph([node], "own", [feats], [embs]), [helper.make_opsetid("", 13)]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=8)
    (tmp_path / "own.onnx").write_bytes(model.SerializeToString())
    updates = hear(scene((voice(1, 5, [(0, 4)]), 50)), people="session", voice_model=str(tmp_path))
    assert updates[-1].speakers[0].person == "person_1"

    (tmp_path / "own.onnx").write_text("no model")
    with pytest.raises(BiearError, match="not a voice model"):
        VoiceModel(str(tmp_path))


def test_the_mel_spectrogram_is_librosas():
    from transformers.audio_utils import mel_filter_bank, spectrogram, window_function

    filters = mel_filter_bank(201, 40, 0, 8000, RATE, norm="slaney", mel_scale="slaney")
    theirs = spectrogram(
        voice(1, 1),
        window_function(400),
        400,
        160,
        power=2,
        pad_mode="constant",
        mel_filters=filters,
    )
    np.testing.assert_allclose(slaney_powers(voice(1, 1), 40), theirs.T, rtol=1e-2, atol=1e-6)


def test_the_report_scores_who_spoke_when(voice_model, biear, wav, swapping, tmp_path):
    people = ["--people", tmp_path / "people.json"]
    biear("enrol", "<b>Ada</b>", clip(1), *people)

    def figures(first, second):
        rows = f"0.3,3.3,{first},50\n4.5,7.5,{second},50\n8.7,12,{first},-40\n"
        (truth := tmp_path / "truth.csv").write_text(f"start,end,id,azimuth_deg\n{rows}")
        options = ["--truth", truth, "--output", tmp_path / "report", *people]
        assert biear("evaluate", wav(swapping), *options)[0] == 0
        return json.loads((tmp_path / "report/metrics.json").read_text())["people"]

    right = figures("<b>Ada</b>", "Bob")
    assert right["given"] > 0.3
    assert right["right"] > 0.9
    assert figures("Bob", "<b>Ada</b>")["right"] < 0.4
    assert "<b>Ada" not in (tmp_path / "report/index.html").read_text()
