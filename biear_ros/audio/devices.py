"""Sound cards, through PortAudio. Run as a program, it is the process that `Capture` starts."""

import json
import os
import queue
import struct
import sys
import time
from typing import Any

from biear_ros.audio.clock import Origin
from biear_ros.errors import BiearError

RATES = (16_000, 48_000, 44_100)  # in order of preference
CHUNK_SECONDS = 0.02
PATIENCE_SECONDS = 0.5  # Audio is discarded if the parent does not read for this long.
# The output is a line of JSON, and then chunks. Each begins with its time, an overrun and its size.
CHUNK_HEAD = struct.Struct("<q?I")


def portaudio() -> Any:
    """The module sounddevice, which lists the devices when it is first imported."""
    try:
        import sounddevice
    except ModuleNotFoundError as error:
        raise BiearError("sounddevice is not installed. Run: pip install sounddevice") from error
    except OSError as error:
        raise BiearError(f"{error}. Run: sudo apt install libportaudio2") from error
    return sounddevice


def inputs() -> list[dict[str, Any]]:
    """The devices that can record. ALSA leaves out a card that another program is using."""
    return [x for x in portaudio().query_devices() if x["max_input_channels"]]


def choose(name: str) -> dict[str, Any]:
    """The device of that name, or the only one whose name holds it. Empty is the default."""
    devices, default = inputs(), portaudio().default.device[0]
    found = [x for x in devices if (x["name"] == name if name else x["index"] == default)]
    found = found or [x for x in devices if name and name.casefold() in x["name"].casefold()]
    if len(found) == 1:
        return found[0]
    names = ", ".join(repr(x["name"]) for x in found or devices)
    if found:
        raise BiearError(f"Several devices match {name!r}: {names}. Give more of the name.")
    missing = f"No device is called {name!r}." if name else "There is no default microphone."
    remedy = f"Set `device` to one of {names}, or plug it in" if devices else "Plug one in"
    raise BiearError(f"{missing} {remedy}, and stop any other program that records from it.")


def _record(name: str, channels: int, rate: int) -> None:
    sounddevice, device = portaudio(), choose(name)
    if device["max_input_channels"] < channels:
        raise BiearError(
            f"{device['name']!r} has {device['max_input_channels']} channel(s), and {channels} "
            "are needed. Use a stereo microphone, or choose other `channels`. An array may "
            "need its firmware for raw channels."
        )
    origin, frames_so_far, overrun = Origin(), 0, False
    chunks: queue.Queue[bytes] = queue.Queue(10)

    def deliver(data: Any, frames: int, times: Any, status: Any) -> None:
        nonlocal origin, frames_so_far, overrun
        # PortAudio's clock has no fixed epoch, and on some systems it gives no time of capture.
        age = times.currentTime - times.inputBufferAdcTime if times.inputBufferAdcTime else 0
        start_ns = time.time_ns() - round(max(age, frames / stream.samplerate) * 1e9)
        if status.input_overflow:
            origin = Origin()
        seconds = frames_so_far / stream.samplerate
        stamp = origin.update(seconds, start_ns) + round(seconds * 1e9)
        frames_so_far += frames
        head = CHUNK_HEAD.pack(stamp, overrun or status.input_overflow, len(data))
        try:
            chunks.put(head + bytes(data), timeout=0 if overrun else PATIENCE_SECONDS)
            overrun = False
        except queue.Full:
            overrun = True

    for hertz in (rate,) if rate else (*RATES, round(device["default_samplerate"])):
        try:
            stream = sounddevice.RawInputStream(
                hertz,
                round(hertz * CHUNK_SECONDS),
                device["index"],
                channels,
                "int16",
                callback=deliver,
            )
            break
        except sounddevice.PortAudioError as error:
            failure = error
    else:
        remedy = "Leave sample_rate at 0, and stop" if rate else "Stop"
        raise BiearError(f"Cannot open {device['name']!r} ({failure}). {remedy} its other users.")
    _send(json.dumps({"name": device["name"], "rate": hertz}).encode() + b"\n")
    stream.start()
    while True:
        _send(chunks.get(timeout=10))


def _send(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    try:
        _record(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
    except BiearError as refusal:
        _send(json.dumps({"error": str(refusal)}).encode() + b"\n")
    finally:  # The parent or the device has gone.
        os._exit(0)  # Closing the stream could hang.
