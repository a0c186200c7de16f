import re

import numpy as np
import pytest
import soundfile

from biear_ros import ListenerConfig, Track, Update
from biear_ros.evaluation.metrics import Truth
from biear_ros.microphones.geometric import pair
from biear_ros.schema import read_yaml
from biear_ros.simulation.scenes import Source
from biear_training.benchmark import gate, pages, reception, results, voices
from biear_training.benchmark.main import main
from biear_training.benchmark.peers import PEERS, reports
from biear_training.benchmark.scenes import Kit, draw, stage
from biear_training.benchmark.scoring import Tally
from biear_training.benchmark.voice_scenes import VoiceScenes
from biear_training.benchmark.words import word_errors
from biear_training.data.corpus import Corpus
from scenery import RATE, ROOT, scene, voice


@pytest.mark.parametrize("peer", PEERS)
def test_each_peer_finds_an_easy_talker(peer):
    source = Source(voice(1, 2), np.full(20, 35.0), 1.5)
    scene = stage(np.random.default_rng(0), "pair:0.2", None, [source])
    assert reports(PEERS[peer], scene)[-1] == pytest.approx([35], abs=2)


def test_the_tally_of_a_scene_worked_out_by_hand():
    def update(*said):
        fields = dict.fromkeys(Track.__dataclass_fields__, 0) | {"active": True}
        names = ("id", "azimuth_deg", "front_back_ambiguous")
        speakers = (Track(**fields | dict(zip(names, said, strict=True))),) if said else ()
        rest = dict.fromkeys(Update.__dataclass_fields__, ())
        return Update(**rest | {"speakers": speakers})

    tally = Tally()
    updates = [update()] * 2 + [update(1, 150, False)] * 8
    updates += [update(1, 30, True)] * 3 + [update(2, 30, False)] * 2
    tally.add(updates, [Truth(np.full(15, 150), np.ones(15, bool))])
    expected = {
        "f1": 0.5,
        "folded_f1": 1,
        "wrong_side": 2 / 13,
        "id_switches": 1,
        "onset_ms": 300,
    }
    assert {name: tally.figures()[name] for name in expected} == pytest.approx(expected)


def test_every_case_runs(kit, capsys):
    assert main(["accuracy", "--data", str(kit), "--scenes", "1"]) == 0
    output = capsys.readouterr().out
    assert all(name in output for name in ("calibrated_head", "walking", "NormMUSIC"))
    assert "f1 nan" not in output


def test_every_case_of_one_talker_runs(kit, capsys):
    assert main(["talkers", "--data", str(kit), "--scenes", "1"]) == 0
    output = capsys.readouterr().out
    assert all(name in output for name in ("one_id", "in_time", "measured_pair", "overhead"))


def test_a_reception_is_measured(kit, whisper, capsys, monkeypatch):
    monkeypatch.setattr(reception, "SECONDS", 24)
    options = ["--data", str(kit), "--scenes", "1", "--cases"]
    assert main(["reception", "--whisper", whisper, *options, "television_room"]) == 0
    output = capsys.readouterr().out
    assert float(re.search(r"carried ([\d.]+)", output)[1]) > 0.5


def test_the_times_of_a_recording_without_a_talker_are_not_read(tmp_path, capsys):
    soundfile.write(tmp_path / "take.wav", np.zeros((RATE, 2)), RATE)
    (tmp_path / "mics.csv").write_text("channel,x_m,y_m,z_m\n0,0,0.05,0\n1,0,-0.05,0\n")
    table = tmp_path / "all.csv"
    table.write_text("path,microphones,azimuth_deg,start,end\ntake.wav,mics.csv,,0,0\n")
    assert main(["recordings", str(table)]) == 0
    assert "without_talker 1" in capsys.readouterr().out


def test_a_head_in_place_of_a_table_of_microphones_is_named_with_its_row(tmp_path, capsys):
    soundfile.write(tmp_path / "take.wav", np.zeros((RATE, 2)), RATE)
    (tmp_path / "all.csv").write_text("path,microphones,azimuth_deg\ntake.wav,pair:0.12,30\n")
    assert main(["recordings", str(tmp_path / "all.csv")]) == 2
    assert re.search(r"all\.csv.* 2.*channel, x_m, y_m and z_m", capsys.readouterr().err)


def test_a_recording_without_times_is_scored_where_it_is_loud(tmp_path, capsys):
    talkers = [(voice(n, 6, [(2, 4)]), azimuth) for n, azimuth in ((1, 40), (2, -30))]
    soundfile.write(tmp_path / "take.wav", scene(*talkers, head=pair(0.1)), RATE)
    (tmp_path / "mics.csv").write_text("channel,x_m,y_m,z_m\n0,0,0.05,0\n1,0,-0.05,0\n")
    (tmp_path / "all.csv").write_text("path,microphones,azimuths_deg\ntake.wav,mics.csv,40 -30\n")
    assert main(["recordings", str(tmp_path / "all.csv")]) == 0
    found, extra = re.search(r"found ([\d.]+), extra ([\d.]+)", capsys.readouterr().out).groups()
    assert (float(found) > 0.8, float(extra) < 0.1) == (True, True)
    assert main(["recordings", str(tmp_path / "all.csv"), "--threshold", "0.99"]) == 0
    assert float(re.search(r"found ([\d.]+)", capsys.readouterr().out)[1]) < float(found)


