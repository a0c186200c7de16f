"""The figures of metrics.json and the forms of truth, on cases worked out by hand."""

import math
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest

from biear_ros import BiearError, Target, Track, Update
from biear_ros.bags.reading import open_bag
from biear_ros.bags.writing import MAKER, new_bag
from biear_ros.evaluation.metrics import Score, Truth
from biear_ros.evaluation.rows import REPORT, ROW
from biear_ros.evaluation.scorecard import Scorecard
from biear_ros.evaluation.truth_table import TruthTable
from biear_ros.evaluation.truth_topic import TruthTopic
from biear_ros.messages import NO_Q

SECONDS = np.arange(1, 51) / 10
STAMPS = (np.arange(1, 51) + 1000) * 10**8
HEAD = "start,end,id,azimuth_deg,distance_m,prompt\n"


def rows(*spans):
    """From (first update, end, id, azimuth[, distance])."""
    listed = [(n, *(*x, 0)[:3], True, True) for a, b, *x in spans for n in range(a, b)]
    return np.array(sorted(listed), ROW)


def reports(*spans, ambiguous=True):
    return np.array([(*row, ambiguous) for row in rows(*spans).tolist()], REPORT)


def figures(said, true, yaw=0, ambiguous=True):
    return Scorecard(reports(*said, ambiguous=ambiguous), rows(*true), 50, yaw).figures()


def counts(found):
    return found["owed"], found["misses"], found["false_reports"]


@pytest.fixture
def table(tmp_path):
    def read(text, head=HEAD, yaws=None):
        (tmp_path / "t.csv").write_text(head + text, encoding="utf-8")
        return TruthTable(tmp_path / "t.csv").over(SECONDS, STAMPS, yaws)

    return read


def test_errors_wrap_round():
    found = figures([(0, 25, 1, -177), (0, 10, 2, 90)], [(0, 35, 1, 179)])
    assert counts(found) == (30, 10, 10)
    assert (found["f1"], found["error_deg"]) == pytest.approx((2 / 3, 4))
    bins = {x["azimuth_deg"]: counts(x) for x in found["by_direction"] if any(counts(x))}
    assert bins == {180: (30, 10, 0), 90: (0, 0, 10)}
    assert [(x["talkers"], *counts(x)) for x in found["by_talkers"]] == [
        (0, 0, 0, 5),
        (1, 30, 10, 5),
    ]


def test_empty_scenes():
    assert math.isnan(figures([], [])["f1"])
    ghost, deaf = figures([(0, 3, 1, 0)], []), figures([], [(0, 20, 1, 0)])
    assert (ghost["f1"], counts(ghost), deaf["f1"], counts(deaf)) == (0, (0, 0, 3), 0, (15, 15, 0))
    assert deaf["tracking"]["spells_missed"] == 1


def test_front_and_back_fold_about_the_mounted_head():
    found = figures([(5, 15, 1, 120)], [(0, 25, 1, -120)], yaw=90)
    assert (found["f1"], found["front_back"], found["folded_f1"]) == pytest.approx((0, 0.5, 2 / 3))


@pytest.mark.parametrize(("front", "back", "yaw"), [(-45, -135, 0), (20, 160, 0), (120, -120, 90)])
def test_mirrored_sources_with_a_track_each_have_no_id_switches(front, back, yaw):
    errors = enumerate(np.random.default_rng(0).uniform(-4, 4, (50, 2)))
    said = [
        x for n, (a, b) in errors for x in ((n, n + 1, 7, front + a, 2), (n, n + 1, 8, back + b, 3))
    ]
    found = figures(said, [(0, 50, 1, front + 1, 2), (0, 50, 2, back + 1, 3)], yaw, ambiguous=False)
    assert (found["tracking"]["id_switches"], found["tracking"]["mota"]) == (0, 1)
    assert found["distance"]["accuracy"] == 1


@pytest.mark.parametrize(("ambiguous", "switches"), [(False, 0), (True, 1)])
def test_only_an_ambiguous_track_passes_to_the_mirrored_source_that_speaks_next(
    ambiguous, switches
):
    said, true = [(0, 30, 7, -45), (30, 50, 8, -135)], [(0, 20, 1, -45), (20, 50, 2, -135)]
    assert figures(said, true, ambiguous=ambiguous)["tracking"]["id_switches"] == switches


