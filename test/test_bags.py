"""Every form of bag gives the same audio, and a damaged one gives what it can."""

import sqlite3
from contextlib import closing

import numpy as np
import pytest
import yaml
from rosbags import rosbag1
from rosbags.rosbag2 import CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from bagging import CHUNK_NS, START_NS, write_bag
from biear_ros import BiearError, ListenerConfig
from biear_ros.audio.pcm import Packet, PcmFormat
from biear_ros.bags.reading import open_bag
from biear_ros.bags.types import DESCRIBED_STAMPED, PLAIN, typestore
from biear_ros.bags.writing import new_bag
from biear_ros.config import RecordingConfig
from biear_ros.evaluation.timeline import moments
from biear_ros.ingest.recordings import read_packets
from scenery import RATE

AUDIO = np.random.default_rng(0).random((20 * RATE, 2), np.float32)
SECOND = AUDIO[:RATE]
TOPIC = "/audio/audio_stamped"
DESCRIBED = RecordingConfig(sample_format="F32LE", sample_rate=RATE, channel_count=2)


def read(path, config=None):
    return b"".join(packet.data for packet in read_packets(path, config or RecordingConfig()))


@pytest.mark.parametrize("storage", StoragePlugin)
@pytest.mark.parametrize("mode", [None, CompressionMode.FILE, CompressionMode.MESSAGE])
def test_each_storage_and_compression(storage, mode, tmp_path):
    bag = write_bag(tmp_path / "my bag.1", SECOND, storage=storage, compression=mode)
    assert read(bag) == read(bag / "metadata.yaml") == SECOND.tobytes()


def test_a_compressed_file_without_its_metadata_is_named(tmp_path):
    bag = write_bag(tmp_path / "bag", SECOND, compression=CompressionMode.FILE)
    (bag / "metadata.yaml").unlink()
    for path in (bag, bag / "bag.mcap.zstd"):
        with pytest.raises(BiearError, match="zstd -d"):
            read(path)


def test_a_split_bag_is_read_in_order_also_without_its_metadata(tmp_path, caplog):
    (bag := tmp_path / "bag").mkdir()
    names = [f"bag_{number}.mcap" for number in range(12)]
    audio = AUDIO[: 12 * 640]
    for number, part in enumerate(np.split(audio, 12)):
        folder = write_bag(tmp_path / f"bag_{number}", part, start=2 * number)
        (folder / names[number]).rename(bag / names[number])
    metadata = yaml.safe_load((folder / "metadata.yaml").read_text())
    metadata["rosbag2_bagfile_information"]["relative_file_paths"] = names
    (bag / "metadata.yaml").write_text(yaml.safe_dump(metadata))
    assert (read(bag), caplog.messages) == (audio.tobytes(), [])
    (bag / "metadata.yaml").write_text("")
    assert read(bag) == audio.tobytes()
    assert "metadata.yaml" in caplog.text


def test_a_bag_without_type_definitions(tmp_path):
    bag = write_bag(tmp_path / "bag", SECOND, storage=StoragePlugin.SQLITE3)
    with closing(sqlite3.connect(bag / "bag.db3")) as database, database:
        database.execute("DELETE FROM message_definitions")
    assert read(bag) == read(bag / "bag.db3") == SECOND.tobytes()


def test_ros_1_without_stamps_or_audio_info(tmp_path):
    store = get_typestore(Stores.ROS1_NOETIC)
    store.register(get_types_from_msg("uint8[] data", PLAIN))
    with rosbag1.Writer(path := tmp_path / "old.bag") as writer:
        topic = writer.add_connection("/audio", PLAIN, typestore=store)
        for number, chunk in enumerate(np.split(SECOND, 50)):
            message = store.types[PLAIN](np.frombuffer(chunk.tobytes(), np.uint8))
            writer.write(topic, START_NS + number * CHUNK_NS, store.serialize_ros1(message, PLAIN))
    assert read(path, DESCRIBED) == read(tmp_path, DESCRIBED) == SECOND.tobytes()
    with pytest.raises(BiearError, match="--sample-format"):
        read(path)
    path.write_bytes(path.read_bytes()[:50_000])
    with pytest.raises(BiearError, match="rosbag reindex"):
        read(path, DESCRIBED)


@pytest.mark.parametrize("padding", [b"", bytes(4096)])
def test_an_mcap_bag_cut_short_gives_its_whole_chunks(padding, tmp_path, caplog):
    bag = write_bag(tmp_path / "bag", AUDIO, None)
    cut = (bag / "bag.mcap").read_bytes()[:2_300_000] + padding
    (bag / "bag.mcap").write_bytes(cut)
    data = read(bag, DESCRIBED)
    assert len(data) > 2_000_000
    assert AUDIO.tobytes().startswith(data)
    assert "cut short" in caplog.text
    assert (bag / "bag.mcap").read_bytes() == cut


def test_a_database_cut_short_says_how_to_repair_it(tmp_path):
    file = write_bag(tmp_path / "bag", SECOND, storage=StoragePlugin.SQLITE3) / "bag.db3"
    file.write_bytes(file.read_bytes()[:100_000])
    with pytest.raises(BiearError, match=r"\.recover"):
        read(file.parent)


@pytest.mark.parametrize("name", ["take #2", "50%25 loud?"])
def test_a_path_that_looks_like_an_address_is_a_path(name, tmp_path):
    bag = write_bag(tmp_path / "bag", SECOND, storage=StoragePlugin.SQLITE3)
    assert read(bag.rename(tmp_path / name)) == SECOND.tobytes()


