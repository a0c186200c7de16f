"""Whether a bell that is taught from three rings is found again, and told from other bells."""

from statistics import fmean

from biear_ros import Listener
from biear_ros.errors import BiearError
from biear_ros.units import SAMPLE_RATE, Array
from biear_training.benchmark.event_scenes import EventScenes
from biear_training.benchmark.protocol import Figures
from biear_training.benchmark.scenes import Generator, Kit, draw, placed

BELLS = (
    *("doorbell", "phone ringtone", "telephone ringing", "alarm clock tone", "notification sound"),
    *("microwave", "fire alarm", "chimes", "bell", "electronic beeps"),
)
RINGS, OTHERS = 3, 10
RING_SAMPLES = 3 * SAMPLE_RATE
ONSET, UPDATES = 12, 48  # of each ring's scene
LABEL = "my bell"


def measure(kit: Kit, listener: Listener, count: int) -> Figures:
    """Each ring comes from a new place in the measured room. One of the own is over a talker."""
    rows = [row for row in kit.corpus.rows("sounds") if row.get("label") in BELLS]
    if len(rows) <= OTHERS:
        raise BiearError(f"This split of sounds.csv needs over {OTHERS} bells and beeps. Add some.")
    bells, scenes = [kit.corpus.decode(row)[:RING_SAMPLES] for row in rows], EventScenes(kit)

    def raises_event(rng: Generator, bell: Array, *others: Array) -> bool:
        listener.reset()
        audio, _ = scenes.heard(rng, [placed(bell, ONSET, UPDATES), *others])
        return any(update.events for update in listener.push(audio.T))

    def is_refused(rng: Generator, bell: Array) -> bool:
        """A short blip may pass for speech. Such a ring teaches nothing, and is not repeated."""
        raises_event(rng, bell)
        try:
            listener.teach(LABEL)
        except BiearError:
            return True
        return False

    def trial(rng: Generator, number: int) -> tuple[bool, bool, float, float]:
        own, *others = bells[number % len(bells) :] + bells[: number % len(bells)]
        listener.set_prompts([])
        refused = fmean([is_refused(rng, own) for _ in range(RINGS)])
        passed = [raises_event(rng, others[x]) for x in rng.permutation(len(others))[:OTHERS]]
        talker = kit.speech(rng, UPDATES)
        return raises_event(rng, own), raises_event(rng, own, talker), fmean(passed), refused

    columns = zip(*draw(trial, count, stream=7), strict=True)
    names = ("found", "over_talker", "others", "rings_refused")
    return dict(zip(names, map(fmean, columns), strict=True))
