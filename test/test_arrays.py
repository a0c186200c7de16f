"""Hearing with an array, and with one that has faults."""

import json
import re
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import soxr

from biear_ros import Listener, ListenerConfig
from biear_ros.dsp.cells import SIZE
from biear_ros.ingest.intake import Intake
from biear_ros.localization import engines
from biear_ros.localization.array_localizer import ArrayLocalizer, peaks
from biear_ros.microphones.array import MicArray
from biear_ros.microphones.array_loading import load_array
from biear_ros.microphones.channel_order import GSTREAMER_ORDER
from biear_ros.models import io
from biear_ros.separation.beamformer import Beamformer
from biear_ros.tracking import describer
from biear_ros.tracking.tracker import Tracker
from biear_ros.types import Block, Detection
from biear_ros.units import rays, wrap
from biear_training.benchmark import arrays
from biear_training.benchmark.faults import muffled
from biear_training.benchmark.protocol import Settings
from biear_training.benchmark.scoring import si_sdr
from scenery import RATE, ROOT, active, array_scene, hear, share_right, voice

USB, HAT = "array:respeaker_usb", "array:respeaker_6mic_hat"
CLIP = (160, -50)


@cache
def talkers(head=USB):
    return array_scene(load_array(head), *zip((voice(1, 5), voice(2, 5)), CLIP, strict=True))


@cache
def talker(head=USB, azimuth=160):
    return array_scene(load_array(head), (voice(1, 5), azimuth))


def warnings(updates):
    return [warning for update in updates for warning in update.warnings]


def table_of(tmp_path, positions):
    rows = "".join(f"{n},{x},{y},{z}\n" for n, (x, y, z) in enumerate(positions))
    (tmp_path / "mics.csv").write_text("channel,x_m,y_m,z_m\n" + rows)
    return f"array:{tmp_path / 'mics.csv'}"


@pytest.mark.parametrize("head", [USB, HAT])
def test_talkers_behind_and_ahead_are_found_unflagged(head):
    updates = hear(talkers(head), head=head)
    assert share_right(updates[10:], CLIP) > 0.9
    assert not any(track.front_back_ambiguous for update in updates for track in update.speakers)
    assert not warnings(updates)
    assert updates[-1].q.shape == (2, 10, 100)


def test_chunks_and_the_sample_rate_change_nothing():
    whole, listener = hear(talker(), head=USB), Listener(ListenerConfig(head=USB))
    pieces = [x for chunk in np.array_split(talker(), 37) for x in listener.push(chunk)]
    assert [x.azimuth_deg for u in pieces for x in u.speakers] == [
        x.azimuth_deg for u in whole for x in u.speakers
    ]
    assert (
        share_right(hear(soxr.resample(talker(), RATE, 48_000), 48_000, head=USB)[10:], [160]) > 0.9
    )


def test_a_raised_talker_keeps_their_azimuth_and_gets_an_elevation():
    audio = array_scene(load_array(USB), (voice(1, 3), 70), elevation=40)
    (track,) = active(hear(audio, head=USB)[-1])
    assert (track.azimuth_deg, track.elevation_deg) == (
        pytest.approx(70, abs=5),
        pytest.approx(40, abs=10),
    )


@pytest.mark.parametrize("elevation", [80, 87])
def test_a_talker_overhead_is_one_speaker_whose_azimuth_is_vague(elevation):
    audio = array_scene(load_array(USB), (voice(1, 3), 70), elevation=elevation, distance=0.7)
    (track,) = active(hear(audio, head=USB)[-1])
    assert track.elevation_deg > 65
    assert abs(wrap(track.azimuth_deg - 70)) < 3 * track.azimuth_stddev_deg + 5


@pytest.mark.parametrize(("elevations", "count"), [((85, 85), 1), ((85, 20), 2), ((40, 40), 2)])
def test_peaks_30_degrees_apart_are_one_source_only_overhead(elevations, count):
    fields = np.zeros((len(io.ARRAY_AZIMUTHS), io.ARRAY_FIELDS))
    fields[:, io.PRESENT] = -9
    fields[[10, 16], io.PRESENT] = 3, 2
    fields[[10, 16], io.ELEVATION] = np.array(elevations) / io.ELEVATION_UNIT_DEG
    assert len(peaks(fields, load_array(USB))) == count


def test_an_array_with_height_hears_a_talker_below(tmp_path):
    head = table_of(
        tmp_path, 0.06 * rays(np.array([0, 120, 240, 0]), np.array([-20, -20, -20, 90]))
    )
    (track,) = active(
        hear(array_scene(load_array(head), (voice(1, 3), -120), elevation=-22), head=head)[-1]
    )
    assert track.azimuth_deg == pytest.approx(-120, abs=5)
    assert track.elevation_deg == pytest.approx(-22, abs=8)


