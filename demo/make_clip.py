"""Make the voices and clip.flac, as truth.csv describes it. `make demo` does not need this.

It needs `pip install piper-tts huggingface_hub` and Debian's libmysofa1. The three Piper voices
were trained on public-domain recordings. The head is the MIT Media Lab's KEMAR, measured by Bill
Gardner and Keith Martin in 1994, which is free for any use with that credit.
"""

import csv
from pathlib import Path

import numpy as np
import soundfile
import soxr

from biear_ros.microphones.sofa import read_head
from biear_ros.simulation.rooms import Room
from biear_ros.simulation.scenes import Source, render
from biear_ros.units import SAMPLE_RATE, UPDATE_SAMPLES, Array

HERE = Path(__file__).parent
KEMAR = Path("/usr/share/libmysofa/MIT_KEMAR_normal_pinna.sofa")
SECONDS = 13
VOICES = {
    "en/en_US/ljspeech/medium/en_US-ljspeech-medium": "Good morning, little robot, could you bring "
    "the blue folder over from my desk, and then check whether the kitchen window is still shut?",
    "en/en_US/john/medium/en_US-john-medium": "Before you go, please take these six boxes of "
    "screws down to the workshop, because we shall need every one of them just after lunch.",
    "en/en_GB/cori/high/en_GB-cori-high": "The visitors are waiting by the front entrance, so show "
    "them the quickest way to the stairs and ask if they would like something to drink.",
}


def _voice(number: int) -> Array:
    path = HERE / "voices" / f"{number}.flac"
    if not path.exists():
        from huggingface_hub import hf_hub_download
        from piper import PiperVoice

        name, text = list(VOICES.items())[number - 1]
        files = [hf_hub_download("rhasspy/piper-voices", name + x) for x in (".onnx", ".onnx.json")]
        voice = PiperVoice.load(*files)
        speech = np.concatenate([chunk.audio_float_array for chunk in voice.synthesize(text)])
        speech = soxr.resample(speech, voice.config.sample_rate, SAMPLE_RATE)
        soundfile.write(path, 0.05 * speech / speech.std(), SAMPLE_RATE)
    return np.asarray(soundfile.read(path, dtype="float32")[0])


def _main() -> None:
    rng = np.random.default_rng(0)
    head, room = read_head(KEMAR), Room(np.array([6, 5, 2.8]), np.array([2.1, 2.7, 1.4]), 10, 0.4)
    audio = 1e-4 * rng.standard_normal((2, SECONDS * SAMPLE_RATE))
    voices = {number: _voice(number) for number in (1, 2, 3)}
    for row in csv.DictReader((HERE / "truth.csv").read_text().splitlines()):
        start, end = (round(float(row[key]) * SAMPLE_RATE) for key in ("start", "end"))
        signal = np.zeros(audio.shape[1], np.float32)
        signal[start:end], voices[int(row["id"])] = np.split(voices[int(row["id"])], [end - start])
        azimuths = np.full(len(signal) // UPDATE_SAMPLES, float(row["azimuth_deg"]))
        heard = render(Source(signal, azimuths, float(row["distance_m"])), head, room, rng)
        audio += 0.04 * heard / heard[:, start:end].std()
    soundfile.write(HERE / "clip.flac", audio.T, SAMPLE_RATE)


if __name__ == "__main__":
    _main()
