"""Two other echo cancellers, each on one microphone. Neither is told the delay."""

import ctypes
import ctypes.util

import numpy as np

from biear_ros.errors import BiearError
from biear_ros.units import SAMPLE_RATE, Array

FRAME = SAMPLE_RATE // 100
SPEEX_TAIL = 8192  # It must hold the delay too.
SPEEX_SET_SAMPLING_RATE = 24
MISSING = "The peers need `apt install libspeexdsp1` and `pip install livekit`. Or add --no-peers."


def speex(heard: Array, reference: Array) -> Array:
    """Speex's linear canceller, without its preprocessor."""
    if not (name := ctypes.util.find_library("speexdsp")):
        raise BiearError(MISSING)
    library = ctypes.CDLL(name)
    library.speex_echo_state_init.restype = ctypes.c_void_p
    state = ctypes.c_void_p(library.speex_echo_state_init(FRAME, SPEEX_TAIL))
    library.speex_echo_ctl(state, SPEEX_SET_SAMPLING_RATE, ctypes.byref(ctypes.c_int(SAMPLE_RATE)))
    output = _frames(0 * heard)
    for frames in zip(_frames(heard), _frames(reference), output, strict=True):
        library.speex_echo_cancellation(state, *(x.ctypes for x in frames))
    library.speex_echo_state_destroy(state)
    return output.ravel() / 2**15


def aec3(heard: Array, reference: Array) -> Array:
    """WebRTC's AEC3 with its suppressor, as LiveKit's package has it."""
    try:
        from livekit import rtc
    except ImportError as error:
        raise BiearError(MISSING) from error
    module, output = rtc.AudioProcessingModule(echo_cancellation=True), []
    for near, far in zip(_frames(heard), _frames(reference), strict=True):
        frames = [
            rtc.AudioFrame(bytearray(x.tobytes()), SAMPLE_RATE, 1, FRAME) for x in (near, far)
        ]
        module.process_reverse_stream(frames[1])
        module.process_stream(frames[0])
        output.append(np.frombuffer(frames[0].data, np.int16))
    return np.concatenate(output) / 2**15


def _frames(audio: Array) -> Array:
    return (audio * 2**15).clip(-(2**15), 2**15 - 1).astype(np.int16).reshape(-1, FRAME)
