"""The utterances that the report plays."""

import base64
import io
import re
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
import soundfile

from biear_ros import Listener, Track, Update, Utterance
from biear_ros.evaluation.clips import Clips
from biear_ros.evaluation.timeline import Moment
from biear_ros.messages import NO_Q
from biear_ros.separation.separator import SourceStream
from scenery import RATE, ROOT, scene, voice

TRACK = Track(**{**dict.fromkeys(Track.__annotations__, 0), "active": True})
NOTHING = Update(time=0, speakers=(), sounds=(), targets=(), q=NO_Q, problem="", warnings=())


@pytest.fixture
def separated_updates(monkeypatch):
    """Has an entry for each 100 ms of a track that the real separator works on."""
    calls, step = [], SourceStream.call
    monkeypatch.setattr(SourceStream, "call", lambda *x: calls.append(1) or step(*x))
    return calls


def chosen(clips, turns, updates):
    """The clips of noise, with an utterance for each (first update, end, id)."""
    rng = np.random.default_rng(0)
    for n in range(1, updates + 1):
        speakers = tuple(
            replace(TRACK, id=id_, last_heard=min(n, end) / 10)
            for first, end, id_ in turns
            if first < n < end + 10
        )
        utterances = tuple(
            Utterance(
                id=id_,
                start=first / 10,
                end=end / 10,
                azimuth_deg=0,
                samples=np.ones((end - first) * 1600, np.float32),
                continues=False,
            )
            for first, end, id_ in turns
            if n == end + 8
        )
        update = replace(NOTHING, time=n / 10, speakers=speakers, utterances=utterances)
        clips.add(Moment(n / 10, 0, 0, rng.random((2, 1600), np.float32)), update)
    return clips.finish()


def test_the_clips_are_the_listeners_own_utterances():
    audio = scene((voice(1, 5, [(0.5, 2), (3.5, 5)]), 50), (voice(2, 5, [(3.5, 5)]), -30))
    listener, other, utterances = Listener(), Listener(), []
    clips = Clips(listener)
    other.separate(utterances=True)
    for block in np.split(audio, 50):
        (update,) = listener.push(block)
        clips.add(Moment(update.time + 100, 0, 0, block.T), update)
        utterances += other.push(block)[0].utterances
    found = sorted(clips.finish(), key=lambda x: (x.id, x.start))
    assert [(x.id, x.others) for x in found] == [(1, []), (1, [2]), (2, [1])]
    utterances = sorted([*utterances, *other.end_utterances()], key=lambda x: (x.id, x.start))
    for clip, own in zip(found, utterances, strict=True):
        assert (clip.start - 100, clip.end - 100) == pytest.approx((own.start, own.end))
        assert np.array_equal(clip.separated, own.samples)
        first = round(own.start * RATE)
        nearer = audio[first : first + len(clip.separated), clip.id - 1]
        assert np.array_equal(clip.microphone, nearer)


def test_each_speakers_longest_utterance_is_kept_wherever_it_is():
    turns = [(20, 30, 1), (50, 60, 2), (80, 82, 3), (900, 915, 1), (950, 958, 1)]
    found = chosen(Clips(Listener()), turns, 1000)
    assert [(x.id, x.end) for x in found] == [(2, 6), (1, 91.5)]


def test_memory_does_not_grow_with_the_recording():
    turns = [(20 + 40 * n, 30 + 40 * n, n) for n in range(100)] + [(4100, 4380, 200)]
    clips = Clips(Listener())
    tracemalloc.start()
    found = chosen(clips, turns, 6000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 15e6  # All of the audio would be 77 MB.
    assert [x.id for x in found] == [0, 1, 2, 200]
    assert (found[-1].start, len(found[-1].separated)) == (410, 8 * RATE)
    assert len(found[-1].microphone) == 8 * RATE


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
