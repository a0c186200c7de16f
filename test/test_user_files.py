"""Tables and parameter files as people save them."""

import subprocess
import sys
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pytest

from biear_ros import BiearError, Listener, ListenerConfig
from biear_ros.config import NodeConfig, read_parameter_file
from biear_ros.files import atomic
from biear_ros.paths import user_path
from biear_ros.schema import build
from biear_ros.simulation.data import listed
from biear_ros.tables import read_table
from biear_training.training.recipe import Recipe
from scenery import ROOT


def table(tmp_path, content):
    (tmp_path / "t.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    rows = read_table(tmp_path / "t.csv", ("path", "azimuth_deg"))
    return [(row.text("path"), row.number("azimuth_deg")) for row in rows]


@pytest.mark.parametrize(
    "content",
    [
        "path,azimuth_deg\nä b.wav,-22.5",
        "\ufeffpath;azimuth_deg\r\nä b.wav;-22,5\r\n;\r\n",
        "sep=;\nPath;Azimuth (deg);Note\nä b.wav;−22.5°;hall\n",
        'My robot,\n\nazimuth_deg, path\n"-22.5", "ä b.wav"\n# done\n',
        "```csv\npath,azimuth_deg\nä b.wav,－２２．５ deg\n```\n",
        'path,azimuth_deg,note\nä b.wav,-22.5,"two, short\nlines"\n',
        'path,azimuth_deg,note\nä b.wav,-22.5,"Anna" has a 5" speaker\n',
        "path\tazimuth_deg\t\rä b.wav\t-2.25E+01\t\r",
    ],
)
def test_a_table_from_a_spreadsheet_is_the_clean_one(tmp_path, content):
    assert table(tmp_path, content) == [("ä b.wav", -22.5)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("path,azimuth_deg\na.wav,-22,5", "row 2 has more cells"),
        ("path,azimuth_deg\n\na.wav,", "row 3: azimuth_deg is empty"),
        ("path,azimuth_deg\na.wav,nan", "plain number"),
        ("path,azimuth_deg\na.wav,2 m", "plain number"),
        ('path,azimuth_deg,note\na.wav,1,\nb.wav,2,"loud\nc.wav,3\n', "row 3: a quote"),
        ('path,azimuth_deg,note\na.wav,1,"loud\nb.wav,2,"soft\nc.wav,3,\n', "row 2: a quote"),
        ('path;azimuth_deg;note\na.wav;1;"loud\nb.wav;2;about 5"\n', "row 2: a quote"),
        pytest.param('path,azimuth_deg\n"a,1\n' + "b,2\n" * 40_000, "row 2: a quote", id="long"),
        ("a.wav,10", "header row"),
        ("path,azimuth_deg\na.wav,1\nTotal,1", "row 3: 'Total' sums up"),
        ("path;azimuth_deg\na.wav;1\n;\nSUMME:;", "row 4: 'SUMME:' sums up"),
        ("azimuth_deg,path\n1,a.wav\nAverage (1 clip),", "row 3: .* sums up"),
        ("path,azimuth_deg\n".encode("utf-16"), "CSV UTF-8"),
    ],
)
def test_an_ambiguous_table_is_refused(tmp_path, content, cause):
    with pytest.raises(BiearError, match=cause):
        table(tmp_path, content)


def test_a_bag_or_a_note_may_be_named_like_a_total(tmp_path):
    (tmp_path / "total").mkdir()
    content = "level,path,azimuth_deg\n,total,1\naverage,sum.wav,2"
    assert table(tmp_path, content) == [("total", 1), ("sum.wav", 2)]


def listed_path(tmp_path, text):
    (tmp_path / "t.csv").write_text(f"path\n{text}")
    return read_table(tmp_path / "t.csv", ("path",))[0].path(tmp_path)


@pytest.mark.parametrize("name", ["~near.wav", "~$near.wav", "~no such user/near.wav"])
def test_a_tilde_that_names_no_user_is_part_of_the_name(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).touch()
    assert listed_path(tmp_path, name) == tmp_path / name


def test_a_tilde_alone_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert user_path("~/a.wav", tmp_path / "elsewhere") == tmp_path / "a.wav"


