"""Whisper (Radford et al., 2022) on CTranslate2, which runs it in 8 bits on x86-64 and on Arm."""

from typing import Any, NamedTuple

import numpy as np

from biear_ros.dsp.mel import slaney_powers
from biear_ros.errors import BiearError
from biear_ros.models import whisper_folder
from biear_ros.units import SAMPLE_RATE, Array

AUTO = "auto"
FRAMES = 3000  # It always reads 30 s.
PEAK = 0.5  # It mishears faint audio.
TOKENS_A_SECOND, SPARE_TOKENS, MAX_TOKENS = 10, 10, 224  # These end a text that repeats itself.


class Encoded(NamedTuple):
    """One clip after the encoder."""

    features: Any
    language: str
    seconds: float


class Reading(NamedTuple):
    """A text, the mean log-probability of its tokens, and the probability that nobody speaks."""

    text: str
    log_probability: float
    no_speech: float


class Whisper:
    """`name` is a name on the hub or a folder, and `language` a code such as en, or AUTO."""

    def __init__(self, name: str, language: str, threads: int = 1) -> None:
        try:
            import ctranslate2
            from tokenizers import Tokenizer
        except ModuleNotFoundError as error:
            raise whisper_folder.not_installed(error) from error
        folder, self._array = whisper_folder.locate(name), ctranslate2.StorageView.from_array
        try:
            self._tokenizer = Tokenizer.from_file(str(folder / whisper_folder.TOKENIZER))
            self._model = ctranslate2.models.Whisper(
                str(folder), compute_type="int8", intra_threads=threads
            )
        except Exception as error:  # `tokenizers` has no base class for errors.
            raise BiearError(
                f"The Whisper model in {folder} is damaged. Delete that folder. "
                f"{whisper_folder.REMEDY}"
            ) from error
        self._language = language = language.strip().lower()
        is_code = len(language) <= 3 and self._tokenizer.token_to_id(f"<|{language}|>")
        if language not in (AUTO, "en") and not (is_code and self._model.is_multilingual):
            raise BiearError(
                f"{name} does not know the language {language!r}. Give a code such as en or de, "
                f"or {AUTO}."
            )

    def encode(self, samples: Array) -> Encoded:
        """Read up to 30 s of mono audio at 16 kHz."""
        levelled = (PEAK / (np.abs(samples).max() + 1e-12) * samples).astype(np.float32)
        powers = slaney_powers(levelled, self._model.n_mels)[:FRAMES]
        logs = np.log10(np.pad(powers, ((0, FRAMES - len(powers)), (0, 0))) + 1e-10)
        mels = (np.maximum(logs, logs.max() - 8) + 4) / 4
        features = self._model.encode(self._array(np.array(mels.T[None], np.float32, order="C")))
        return Encoded(features, self._language_of(features), len(samples) / SAMPLE_RATE)

    def read(self, clip: Encoded, hint: str = "") -> Reading:
        """Greedy decoding. It spells what sounds like the words of the `hint` as they are there."""
        prompt = [*self._ids(["<|startofprev|>"]), *self._tokens(hint)] if hint else []
        task = [f"<|{clip.language}|>", "<|transcribe|>"] if self._model.is_multilingual else []
        prompt += self._ids(["<|startoftranscript|>", *task, "<|notimestamps|>"])
        most = min(SPARE_TOKENS + round(TOKENS_A_SECOND * clip.seconds), MAX_TOKENS)
        [result] = self._model.generate(
            clip.features,
            [prompt],
            beam_size=1,
            max_length=min(2 * (len(prompt) + most), 2 * MAX_TOKENS),
            return_scores=True,
            return_no_speech_prob=True,
        )
        text = self._tokenizer.decode(result.sequences_ids[0])
        return Reading(" ".join(text.split()), result.scores[0], result.no_speech_prob)

    def _language_of(self, features: Any) -> str:
        if self._language == AUTO and self._model.is_multilingual:
            return str(self._model.detect_language(features)[0][0][0]).strip("<|>")
        return "en" if self._language == AUTO else self._language

    def _ids(self, names: list[str]) -> list[int]:
        return list(self._tokenizer.encode("".join(names), add_special_tokens=False).ids)

    def _tokens(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(f" {text}", add_special_tokens=False).ids)
