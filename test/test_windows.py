"""How SelectTSL's peaks become evidence for tracks, and targets where there is no track."""

from itertools import count

import numpy as np
import pytest

from biear_ros.microphones.geometric import pair
from biear_ros.prompts.scorer import Prepared
from biear_ros.prompts.windows import Windows
from biear_ros.types import Block
from test_prompt_evidence import track

HEAD = pair(0.2)


def asked(windows, updates, azimuths=(), level=0.1):
    """The job after these updates of noise, with a track at each azimuth."""
    rng = np.random.default_rng(0)
    for now in updates:
        tracks = [track(n, 1, now, azimuth_deg=x) for n, x in enumerate(azimuths, 1)]
        audio = rng.normal(0, level, (2, 1600)).astype(np.float32)
        windows.listen(Block(number=now, audio=audio), tracks, HEAD, Prepared())
    return windows.take()


def matched(windows, job, *answer):
    """The sounds that each prompt's peaks make likely. The peaks are the same in every update."""
    judged = windows.judged(job, [[peaks] * len(job.segment.places) for peaks in answer])
    return [[x for x, odds in judged if odds[n] > 0] for n in range(len(answer))]


def new_windows(yaw=0):
    return Windows(yaw, 1, count(50).__next__)


def test_one_window_judges_every_track_for_every_prompt():
    windows = new_windows()
    job = asked(windows, range(1, 11), [30, -40])
    found = matched(windows, job, {-38.0: 0.9}, {31.0: 0.9}, {})
    assert [[x.id for x in sounds] for sounds in found] == [[2], [1], []]


@pytest.mark.parametrize(("yaw", "expected"), [(0, (-20, -160)), (90, (70, -70))])
def test_a_peak_without_a_track_is_a_source_of_its_own_that_keeps_its_id(yaw, expected):
    windows = new_windows(yaw)
    [[own]] = matched(windows, asked(windows, range(1, 11), [yaw + 60]), {-20.0: 0.9})
    assert own.id == 50
    assert {own.track.azimuth_deg, own.track.mirror_azimuth_deg} == set(expected)
    [[later]] = matched(windows, asked(windows, range(11, 15), [yaw + 60]), {-24.0: 0.9})
    assert (later.id, later.since, later.heard) == (50, own.since, 14)
    asked(windows, range(15, 27), [yaw + 60])
    assert [x.id for x in windows.sounds] == [1]


def test_a_low_peak_is_no_source():
    windows = new_windows()
    assert matched(windows, asked(windows, range(1, 11)), {-20.0: 0.4}) == [[]]


def test_nothing_is_asked_too_soon_or_while_nothing_sounds():
    windows = new_windows()
    assert asked(windows, range(1, 21), [0])
    assert not asked(windows, range(21, 23), [0])
    assert asked(windows, range(23, 25), [0])
    assert not asked(windows, range(25, 60), level=0)