def test_a_track_that_is_sure_of_the_wrong_side_is_still_followed():
    found = figures([(0, 20, 7, -45), (20, 50, 8, -45)], [(0, 50, 1, -135)], ambiguous=False)
    assert (found["tracking"]["id_switches"], found["tracking"]["spells_missed"]) == (1, 0)


def test_distance_and_tracking():
    reports = [(2, 10, 7, 30, 2), (10, 15, 8, 30, 3), (34, 45, 8, 30, 0)]
    found = figures(reports, [(0, 15, 1, 30, 2), (30, 45, 1, 30, 2)])
    confusions = {name: n for name, n in found["distance"]["confusions"]["1m"].items() if n}
    assert (found["distance"]["accuracy"], confusions) == (0.25, {"1m": 5, "2m": 5, "unknown": 10})
    assert found["tracking"] == pytest.approx(
        {
            "mota": 0.95,
            "id_switches": 1,
            "id_kept_after_pause": 1,
            "spells": 2,
            "spells_missed": 0,
            "onset_ms": 400,
        }
    )


@pytest.mark.parametrize("seed", range(20))
def test_it_counts_as_the_benchmark_does(seed):
    rng = np.random.default_rng(seed)
    truths = [Truth(np.full(50, x), rng.random(50) < 0.15) for x in rng.uniform(-30, 30, 3)]
    said = [rng.uniform(-30, 30, rng.integers(4)) for _ in range(50)]
    score = Score()
    score.add(said, truths)
    found = figures(
        [(n, n + 1, 1, x) for n, azimuths in enumerate(said) for x in azimuths],
        [
            (n, n + 1, i, t.azimuths[0])
            for i, t in enumerate(truths)
            for n in np.flatnonzero(t.sounding)
        ],
    )
    assert counts(found) == (len(score.errors) + score.misses, score.misses, score.false_reports)


def test_a_table_as_a_spreadsheet_saves_it(table):
    clean = table("0.5,2,1,-35,1.5\n").speakers
    assert clean.tolist() == [(n, 0, -35, 3, True, True) for n in range(5, 20)]
    head = "\ufeffTake 3\r\n\r\nID;Start;End;Azimuth (deg);Distance (m);Notes\r\n"
    assert table("Ann;0,5;2;325°;1,5;loud\r\n;;;;;\r\n", head).speakers.tolist() == clean.tolist()
    assert not len(table("").speakers)


def test_an_id_and_a_prompt_are_the_same_however_their_letters_are_coded(table):
    true = table("0 s,1 s,Jos\u00e9,0,1 m,caf\u00e9\n2,3,Jose\u0301,0,,cafe\u0301\n3,4,ｊｏｓé,0\n")
    assert (set(true.speakers["id"]), list(true.targets)) == ({0}, ["caf\u00e9"])


def test_a_row_in_the_rooms_frame_turns_against_the_head(table):
    head = "start,end,id,azimuth_deg,Room azimuth (deg),prompt\n"
    true = table("0,5,anna,,40\n0,5,fan,90,\n0,5,dog,,-170,a dog\n", head, np.arange(50) * 10.0)
    anna, _, fan = (true.speakers["azimuth"][true.speakers["id"] == n] for n in range(3))
    assert anna[[0, 4, 23, 49]].tolist() == [40, 0, 170, -90]
    assert set(fan) == {90}
    assert true.targets["a dog"]["azimuth"][:3].tolist() == [-170, 180, 170]


def test_no_report_is_required_in_the_rooms_frame_without_a_yaw(table, caplog):
    head, yaws = "start,end,id,room_azimuth_deg\n", np.arange(50.0)
    yaws[20:30] = np.nan
    true = table("0,5,anna,40\n", head, yaws).speakers
    assert true["required"].tolist() == (~np.isnan(yaws)).tolist()
    assert true["azimuth"][25] == 15
    assert "not known for 1.0 s" in caplog.text
    with pytest.raises(BiearError, match="--joint"):
        table("0,5,anna,40\n", head, yaws * np.nan)