@pytest.mark.parametrize(
    "text", ["x" * 300, "x/" * 3000, "a\0", "~a\0", "\ud800", "loop"], ids=range(6)
)
def test_a_path_that_cannot_be_looked_up_is_refused_briefly(tmp_path, text):
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(BiearError, match=r"^Cannot use the path .{1,300}$"):
        user_path(text, tmp_path)


@pytest.mark.parametrize("text", ["x" * 300, "a\0.wav", "Gesamtzahl"], ids=range(3))
def test_a_bad_path_in_a_table_is_refused(tmp_path, text):
    with pytest.raises(BiearError, match=r"t\.csv"):
        listed_path(tmp_path, text)


@pytest.mark.parametrize("command", ["localize", "export", "save-clap"])
def test_an_over_long_argument_is_one_line(biear, command):
    status, _, error = biear(command, "x" * 300)
    assert (status, error.count("\n"), "name too long" in error) == (2, 1, True)


def responses(tmp_path, row):
    head = "path,kind,head,split,positions,distances_m,licence\n"
    (tmp_path / "responses.csv").write_text(f"{head}r.sofa,room,r,test,,,CC0\n{row}\n")
    [found] = listed(tmp_path, "responses", "train", False)
    return [found[x] for x in ("path", "kind", "positions", "distances_m")]


@pytest.mark.parametrize(
    ("row", "distances"),
    [
        ('heads/a.sofa,Head,a,Train,360.0,"1,5",CC0', "1.5"),
        ('heads\\a.sofa,HEAD,,train,3.6E+02,"3, 1.5m",', "3 1.5"),
        ('heads/a.sofa,head,a,train,360,"0,5 1;2"', "0.5 1 2"),
    ],
)
def test_a_data_table_from_a_spreadsheet_is_the_clean_one(tmp_path, row, distances):
    assert responses(tmp_path, row) == ["heads/a.sofa", "head", "360", distances]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a.sofa,head,a,trian,360,1,CC0", "split is 'trian'"),
        ("a.sofa,head,a,,360,1,CC0", "split is empty"),
        ("a.sofa,hrtf,a,train,360,1,CC0", "kind is 'hrtf'"),
        ("a.sofa,head,a,train,,1,CC0", "positions is empty"),
        ("a.sofa,head,a,train,1.5,360,CC0", "positions is 1.5"),
        ("a.sofa,head,a,train,360,,CC0", "distances_m is empty"),
        ('a.sofa,head,a,train,360,"1,2,3",CC0', "distances_m is '1,2,3'"),
        (",head,a,train,360,1,CC0", "path is empty"),
    ],
)
def test_a_bad_row_of_a_data_table_is_named(tmp_path, row, cause):
    with pytest.raises(BiearError, match=f"row 3: {cause}"):
        responses(tmp_path, row)


def test_a_keyword_of_a_recipe_may_be_in_any_case():
    recipe = build(Recipe, {"backend": "Voting", "steps": 1, "optimiser": "MUON"})
    assert (recipe.backend, recipe.optimiser) == ("voting", "muon")


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"steps": True}, "steps cannot be true or false"),
        ({"steps": 1.5}, "steps must be a whole number, not 1.5"),
        ({"steps": 0}, "steps must be greater than 0, not 0"),
        ({"batch": 5000}, "batch must be from 1 to 4096, not 5000"),
        ({"optimiser": "sgd"}, "optimiser must be 'adam' or 'muon', not 'sgd'"),
        ({"learning_rate": 0.1}, r"learning_rate must be a list in \[brackets\], not 0.1"),
        ({"learning_rate": [1, -1]}, "each entry of learning_rate must be greater than or equal"),
        ({"scenes": 3}, "scenes must hold lines of the form"),
        ({"scenes": {"seconds": True}}, "scenes.seconds cannot be true or false"),
        ({"scenes": {"snr_db": [1]}}, "scenes.snr_db must be a list of 2 values"),
        ({"scenes": {"snr_db": [1, 2, 3]}}, "scenes.snr_db must be a list of 2 values"),
        ({"prompted": {"pool": False}}, "prompted.pool cannot be true or false"),
        ({"voting": {"widht": 2}}, r"There is no setting voting.widht. Did you mean width\?"),
        ({"voting": {7: 2}}, "There is no setting voting.7. Known: channels"),
        ({"frontend": {"period": 3}}, "The controller's period must be"),
    ],
)
def test_a_bad_value_in_a_recipe_is_named_with_its_section(values, message):
    with pytest.raises(BiearError, match=f"^{message}"):
        build(Recipe, {"backend": "voting", "steps": 1, **values})


