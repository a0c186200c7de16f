"""Recording from a sound card.

PortAudio runs in a process of its own. It lists the devices only when it starts, and it may hang
or abort when one is unplugged, so a new process is the one sure way to open a device again.
"""

import json
import os
import select
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from biear_ros.audio.devices import CHUNK_HEAD
from biear_ros.audio.pcm import Packet, PcmFormat
from biear_ros.errors import BiearError

OPENING_SECONDS, STALL_SECONDS = 15.0, 1.0


class Capture:
    """Some channels of a device in 16 bits, stamped with the system's time of capture."""

    def __init__(self, device: str, channels: tuple[int, ...], sample_rate: int) -> None:
        self.name, self._channels = device or "the default microphone", channels or (0, 1)
        self._width = max(self._channels) + 1
        arguments = [device, str(self._width), str(sample_rate)]
        self._process = subprocess.Popen(
            [sys.executable, "-m", "biear_ros.audio.devices", *arguments],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # ALSA reports every device that it does not have
            cwd=Path(__file__).parents[2],
            start_new_session=True,  # Ctrl-C is for the parent
        )
        self._buffer = b""
        self._deadline = time.monotonic() + OPENING_SECONDS
        self.format: PcmFormat | None = None
        self.overruns = 0

    def read(self, timeout: float) -> list[Packet]:
        """What has been captured. It raises BiearError if the device cannot go on."""
        assert self._process.stdout
        pipe = self._process.stdout.fileno()
        ready = select.select([pipe], [], [], timeout)[0]
        data = os.read(pipe, 1 << 20) if ready else b""
        if not data and (ready or time.monotonic() > self._deadline):
            raise BiearError(f"No audio comes from {self.name}. Check that it is plugged in.")
        self._buffer += data
        if not self.format and b"\n" in self._buffer:
            line, self._buffer = self._buffer.split(b"\n", 1)
            if "error" in (opened := json.loads(line)):
                raise BiearError(opened["error"])
            self.name = opened["name"]
            self.format = PcmFormat("S16LE", opened["rate"], len(self._channels))
        packets = []
        while self.format and len(self._buffer) >= CHUNK_HEAD.size:
            stamp, overrun, size = CHUNK_HEAD.unpack_from(self._buffer)
            if len(self._buffer) < (end := CHUNK_HEAD.size + size):
                break
            samples = np.frombuffer(self._buffer[CHUNK_HEAD.size : end], np.int16)
            ears = samples.reshape(-1, self._width).take(self._channels, axis=1)
            packets.append(Packet(ears.tobytes(), self.format, stamp))
            self.overruns += overrun
            self._buffer, self._deadline = self._buffer[end:], time.monotonic() + STALL_SECONDS
        return packets

    def close(self) -> None:
        """Free the device."""
        with self._process:
            self._process.kill()
