import gc
import itertools
import tracemalloc

import numpy as np
import pytest
import soxr

import biear_ros
from biear_ros import BiearError, Listener
from scenery import RATE, active, hear, scene, share_right, voice


def test_the_public_names_are_these():
    names = ["BiearError", "Listener", "ListenerConfig", "Prompt", "Target", "Track", "Update"]
    assert biear_ros.__all__ == sorted([*names, "Event", "Interruption", "Utterance", "Voice"])
    assert all(getattr(biear_ros, name).__name__ == name for name in biear_ros.__all__)


@pytest.mark.parametrize("rate", [RATE, 44_100])
@pytest.mark.parametrize("sizes", [[160], [1, 0, 7, 1601, 333], [20_000]])
def test_chunks_of_any_size_give_the_same_updates(two_talkers, rate, sizes):
    audio = soxr.resample(two_talkers[: 2 * RATE], RATE, rate)
    whole, listener, pieces, start = hear(audio, rate), Listener(), [], 0
    for size in itertools.cycle(sizes):
        pieces += listener.push(audio[start : start + size], rate)
        if (start := start + size) >= len(audio):
            break
    pieces += listener.flush()
    assert [update.time for update in whole] == [n / 10 for n in range(1, 21)]
    assert active(whole[-1])
    assert [repr((u.time, u.speakers, u.sounds)) for u in pieces] == [
        repr((u.time, u.speakers, u.sounds)) for u in whole
    ]
    np.testing.assert_array_equal([u.q for u in pieces], [u.q for u in whole])


@pytest.mark.parametrize("rate", [8_000, 48_000, 96_000])
def test_other_rates_and_integers_give_the_same_directions(two_talkers, rate):
    audio = (soxr.resample(two_talkers, RATE, rate) * 2**15).astype(np.int16)
    assert share_right(hear(audio, rate)[15:], [50, -30]) > 0.8


def test_two_of_six_channels_can_be_chosen(two_talkers):
    audio = np.zeros((len(two_talkers), 6), np.float32)
    audio[:, [4, 1]] = two_talkers
    assert share_right(hear(audio, channels=(4, 1))[15:], [50, -30]) > 0.8
    with pytest.raises(BiearError, match=r"6 channels.*`channels`"):
        hear(audio)


@pytest.mark.parametrize(
    ("audio", "rate", "cause"),
    [
        (np.zeros(1600), RATE, "mono"),
        (np.zeros((1600, 1)), RATE, "mono"),
        (np.zeros((2, 1600)), RATE, r"\[frames, channels\]"),
        (np.zeros((1600, 2), np.uint8), RATE, "signed integers"),
        ([[1000, -1000]] * 1600, RATE, "up to 32 bits"),
        (np.zeros((1600, 2)), 16, "outside 8 to 384 kHz"),
    ],
)
def test_audio_of_the_wrong_shape_is_refused(audio, rate, cause):
    with pytest.raises(BiearError, match=cause):
        hear(audio, rate)


@pytest.mark.parametrize(
    ("mixing", "cause"),
    [([[1, 1], [0, 0]], "identical"), ([[1, 0], [0, 0]], "right channel is silent")],
)
def test_faulty_channels_are_named_and_give_no_direction(two_talkers, mixing, cause):
    updates = hear(two_talkers @ mixing)
    assert cause in updates[-1].problem
    assert not any(update.speakers or update.sounds for update in updates)


@pytest.mark.parametrize("gain", [0.003, 0.03, 1])
def test_a_channel_that_turns_to_noise_is_named_until_it_mends(two_talkers, gain):
    broken = two_talkers.copy()
    broken[:, 0] = np.random.default_rng(0).normal(0, 0.1 * gain, len(broken))
    updates = hear(np.vstack([two_talkers[: 2 * RATE], broken, two_talkers[: 3 * RATE]]))
    cause = "left channel is silent" if gain < 0.01 else "left channel carries only noise"
    assert all(cause in update.problem for update in updates[38:60])
    said = [x.azimuth_deg for u in updates[20:60] for x in u.speakers + u.sounds if x.active]
    assert all(min(abs(x - 50), abs(x + 30)) < 10 for x in said)
    assert share_right(updates[-10:], [50, -30]) > 0.8


def test_a_fan_beside_one_ear_is_no_fault():
    fan = np.random.default_rng(0).normal(0, 0.05, 3 * RATE)
    audio = scene((fan, 90), (0.2 * voice(1, 3), -60), distance=0.5, room=None) * [1, 0.4]
    assert not any(update.problem for update in hear(audio))


@pytest.mark.parametrize("overdrive", [4, 40])
def test_clipping_is_named_and_gives_no_wrong_direction(two_talkers, overdrive):
    updates = hear(np.clip(overdrive * two_talkers / np.abs(two_talkers).max(), -1, 1))
    assert sum("clipping" in warning for update in updates for warning in update.warnings) == 1
    said = [x.azimuth_deg for u in updates for x in u.speakers + u.sounds if x.active]
    assert bool(said) if overdrive == 4 else "too hard" in updates[-1].problem
    assert all(min(abs(x - 50), abs(x + 30)) < 10 for x in said)


def test_a_gpu_that_is_not_there_is_refused():
    with pytest.raises(BiearError, match="no such GPU"):
        hear(np.zeros((1600, 2)), compute="cuda:99")


def test_nan_samples_do_not_poison_the_state(two_talkers):
    audio = two_talkers.copy()
    audio[8000:8100], audio[9000] = np.nan, np.inf
    updates = hear(audio)
    assert ["NaN" in warning for update in updates for warning in update.warnings] == [True]
    assert share_right(updates[20:], [50, -30]) > 0.8


@pytest.mark.parametrize("before", [0.0, 1e-30, 0.5, 1e5], ids=["zeros", "denormal", "DC", "huge"])
def test_no_stretch_of_odd_audio_leaves_it_deaf(two_talkers, before):
    odd = np.full((RATE, 2), before) * [1, -1]
    updates = hear(np.vstack([two_talkers[:RATE], odd, *[two_talkers] * (4 if before > 1 else 1)]))
    assert all(np.isfinite(update.q).all() for update in updates)
    assert share_right(updates[-10:], [50, -30]) > 0.8


def test_reset_keeps_time_and_reuses_no_id(two_talkers):
    listener = Listener()
    before = listener.push(two_talkers[:32_800])[-1]
    listener.reset()
    after = listener.push(two_talkers[:31_200])[-1]
    assert after.time == 4.0
    assert min(t.id for t in after.speakers) > max(t.id for t in before.speakers)


def test_nothing_piles_up(two_talkers):
    listener, held = Listener(), []
    tracemalloc.start()
    for _ in range(9):
        listener.push(two_talkers)
        gc.collect()  # This empties Python's own free lists, which fill slowly.
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[-1] - held[2] < 50_000
