"""The one streaming object that hears. The node and the commands all call it."""

from collections.abc import Iterable

import numpy as np
import soxr

from biear_ros.audio.ears import choose_ears
from biear_ros.config import ListenerConfig
from biear_ros.errors import BiearError
from biear_ros.heads.head import Head
from biear_ros.hearing.describing import Describing
from biear_ros.hearing.detection import widened
from biear_ros.hearing.engines import open_engine, stored_generic_head
from biear_ros.hearing.health import Health
from biear_ros.hearing.mismatch import MismatchWatch
from biear_ros.hearing.percepts import PromptStatus, Update
from biear_ros.hearing.tracking import Tracker
from biear_ros.prompts.prompt import Prompt, distinct
from biear_ros.prompts.selector import Selector
from biear_ros.units import RATE_LIMITS, SAMPLE_RATE, UPDATE_SAMPLES, UPDATE_SECONDS, Array

LOUDEST = 1e6  # far past full scale, and far from overflowing a float32 when squared
# Log-odds of front against back that count for nothing. On somebody else's head, or on a smooth
# one, the model's opinion is less to be trusted.
DOUBT, GENERIC_DOUBT, SMOOTH_DOUBT = 0.3, 2.3, 4.0


class Listener:
    """Audio in, updates out, one for every 100 ms.

    Time is counted in samples, so the same audio gives the same updates however it is cut up.
    Bad settings and bad audio raise BiearError.

    A `live` listener works on prompts in a process of its own, and never waits for it.
    """

    def __init__(self, config: ListenerConfig | None = None, *, live: bool = False) -> None:
        self._config = config = config or ListenerConfig()
        self._engine = open_engine(config)
        head = self._engine.head
        self._describing = Describing(config, head) if head else None
        self._tracker = Tracker(config, _doubt(head) if head else DOUBT, self._describing)
        self._watch = MismatchWatch(head) if head else None
        self._selector = Selector(config, head or stored_generic_head(), live)
        self._updates = 0
        self._time = 0.0
        self._warned_of_damage = False
        self._warnings: list[str] = []
        self._rate = SAMPLE_RATE
        self._resampler: soxr.ResampleStream | None = None
        self.reset()
        if config.prompt.strip():
            self.set_prompts([config.prompt])

    @property
    def time(self) -> float:
        """Seconds of audio pushed so far."""
        return self._time

    @property
    def prompts(self) -> tuple[Prompt, ...]:
        """Those that are set."""
        return self._selector.prompts

    @property
    def prompt_status(self) -> tuple[PromptStatus, str]:
        """The state of the prompts, and in words what a user should know of it."""
        return self._selector.status()

    def set_prompts(self, prompts: Iterable[Prompt | str] | Prompt) -> None:
        """Find these sounds from now on, and no others. The first call loads CLAP."""
        listed = [prompts] if isinstance(prompts, str | Prompt) else prompts
        self._selector.set_prompts(distinct(listed))

    def close(self) -> None:
        """Clear the prompts, and unload CLAP."""
        self._selector.close()

    def push(self, samples: Array, sample_rate: int = SAMPLE_RATE) -> list[Update]:
        """Hear more samples [frames, channels]: floats within ±1, or signed integers."""
        ears = self._ears(np.asarray(samples))
        if not RATE_LIMITS[0] <= sample_rate <= RATE_LIMITS[1]:
            raise BiearError(
                f"A sample rate of {sample_rate} Hz is outside 8 to 384 kHz. "
                "Record at 16 or 48 kHz."
            )
        updates = self.flush() if sample_rate != self._rate else []
        self._rate = sample_rate
        self._time += len(ears) / sample_rate
        if sample_rate != SAMPLE_RATE:
            self._resampler = self._resampler or soxr.ResampleStream(sample_rate, SAMPLE_RATE, 2)
            ears = self._resampler.resample_chunk(ears)
        return updates + self._hear(ears)

    def flush(self) -> list[Update]:
        """At the end of the input: hear the few milliseconds that the resampler holds back."""
        resampler, self._resampler = self._resampler, None
        if resampler is None:
            return []
        return self._hear(resampler.resample_chunk(np.zeros((0, 2), np.float32), last=True))

    def reset(self) -> None:
        """Forget all tracks and audio, as after a gap. Time goes on, and no id is reused."""
        self._engine.reset()
        self._tracker.forget()
        self._selector.reset()
        if self._describing:
            self._describing.reset()
        self._health = Health()
        self._resampler = None
        # Silence stands in for what has been pushed and not yet heard, so that time stays true.
        unheard = round(self._time * SAMPLE_RATE) - self._updates * UPDATE_SAMPLES
        self._waiting = np.zeros((max(unheard, 0), 2), np.float32)

    def _ears(self, samples: Array) -> Array:
        if (
            samples.ndim not in (1, 2)
            or samples.dtype.kind not in "fi"
            or samples.dtype == np.int64
        ):
            raise BiearError(
                "Samples must be floats, or signed integers of up to 32 bits, "
                "shaped [frames, channels]."
            )
        chosen = choose_ears(samples.shape[1] if samples.ndim == 2 else 1, self._config.channels)
        scale = -np.iinfo(samples.dtype).min if samples.dtype.kind == "i" else 1
        ears = samples[:, chosen].astype(np.float64, order="C") / scale
        sound = np.abs(ears) <= LOUDEST
        if not sound.all():
            ears[~sound] = 0
            if not self._warned_of_damage:
                self._warned_of_damage = True
                self._warnings.append(
                    "The audio holds NaN or infinite samples, which are heard as silence. "
                    "Check that its sample format is the one that it declares."
                )
        return ears.astype(np.float32)

    def _hear(self, ears: Array) -> list[Update]:
        audio = np.concatenate([self._waiting, ears])
        whole = len(audio) - len(audio) % UPDATE_SAMPLES
        self._waiting = audio[whole:].copy()
        return [
            self._update(block.T.copy()) for block in audio[:whole].reshape(-1, UPDATE_SAMPLES, 2)
        ]

    def _update(self, audio: Array) -> Update:
        self._updates += 1
        self._health.check(audio)
        usable = self._health.usable
        detections, q = self._engine.step(audio if usable else 0 * audio)
        if self._engine.head and self._engine.head.generic:
            detections = [widened(detection) for detection in detections]
        if self._describing:
            self._describing.hear(audio)
        tracks = self._tracker.update(detections if usable else [], self._updates)
        if usable and self._watch and (warning := self._watch.check(audio)):
            self._warnings.append(warning)
            self._watch = None
        warnings, self._warnings = tuple(self._warnings), []
        least = self._config.speech_threshold
        return Update(
            time=round(self._updates * UPDATE_SECONDS, 1),
            speakers=tuple(track for track in tracks if track.speech_probability >= least),
            sounds=tuple(track for track in tracks if track.speech_probability < least),
            targets=self._selector.update(audio, tracks, self._updates),
            q=q,
            problem=self._health.problem,
            warnings=warnings,
        )


def _doubt(head: Head) -> float:
    if head.symmetric:
        return np.inf
    return SMOOTH_DOUBT if head.smooth else GENERIC_DOUBT if head.generic else DOUBT
