"""biear simulate, biear evaluate, and the replay through the live node."""

import json
import re
import shutil

import numpy as np
import pytest
from biear_ros.msg import SpeakerArray
from rclpy.serialization import deserialize_message
from rosbags.rosbag2 import Reader

from biear_ros import BiearError
from biear_ros.bags.reading import open_bag
from biear_ros.bags.writing import new_bag
from biear_ros.evaluation.evaluate import report_folder
from biear_ros.evaluation.truth_topic import TruthTopic
from biear_ros.messages import read_update
from full_disk import file_size_limit
from scenery import RATE, ROOT

VOICES = ROOT / "demo/voices"


def metrics(folder):
    return json.loads((folder / "metrics.json").read_text(), parse_constant=pytest.fail)


def scores(folder):
    return {name: x for name, x in metrics(folder).items() if name not in ("about", "warnings")}


def messages(path, *topics):
    with open_bag(path) as bag:
        return list(bag.messages(topics))


def test_a_simulated_bag_is_heard_and_reported(evaluated):
    found, page = metrics(evaluated), (evaluated / "index.html").read_text()
    assert (found["version"], found["seconds"], found["warnings"]) == (1, 12, [])
    assert found["folded_f1"] > 0.9
    assert f"{found['f1']:.3f}" in page
    assert page.count("<img") == 5
    assert set(re.findall(r'(?:src|href)="(\w+)', page)) == {"data"}


def test_the_same_bag_twice_gives_the_same_files(biear, simulated, evaluated, tmp_path):
    assert biear("evaluate", simulated, "--audio", "--output", tmp_path, "--chunk-ms", 7)[0] == 0
    for name in ("metrics.json", "index.html"):
        assert (tmp_path / name).read_text() == (evaluated / name).read_text()


def test_ros_reads_the_predictions(evaluated):
    with Reader(evaluated / "predictions") as reader:
        stored = reader.messages(reader.topics["/speakers"].connections)
        read = [deserialize_message(bytes(raw), SpeakerArray) for *_, raw in stored]
    ours = messages(evaluated / "predictions", "/speakers")
    assert len(read) == 120
    assert repr(read_update(read[40]).speakers) == repr(read_update(ours[40][2]).speakers) != "()"


def test_recorded_predictions_score_the_same(biear, simulated, evaluated, tmp_path):
    bag = evaluated / "predictions"
    assert biear("evaluate", bag, "--recorded", "--truth", simulated, "--output", tmp_path)[0] == 0
    assert scores(tmp_path) == scores(evaluated)


def test_a_node_that_stopped_early_has_missed_the_rest(biear, simulated, evaluated, tmp_path):
    everything = messages(simulated, "/truth", "/audio/audio_stamped", "/audio/audio_info")
    everything += messages(evaluated / "predictions", "/speakers")[:40]
    with new_bag(tmp_path / "bag") as bag:
        for topic, time, message in sorted(everything, key=lambda x: x[1]):
            bag.write(f"/robot{topic}", time, message)
    assert biear("evaluate", tmp_path / "bag", "--recorded", "--output", tmp_path)[0] == 0
    found, whole = metrics(tmp_path), metrics(evaluated)
    assert found["owed"] == whole["owed"]
    assert 0 < found["heard"]["speakers"]["seconds"] <= 4
    assert found["warnings"][0].startswith("8.0 s have no recorded message")


def test_the_live_node_agrees(robot, simulated, evaluated, tmp_path):
    robot.start(use_sim_time=True, robot_speaking_topic="player/robot_speaking")
    evaluator = robot.start("evaluator", path=str(simulated), output=str(tmp_path), audio=True)
    robot.until(lambda: evaluator.poll() is not None)
    assert evaluator.returncode == 0, robot.log
    assert scores(tmp_path) == scores(evaluated)
    live, direct = ((x / "index.html").read_text().count("<audio") for x in (tmp_path, evaluated))
    assert live == direct > 0