def test_settings_made_in_python_are_checked_and_stay_dataclasses():
    config = ListenerConfig(head=Path("a\udcff.sofa"), channels=[np.int64(1), 0], focus=3)
    assert (config.head, config.channels, config.focus) == ("a\udcff.sofa", (1, 0), "3")
    assert replace(config, threshold=np.float32(0.5)).threshold == 0.5
    assert fields(config)[0].default == "generic"
    with pytest.raises(BiearError, match=r"^threshold must be from 0\.05 to 0\.99, not 2"):
        replace(config, threshold=2)


def parameters(tmp_path, lines):
    (tmp_path / "p.yaml").write_text(f"robot:\n  localizer:\n    ros__parameters: {{{lines}}}\n")
    return read_parameter_file(tmp_path / "p.yaml")


def test_the_shipped_file_is_the_configuration():
    written = subprocess.check_output([sys.executable, ROOT / "tools/write_config.py"], text=True)
    assert (ROOT / "config/localizer.yaml").read_text() == written
    assert read_parameter_file(ROOT / "config/localizer.yaml") == NodeConfig()


def test_numbers_may_be_spelled_either_way(tmp_path):
    config = parameters(
        tmp_path, "track_lifetime: 5, threads: 2e0, threshold: 5e-1, channels: [1, 0]"
    )
    assert config == NodeConfig(track_lifetime=5.0, threads=2, threshold=0.5, channels=(1, 0))


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("treshold: 0.5", "Did you mean threshold"),
        ("threshold: 50", "from 0.05 to 0.99"),
        ("threshold: .nan", "a number"),
        ("channels: [1, 1]", "two different"),
        ("head: a, head: b", "set twice"),
        ("head: [", "not valid"),
        ("threads: 0x_", "no valid int.* line 3"),
        ("publish_q: !!bool maybe", "no valid bool.* line 3"),
        ("threshold: !!float ''", "no valid float"),
        ("head: !!map text", "not valid"),
        ('head: "\\U99999999"', "not valid"),
        ('head: "a\\0"', "head holds a NUL"),
        pytest.param("threads: " + "9" * 5000, "no valid int", id="long"),
        pytest.param("threads: 0x" + "f" * 5000, "no valid int", id="long hex"),
        pytest.param("threshold: " + "1:" * 200 + "0.5", "no valid float", id="base 60"),
        pytest.param("head: " + "[" * 600 + "]" * 600, "not valid", id="deep"),
        ("head: !!python/object/apply:os.getcwd []", "not valid"),
    ],
)
def test_a_bad_parameter_is_named(tmp_path, lines, cause):
    with pytest.raises(BiearError, match=cause):
        parameters(tmp_path, lines)


@pytest.mark.parametrize("name", ["2026-02-30", "2026-02-28", "2026-01-01T25:00:00"])
def test_a_name_like_a_date_stays_text(tmp_path, name):
    assert parameters(tmp_path, f"room: {name}").room == name


def test_a_section_for_all_nodes_may_hold_other_nodes_parameters(tmp_path):
    (tmp_path / "p.yaml").write_text("/**: {ros__parameters: {wheel_radius: 1, threads: 2}}")
    assert read_parameter_file(tmp_path / "p.yaml") == NodeConfig(threads=2)
    (tmp_path / "p.yaml").write_text("/**: {ros__parameters: {haed: generic}}")
    with pytest.raises(BiearError, match="Did you mean head"):
        read_parameter_file(tmp_path / "p.yaml")


def test_a_failed_write_loses_nothing(tmp_path):
    def fail():
        with atomic(tmp_path / "kept") as scratch:
            scratch.write_text("new")
            raise OSError("disk full")

    (tmp_path / "kept").write_text("old")
    with pytest.raises(BiearError, match="disk full"):
        fail()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("name", ["~near", "x" * 300, "a\0"], ids=["tilde", "long", "NUL"])
@pytest.mark.parametrize("setting", ["head", "room", "model", "describer", "separator"])
def test_a_setting_with_an_odd_path_is_refused(setting, name):
    with pytest.raises(BiearError):
        Listener(ListenerConfig(**{setting: name}))
