"""A fault is reported when it happens, and by its real cause."""

import signal
import sys

import numpy as np
import pytest

import conftest
from biear_ros import BiearError, Listener, ListenerConfig, Prompt
from biear_ros.models import clap_files
from biear_ros.prompts.workers import Background
from scenery import RATE, generic


@pytest.mark.parametrize(
    ("rate", "value", "word"),
    [(RATE, np.nan, "NaN"), (44_100, np.inf, "NaN"), (RATE, 1, "clipping")],
)
def test_a_warning_comes_at_its_time_however_the_audio_is_cut(rate, value, word):
    audio = np.random.default_rng(0).normal(0, 0.01, (round(6.2 * rate), 2))
    audio[round(5.95 * rate) : round(5.97 * rate)] = value
    for chunks in (1, 171):
        listener = Listener()
        updates = [x for chunk in np.array_split(audio, chunks) for x in listener.push(chunk, rate)]
        assert [x.time for x in updates if word in "".join(x.warnings)] == [6.0]


@pytest.mark.parametrize(
    ("crash", "cause"),
    [
        ("1 / 0", "failed with ZeroDivisionError"),
        ("os._exit(3)", "ended with status 3"),
        ("os.kill(os.getpid(), signal.SIGTERM)", signal.strsignal(signal.SIGTERM)),
        ("os.kill(os.getpid(), signal.SIGKILL)", "memory"),
    ],
)
def test_a_crash_of_the_prompt_process_names_its_cause(crash, cause, tmp_path, monkeypatch):
    # The process takes our import path, and so finds this broken library first.
    (tmp_path / "huggingface_hub.py").write_text(f"import os, signal\n{crash}\n")
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
    worker = Background(ListenerConfig(), generic())
    try:
        with pytest.raises(BiearError, match=cause) as caught:
            worker.submit((Prompt("a dog barking"),)).result(timeout=120)
    finally:
        worker.close()
    assert ("memory" in str(caught.value)) == (cause == "memory")


def test_a_broken_search_for_clap_fails_the_tests_and_skips_none(monkeypatch):
    hub = pytest.importorskip("huggingface_hub")

    def broken(name):
        raise BiearError("CLAP is lost.")

    monkeypatch.setattr(hub, "hf_hub_download", lambda *_: "config.json")
    monkeypatch.setattr(clap_files, "locate", broken)
    # A skip that got out of the fixture would skip this test too, so it is caught.
    with pytest.raises((BiearError, pytest.skip.Exception)) as caught:
        conftest.clap.__wrapped__()
    assert caught.type is BiearError


def test_clap_is_found_in_the_hubs_cache_and_else_downloaded(tmp_path, monkeypatch):
    hub = pytest.importorskip("huggingface_hub")
    downloads = []

    def download(name, file, **_):
        downloads.append(file)
        return str(tmp_path / file)

    def cached(name, file):
        return str(tmp_path / file) if file in downloads else None

    monkeypatch.setattr(hub, "hf_hub_download", download)
    monkeypatch.setattr(hub, "try_to_load_from_cache", cached)
    for _ in range(2):
        assert clap_files.locate("someone/clap") == tmp_path
        assert downloads == list(clap_files.FILES)