def test_a_file_with_a_table(biear, tmp_path):
    demo = ROOT / "demo"
    output = biear(
        "evaluate", demo / "clip.flac", "--truth", demo / "truth.csv", "--output", tmp_path
    )
    assert output[1].startswith("Speakers: F1")
    assert "Id switches: 0." in output[1]
    assert metrics(tmp_path)["f1"] > 0.95


@pytest.mark.parametrize(
    ("azimuths", "hint"), [((-50, 30), "mirrored"), ((0.87, -0.52), "radians"), ((5, 80), "Little")]
)
def test_a_truth_that_is_far_off_gets_a_hint(biear, wav, two_talkers, tmp_path, azimuths, hint):
    rows = (f"0,2,{n},{azimuth}\n" for n, azimuth in enumerate(azimuths))
    (truth := tmp_path / "t.csv").write_text("start,end,id,azimuth_deg\n" + "".join(rows))
    biear("evaluate", wav(two_talkers[: 2 * RATE]), "--truth", truth, "--output", tmp_path)
    assert hint in metrics(tmp_path)["warnings"][0]


@pytest.mark.parametrize("name", ["index.html", "metrics.json"])
def test_a_report_replaces_only_a_report(biear, simulated, evaluated, tmp_path, name):
    report_folder(evaluated)
    (tmp_path / name).write_text("mine")
    assert biear("evaluate", simulated, "--output", tmp_path)[0] == 2
    assert (tmp_path / name).read_text() == "mine"


@pytest.mark.parametrize("name", ["index.html", "metrics.json"])
def test_a_report_that_was_edited_is_kept(evaluated, tmp_path, name):
    folder = shutil.copytree(evaluated, tmp_path / "report")
    (folder / name).write_text((folder / name).read_text() + " ")
    with pytest.raises(BiearError, match=f"{name} would be lost"):
        report_folder(folder)


def test_a_report_with_no_manifest_is_replaced(biear, wav, two_talkers, evaluated, tmp_path):
    folder = shutil.copytree(evaluated, tmp_path / "report", ignore=shutil.ignore_patterns(".*"))
    assert biear("evaluate", wav(two_talkers[:RATE]), "--output", folder)[0] == 0
    assert metrics(folder)["seconds"] == 1
    (tmp_path / "metrics.json").write_text('{"version": 1, "release": "mine"}')
    with pytest.raises(BiearError, match="would be lost"):
        report_folder(tmp_path)


def test_predictions_replace_only_predictions(biear, wav, two_talkers, simulated, tmp_path):
    audio, bag = wav(two_talkers[:RATE]), tmp_path / "heard"
    options = ["--output", tmp_path / "report", "--predictions"]
    assert [biear("evaluate", audio, *options, bag)[0] for _ in range(2)] == [0, 0]
    as_truth = ["--truth", bag, "--truth-topic", "/speakers"]
    assert "this command reads it" in biear("evaluate", audio, *as_truth, *options, bag)[2]
    other = shutil.copytree(simulated, tmp_path / simulated.name)
    assert "would be lost" in biear("evaluate", audio, *options, other)[2]


def test_a_simulated_bag_replaces_an_earlier_one_even_under_a_new_name(biear, simulated, tmp_path):
    bag = shutil.copytree(simulated, tmp_path / "renamed")
    options = ["--data", VOICES, "--seconds", 1, "--t60", 0, "--talkers", 1, "--output", bag]
    assert biear("simulate", *options)[0] == 0
    assert {x.name for x in bag.glob("[!.]*")} == {"metadata.yaml", "renamed.mcap"}
    (bag / "notes.txt").write_text("mine")
    assert "with other files" in biear("simulate", *options)[2]


def test_a_failed_write_keeps_the_old_report(biear, wav, two_talkers, evaluated, tmp_path):
    audio, folder = wav(two_talkers[:RATE]), tmp_path / "report"
    shutil.copytree(evaluated, folder, ignore=shutil.ignore_patterns("predictions"))
    old = {x.name: x.read_bytes() for x in folder.iterdir()}
    with file_size_limit(20_000):  # This leaves room for the figures, and not for the page.
        status, _, error = biear("evaluate", audio, "--output", folder)
    assert (status, error.count("Cannot write")) == (2, 1)
    assert {x.name: x.read_bytes() for x in folder.iterdir()} == old