@pytest.mark.parametrize("column", ["azimuth_deg", "room_azimuth_deg"])
def test_a_prompts_row_may_have_no_direction(table, column):
    true = table("1,2,bell,,a bell\n", f"start,end,id,{column},prompt\n")
    assert true.spans == true.undirected == {"a bell": [(1, 2)]}
    assert len(true.speakers) == len(true.targets["a bell"]) == 0


def test_a_prompts_row_is_a_target_and_need_not_be_a_speaker(table):
    true = table("0,2,1,10,,a dog\n")
    assert counts(Scorecard(reports(), true.targets["a dog"], 50).figures()) == (15, 15, 0)
    for said in (reports(), reports((0, 20, 1, 10))):
        assert counts(Scorecard(said, true.speakers, 50).figures()) == (0, 0, 0)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("2,1,1,0\n", "row 2: start is 2"),
        ("0,1,1,left\n", "row 2: azimuth_deg"),
        ("0,1,1,\n", "row 2: azimuth_deg is empty.*give a prompt"),
        ("0,1,1,none,,a bell\n", "no direction, leave it empty"),
        ("0,1,1,400\n", "row 2: azimuth_deg"),
        ("0,1,,0\n", "row 2: id is empty"),
        ("0,1,1,0,150\n", "row 2: distance_m"),
        ("0,2,1,0\n1,3,1,90\n", "row 3: the id 1 is already sounding, in row 2"),
        ("1700000000,1700000009,1,0\n", "seconds from its start"),
        ("".join(f"0,1,{n},0\n" for n in range(33)), "over 32"),
    ],
)
def test_a_bad_table_names_row_and_cause(text, cause, table):
    with pytest.raises(BiearError, match=cause):
        table(text)


def test_a_misnamed_optional_column_is_not_ignored(table):
    with pytest.raises(BiearError, match="Name it distance_m"):
        table("0,1,1,0,2\n", "start,end,id,azimuth_deg,distance\n")


@contextmanager
def topic(folder, *messages, prompt=""):
    """From (seconds, [(azimuth, active)]). With a prompt, the sources are its targets."""
    track = Track(**{**dict.fromkeys(Track.__annotations__, 0), "distance_class": "unknown"})
    with new_bag(folder / "bag") as bag:
        for time, sources in messages:
            speakers = [replace(track, azimuth_deg=x, active=active) for x, active in sources]
            update = Update(
                time=time, speakers=speakers, sounds=(), targets=(), q=NO_Q, problem="", warnings=()
            )
            if prompt:
                targets = [
                    Target(prompt=prompt, score=1, last_matched=0, source=x) for x in speakers
                ]
                update = replace(update, speakers=(), targets=targets)
            bag.write("/truth", 1, MAKER.speaker_array(update, lambda x: round(x * 1e9), "", False))
    with open_bag(folder / "bag") as bag:
        yield TruthTopic(bag, "/truth")


def test_a_topic_holds_until_its_next_message_and_moves_between_near_ones(tmp_path):
    with topic(tmp_path, (101, [(170, True)]), (101.5, [(-170, True)]), (103, [])) as truth:
        found = truth.over(SECONDS, STAMPS).speakers
    assert found["update"].tolist() == list(range(9, 29))
    assert found["azimuth"] == pytest.approx([170, 174, 178, -178, -174] + [-170] * 15, abs=1e-3)


def test_a_target_on_a_topic_has_no_direction_while_its_azimuth_is_nan(tmp_path):
    messages = [(101, [(30, True)]), (101.5, [(math.nan, True)]), (102, [(30, False)])]
    with topic(tmp_path, *messages, prompt="a bell") as truth:
        true = truth.over(SECONDS, STAMPS)
    assert (true.spans, true.undirected) == ({"a bell": [(0.9, 1.9)]}, {"a bell": [(1.4, 1.9)]})
    assert true.targets["a bell"]["sounds"].sum() == 5


def test_a_topic_that_never_sets_active_still_counts(tmp_path, caplog):
    with topic(tmp_path, (100, [(20, False)])) as truth:
        assert truth.over(SECONDS, STAMPS).speakers["sounds"].sum() == 50
    assert "active" in caplog.text


def test_a_topic_on_another_clock_is_refused(tmp_path):
    with topic(tmp_path, (1.7e9, [(20, True)])) as truth, pytest.raises(BiearError, match="clock"):
        truth.over(SECONDS, STAMPS)
