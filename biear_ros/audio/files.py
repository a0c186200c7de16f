"""Audio files and pipes, read a block at a time."""

import logging
import re
import shlex
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import gettempdir
from typing import BinaryIO

import soundfile

from biear_ros.audio import wav
from biear_ros.audio.pcm import Packet, PcmFormat, as_floats
from biear_ros.audio.sample_width import wrong_width
from biear_ros.config import RecordingConfig
from biear_ros.errors import BiearError
from biear_ros.scratch import scratch_folder
from biear_ros.units import Array

STDIN = Path("-")
BLOCK_SECONDS = 0.1
RAW_SUFFIXES = (".raw", ".pcm")
LOSSY = {"MPEG_LAYER_III": "mp3", "VORBIS": "Vorbis", "OPUS": "Opus"}
_UNKNOWN_FRAMES = 2**63 - 1  # libsndfile gives this length if the header has none.
# Audio files begin like this. The exception is an mp3 with no tag, which looks like raw samples.
_HEADER = re.compile(
    rb"RIFF|RF64|riff|fLaC|OggS|FORM|caff|\.snd|NIST|ID3|....ftyp|\x1aE\xdf\xa3", re.DOTALL
)
Blocks = Iterator[tuple[Array, int]]  # Each is samples [frames, channels], and their rate.
log = logging.getLogger("biear_ros")


class _ForwardFile(soundfile.SoundFile):
    """soundfile seeks after each read, which fails at the end of a FLAC of unknown length."""

    def seekable(self) -> bool:
        return False


def file_seconds(path: Path) -> float:
    """The length that a file's header states, or 0 if it states none."""
    if path == STDIN or not path.is_file():
        return 0.0
    try:
        info = soundfile.info(path)
    except (soundfile.SoundFileError, TypeError):  # A .raw file gives the TypeError.
        return 0.0
    return 0.0 if info.frames == _UNKNOWN_FRAMES else float(info.duration)


def file_packets(path: Path, config: RecordingConfig) -> Iterator[Packet]:
    """The samples of a file or of STDIN, as floats. `config` describes a file with no header."""
    seconds = 0.0
    try:
        with ExitStack() as stack:
            for block, rate in _blocks(path, config, stack):
                seconds += len(block) / rate
                pcm = PcmFormat("F32LE", rate, block.shape[1])
                yield Packet(block.astype("<f4").tobytes(), pcm, arrival_ns=round(seconds * 1e9))
    except soundfile.LibsndfileError as error:
        if not seconds:
            raise _unreadable(path, error.error_string) from error
        log.warning("%s is damaged or cut off. Its first %.1f s were used.", name_of(path), seconds)
    except OSError as error:
        raise BiearError(f"Cannot read {name_of(path)}: {error.strerror}.") from error


def name_of(path: Path) -> str:
    """What messages call an input."""
    return "Standard input" if path == STDIN else str(path)


def _blocks(path: Path, config: RecordingConfig, stack: ExitStack) -> Blocks:
    if path == STDIN and (sys.stdin is None or sys.stdin.isatty()):
        raise BiearError("No audio is piped in. Put a recorder and | before the command.")
    file = sys.stdin.buffer if path == STDIN else stack.enter_context(path.open("rb"))
    start, suffix = file.read(12), path.suffix.lower()
    if not start:
        return iter(())
    if start[:4] in (b"RIFF", b"RF64") and (header := wav.read_header(file)):
        return _wav_blocks(file, header, name_of(path))
    if not _HEADER.match(start) and suffix != ".mp3":
        if described := PcmFormat.from_config(config):
            return _raw_blocks(start, file, described)
        if path == STDIN or suffix in RAW_SUFFIXES:
            raise BiearError(
                f"{name_of(path)} has no header. Describe its samples, as in "
                "--sample-format S16LE --sample-rate 16000 --channel-count 2."
            )
    if path == STDIN or not path.is_file() or suffix in RAW_SUFFIXES:
        return _library_blocks(_copy(start, file, stack), name_of(path))
    return _library_blocks(path, name_of(path))


def _step(pcm: PcmFormat) -> int:
    return round(pcm.sample_rate * BLOCK_SECONDS) * pcm.frame_bytes


def _wav_blocks(file: BinaryIO, header: wav.Header, name: str) -> Blocks:
    pcm, stated_bytes, justification = header
    if justification and file.seekable():  # A quiet start may fit both ways.
        first_sample = file.tell()
        pieces = wav.sample_bytes(file, stated_bytes, _step(pcm), name, warn=False)
        for data in _whole_frames(b"", pieces, pcm):
            justification.note(pcm.decode(data))
        file.seek(first_sample)
    for data in _whole_frames(b"", wav.sample_bytes(file, stated_bytes, _step(pcm), name), pcm):
        samples = pcm.decode(data)
        if justification:
            samples = justification.full_scale(samples)
        yield as_floats(samples), pcm.sample_rate


def _raw_blocks(start: bytes, file: BinaryIO, pcm: PcmFormat) -> Blocks:
    for data in _whole_frames(start, iter(lambda: file.read(_step(pcm)), b""), pcm):
        if problem := wrong_width(data, pcm):
            raise BiearError(problem)
        yield as_floats(pcm.decode(data)), pcm.sample_rate


def _whole_frames(pending: bytes, pieces: Iterable[bytes], pcm: PcmFormat) -> Iterator[bytes]:
    for piece in pieces:
        pending += piece
        whole = len(pending) - len(pending) % pcm.frame_bytes
        yield pending[:whole]
        pending = pending[whole:]


def _copy(start: bytes, file: BinaryIO, stack: ExitStack) -> Path:
    """Save the stream under a neutral name, since libsndfile cannot decode FLAC from a pipe."""
    path = stack.enter_context(scratch_folder(Path(gettempdir()))) / "audio"
    with path.open("wb") as copy:
        copy.write(start)
        shutil.copyfileobj(file, copy)
    return path


def _library_blocks(path: Path, name: str) -> Blocks:
    with _ForwardFile(path) as file:
        if coding := LOSSY.get(file.subtype):
            log.warning(
                "%s is %s-coded, which blurs the differences between the ears, so directions "
                "may be wrong. Record to WAV or FLAC if you can.",
                name,
                coding,
            )
        frames = round(file.samplerate * BLOCK_SECONDS)
        while len(block := file.read(frames, "float32", always_2d=True)):
            yield block, file.samplerate


def _unreadable(path: Path, cause: str) -> BiearError:
    target = path.with_suffix(".flac" if path.suffix.lower() == ".wav" else ".wav")
    command = ["ffmpeg", "-i", str(path), "audio.wav" if path == STDIN else str(target)]
    return BiearError(
        f"Cannot read {name_of(path)} as audio ({cause.rstrip('.')}). Give a WAV or FLAC file, a "
        f"bag, or raw samples with --sample-format. To convert it, run: {shlex.join(command)}"
    )
