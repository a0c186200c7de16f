"""Capture through real PortAudio, from an ALSA file and from a private PulseAudio."""

import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import closing
from ctypes.util import find_library
from pathlib import Path

import numpy as np
import pytest
import soundfile

from biear_ros import BiearError
from biear_ros.audio.capture import Capture
from biear_ros.microphones.array_loading import load_array
from biear_training.benchmark.fuzz import encode
from scenery import RATE, array_scene, voice

pytestmark = pytest.mark.skipif(not find_library("portaudio"), reason="needs libportaudio2")


@pytest.fixture
def fakemic(tmp_path, monkeypatch):
    def plug_in(audio):
        (tmp_path / "audio.raw").write_bytes(data := encode(audio, "S16LE"))
        device = (
            f'type file slave.pcm null file "/dev/null" infile "{tmp_path}/audio.raw" format raw'
        )
        (tmp_path / ".asoundrc").write_text(
            f"pcm.fakemic {{ {device} }}\npcm.fakemic2 {{ {device} }}\n"
        )
        return np.frombuffer(data, np.int16).reshape(audio.shape)

    monkeypatch.setenv("HOME", str(tmp_path))
    return plug_in


def record(*arguments, frames=RATE):
    data = b""
    with closing(Capture(*arguments)) as capture:
        while len(data) < 4 * frames:
            data += b"".join(packet.data for packet in capture.read(1))
    return np.frombuffer(data, np.int16).reshape(-1, 2)[:frames]


def test_two_of_six_channels_come_bit_for_bit(fakemic):
    played = fakemic(np.random.default_rng(0).uniform(-1, 1, (2 * RATE, 6)))
    np.testing.assert_array_equal(record("fakemic", (5, 2), 0), played[:RATE, [5, 2]])


@pytest.mark.parametrize(("name", "cause"), [("FAKE", "Several"), ("usb", "one of .*'fakemic2'")])
def test_a_name_that_is_not_one_devices_gets_the_list(fakemic, name, cause):
    fakemic(np.zeros((RATE, 2)))
    with pytest.raises(BiearError, match=cause):
        record(name, (), 0)


def test_the_doctor_records_all_channels_of_an_array(biear, fakemic):
    fakemic(array_scene(load_array("array:respeaker_usb"), (voice(1, 3), -120)))
    status, output, _ = biear(
        "doctor", "--device", "mic2", "--seconds", 2, "--head", "array:respeaker_usb"
    )
    assert (status, "of 6 channels" in output, "Speech came from -1" in output) == (0, True, True)


def test_the_doctor_judges_a_device(biear, fakemic, two_talkers):
    fakemic(two_talkers * [1, 0])
    status, output, _ = biear("doctor", "--device", "mic2", "--seconds", 2)
    assert status == 2
    assert "PROBLEM The right channel is silent" in output


class Pulse:
    """A microphone in real time, which is unplugged by ending its server."""

    def __init__(self, folder, audio):
        self.folder, self.processes = folder, []
        soundfile.write(folder / "audio.wav", np.tile(audio, (30, 1)), RATE)
        (folder / ".asoundrc").write_text('pcm.pamic { type pulse device "mic.monitor" }')
        self.environment = {
            **dict.fromkeys(("HOME", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME"), str(folder)),
            "PULSE_SERVER": f"unix:{folder}/socket",
        }

    def plug_in(self):
        (socket := self.folder / "socket").unlink(missing_ok=True)
        self._start(
            *("pulseaudio", "-n", "--exit-idle-time=-1", "--use-pid-file=no", "--disable-shm"),
            *("-L", "module-null-sink sink_name=mic channels=2 rate=16000 norewinds=1"),
            *("-L", f"module-native-protocol-unix socket={socket} auth-anonymous=1"),
        )
        while not socket.exists():
            assert self.processes[0].poll() is None
            time.sleep(0.05)
        self._start("paplay", "-d", "mic", "--latency-msec=100", self.folder / "audio.wav")

    def unplug(self):
        while self.processes:
            with self.processes.pop() as process:
                process.kill()

    def _start(self, program, *arguments):
        command = [shutil.which(program), *arguments]
        self.processes.append(
            subprocess.Popen(command, env=self.environment, stderr=subprocess.DEVNULL)
        )


@pytest.fixture
def pulse(two_talkers):
    if not shutil.which("pulseaudio"):
        pytest.skip("needs pulseaudio, pulseaudio-utils and libasound2-plugins")
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        server = Pulse(Path(folder), two_talkers)
        yield server
        server.unplug()


def test_a_microphone_is_waited_for_heard_unplugged_and_heard_again(robot, pulse):
    def hears_both():
        azimuths = [x.azimuth for x in robot.messages[-1].speakers if x.active]
        return np.degrees(sorted(azimuths)).tolist() == pytest.approx([-30, 50], abs=5)

    robot.start(max_lag=1.0)
    node = robot.start("microphone", environment=pulse.environment, device="PAM", sample_rate=48000)
    robot.until(lambda: "No device is called 'PAM'" in robot.log and robot.messages)
    interruptions = 0
    for _ in range(2):
        pulse.plug_in()
        robot.until(hears_both)
        stamp = robot.messages[-1].header.stamp
        assert 0 < time.time() - stamp.sec - stamp.nanosec / 1e9 < 10
        robot.until(lambda: robot.status("microphone: capture")["level"] in ("OK", "WARN"))
        pulse.unplug()
        robot.until(lambda: robot.status("localizer: input")["level"] == "STALE")
        robot.until(lambda: robot.status("microphone: capture")["level"] == "ERROR")
        robot.until(lambda: not robot.messages[-1].speakers)
        # A busy computer may starve the sound server for a second, which is an interruption too.
        before, interruptions = interruptions, robot.log.count("Recording pamic at 48000 Hz")
        assert int(robot.status("microphone: capture")["interruptions"]) == interruptions > before
    assert robot.interrupt(node) == 0
    assert "Traceback" not in robot.log


def test_audio_that_is_not_read_in_time_counts_as_an_overrun(robot, pulse):
    pulse.plug_in()
    node = robot.start(
        "microphone", environment=pulse.environment, device="pamic", sample_rate=96000
    )
    robot.until(lambda: robot.status("microphone: capture")["level"] in ("OK", "WARN"))
    before = int(robot.status("microphone: capture")["overruns"])
    node.send_signal(signal.SIGSTOP)
    time.sleep(2)
    node.send_signal(signal.SIGCONT)
    robot.until(lambda: int(robot.status("microphone: capture")["overruns"]) > before)
