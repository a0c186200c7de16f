"""Cancelling the robot's own sound, and hearing people meanwhile."""

import json

import numpy as np
import pytest
import soxr

from biear_ros import BiearError, Listener, ListenerConfig
from biear_ros.audio.pcm import Packet, PcmFormat
from biear_ros.dsp import machines
from biear_ros.echo import canceller
from biear_ros.echo.follower import EchoFollower
from biear_ros.ingest.reference import Reference
from biear_ros.ingest.stream import Stream
from biear_ros.microphones.array_loading import device_channels, load_array, picked_settings
from biear_ros.simulation.loudspeaker import played
from echoing import (
    MOUTH_DEG,
    PAIR,
    PERSON_DEG,
    SECONDS,
    echo_of,
    interruptions,
    level_db,
    noise,
    person,
    robots_voice,
    with_reference,
)
from scenery import RATE, ROOT, active, array_scene, hear, share_right, voice

USB = "array:respeaker_usb"
STEREO, MONO = PcmFormat("F32LE", RATE, 2), PcmFormat("F32LE", RATE, 1)


def listen(heard, reference):
    return hear(with_reference(heard, reference), head=PAIR, reference_channel=2)


def linear_errors(heard, played):
    """What the linear filter leaves [frames, 2], and the follower at the end."""
    reference, errors = Reference(), heard.T.copy()
    follower = EchoFollower(reference)
    for start in range(0, len(heard), 1600):
        reference.queue(played[start : start + 1600], RATE, start)
        if cancelled := follower.follow(heard[start : start + 1600].T, start):
            errors[:, start : start + 1600] = cancelled.error
    return errors.T, follower


def removed_db(heard, errors, first_s, last_s=SECONDS):
    span = slice(round(first_s * RATE), round(last_s * RATE))
    return level_db(heard[span]) - level_db(errors[span])


def assert_only_the_person_is_heard(updates, azimuth=PERSON_DEG):
    assert not any(x.speakers or x.sounds for x in updates[:60])
    ((time, said),) = interruptions(updates)
    assert (6 < time <= 7, said) == (True, pytest.approx(azimuth, abs=10))
    assert share_right(updates[68:], [azimuth]) == 1


@pytest.mark.parametrize(("delay_s", "drift_ppm"), [(0.002, 0), (0.08, -200), (0.49, 200)])
def test_the_delay_and_the_drift_are_found(delay_s, drift_ppm):
    echo = echo_of(robots_voice(), delay_s, drift_ppm)
    errors, follower = linear_errors(echo, robots_voice())
    alignment = follower.canceller.alignment
    assert alignment.delay / RATE == pytest.approx(delay_s + SECONDS * drift_ppm / 1e6, abs=0.002)
    assert alignment.mean_drift * 1e6 == pytest.approx(drift_ppm, abs=15)
    assert removed_db(echo, errors, 5) > 25


def test_the_loudspeakers_curve_is_learned(monkeypatch):
    echo = echo_of(robots_voice(), drive=4)
    learned = removed_db(echo, linear_errors(echo, robots_voice())[0], 5)
    monkeypatch.setattr(canceller, "CONVERGED", 1e9)
    assert learned > 6 + removed_db(echo, linear_errors(echo, robots_voice())[0], 5)


@pytest.mark.parametrize("delay_s", [0.02, 0.0803, 0.4])
def test_a_jump_of_the_delay_is_followed_at_once(delay_s):
    echo = np.vstack(
        [echo_of(robots_voice())[: 5 * RATE], echo_of(robots_voice(), delay_s)[5 * RATE :]]
    )
    assert removed_db(echo, linear_errors(echo, robots_voice())[0], 5.5, 6.5) > 18
    assert not interruptions(listen(echo + noise(), robots_voice()))


def test_it_recovers_when_the_echos_path_changes():
    turned = echo_of(robots_voice(), azimuth=30)
    echo = np.vstack([echo_of(robots_voice())[: 4 * RATE], turned[4 * RATE :]])
    assert removed_db(echo, linear_errors(echo, robots_voice())[0], 7) > 20
    assert not any(x.speakers for x in listen(echo + noise(), robots_voice()))


def test_double_talk_leaves_the_filter_and_the_persons_phases_as_they_are():
    errors, _ = linear_errors(echo_of(robots_voice()) + person(), robots_voice())
    assert removed_db(person(), errors - person(), 6) > 12


@pytest.mark.parametrize("azimuth", [PERSON_DEG, MOUTH_DEG])
def test_only_the_person_is_heard_also_in_line_with_the_loudspeaker(azimuth):
    updates = listen(echo_of(robots_voice(), drift_ppm=100) + person(azimuth), robots_voice())
    assert_only_the_person_is_heard(updates, azimuth)
    assert not any(x.warnings or x.self_speech for x in updates)
    assert all(x.robot_sounding for x in updates[10:])


@pytest.mark.parametrize("make", [machines.music, machines.alarm, machines.tone])
def test_music_and_beeps_are_neither_speakers_nor_sounds(make):
    reference = 0.1 * make(np.random.default_rng(3), SECONDS * RATE)
    reference[:8000] = 0
    updates = listen(echo_of(reference) + noise(), reference)
    assert not any(x.speakers or x.sounds for x in updates)