def test_a_failed_write_leaves_no_bag(biear, tmp_path):
    options = ["--data", VOICES, "--seconds", 2, "--t60", 0, "--talkers", 1]
    with file_size_limit(20_000):
        status, _, error = biear("simulate", *options, "--output", tmp_path / "bag")
    assert (status, error.count("\n"), list(tmp_path.iterdir())) == (2, 1, [])


def test_without_truth_it_shows_what_was_heard(biear, wav, two_talkers, evaluated, tmp_path):
    assert biear("evaluate", wav(two_talkers, "<b>&.wav"), "--output", tmp_path)[0] == 0
    found, page = metrics(tmp_path), (tmp_path / "index.html").read_text()
    assert (found["f1"], found["heard"]["speakers"]["tracks"], page.count("<img")) == (None, 2, 4)
    assert "<b>" not in page
    assert list(found) == list(metrics(evaluated))


def test_the_truths_prompts_are_scored(biear, clap, wav, talker_and_siren, tmp_path):
    (truth := tmp_path / "t.csv").write_text(
        "start,end,id,azimuth_deg,prompt\n0,3,1,50,\n0,3,2,-40,a siren"
    )
    assert biear("evaluate", wav(talker_and_siren), "--truth", truth, "--output", tmp_path)[0] == 0
    assert metrics(tmp_path)["targets"]["a siren"]["f1"] > 0.7


@pytest.mark.parametrize("responses", ["pair:0.2", "head.sofa"])
def test_moving_sources_follow_their_truth(responses, biear, data, tmp_path, monkeypatch):
    monkeypatch.chdir(data)
    options = ["--data", VOICES, "--responses", responses, "--seconds", 6, "--talkers", 1]
    assert biear("simulate", *options, "--scene", "moving", "--output", tmp_path / "bag")[0] == 0
    path = [x.speakers[0].azimuth for *_, x in messages(tmp_path / "bag", "/truth") if x.speakers]
    assert np.ptp(np.unwrap(path)) > 0.5
    biear("evaluate", tmp_path / "bag", "--head", responses, "--output", tmp_path)
    assert metrics(tmp_path)["folded_f1"] > 0.9


def test_a_prompted_scene_names_its_sound_and_a_seed_fixes_it(biear, data, tmp_path):
    files = []
    for folder, seed in (("a", 1), ("b", 1), ("c", 2)):
        options = ["--data", data, "--scene", "prompted", "--seconds", 3, "--seed", seed]
        assert biear("simulate", *options, "--output", tmp_path / folder / "bag")[0] == 0
        files.append((tmp_path / folder / "bag/bag.mcap").read_bytes())
    assert files[0] == files[1] != files[2]
    with open_bag(tmp_path / "a/bag") as bag:
        assert TruthTopic(bag, "/truth").prompts == ["cat"]


def test_refusals_name_their_cause_and_write_nothing(biear, simulated, wav, two_talkers, tmp_path):
    good, output = wav(two_talkers[:RATE]), tmp_path / "out"
    for arguments, cause in (
        (["evaluate", good, "--recorded"], "no topic `speakers`"),
        (["evaluate", simulated, "--truth-topic", "x"], "/truth"),
        (["evaluate", simulated, "--truth", tmp_path / "absent.csv"], "absent.csv"),
        (["evaluate", simulated, "--predictions", simulated], "would be lost"),
        (["evaluate", wav(two_talkers[:, [0, 0]], "twice.wav")], "identical"),
        (["evaluate", wav(two_talkers[:100], "tiny.wav")], "shorter"),
        (["simulate", "--data", ROOT / "docs"], "no speech.csv"),
        (["simulate", "--data", VOICES, "--scene", "prompted"], "events.csv"),
        (["simulate", "--data", VOICES, "--seconds", "nan"], "--seconds"),
        (["simulate", "--data", VOICES, "--responses", good], "SOFA"),
    ):
        status, _, error = biear(*arguments, "--output", output)
        assert status == 2
        assert cause in error
        assert not list(output.glob("*"))