@pytest.mark.parametrize("storage", StoragePlugin)
@pytest.mark.parametrize(
    "other",
    [
        ("demo/srv/Add_Event", "=" * 80 + "\nSRV: demo/srv/Add\nint64 a\n---\nint64 sum\n"),
        ("demo/msg/Nested", "demo/Missing inner"),
        ("std_msgs/msg/Header", "string changed"),
    ],
)
def test_a_topic_that_is_not_needed_does_not_matter(storage, other, tmp_path, caplog):
    bag = write_bag(tmp_path / "bag", SECOND, storage=storage, other=other)
    assert (read(bag), caplog.messages) == (SECOND.tobytes(), [])


@pytest.mark.parametrize("storage", StoragePlugin)
@pytest.mark.parametrize("encoding", [b"unknown", b"omg idl"])
def test_definitions_in_an_unknown_encoding_are_passed_over(storage, encoding, tmp_path, caplog):
    bag = write_bag(tmp_path / "bag", SECOND, storage=storage, other=("demo/msg/Odd", "bool a"))
    [file] = bag.glob("bag.*")
    file.write_bytes(file.read_bytes().replace(b"ros2msg", encoding))
    assert (read(bag), read(file), caplog.messages) == (SECOND.tobytes(), SECOND.tobytes(), [])


@pytest.mark.parametrize("storage", StoragePlugin)
@pytest.mark.parametrize("mode", [None, CompressionMode.MESSAGE])
def test_edits_of_a_topic_in_the_metadata_do_not_hide_it(storage, mode, tmp_path, caplog):
    bag = write_bag(tmp_path / "bag", SECOND, storage=storage, compression=mode)
    metadata = yaml.safe_load((bag / "metadata.yaml").read_text())
    audio, info = metadata["rosbag2_bagfile_information"]["topics_with_message_count"]
    qos = {"history": 1, "depth": 5, "reliability": 2, "durability": 2, "liveliness": 1}
    for name in ("deadline", "lifespan", "liveliness_lease_duration"):
        qos[name] = {"sec": 0, "nsec": 0}
    qos["avoid_ros_namespace_conventions"] = False
    audio["topic_metadata"]["offered_qos_profiles"] = yaml.safe_dump([qos])
    info["message_count"] = 0
    (bag / "metadata.yaml").write_text(yaml.safe_dump(metadata))
    assert (read(bag), caplog.messages) == (SECOND.tobytes(), [])


def test_a_bag_cut_short_can_be_read_twice_at_once(tmp_path):
    file = write_bag(tmp_path / "bag", AUDIO, None) / "bag.mcap"
    file.write_bytes(file.read_bytes()[:2_300_000])
    with open_bag(file) as bag:
        alone = [time for _, time, _ in bag.messages([TOPIC])]
        pairs = zip(bag.messages([TOPIC]), bag.messages([TOPIC]), strict=True)
        assert [(one[1], other[1]) for one, other in pairs] == [(time, time) for time in alone]


def test_a_new_bag_replaces_no_recording_and_is_never_left_half_written(tmp_path):
    with pytest.raises(KeyboardInterrupt), new_bag(tmp_path / "bag"):
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())
    with pytest.raises(BiearError, match="be lost"), new_bag(write_bag(tmp_path / "bag", SECOND)):
        pass
    assert read(tmp_path / "bag") == SECOND.tobytes()


@pytest.mark.parametrize(
    ("stamps", "seconds"),
    [
        ([5.0, 5.1, 7.2, 7.3], [0.1, 0.2, 2.3, 2.4]),  # two seconds were lost
        ([5.0, 5.1, 1.0, 1.1], [0.1, 0.2, 0.3, 0.4]),  # looped
        ([5.0, 5.0, 5.0, 5.3], [0.1, 0.2, 0.3, 0.4]),  # stuck
        ([5.0, 5.1, 1e9, 1e9 + 0.1], [0.1, 0.2, 0.3, 0.4]),  # the clock was set
        ([0, 0, 0, 0], [0.1, 0.2, 0.3, 0.4]),
    ],
)
def test_time_from_the_first_sample_counts_lost_audio_alone(stamps, seconds):
    packets = [
        Packet(block.tobytes(), PcmFormat("F32LE", RATE, 2), round(stamp * 1e9))
        for block, stamp in zip(np.split(SECOND, 10), stamps, strict=False)
    ]
    assert [moment.seconds for moment in moments(packets, ListenerConfig())] == pytest.approx(
        seconds
    )


@pytest.mark.parametrize("defined", [True, False])
def test_the_other_flavour_of_audio_messages(tmp_path, two_talkers, defined):
    store, samples = typestore(other_flavour=True), (two_talkers[:512] * 2**15).astype(np.int16)
    kinds = {name.split("/")[-1]: kind for name, kind in store.types.items()}
    arrays = [np.zeros(0, kind) for kind in ("f4", "i4", "i2", "i1", "u1")]
    arrays[2] = samples.ravel()
    audio = kinds["Audio"](kinds["AudioData"](*arrays), kinds["AudioInfo"](8, 2, RATE, 512))
    message = kinds["AudioStamped"](kinds["Header"](kinds["Time"](7, 0), ""), audio)
    with Writer(tmp_path / "bag", version=8) as writer:
        topic = writer.add_connection("/audio", DESCRIBED_STAMPED, typestore=store)
        writer.write(topic, START_NS, store.serialize_cdr(message, DESCRIBED_STAMPED))
    with closing(sqlite3.connect(tmp_path / "bag/bag.db3")) as database, database:
        database.execute("DELETE FROM message_definitions WHERE NOT ?", [defined])
    [packet] = read_packets(tmp_path / "bag", RecordingConfig())
    assert packet == Packet(samples.tobytes(), PcmFormat("S16LE", RATE, 2), 7 * 10**9, START_NS)