def test_the_persons_utterance_is_the_only_one_and_has_its_first_word():
    def utterances(echo, reference):
        listener = Listener(ListenerConfig(head=PAIR, reference_channel=2))
        listener.separate(utterances=True)
        updates = listener.push(with_reference(echo + person(), reference))
        return [*(x for update in updates for x in update.utterances), *listener.end_utterances()]

    (over,) = utterances(echo_of(robots_voice()), robots_voice())
    (alone,) = utterances(0, 0 * robots_voice())
    assert over.start <= 6.05
    length = min(len(over.samples), len(alone.samples))
    assert np.corrcoef(over.samples[-length:], alone.samples[-length:])[0, 1] > 0.9


def test_one_who_was_talking_before_the_robot_began_does_not_interrupt_it():
    reference = robots_voice([(0.3, 3), (5, SECONDS)])
    updates = listen(echo_of(reference) + person(start=4.0), reference)
    assert not interruptions(updates)
    assert share_right(updates[50:], [PERSON_DEG]) > 0.9


def test_a_preset_uses_its_own_channel_unless_it_is_told_not_to():
    array, reference = load_array(USB), robots_voice()
    audio = array_scene(array, (played(reference, 0.03, 0, 2), 0), distance=0.25)
    audio[:, 5] = reference
    assert not any(x.speakers or x.warnings for x in hear(audio[: 4 * RATE], head=USB))
    assert hear(audio[: 2 * RATE], head=USB, reference_channel=-2)[-1].speakers


def test_with_a_reference_the_flag_no_longer_deafens_and_without_one_it_still_does():
    def updates(reference):
        listener = Listener(ListenerConfig(head=PAIR, reference_channel=2))
        audio = with_reference(echo_of(robots_voice()) + person(), reference)
        return listener.push(audio, robot_speaking=True)

    assert_only_the_person_is_heard(updates(robots_voice()))
    assert all(x.self_speech for x in updates(0 * robots_voice()))


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("silent", "has been silent"),
        ("other", "do not hear what the reference has"),
        ("late", "is late: 2"),
        ("microphone", "sounds like one of the microphones"),
        ("missing", "has no channel 2"),
    ],
)
def test_a_bad_reference_is_named_and_makes_nothing_worse(name, cause):
    heard = person(start=1.0) + (echo_of(robots_voice(), 0) if name == "late" else 0)
    references = {
        "other": robots_voice(),
        "late": np.roll(robots_voice(), 4000),
        "microphone": heard[:, 1],
    }
    audio = with_reference(heard, references.get(name, 0 * heard[:, 0]))
    updates = hear(audio[:, : 2 + (name != "missing")], head=PAIR, reference_channel=2)
    (warning,) = (x for update in updates for x in update.warnings)
    assert cause in warning
    without = hear(heard, head=PAIR)
    said, wanted = ([len(active(x)) for x in each[20:]] for each in (updates, without))
    assert np.mean(np.equal(said, wanted)) > 0.95
    assert not interruptions(updates)


def test_a_loudspeaker_that_is_turned_off_does_not_deafen():
    echo = echo_of(robots_voice())
    echo[4 * RATE :] = 0
    updates = listen(echo + person(), robots_voice())
    assert not any(x.speakers for x in updates[:60])
    assert share_right(updates[68:], [PERSON_DEG]) == 1
    assert "do not hear" in updates[-1].lasting_warnings[0]


def test_a_silent_reference_changes_nothing_and_starts_nothing():
    listener = Listener(ListenerConfig(head=PAIR, reference_channel=2))
    updates = listener.push(with_reference(person(), 0 * robots_voice()))
    assert [x.azimuth_deg for x in updates[-1].speakers] == [
        x.azimuth_deg for x in hear(person(), head=PAIR)[-1].speakers
    ]
    assert (listener.echo.follower._finder, listener.echo._suppressor) == (None, None)


@pytest.mark.parametrize(("rate", "channels"), [(22_050, 1), (48_000, 2)])
def test_sentences_that_are_given_at_once_at_any_rate_are_cancelled(rate, channels):
    spans = [(0.3, 3.0), (4.0, SECONDS)]
    first, second = (robots_voice([span]) for span in spans)
    heard = echo_of(first, 0.05) + echo_of(second, 0.11) + person()  # A player's delay varies.
    listener, updates = Listener(ListenerConfig(head=PAIR)), []
    for start, end in spans:
        updates += listener.push(heard[round(listener.time * RATE) : round(start * RATE)])
        sentence = soxr.resample(
            (first + second)[round(start * RATE) : round(end * RATE)], RATE, rate
        )
        for chunk in np.array_split(np.tile(sentence[:, None], channels), 17):
            listener.add_reference((chunk * 2**15).astype(np.int16), rate)
    assert_only_the_person_is_heard(updates + listener.push(heard[4 * RATE :]))


