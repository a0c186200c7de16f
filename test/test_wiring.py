"""Faults of two microphones, and of the named head. Most run the monitor without a network."""

import re
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import soundfile
import soxr
from scipy.signal import butter, istft, lfilter, stft

from biear_ros import Listener, ListenerConfig
from biear_ros.diagnostics.debouncer import Debouncer
from biear_ros.diagnostics.monitor import Monitor
from biear_ros.dsp import machines
from biear_ros.ingest.intake import Intake
from biear_ros.microphones.geometric import pair, sphere
from biear_ros.simulation.rooms import Room
from biear_training.benchmark import faults, healthy
from biear_training.benchmark.alarms import alarm
from biear_training.benchmark.scenes import Kit
from biear_training.data.corpus import Corpus
from scenery import OFFICE, RATE, ROOT, active, generic, hear, scene, share_right, voice

STEP = 2**-15  # of 16 bits
DRY = replace(OFFICE, t60=0.15)


@cache
def clip():
    """Five seconds of speech, from +60° and then from -35°."""
    return soundfile.read(ROOT / "demo/clip.flac", frames=round(6.5 * RATE), dtype="float32")[0]


@cache
def bare(spacing=0.15, azimuth=-50):
    return scene((voice(2, 5), azimuth), head=pair(spacing))


def named(audio, head=None):
    """The monitor after all the audio, and the warnings that it gave."""
    monitor = Monitor(head or generic())
    blocks = Intake(()).push(np.asarray(audio), RATE)
    return monitor, [warning for block in blocks for warning in monitor.check(block)[1]]


def said(audio, head=None):
    """All that the monitor says after some audio."""
    monitor, _ = named(audio, head)
    return " ".join([monitor.problem, *monitor.warnings])


def silent(audio, head=None):
    return not any(alarm(healthy.Take("", np.asarray(audio).T, head or generic())))


def suggested(message):
    return float(re.search(r"head:=pair:([\d.]+),", message)[1])


def with_noise(audio, steps):
    return audio + np.random.default_rng(0).normal(0, steps * STEP, audio.shape)


def rounded(audio):
    return np.round(audio / STEP) * STEP


def late(audio, milliseconds):
    return np.stack([audio[:, 0], np.roll(audio[:, 1], round(milliseconds * 16))], axis=1)


def in_spectra(audio, change):
    return istft(change(stft(audio.T, nperseg=512)[2]), nperseg=512)[1].T[: len(audio)]


def denoised(audio):
    """The left channel through a noise suppressor, with its gain raised."""

    def suppress(spectra):
        power = np.abs(spectra[0]) ** 2
        noise = 6 * np.percentile(power, 30, axis=1, keepdims=True)
        spectra[0] *= 2 * np.maximum(1 - noise / power, 0.1)
        return spectra

    return in_spectra(audio, suppress)


def beamformed(audio):
    return np.stack([2 * audio.mean(axis=1), audio[:, 1]], axis=1)


FAULTS = {
    "a copy with noise": (lambda x: with_noise(x[:, [0, 0]], 1), "identical"),
    "a quiet copy with noise": (lambda x: with_noise(x[:, [1, 1]] / 10, 1), "identical"),
    "a copy at another gain": (lambda x: rounded(x[:, [0, 0]] * [1, 0.944]), "identical"),
    "an inverted copy": (lambda x: with_noise(x[:, [0, 0]] * [1, -1], 0.5), "identical"),
    "30 dB down": (
        lambda x: rounded(x * [1, 0.0316]),
        r"right channel is about (2[7-9]|3[0-4]) dB",
    ),
    "23 dB down": (lambda x: x * [0.07, 1], r"left channel is about (19|2\d) dB weaker"),
    "right inverted": (lambda x: x * [1, -1], "inverted"),
    "left inverted and weak": (lambda x: x * [-0.5, 1], "inverted"),
    "1 ms late": (lambda x: late(x, 1), "right channel is about 1 ms late"),
    "5 ms late": (lambda x: late(x, 5), "right channel is about [56] ms late"),
    "30 ms late": (lambda x: late(x, 30), "right channel is about 3[01] ms late"),
    "120 ms early": (lambda x: late(x, -120), "left channel is about 1(19|20) ms late"),
    "crosstalk at -6 dB": (lambda x: x @ [[1, 0.5], [0.5, 1]], "crosstalk"),
    "crosstalk at -8 dB": (lambda x: x @ [[1, 0.4], [0.4, 1]], "crosstalk"),
    "a processed channel": (lambda x: denoised(beamformed(x)), "raw microphones"),
    "a late processed channel": (lambda x: late(denoised(beamformed(x)), -12), "raw microphones"),
}


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("source", ["clip", "pair"])
def test_a_fault_is_named_within_five_seconds_of_speech(fault, source):
    damage, cause = FAULTS[fault]
    audio, head = (clip(), generic()) if source == "clip" else (bare(azimuth=50), pair(0.15))
    monitor, _ = named(damage(audio), head)
    assert re.search(cause, monitor.problem or monitor.warnings[0])
    assert bool(monitor.problem) == bool(re.search("identical|inverted|ms late", cause)) or (
        "late processed" in fault
    )