def test_the_votes_for_an_elevation_turn_with_the_head(tmp_path):
    positions = 0.06 * rays(np.array([0, 120, 240, 0]), np.array([-20, -20, -20, 90]))
    config = ListenerConfig(head=table_of(tmp_path, positions))
    localizer = ArrayLocalizer(config, array := load_array(config.head))
    for block in Intake(array).push(array_scene(array, (voice(1, 2), 30), elevation=40), RATE):
        localizer.locate(block, True, [])
    _, [turned], _ = localizer.locate(replace(block, audio=0 * block.audio, turn=120), True, [])
    assert (turned.azimuth, turned.elevation) == pytest.approx((-90, 40), abs=8)


def test_a_line_flags_the_mirror_image_about_its_own_axis(tmp_path):
    head = table_of(tmp_path, np.outer([-0.1, 0.02, 0.06, 0.1], rays(30)))
    (track,) = active(hear(array_scene(load_array(head), (voice(1, 3), 80)), head=head)[-1])
    assert track.front_back_ambiguous
    assert (track.azimuth_deg, track.mirror_azimuth_deg) == pytest.approx((-20, 80), abs=5)
    assert np.isnan(track.elevation_deg)


def test_a_mirror_image_takes_no_silent_talkers_id():
    tracker, ids = Tracker(ListenerConfig(), load_array(USB)), []
    for number, azimuth in enumerate([30] * 12 + [None] * 15 + [150] * 5, 1):
        block = Block(number=number, audio=None)
        found = Detection(azimuth, 1, 2, 0.95, 1, 1, -30, has_mirror=False)
        tracker.update(block, [] if azimuth is None else [found])
        ids = [track.id for track in tracker.report(block) if track.active]
    assert ids == [2]


def test_tracks_and_the_fusions_memory_turn_with_the_head():
    yaws = np.clip(np.arange(40) - 15, 0, 10) * 9.0
    audio, listener = (
        array_scene(load_array(USB), (voice(1, 4), 170 - yaws)),
        Listener(ListenerConfig(head=USB)),
    )
    updates = []
    for yaw, chunk in zip(yaws, np.split(audio, 40), strict=True):
        listener.add_yaw(listener.time + 0.1, yaw)
        updates += listener.push(chunk)
    assert {track.id for update in updates for track in update.speakers} == {1}
    assert share_right(updates[27:], [80]) == 1

    localizer = ArrayLocalizer(ListenerConfig(), load_array(USB))
    for block in Listener(ListenerConfig(head=USB)).intake.push(talker()[: 2 * RATE], RATE):
        localizer.locate(block, True, [])
    quiet = Block(number=21, audio=block.audio[:, ::-1][[0, 0, 0, 0]] * 1e-3, turn=60.0)
    assert localizer.locate(quiet, True, [])[1][0].azimuth == pytest.approx(100, abs=8)


def noise(level):
    return np.random.default_rng(0).normal(0, level, 5 * RATE)


def suppressed(channel):
    """As a noise gate leaves it."""
    power = np.convolve(channel**2, np.ones(400) / 400, "same")
    return channel * np.clip(power / power.mean(), 0.003, 1)


