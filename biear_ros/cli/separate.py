"""biear separate: each utterance of a recording as a WAV file, and one track's whole audio."""

import argparse
import json
import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import fields
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import numpy as np
from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from biear_ros.audio.mono_wav import LongMono, write_mono
from biear_ros.cli.listening import Listening
from biear_ros.cli.options import add_input, add_listening
from biear_ros.cli.running import say
from biear_ros.config import CURRENT_TALKER, TranscriberConfig
from biear_ros.errors import BiearError
from biear_ros.ingest.recordings import Recording, open_recording
from biear_ros.listener import Listener
from biear_ros.output_folder import OutputFolder
from biear_ros.types import Update, Utterance, Voice
from biear_ros.units import SAMPLE_RATE, UPDATE_SECONDS, wrap
from biear_ros.words.transcriber import Transcriber, Words
from biear_ros.words.wake import words_of

INDEX, FOCUS, UTTERANCES = "utterances.jsonl", "focus.wav", "utterances"
MANIFEST = "separation.json"
WHISPER_OPTIONS = ("whisper", "language")
MAX_LISTED = 10  # The summary names this many tracks: those that were heard longest.
Line = dict[str, Any]  # of utterances.jsonl
log = logging.getLogger("biear_ros")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command."""
    add_input(parser)
    parser.add_argument(
        "--output",
        type=Path,
        required=True,
        metavar="DIR",
        help=f"For {INDEX} and its WAV files, and with --focus also for {FOCUS}.",
    )
    parser.add_argument("--transcribe", action="store_true", help="Add each utterance's words.")
    parser.add_argument(
        "--wake",
        action="append",
        metavar="PHRASE",
        help="Whoever says it takes the focus. It transcribes too. Repeat it, or use commas.",
    )
    for setting in (x for x in fields(TranscriberConfig) if x.name in WHISPER_OPTIONS):
        parser.add_argument(
            f"--{setting.name}", help=f"{setting.metadata['meaning']} [{setting.default}]"
        )
    add_listening(parser)


def execute(arguments: argparse.Namespace) -> None:
    """Write the files, and print a summary."""
    with_focus = arguments.focus is not None
    names = [INDEX, FOCUS, UTTERANCES] if with_focus else [INDEX, UTTERANCES]
    inputs = [*arguments.input, *(arguments.cue or [])]
    output = OutputFolder(arguments.output, MANIFEST, names, inputs=inputs)
    listening = Listening(arguments)
    listener = listening.listener
    if with_focus:
        _check_focus(arguments.focus, [prompt.label for prompt in listening.prompts])
    listener.separate(utterances=True, focus=with_focus)
    with (
        open_recording(arguments.input, listening.config) as recording,
        output.replacing() as folder,
        TemporaryFile(dir=folder) as spool,
    ):
        (folder / UTTERANCES).mkdir()
        transcriber = _transcriber(arguments, listener.config.threads)
        line_of = partial(_line, folder, listener, transcriber)
        lines: list[Line] = []
        focus = _FocusFile(LongMono(spool))
        for update in _with_progress(listening.updates(recording), recording):
            lines += map(line_of, update.utterances)
            if update.focus:
                focus.add(update.focus)
        lines += map(line_of, listener.end_utterances())
        lines.sort(key=lambda line: (line["start"], line["id"]))
        (folder / INDEX).write_text("".join(json.dumps(line) + "\n" for line in lines))
        if with_focus:
            focus.write(folder / FOCUS, listener.time)

    if listening.stream.restarts or listening.stream.lost_seconds >= UPDATE_SECONDS:
        log.warning("The recording has gaps. Times count only the audio that it holds.")
    _summarise(lines, listener.time, arguments.output / INDEX)
    if with_focus:
        say(focus.summary(arguments.output / FOCUS))


def _check_focus(focus: str, labels: list[str]) -> None:
    """A recording's prompts cannot change, so an unknown label would give only silence."""
    name = " ".join(focus.split())
    if name not in (CURRENT_TALKER, *labels) and not name.removeprefix("#").isdecimal():
        choices = ", ".join(map(repr, (CURRENT_TALKER, *labels)))
        raise BiearError(
            f"--focus {name!r} names nothing. Give a track's id or one of: {choices}. "
            "To follow a sound, give the same text to --prompt."
        )