def test_noise_suppression_on_one_channel_is_named():
    fan = 0.003 * machines.fan(np.random.default_rng(0), 5 * RATE)
    audio = scene((voice(2, 5), 40), (fan, -20), head=pair(0.06))
    assert silent(audio, pair(0.06))
    assert "processed" in said(denoised(audio), pair(0.06))


def test_no_direction_is_given_while_a_fault_is_named_and_hearing_resumes():
    audio = scene((voice(1, 3), 60), distance=1)
    pause = with_noise(np.zeros((RATE, 2)), 3)
    updates = hear(np.vstack([audio * [1, -1], pause, audio, audio[:RATE]]))
    assert all("inverted" in update.problem for update in updates[20:40])
    assert not any(u.speakers or u.sounds for u in updates if u.problem)
    assert share_right(updates[-5:], [60]) == 1


def test_a_late_channel_stays_named_for_a_talker_who_hides_it():
    shows, hides = (late(scene((voice(1, 4), azimuth)), 1) for azimuth in (50, -50))
    assert "late" in named(np.vstack([shows, hides]))[0].problem


def test_a_fault_that_begins_after_minutes_is_named_as_soon():
    audio = np.vstack([np.tile(clip(), (15, 1)), soxr.resample(clip(), RATE, 32_000)[: 6 * RATE]])
    assert "sample rate" in said(audio)


@pytest.mark.parametrize("gains", [[1, 0.5], [0.28, 1]])
def test_a_level_difference_that_can_be_taken_out_stops_nothing(gains):
    assert silent(clip() * gains)
    assert any(map(active, hear(clip()[: 3 * RATE] * gains)))


@pytest.mark.parametrize(("true", "stated", "azimuth"), [(0.24, 0.2, 60), (0.075, 0.064, -75)])
def test_a_case_that_lengthens_the_delays_a_little_is_no_fault(true, stated, azimuth):
    assert silent(bare(true, azimuth), pair(stated))


@pytest.mark.parametrize(
    ("true", "azimuth", "head"),
    [
        (0.046, 60, generic),
        (0.046, 0, generic),
        (0.08, -30, lambda: pair(0.3)),
        (0.3, 50, lambda: pair(0.1)),
    ],
)
def test_a_pair_far_from_the_named_head_is_measured_and_warned_of(true, azimuth, head):
    monitor, [warning] = named(bare(true, azimuth), head())
    assert not monitor.problem
    assert suggested(warning) == pytest.approx(true, rel=0.2)


@pytest.mark.parametrize(
    ("true_rate", "cause"),
    [(44_100, "times the declared"), (32_000, "times the declared"), (5_333, "lower than")],
)
def test_a_wrong_sample_rate_is_among_the_causes_that_are_named(true_rate, cause):
    audio = soxr.resample(np.tile(clip(), (2, 1)), RATE, true_rate)[: 7 * RATE]
    assert cause in said(rounded(audio))


