"""The utterances that the report plays."""

import base64
import io
import re
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
import soundfile

from biear_ros import Listener, ListenerConfig, Track, Update
from biear_ros.evaluation.clips import Clips
from biear_ros.evaluation.timeline import Moment
from biear_ros.messages import NO_Q
from biear_ros.separation.separator import SourceStream
from scenery import RATE, ROOT, scene, voice

TRACK = Track(**{**dict.fromkeys(Track.__annotations__, 0), "active": True})


@pytest.fixture
def separated_updates(monkeypatch):
    """Has an entry for each 100 ms of a track that the real separator works on."""
    calls, step = [], SourceStream.step
    monkeypatch.setattr(SourceStream, "step", lambda *x: calls.append(1) or step(*x))
    return calls


def replay(clips, turns, updates):
    """Noise, with a speaker for each (first update, end, id)."""
    rng = np.random.default_rng(0)
    for n in range(1, updates + 1):
        speakers = tuple(
            replace(
                TRACK,
                id=id_,
                azimuth_deg=id_ % 7 * 20 - 60,
                speech_probability=1,
                active_since=first / 10,
                last_heard=min(n, end) / 10,
            )
            for first, end, id_ in turns
            if first <= n < end + 10
        )
        update = Update(
            time=n / 10, speakers=speakers, sounds=(), targets=(), q=NO_Q, problem="", warnings=()
        )
        loud = any(x.last_heard == update.time for x in speakers)
        audio = rng.random((2, 1600), np.float32) - 0.5
        clips.add(Moment(n / 10, 0, 0, audio * (0.2 if loud else 1e-3)), update)


def test_the_clips_are_the_listeners_own_utterances():
    audio = scene((voice(1, 6, [(0.5, 2), (3.5, 5)]), 50), (voice(2, 6, [(3.5, 5)]), -30))
    listener, clips, utterances = Listener(), Clips(ListenerConfig()), []
    listener.separate(utterances=True)
    for block in np.split(audio, 60):
        (update,) = listener.push(block)
        utterances += update.utterances
        clips.add(Moment(update.time + 100, 0, 0, block.T), update)
    found = clips.separated()
    assert sorted((x.id, x.others) for x in found) == [(1, []), (1, [2]), (2, [1])]
    utterances = sorted([*utterances, *listener.end_utterances()], key=lambda x: (x.id, x.start))
    for clip, own in zip(sorted(found, key=lambda x: (x.id, x.start)), utterances, strict=True):
        assert (clip.start - 100, clip.end - 100) == pytest.approx((own.start, own.end), abs=0.11)
        first = round((clip.start - 100) * RATE)
        nearer = audio[first : first + len(clip.separated), clip.id - 1]
        assert np.array_equal(clip.microphone, nearer)
    assert np.allclose(found[0].separated, utterances[0].samples, atol=1e-4)


def test_each_speakers_longest_turn_is_kept_wherever_it_is(separated_updates):
    clips = Clips(ListenerConfig())
    turns = [(20, 30, 1), (50, 60, 2), (80, 82, 3), (900, 915, 1), (950, 958, 1)]
    replay(clips, turns, 1000)
    assert not separated_updates
    assert [(x.id, round(x.end)) for x in clips.separated()] == [(2, 6), (1, 92)]
    assert len(separated_updates) < 80


def test_work_and_memory_do_not_grow_with_the_recording(separated_updates):
    clips = Clips(ListenerConfig())
    turns = [(20 + 40 * n, 30 + 40 * n, n) for n in range(100)] + [(4100, 6000, 200)]
    tracemalloc.start()
    replay(clips, turns, 6000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6e6  # All of the audio would be 77 MB.
    found = clips.separated()
    assert [x.id for x in found] == [0, 1, 2, 200]
    assert 7 < len(found[-1].separated) / RATE <= 9.5
    assert len(separated_updates) < 200


def test_the_page_holds_playable_audio_and_track_ids(evaluated):
    page = (evaluated / "index.html").read_text()
    files = re.findall(r'<audio controls [^>]*src="data:audio/flac;base64,([^"]+)"', page)
    assert 4 <= len(files) <= 16
    for file in files:
        samples, rate = soundfile.read(io.BytesIO(base64.b64decode(file)))
        assert (rate, np.abs(samples).max()) == (RATE, pytest.approx(0.9, abs=1e-3))
    assert {"1", "2"} <= set(re.findall(r"<th>#(\d+)</th><td>[\d.]+–[\d.]+</td><td>\d+° ", page))


@pytest.mark.parametrize("options", [[], ["--no-audio"]])
def test_a_report_has_no_voices_unless_they_are_asked_for(
    options, biear, wav, two_talkers, tmp_path, separated_updates
):
    assert biear("evaluate", wav(two_talkers[: 2 * RATE]), *options, "--output", tmp_path)[0] == 0
    page = (tmp_path / "index.html").read_text()
    assert "<audio" not in page
    assert "holds no voices" in page
    assert not separated_updates


def test_the_node_and_its_launch_file_leave_voices_out_by_default():
    pytest.importorskip("biear_ros.msg", reason="needs the ROS 2 workspace: run `make test`")
    from biear_ros.nodes.evaluator import EvaluatorConfig

    assert not EvaluatorConfig().audio
    # The file is read as text, because not every ROS installation has `launch`.
    assert '"audio": ("false"' in (ROOT / "launch/evaluate.launch.py").read_text()