def _with_progress(updates: Iterator[Update], recording: Recording) -> Iterator[Update]:
    total = int(recording.seconds / UPDATE_SECONDS) or None
    with logging_redirect_tqdm():
        yield from tqdm(updates, total=total, unit="update", delay=1, leave=False, disable=None)


def _transcriber(arguments: argparse.Namespace, threads: int) -> Transcriber | None:
    given = {x: vars(arguments)[x] for x in WHISPER_OPTIONS if vars(arguments)[x] is not None}
    if arguments.transcribe or arguments.wake:
        phrases = arguments.wake or []
        if not all(map(words_of, phrases)):
            raise BiearError("--wake needs a word or more, such as: --wake 'hey robot'.")
        return Transcriber(TranscriberConfig(**given, wake=",".join(phrases), threads=threads))
    if given:
        raise BiearError(f"--{next(iter(given))} is for transcripts. Add --transcribe.")
    return None


def _line(
    folder: Path, listener: Listener, transcriber: Transcriber | None, utterance: Utterance
) -> Line:
    line = _write_utterance(folder, utterance)
    if not transcriber:
        return line
    words = Words() if utterance.background else transcriber.transcribe(utterance.samples)
    if words.wake_phrase:
        listener.attend(utterance.id, utterance.person)
    return line | {"text": words.text, "wake": bool(words.wake_phrase)}


def _write_utterance(folder: Path, utterance: Utterance) -> Line:
    path = f"{UTTERANCES}/{round(utterance.start * 1000):08d}ms_id{utterance.id}.wav"
    gain_db = write_mono(folder / path, utterance.samples)
    return {
        "id": utterance.id,
        "start": utterance.start,
        "end": utterance.end,
        "azimuth_deg": round(wrap(round(utterance.azimuth_deg, 1)), 1),
        "path": path,
        "gain_db": round(gain_db, 2),
        "continues": utterance.continues,
        "person": utterance.person,
        "background": utterance.background,
    }


def _summarise(lines: list[Line], seconds: float, index: Path) -> None:
    if not lines:
        say(f"No speech was heard in {seconds:.1f} s, so {index} is empty.")
        return
    for line in (x for x in lines if x.get("text")):
        who = f"#{line['id']} {line['person'] or ''}".strip()
        say(f"{line['start']:6.1f} s  {who}{' (wake)' * line['wake']}: {line['text']}")
    spoken: Counter[int] = Counter()
    for line in lines:
        spoken[line["id"]] += line["end"] - line["start"]
    for id_, total in sorted(spoken.most_common(MAX_LISTED)):
        own = [line for line in lines if line["id"] == id_]
        azimuth = round(own[-1]["azimuth_deg"])
        people = dict.fromkeys(x["person"] for x in own if x["person"])
        notes = [*people, *["background"] * own[-1]["background"]]
        figures = f"{_counted(len(own), 'utterance')}, {total:.1f} s, last at {azimuth:+d}°"
        say(f"#{id_}: " + ", ".join([figures, *notes]))
    counts = f"{_counted(len(lines), 'utterance')} of {_counted(len(spoken), 'track')}"
    say(f"{index} lists {counts} in {seconds:.1f} s.")


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}" + "s" * (count != 1)


class _FocusFile:
    """The live stream `focus` without its delay, so that it lines up with the input."""

    def __init__(self, audio: LongMono) -> None:
        self._audio = audio
        self._updates: Counter[int] = Counter()  # in which each id was in focus
        self._gain_db = 0.0

    def add(self, voice: Voice) -> None:
        """The first voices begin before the input does, and that part is dropped."""
        early = self._audio.count - round(voice.start * SAMPLE_RATE)
        self._audio.add(voice.samples[early:])
        if voice.id:
            self._updates[voice.id] += 1

    def write(self, path: Path, seconds: float) -> None:
        """Silence stands in for the end, which the delayed stream never reaches."""
        self._audio.add(np.zeros(round(seconds * SAMPLE_RATE) - self._audio.count))
        self._gain_db = self._audio.write(path)

    def summary(self, path: Path) -> str:
        """Say which tracks the file holds."""
        if not self._updates:
            return f"Nothing came into focus, so {path} is silent. `biear localize` shows the ids."
        longest = sorted(self._updates.most_common(MAX_LISTED))
        tracks = ", ".join(f"#{id_} for {count * UPDATE_SECONDS:.1f} s" for id_, count in longest)
        gain = f", with a gain of {self._gain_db:+.1f} dB" if self._gain_db else ""
        return f"{path} has {tracks}{gain}."