def test_a_reference_in_short_chunks_is_resampled_without_seams_or_delay():
    signal, reference = soxr.resample(voice(1, 1), RATE, 44_100), Reference()
    for chunk in np.split(signal, 50):
        reference.queue(chunk, 44_100, 0)
        assert reference.read(reference.end - 20, reference.end).any()
    assert reference.read(0, RATE) == pytest.approx(soxr.resample(signal, 44_100, RATE), abs=2e-4)


def test_a_silent_stream_on_a_fast_clock_does_not_run_away():
    reference = Reference()
    for second in range(3000):
        reference.queue(np.zeros(RATE + 4, np.float32), RATE, second * RATE)
        reference.forget(second * RATE)
    assert reference.end / RATE - 3000 < 0.3


def stamped(heard, reference, lag_chunks=0, lost=()):
    """The updates of a stream in chunks of 0.1 s, whose reference comes as packets."""
    stream, updates, waiting = Stream(Listener(ListenerConfig(head=PAIR))), [], []
    for number, (near, far) in enumerate(
        zip(np.split(heard, 90), np.split(reference, 90), strict=True)
    ):
        waiting.append(Packet(far.tobytes(), MONO, (100 + number) * 10**8))
        if number not in lost:
            due = max(len(waiting) - lag_chunks, 0)
            chunks, waiting = tuple(waiting[:due]), waiting[due:]
            updates += stream.push(
                Packet(near.tobytes(), STEREO, (100 + number) * 10**8, reference=chunks)
            )
    return updates


def test_the_reference_stays_in_step_when_the_microphones_lose_audio():
    updates = stamped(echo_of(robots_voice()) + noise(), robots_voice(), lost=range(30, 38))
    assert not any(x.speakers or x.warnings for x in updates)


def test_a_topic_whose_chunks_come_after_their_echo_is_named():
    updates = stamped(echo_of(robots_voice()) + noise(), robots_voice(), lag_chunks=2)
    assert any("late" in x for update in updates for x in update.warnings)


@pytest.mark.parametrize("samples", [np.full(99, np.nan), np.full((99, 2), 1e38), np.zeros(0)])
def test_a_damaged_reference_does_no_harm(samples):
    listener = Listener(ListenerConfig(head=PAIR))
    listener.add_reference(samples)
    assert share_right(listener.push(person(start=0.0)[: 3 * RATE])[15:], [PERSON_DEG]) == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--head", USB, "--reference-channel", 2), "one of the microphones"),
        (("--reference-channel", 1), "only one microphone"),
        (("--reference-channel", 2, "--reference-topic", "tts"), "and not both"),
    ],
)
def test_a_reference_that_cannot_be_is_refused(biear, options, cause):
    status, _, error = biear("localize", ROOT / "demo/clip.flac", *options)
    assert (status, cause in error) == (2, True)


def test_a_rate_that_cannot_be_is_refused():
    with pytest.raises(BiearError, match="outside 8 to 384"):
        Listener().add_reference(np.zeros(10), 0)


def test_a_sound_card_records_the_reference_too():
    assert device_channels(PAIR, (), (), 2) == (0, 1, 2)
    assert device_channels(PAIR, (), (3, 1), 7) == (3, 1, 7)
    assert picked_settings((3, 1), 7) == {"channels": (0, 1), "reference_channel": 2}
    assert device_channels("array:ps_eye", (), (), 4) == (0, 1, 2, 3, 4)


def test_the_doctor_gives_the_delay_the_drift_and_what_is_removed(biear, wav):
    path = wav(with_reference(echo_of(robots_voice(), 0.12, 80) + noise(), robots_voice()))
    output = biear("doctor", path, "--head", PAIR, "--reference-channel", 2)[1]
    (line,) = (x for x in output.splitlines() if "own sound comes" in x)
    delay_ms, drift_ppm, removed = (int(x) for x in line.split() if x.lstrip("+-").isdecimal())
    assert (delay_ms, drift_ppm) == (pytest.approx(121, abs=2), pytest.approx(80, abs=15))
    assert removed > 25
    assert "PROBLEM" not in output.partition("Audio")[2]


def test_a_simulated_bag_has_its_reference_and_its_interruptions_are_scored(biear, tmp_path):
    making = ("--data", ROOT / "demo/voices", "--responses", PAIR, "--talkers", 1, "--seconds", 24)
    output = biear("simulate", *making, "--reference", "--output", tmp_path / "bag")[1]
    assert "--reference-channel 2" in output
    hearing = (tmp_path / "bag", "--head", PAIR, "--reference-channel", 2)
    assert (
        "Interruptions: recall 1.00" in biear("evaluate", *hearing, "--output", tmp_path / "a")[1]
    )
    metrics = json.loads((tmp_path / "a/metrics.json").read_text())
    assert metrics["interruptions"]["occurrences"] >= 2
    assert (metrics["interruptions"]["false_alarms"], metrics["folded_f1"] > 0.9) == (0, True)
    assert "<h2>Interruptions" in (tmp_path / "a/index.html").read_text()
    lines = map(json.loads, biear("localize", *hearing, "--jsonl")[1].splitlines())
    assert sum(len(x["interruptions"]) for x in lines) == metrics["interruptions"]["raised"]