@pytest.mark.parametrize(("lowest_hz", "signed"), [(3200, True), (2000, False)])
@pytest.mark.parametrize("azimuth", [60, -35])
def test_joint_stereo_is_warned_of(lowest_hz, signed, azimuth):
    """In each band and frame, a codec keeps one signal and each channel's level and sign."""

    def merge(spectra):
        for start in range(lowest_hz // 32, 256, 16):
            both = spectra[:, start : start + 16]
            sign = np.sign((both[0] * both[1].conj()).real.sum(axis=0)) if signed else 1
            one = both[0] + sign * both[1]
            gains = np.linalg.norm(both, axis=1) / (np.linalg.norm(one, axis=0) + 1e-12)
            both[:] = gains[0] * one, sign * gains[1] * one
        return spectra

    assert "codec" in said(in_spectra(scene((voice(1, 4), azimuth)), merge))


@pytest.mark.skipif("OPUS" not in soundfile.available_subtypes("OGG"), reason="needs Opus")
@pytest.mark.parametrize("level", [0.98, 0.975, 0.93])  # about 24 to 48 kbit/s
def test_opus_at_a_low_bit_rate_is_named(tmp_path, level):
    path, audio = tmp_path / "clip.ogg", soxr.resample(clip(), RATE, 48_000)
    soundfile.write(path, audio, 48_000, "OPUS", compression_level=level)
    assert "codec" in said(soxr.resample(soundfile.read(path)[0], 48_000, RATE))


@pytest.mark.parametrize("room", [None, DRY], ids=["anechoic", "dry"])
@pytest.mark.parametrize("spacing", [None, 0.04, 0.2])
@pytest.mark.parametrize("number", [1, 2, 3])
def test_a_talker_straight_ahead_in_a_dry_room_is_no_fault(room, spacing, number):
    head = pair(spacing) if spacing else generic()
    assert silent(scene((voice(number, 6), 0), head=head, room=room, distance=0.7), head)


@pytest.mark.parametrize("level_db", [-62, -70])
def test_a_faint_talker_straight_ahead_is_not_one_microphone(level_db):
    audio = scene((voice(1, 5), 0), head=pair(0.04), distance=0.6)
    assert silent(rounded(with_noise(audio / audio.std() * 10 ** (level_db / 20), 1)), pair(0.04))


@pytest.mark.parametrize("azimuth", [0, 50])
def test_a_fan_straight_ahead_is_not_crosstalk(azimuth):
    fan = 0.02 * machines.fan(np.random.default_rng(0), 6 * RATE)
    assert silent(scene((voice(1, 6), azimuth), (fan, 0), room=DRY, distance=1))


@pytest.mark.parametrize("spacing", [0.03, 0.15, 0.6])
def test_cheap_microphones_with_a_talker_at_the_side_are_no_fault(spacing):
    """They differ by 3 dB, by 2 dB more in the treble, and by 10° in the bass."""
    hertz = np.linspace(0, RATE / 2, 257)[:, None]
    response = 1.4 * (1 + hertz / 32_000) * (60 + 1j * hertz) / (90 + 1j * hertz)
    audio = in_spectra(bare(spacing, 90), lambda x: np.stack([x[0], x[1] * response]))
    assert silent(audio, pair(spacing))


def test_beeps_that_vanish_at_one_microphone_are_not_a_weak_channel():
    time = np.arange(5 * RATE) / RATE
    beeps = 0.1 * np.sin(2 * np.pi * 370 * time) * (time % 0.25 < 0.12)
    hertz = np.linspace(0, RATE / 2, 257)[:, None]
    standing_wave = np.where(hertz < 700, 0.07, 1)
    audio = scene((beeps, 20), head=pair(0.15), distance=1)
    assert silent(in_spectra(audio, lambda x: np.stack([x[0], x[1] * standing_wave])), pair(0.15))


@pytest.mark.parametrize("distance", [1, 2, 3])
def test_a_talker_straight_ahead_in_a_large_hall_is_no_fault(distance):
    hall = Room(np.array([24.0, 18, 9]), np.array([11.0, 8, 1.6]), facing=10, t60=1.8)
    assert silent(scene((voice(distance, 8), 0), room=hall, distance=distance))


def test_a_talker_beside_a_large_head_without_a_room_is_no_late_channel():
    audio = scene((voice(2, 6), 90), head=sphere(0.235), room=None)
    assert not alarm(healthy.Take("large", audio.T, generic())).problem


@pytest.mark.parametrize(
    "group", ["real_devices", "real_pairs", "measured_rooms", "measured_arrays"]
)
def test_real_recordings_and_measured_responses_are_no_fault(group, kit, tmp_path_factory):
    cases = Kit(Corpus(kit, "val", tmp_path_factory.getbasetemp()))
    assert not {x.name: said for x in healthy.groups(cases)[group](15) if any(said := alarm(x))}


@pytest.mark.parametrize(
    ("muffle", "azimuth"),
    [
        (lambda x: faults.muffled(x, 600), 30),
        (lambda x: faults.muffled(x, 3000), -30),
        (lambda x: lfilter(*butter(2, 1200, fs=RATE), x), 0),
        (lambda x: x * 0.05, -50),
    ],
    ids=["600 Hz", "3 kHz", "second order", "weak"],
)
def test_a_muffled_or_weak_microphone_of_a_pair_is_equalised(muffle, azimuth):
    audio = bare(0.064, azimuth).copy()
    audio[:, 1] = muffle(audio[:, 1])
    updates = hear(audio, head="pair:0.064")
    [warning] = updates[29].lasting_warnings
    assert re.match("The right channel is (muffled|about 2. dB weaker).* equalised", warning)
    assert share_right(updates[35:], [azimuth], tolerance=5) == 1


def test_a_weak_microphone_is_not_raised_by_both_the_equaliser_and_the_balance():
    listener = Listener(ListenerConfig(head="pair:0.064"))
    blocks = iter(np.split(bare(0.064, 30)[: 4 * RATE] * [1, 0.14], 40))
    while not listener.monitor.verdict.equalised:
        learned_db = listener._localizer.balance.correction_db
        listener.push(next(blocks))
    assert learned_db > 10
    assert abs(listener._localizer.balance.correction_db) < 2


@pytest.mark.parametrize("rate", [RATE, 48_000])
def test_samples_that_wrap_round_are_named_however_the_audio_is_cut(rate):
    audio = faults.wrapped(soxr.resample(bare(), RATE, rate).T, [0, 1]).T[: 2 * rate]

    def shares(chunks):
        intake = Intake(())
        pieces = np.array_split(audio, chunks)
        return [block.wrapped_share for x in pieces for block in intake.push(x, rate)]

    assert shares(1) == shares(171)
    assert any("wrap round" in x for u in hear(audio, rate, head="pair:0.15") for x in u.warnings)


@pytest.mark.parametrize(
    "loud", [lambda x: np.clip(x, -1, 1), lambda x: x], ids=["clips", "floats"]
)
def test_loud_hiss_does_not_wrap_round(loud):
    hiss = loud(np.random.default_rng(0).normal(0, 0.8, (RATE, 2)))
    assert not any("wrap" in warning for warning in named(hiss)[1])


@pytest.mark.parametrize("floor", [0, 0.5])
def test_sound_that_is_on_other_channels_than_the_heads_is_named(floor):
    audio = np.hstack([with_noise(np.zeros((RATE, 6)), floor), clip()[RATE : 2 * RATE]])
    assert "the sound is on channels 6, 7" in hear(audio, channels=(0, 1))[-1].problem
    assert not hear(audio, channels=(6, 7))[-1].problem


def test_a_quiet_room_beside_a_loud_playback_channel_is_no_fault():
    audio = np.hstack([with_noise(np.zeros((RATE, 2)), 4), clip()[RATE : 2 * RATE]])
    assert not hear(audio, channels=(0, 1))[-1].problem


def causes(opinions, quorum=3):
    debouncer = Debouncer(quorum)
    return [(debouncer.add(x), debouncer.cause)[1] for x in opinions]


def test_a_fault_is_named_as_soon_after_hours_as_at_the_start():
    assert causes([""] * 72_000 + ["x"] * 3)[-2:] == causes(["x"] * 3)[-2:] == ["", "x"]


def test_rare_opinions_never_add_up_to_a_fault():
    assert not any(causes(["x", "x", "", ""] * 100 + (["x"] + [None] * 20) * 100))


def test_a_fault_keeps_its_words_through_silence_until_it_is_denied():
    opinions = ["x"] * 3 + ["y"] + [None] * 100 + [""] * 3
    assert causes(opinions)[2:] == ["x"] * 104 + [""]
