"""Signs and orders that a whole scene forgives, each against a value that is known beforehand."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation

from biear_ros import ListenerConfig
from biear_ros.audio.body import Body
from biear_ros.audio.pcm import Packet, PcmFormat, as_floats
from biear_ros.config import BodyConfig
from biear_ros.microphones.steering import DIRECTIONS, LATERALS, TRAITS
from biear_ros.models import io
from biear_ros.tracking.describer import Describer
from biear_ros.tracking.track_classifier import TrackClassifier
from biear_ros.tracking.tracker import Tracker
from biear_ros.types import Block, Detection
from biear_ros.units import fold
from biear_training.training.losses import voting_losses
from biear_training.training.muon import Muon
from scenery import RATE, generic


def at(azimuth):
    return Detection(
        azimuth=azimuth, side=1, stddev=2, confidence=0.95, sounding=1, speech=1, level_db=-30
    )


def test_a_track_reports_the_level_of_its_detections_and_no_elevation_without_one():
    tracker = Tracker(ListenerConfig(), None)
    for number in range(1, 10):
        block = Block(number=number, audio=None)
        tracker.update(block, [at(50.0)])
    [track] = tracker.report(block)
    assert (track.azimuth_deg, track.level_db) == pytest.approx((50, -30), abs=0.1)
    assert np.isnan(track.elevation_deg)


def test_a_base_that_tilts_keeps_its_yaw():
    body = Body(BodyConfig(odometry_topic="odom"))
    header = SimpleNamespace(stamp=SimpleNamespace(sec=1, nanosec=0), frame_id="odom")
    for yaw_pitch_roll in ([10, 0, 0], [50, 20, -15]):
        x, y, z, w = Rotation.from_euler("ZYX", yaw_pitch_roll, degrees=True).as_quat()
        place = SimpleNamespace(x=0, y=0)
        pose = SimpleNamespace(orientation=SimpleNamespace(x=x, y=y, z=z, w=w), position=place)
        body.note("odometry", SimpleNamespace(header=header, pose=SimpleNamespace(pose=pose)), 0)
    readings = body.with_readings(Packet(b"", PcmFormat("S16LE", RATE, 2))).yaws
    assert [reading.degrees for reading in readings] == pytest.approx([0, 40])


@pytest.mark.parametrize(("name", "data"), [("S24BE", "400000 800000"), ("U16BE", "c000 0000")])
def test_packed_and_unsigned_samples_may_be_big_endian(name, data):
    samples = PcmFormat(name, RATE, 2).decode(bytes.fromhex(data))
    assert as_floats(samples).tolist() == [[0.5, -1.0]]


@pytest.mark.parametrize("speed", [3.0, -3.0])
def test_a_silent_walker_is_expected_further_along_their_way(speed):
    tracker = Tracker(ListenerConfig(track_lifetime=10), None)
    for number in range(1, 50):
        block = Block(number=number, audio=None)
        tracker.update(block, [] if 20 < number < 44 else [at(speed * (number - 25))])
    assert [track.id for track in tracker.report(block) if track.active] == [1]


def test_a_track_is_described_against_the_others_and_not_against_itself(monkeypatch):
    asked = set()

    def describe(_, azimuth, interferers):
        asked.add((round(azimuth), *map(round, interferers)))
        return 0.9

    monkeypatch.setattr(Describer, "describe", describe)
    tracker, classifier = (x(ListenerConfig(), generic()) for x in (Tracker, TrackClassifier))
    for number in range(1, 6):
        block = Block(number=number, audio=np.zeros((2, 1600), np.float32))
        tracker.update(block, [at(50.0), at(-30.0)])
        classifier.classify(block, tracker.states)
    assert asked == {(50, -30), (-30, 50)}


@pytest.mark.parametrize("azimuth", [31.0, -140.0])
def test_offsets_are_trained_to_point_from_each_direction_at_the_source(azimuth):
    batch = {
        "azimuth": torch.full((1, 1, 1), azimuth),
        "present": torch.ones(1, 1, 1),
        "symmetric": torch.tensor([False]),
        "traits": torch.zeros(1, TRAITS),
    }

    def loss(degrees):
        fields = torch.zeros(1, 1, len(DIRECTIONS), io.FIELDS)
        fields[..., io.OFFSET] = torch.tensor(degrees / io.OFFSET_UNIT_DEG)
        votes = SimpleNamespace(lateral=torch.zeros(1, 1, len(LATERALS)), fields=fields)
        return voting_losses(votes, batch)["offset"].item()

    towards = fold(azimuth) - fold(DIRECTIONS)
    assert loss(towards) == pytest.approx(0, abs=1e-5)
    assert loss(-towards) > 0.5


def test_weight_decay_shrinks_matrices_and_spares_biases():
    weight, bias = torch.ones(3, 4), torch.ones(3)
    weight.grad, bias.grad = torch.zeros(3, 4), torch.zeros(3)
    Muon([("weight", weight), ("bias", bias)], lr=0.1, weight_decay=0.5, half=False).step()
    torch.testing.assert_close(weight, torch.full((3, 4), 0.95))
    torch.testing.assert_close(bias, torch.ones(3))