FAULTS = {
    "is silent": lambda x: 0 * x[:, 2],
    "is silent.": lambda x: noise(3e-5),
    "is about 2": lambda x: 0.05 * x[:, 2],
    "carries only noise": lambda x: noise(0.03),
    "carries only noise,": lambda x: noise(0.6).clip(-0.9, 0.9),
    "and channel 4 are identical": lambda x: x[:, 4],
    "is inverted": lambda x: -x[:, 2],
    "is about 31 ms late": lambda x: np.roll(x[:, 1:5].mean(axis=1), 500),
    "is late or processed": lambda x: voice(3, 5),
    "changes its gain": lambda x: suppressed(x[:, 2]),
    "is muffled": lambda x: muffled(x[:, 2], 600),
    "is muffled:": lambda x: muffled(x[:, 2], 3000),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_failed_microphone_is_named_and_hearing_goes_on(cause):
    audio = talker().copy()
    audio[:, 2] = FAULTS[cause](audio)
    updates = hear(audio, head=USB)
    assert [x for x in warnings(updates) if f"Channel 2 {cause}" in x], warnings(updates)
    assert all("Channel 2" in x or "clipping" in x for x in warnings(updates))
    assert share_right(updates[35:], [160]) > 0.9
    assert not any(x.problem for x in updates[20:])
    assert any("It is left out" in x for x in updates[-1].lasting_warnings)


def test_a_track_outlasts_a_microphones_death_and_its_return():
    audio = np.vstack([talker(), talker()])
    audio[2 * RATE : 5 * RATE, 4] = 0
    listener = Listener(ListenerConfig(head=USB))
    listener.separate(utterances=True)
    updates = listener.push(audio[: 4 * RATE])
    assert "Channel 4 is silent" in updates[-1].lasting_warnings[0]
    updates += listener.push(audio[4 * RATE :])
    assert not updates[-1].lasting_warnings
    assert {
        x.id for update in updates for x in active(update) if abs(x.azimuth_deg - 160) < 10
    } == {1}
    assert share_right(updates[30:], [160]) > 0.9


@pytest.mark.parametrize("dead", [[1, 3], [2, 4]])
def test_half_of_the_microphones_dead_puts_no_blame_on_the_rest(dead):
    audio = array_scene(load_array(USB), (voice(1, 5), 140))
    audio[:, dead] = 0
    updates = hear(audio, head=USB)
    assert not any(update.problem for update in updates)
    assert len({np.sign(x.azimuth_deg) for update in updates[10:] for x in active(update)}) == 1


def test_two_microphones_that_are_left_are_a_line_and_one_is_too_few():
    audio = talker().copy()
    audio[:, [1, 3]] = 0
    track = max(active(hear(audio, head=USB)[-1]), key=lambda x: x.confidence)
    assert (track.front_back_ambiguous, round(track.mirror_azimuth_deg, -1)) == (True, 160)
    audio[:, 2] = 0
    last = hear(audio, head=USB)[-1]
    assert "Too few microphones" in last.problem
    assert not last.speakers


@pytest.mark.parametrize(("head", "step"), [(HAT, 2), (HAT, 5), ("array:kinect", 1)])
def test_rotated_channels_are_named_and_give_no_directions(head, step):
    last = hear(np.roll(talker(head, 50), step, axis=1), head=head)[-1]
    assert f"rotated: the microphone of channel 0 is on channel {step}" in last.problem
    assert not last.speakers


@pytest.mark.parametrize("head", [USB, HAT])
def test_gstreamers_order_is_named_with_the_channels_that_mend_it(head):
    audio = talker(head, 50)[:, GSTREAMER_ORDER[: load_array(head).channel_count]]
    channels = hear(audio, head=head)[-1].problem.split("Set channels to ")[1].split(".")[0]
    mended = hear(audio, head=head, channels=tuple(map(int, channels.split(","))))
    assert share_right(mended[10:], [50]) > 0.9


@pytest.mark.parametrize(
    ("head", "order", "cause"),
    [
        (USB, [0, 2, 1, 3, 4, 5], "Channels 1 and 2.* swapped"),
        (HAT, [0, 1, 2, 3, 5, 4, 6, 7], "Channels 4 and 5 seem to be swapped"),
        (HAT, [3, 0, 5, 2, 1, 4, 6, 7], "No direction fits"),
    ],
)
def test_channels_that_get_out_of_order_after_good_minutes_are_named_soon(head, order, cause):
    audio, listener = talker(head, 100), Listener(ListenerConfig(head=head))
    for block in listener.intake.push(np.vstack([audio] * 8 + [audio[: 3 * RATE, order]]), RATE):
        assert not listener.monitor.warnings or block.time > 40
        listener.monitor.check(block)
    [warning] = listener.monitor.warnings
    assert re.search(cause, warning)


def test_speech_on_other_channels_than_the_microphones_is_named():
    audio = talker()[: 2 * RATE, [1, 0, 0, 0, 0, 2]]
    assert "the sound is on channels 0, 5" in hear(audio, head=USB)[-1].problem


@pytest.mark.parametrize("dead", [[1, 3], [2, 4], [1, 2]])
@pytest.mark.parametrize("elevation", [0, 35])
def test_a_talker_keeps_their_id_while_an_array_is_a_line(dead, elevation):
    audio = array_scene(load_array(USB), (voice(1, 9), 160), elevation=elevation)
    audio[3 * RATE : 6 * RATE, dead] = 0
    listener = Listener(ListenerConfig(head=USB))
    listener.separate(utterances=True)
    updates = listener.push(audio)
    utterances = [x for update in updates for x in update.utterances] + [*listener.end_utterances()]
    assert {track.id for update in updates for track in active(update)} == {1}
    assert sum(x.end - x.start for x in utterances) <= 9.1
    assert all(track.front_back_ambiguous for update in updates[35:60] for track in active(update))
    assert not any(update.lasting_warnings for update in updates[65:])
    assert share_right(updates[70:], [160]) == 1


def test_a_failure_in_the_first_pair_loads_nothing_and_keeps_the_room(monkeypatch):
    listener = Listener(ListenerConfig(head=USB, prompt_engine="selecttsl"))
    listener.push(talker())
    room = listener.distances._room
    for module in (engines, describer):
        monkeypatch.setattr(module, "open_export", None)
    updates = listener.push(talker()[: 2 * RATE] * [1, 1, 1, 1, 0, 1])
    assert share_right(updates[10:], [160]) == 1
    assert listener.distances._room is room
    assert listener.distances.measured[1].level_db > -40
    segment = listener.selector._questions.take().segment
    assert segment.audio[:, -RATE:].any(axis=1).all()  # This is what SelectTSL would hear.


def test_an_array_separates_talkers_that_a_pair_hears_as_one():
    array = load_array(USB)
    alone = array_scene(array, (voice(1, 5), 30))[:, array.channels[0]]
    both = array_scene(array, (voice(1, 5), 30), (voice(2, 5), 150))

    def quality(**settings):
        listener = Listener(ListenerConfig(**settings))
        listener.separate(utterances=True)
        found = [x for update in listener.push(both) for x in update.utterances]
        longest = (x for x in (*found, *listener.end_utterances()) if x.end - x.start > 2)
        return max(
            si_sdr(x.samples, alone[round(x.start * RATE) :][: len(x.samples)])
            for x in longest
            if x.start >= 0
        )

    assert quality(head=USB) > quality(head="pair:0.064", channels=(4, 2)) + 2


def test_the_beamformer_removes_what_the_separator_has_left():
    rng, bins = np.random.default_rng(0), SIZE // 2 + 1
    shape = (2, 1, 200, bins)
    sources = rng.exponential(size=shape) ** 3 * np.exp(2j * np.pi * rng.random(shape))
    wanted, other = sources * np.exp(2j * np.pi * rng.random((2, 4, 1, bins)))
    separated = wanted[0] + 0.3 * other[0]
    beam = Beamformer(load_array(USB), 0).filtered(wanted + other, separated, 0)
    assert np.linalg.norm(beam - wanted[0]) < 0.7 * np.linalg.norm(separated - wanted[0])


def test_a_simulated_array_is_evaluated_and_its_lines_have_elevations(biear, tmp_path):
    options = ["--data", ROOT / "demo/voices", "--seconds", 12, "--talkers", 2, "--turn-speed", 60]
    assert biear("simulate", *options, "--responses", USB, "--output", tmp_path / "bag")[0] == 0
    hearing = (tmp_path / "bag", "--head", USB, "--joint", "head_yaw")
    assert biear("evaluate", *hearing, "--output", tmp_path / "report", "--audio")[0] == 0
    assert json.loads((tmp_path / "report/metrics.json").read_text())["f1"] > 0.85
    assert "<audio" in (tmp_path / "report/index.html").read_text()
    lines = map(json.loads, biear("localize", *hearing, "--jsonl")[1].splitlines())
    assert np.median([x["elevation_deg"] for line in lines for x in line["speakers"]]) < 15


def test_the_doctor_names_a_dead_microphone(biear, wav):
    status, output, _ = biear("doctor", wav(talker() * [1, 1, 1, 0, 1, 1]), "--head", USB)
    assert (status, "PROBLEM Channel 3 is silent" in output) == (2, True)
    status, output, _ = biear("doctor", wav(talker()), "--head", USB)
    assert (status, "Speech came from +1" in output) == (0, True)


def test_the_guided_check_finds_how_an_array_is_mounted(biear, wav):
    def guided(*azimuths):
        audio = np.vstack([array_scene(load_array(USB), (voice(1, 2), x)) for x in azimuths])
        return biear("doctor", wav(audio), "--guided", "--head", USB)[1]

    assert wrap(int(guided(-150, 120).split("mounting_yaw_deg:=")[1])) == pytest.approx(-120, abs=5)
    assert "hears left as right" in guided(30, 120)


def test_sixteen_microphones_work():
    ring = MicArray("ring", tuple(range(16)), 0.1 * rays(22.5 * np.arange(16)))
    localizer = ArrayLocalizer(ListenerConfig(), ring)
    for number, audio in enumerate(np.split(array_scene(ring, (voice(1, 1), -100)), 10), 1):
        found = localizer.locate(Block(number=number, audio=audio.T), True, [])[1]
    assert found[0].azimuth == pytest.approx(-100, abs=5)


def test_the_kits_real_arrays_are_heard_on_the_full_circle(kit, tmp_path):
    settings = Settings(kit, "val", tmp_path, table=kit / "recordings.csv")
    figures = arrays.suite(settings)["recordings"].measure(1)
    assert min(figures[f"{device}_found"] for device in ("respeaker", "ring", "kinect")) > 0.85
    assert figures["respeaker_false_speakers"] == figures["respeaker_warned"] == 0
