"""A small part of a data folder, for another computer."""

import pytest

from biear_ros import BiearError
from biear_training.data.corpus import Corpus
from biear_training.pack import in_turn, pack


def test_every_speaker_comes_once_before_any_comes_twice():
    assert "".join(x["speaker"] for x in in_turn([{"speaker": x} for x in "aaabbc"])) == "abcaba"


def test_a_pack_is_a_data_folder_without_the_test_split(data, tmp_path):
    pack(data, tmp_path / "small", 20e6, [])
    assert len(Corpus(tmp_path / "small", "train", tmp_path / "cache").speech) == 1
    assert ",test," not in (tmp_path / "small/speech.csv").read_text()
    with pytest.raises(BiearError, match="exists"):
        pack(data, tmp_path / "small", 20e6, [])


def test_a_limit_that_is_too_low_writes_nothing(data, tmp_path):
    with pytest.raises(BiearError, match="Raise --megabytes"):
        pack(data, tmp_path / "small", 1000, [])
    assert not list(tmp_path.iterdir())