@pytest.mark.parametrize(
    ("name", "now", "falls"),
    [
        ("folded_f1", 0.49, False),
        ("folded_f1", 0.48, True),
        ("ring_found", float("nan"), True),
        ("ours/word_error_rate", 0.52, True),
        ("ring_extra", 0.1, False),
        ("right", 0.4, True),
        ("false_speaker", 0.6, True),
        ("confidently_wrong", 0.6, True),
        ("wrong_of_given", 0.4, False),
        ("onset_ms", 0.1, False),
    ],
)
def test_the_gate_knows_which_way_a_figure_falls(name, now, falls):
    method = results.method("accuracy", "test", 1, "")
    then, now = ({"case": results.Entry(method=method, figures={name: x})} for x in (0.5, now))
    assert bool(list(gate.falls(then, now))) == falls


@pytest.mark.parametrize(("gain", "status"), [(0, 0), (0.02, 2)])
def test_the_gate_refuses_weights_that_do_worse(gain, status, kit, tmp_path, monkeypatch, capsys):
    shipped = results.read(ROOT / pages.RESULTS)["recordings/esp32"]
    shipped.figures["found"] += gain
    monkeypatch.chdir(tmp_path)
    pages.LAYOUT.parent.mkdir(parents=True)
    pages.LAYOUT.touch()
    results.store(pages.RESULTS, "recordings/esp32", shipped)
    assert main(["gate", "--data", str(kit), "--results", "new.yaml"]) == status
    assert ("recordings/esp32/found has gone from" in capsys.readouterr().out) == bool(status)


def test_speed_is_measured(capsys):
    assert main(["speed", "--minutes", "1"]) == 0
    assert "percent_of_one_core" in capsys.readouterr().out


def test_prompts_are_measured_for_both_engines_and_the_baselines(kit, clap, capsys):
    cases = ["--cases", "paper", "room_absent"]
    assert main(["prompts", "--data", str(kit), "--scenes", "1", *cases]) == 0
    rows = dict(line[2:].split(" | ", 1) for line in capsys.readouterr().out.splitlines())
    methods = {"open_vocabulary", "selecttsl", "selecttsl_alone", "all_sources", "loudest_source"}
    assert {x.split("/")[1] for x in rows if x.startswith("paper/")} == methods
    assert "false_target 1," in rows["room_absent/all_sources"]


def test_events_are_measured(kit, clap, capsys):
    cases = ["--cases", "household", "man_or_woman", "hidden", "over_talker", "unfitted"]
    assert main(["events", "--data", str(kit), "--scenes", "1", *cases]) == 0
    output = capsys.readouterr().out
    assert all(name in output for name in ("f1", "each_alone", "one_right_event"))


@pytest.mark.parametrize(
    ("heard", "errors"), [("a b c", 0), ("a c", 1), ("a x c d", 2), ("", 3), ("x " * 9, 3)]
)
def test_word_errors_are_edits_and_at_most_the_words_said(heard, errors):
    assert word_errors(["a", "b", "c"], heard.split()) == errors


def test_si_sdr_ignores_the_level():
    reference, noise = np.random.default_rng(0).normal(size=(2, 10**5))
    assert voices.si_sdr(5 * (reference + 0.1 * noise), reference) == pytest.approx(20, abs=0.1)


def test_separated_voices_lie_between_the_better_ear_and_the_ideal_mask(kit, tmp_path):
    maker = VoiceScenes(Kit(Corpus(kit, "val", tmp_path, non_commercial=True))).together(2)
    scenes = draw(maker, 2, stream=5)
    rows = voices.measure(scenes, ListenerConfig(), lambda clips: [[]] * len(clips), peers=True)
    ear, ours, ideal = (rows[f"{x}/si_sdr_db"] for x in ("better_ear", "ours", "ideal_mask"))
    assert ear + 3 < ours < ideal


def test_stored_figures_are_measured_again_only_when_their_method_changes(tmp_path, capsys):
    def stored(count):
        path = tmp_path / "figures.yaml"
        assert main(["all", "fuzz", "--count", str(count), "--results", str(path)]) == 0
        [entry] = results.read(path).values()
        return entry.method.size, path.stat().st_mtime_ns

    first = stored(2)
    assert stored(2) == first
    assert stored(3)[0] == 3


@pytest.mark.parametrize("page", pages.PAGES, ids=str)
def test_the_manuals_tables_are_those_of_the_stored_figures(page):
    text = (ROOT / page).read_text(encoding="utf-8")
    entries, layout = results.read(ROOT / pages.RESULTS), read_yaml(ROOT / pages.LAYOUT)
    assert "<!-- results:" in text
    assert pages.with_tables(text, entries, layout) == text


def test_a_table_names_a_size_once_if_all_its_rows_share_it():
    def header(*sizes):
        methods = [results.method("accuracy", "test", size, "code") for size in sizes]
        entries = {str(x): results.Entry(method=y, figures={}) for x, y in enumerate(methods)}
        table = {"title": "Case", "columns": {"Scenes": "{size:.0f}"}, "rows": {"a": "0", "b": "1"}}
        page = pages.with_tables("<!-- results:x -->\n<!-- /results -->", entries, {"x": table})
        return page.splitlines()[1]

    assert header(40, 40) == "| Case (40 scenes each) |"
    assert header(40, 60) == "| Case | Scenes |"


def test_no_row_of_the_manual_is_left_out_for_want_of_its_figures():
    entries, layout = results.read(ROOT / pages.RESULTS), read_yaml(ROOT / pages.LAYOUT)
    for name, table in layout.items():
        page = pages.with_tables(f"<!-- results:{name} -->\n<!-- /results -->", entries, layout)
        assert [label for label in table["rows"] if f"| {label} |" not in page] == []
