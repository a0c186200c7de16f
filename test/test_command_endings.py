"""How a command ends when it is stopped, and what it lets through to the terminal."""

import signal
import subprocess
import sys
import time
from dataclasses import replace

import pytest

from biear_ros import Event, Target
from biear_ros.cli.listening import Listening
from biear_ros.cli.running import run
from biear_ros.config import RecordingConfig
from biear_ros.ingest.recordings import read_packets
from scenery import RATE, ROOT, hear

ESCAPES = ["\x1b]0;title\x07", "\x9b2J\r"]


def test_a_command_imports_its_libraries_only_once_it_handles_ctrl_c():
    program = "import sys, biear_ros.cli.main; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("instead", [None, ImportError])
def test_a_signal_counts_even_if_a_library_hides_it(number, instead):
    def command():
        try:
            signal.raise_signal(number)
        except KeyboardInterrupt:
            if instead:
                raise instead from None

    before = signal.signal(number, signal.default_int_handler)  # A shell's `&` ignores SIGINT.
    try:
        assert run("biear", command) == 128 + number
        assert signal.getsignal(number) is signal.default_int_handler
    finally:
        signal.signal(number, before)


def test_a_repeated_signal_does_not_stop_the_cleaning_up(monkeypatch):
    def command():
        try:
            signal.raise_signal(signal.SIGTERM)
        finally:
            signal.raise_signal(signal.SIGTERM)  # `timeout` sends it twice.
            steps.append("cleaned up")

    steps = []
    monkeypatch.setattr("biear_ros.cli.running.CLEANUP_SECONDS", 3600)
    assert (run("biear", command), steps) == (143, ["cleaned up"])


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_stopped_simulation_leaves_nothing(number, tmp_path):
    command = [sys.executable, "-m", "biear_ros.cli.main", "simulate", "--seconds", "3600"]
    command += ["--data", ROOT / "demo/voices", "--output", tmp_path / "bag"]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)
    ) as process:
        while process.poll() is None and not list(tmp_path.glob("bag/.*/**/*.mcap")):
            time.sleep(0.02)
        process.send_signal(number)
        assert (process.stderr.read(), process.wait()) == (b"", 128 + number)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("escape", ESCAPES)
def test_a_cues_name_stays_text(biear, wav, two_talkers, escape, monkeypatch):
    def matched(listening, recording):
        """Stands in for CLAP: every source matches the cue."""
        for update in hear(two_talkers[:RATE]):
            sources = update.speakers + update.sounds
            label = listening.prompts[0].label
            targets = [Target(prompt=label, score=1, last_matched=0, source=x) for x in sources]
            event = Event(prompt=label, score=1, start=0, source=None)
            yield replace(update, targets=targets, events=[event])

    monkeypatch.setattr(Listening, "updates", matched)
    cue = wav(two_talkers[:RATE], f"dog{escape}.wav")
    shown, refused = (biear("localize", cue, "--cue", x) for x in (cue, f"{cue}.absent"))
    for text in (shown[1], refused[2]):
        assert "dog" in text
        assert text.replace("\n", "").isprintable()


def test_a_files_name_stays_text_in_a_warning(wav, two_talkers, capsys, monkeypatch):
    monkeypatch.setattr("logging.root.handlers", [])  # With pytest's, the command sets up none.
    path = wav(two_talkers[:RATE], f"take{ESCAPES[0]}.ogg")
    run("biear", lambda: list(read_packets(path, RecordingConfig())))
    assert "take\\x1b]0;title\\x07.ogg is Vorbis-coded" in capsys.readouterr().err


def test_a_signal_inside_generated_code_still_gives_its_own_status():
    code = "import os, time; os.kill(os.getpid(), 15); time.sleep(60)"
    program = "from biear_ros.cli.running import run\n"
    program += f"raise SystemExit(run('biear', lambda: exec({code!r})))"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 143
