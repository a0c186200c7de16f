import numpy as np
import pytest

from biear_ros import Listener
from biear_ros.audio.pcm import Packet, PcmFormat
from biear_ros.hearing.stream import Stream
from scenery import RATE

FLOATS = PcmFormat("F32LE", RATE, 2)
SECOND = 10**9


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("U8", "c0 00"),
        ("S16LE", "0040 0080"),
        ("S16BE", "4000 8000"),
        ("S24LE", "000040 000080"),
        ("s32_le", "00000040 00000080"),
        ("F32LE", "0000003f 000080bf"),
    ],
)
def test_pcm_formats(name, data):
    assert PcmFormat(name, RATE, 2).decode(bytes.fromhex(data)).tolist() == [[0.5, -1.0]]


def test_a_chunk_may_end_in_the_middle_of_a_sample(two_talkers):
    data, stream = two_talkers[:RATE].tobytes(), Stream(Listener())
    updates = [
        u
        for n in range(0, len(data), 1001)
        for u in stream.push(Packet(data[n : n + 1001], FLOATS))
    ]
    np.testing.assert_array_equal(updates[-1].q, Listener().push(two_talkers[:RATE])[-1].q)


def test_stamps_follow_the_packets_and_a_jump_back_starts_afresh(two_talkers):
    stream, ids = Stream(Listener()), []
    for _ in range(2):  # a looped bag
        for number, chunk in enumerate(np.split(two_talkers, 4)):
            packet = Packet(chunk.tobytes(), FLOATS, (100 + number) * SECOND)
            last = stream.push(packet)[-1]
            assert stream.stamp_ns(last.time) == (101 + number) * SECOND
            assert stream.push(packet) == []  # doubled
        ids.append({track.id for track in last.speakers})
    assert min(ids[1]) > max(ids[0])
