"""Rules on half a second of sound, each of which compares one microphone with the others.

They answer as the rules of level_rules.py do.
"""

import math
from statistics import median

import numpy as np

from biear_ros.diagnostics.level_rules import identical_to
from biear_ros.diagnostics.measurements import Sound
from biear_ros.diagnostics.window import BASS, band
from biear_ros.units import Array

STEADY_DB, LIVELY_DB = 3.5, 8.0  # swings of the level
CHANCE_COHERENCE = 0.3  # Unrelated signals reach 0.2 in a window.
ROUNDING_POWER = (2 / 2**15) ** 2  # two steps of 16 bits
SURE_PEAK = 0.5  # of the onsets' correlation
# Without a room, a near talker beside a large head looks like a late channel. So more is believed.
DRY_DIRECTNESS, DRY_REACH_RATIO = 0.93, 1.2
SIGN_RATIO = 1.5  # of the correlation's depth to its height, or the reverse
UNRELATED_SHARE, RELATED_SHARE = 0.45, 0.7  # of the peak that the other microphones reach
WEAK_DB = 15.0  # A talker beside one ear gives up to 10 dB in the bass.
GATED_DB = 8.0
MUFFLED_DB = 3.3  # Healthy capsules differ by less.
# A body that delays sound by 0.1 ms takes this much treble from it, at the most.
SHADOW_DB_PER_S = 4.5 / 1e-4
# The delay that comes with this loss moves the angle by a few degrees, for each 0.1 ms of spacing.
HARMLESS_DB_PER_S = 0.7 / 1e-4
_LOW, _HIGH = band(200, 1000), band(3500, 7000)


def noisy(sound: Sound, microphone: int) -> str | None:
    """Steady while the others are not, and unrelated to them. A fan would reach them too."""
    window, others = sound.window, sound.others(microphone)
    if _shares_sound(sound, microphone):
        return ""
    if window.swings_db[microphone] > STEADY_DB or window.swings_db[others].max() < LIVELY_DB:
        return None
    return f"{sound.layout.names[microphone]} carries only noise, or is dead."


def copied(sound: Sound, microphone: int) -> str | None:
    """One microphone in two channels, at any gain or sign, and with a little noise on each.

    A talker straight ahead in a dry room comes close. But any echo makes two microphones differ
    more as the talker gets louder, and in the pauses each has its own noise.
    """
    window = sound.window
    others = [x for x in range(len(sound.layout.names)) if x != microphone]
    twin = max(others, key=lambda x: abs(window.at_no_delay[microphone, x]))
    own, other = window.slopes[microphone], window.slopes[twin]
    gain = np.vdot(own, other) / (np.vdot(other, other) + 1e-20)
    differences = _frame_powers(own - gain * other)
    usual, loudest = median(differences), max(_frame_powers(own))
    if max(differences) > 1.6 * usual + 1e-4 * loudest:
        return ""
    if loudest < 300 * usual:  # The echoes of so faint a sound may lie under the noise.
        return None
    shared_pauses = window.least_in_phase(microphone, twin) > 0.97
    # Rounding may drown the pauses. A room that rings would still differ at two microphones.
    shared_room = usual < ROUNDING_POWER and window.rings
    return (
        identical_to(sound.layout.names, microphone, twin) if shared_pauses or shared_room else ""
    )


def _frame_powers(frames: Array) -> list[float]:
    return list((np.einsum("ft,ft->f", frames, frames) / frames.shape[1]).tolist())


def late(sound: Sound, microphone: int) -> str | None:
    """A delay that is added to one channel. It moves the reverberation as well as the talker."""
    window, pair = sound.window, (sound.reference, microphone)
    peak = window.peaks[pair]
    # An echo in one channel may meet the direct sound in the other, and make a low peak.
    if peak < SURE_PEAK and (long_s := window.long_delay_s(*pair)):
        return _late(sound, microphone, long_s)
    if not window.clear(peak):
        return None
    delay_s = window.delay_s(*pair)
    offset_s = sound.room.offset_s(*pair, delay_s)
    if not offset_s:
        return "" if peak > SURE_PEAK else None
    # A talker at the side moves the reverberation too, but stays within the head's reach.
    reach_s = sound.layout.longest_delays_s[pair]
    if sound.room.directness(*pair, BASS) > DRY_DIRECTNESS:
        reach_s *= DRY_REACH_RATIO
    if abs(delay_s - offset_s) < reach_s < abs(delay_s):
        cause = _late(sound, microphone, offset_s)
        return f"{cause} A wrong head or sample rate can look the same."
    return None


def _late(sound: Sound, microphone: int, delay_s: float) -> str:
    if delay_s < 0 and len(sound.layout.names) == 2:
        microphone, delay_s = 1 - microphone, -delay_s
    milliseconds = round(abs(delay_s) * 1e3) or 0.5
    when = "late" if delay_s > 0 else "early"
    return f"{sound.layout.names[microphone]} is about {milliseconds} ms {when}."


def inverted(sound: Sound, microphone: int) -> str | None:
    """Opposite signs in the whole direct sound, or in waves too long to differ on this head."""
    window, pair = sound.window, (sound.reference, microphone)
    peak, trough = window.peaks[pair], -window.correlations[pair].min()
    if window.clear(max(peak, trough)) and max(peak, trough) > SIGN_RATIO * min(peak, trough):
        agreement = math.copysign(1, peak - trough)
    else:
        highest_hz = min(0.2 / (sound.layout.stated_delays_s[pair] + 1e-9), 400)
        agreement = window.in_phase(*pair, window.loud, band(60, highest_hz))
    if agreement < -0.5:
        name = sound.layout.names[microphone] if len(sound.layout.names) > 2 else "One channel"
        return f"{name} is inverted."
    return "" if agreement > 0.5 else None


def unrelated(sound: Sound, microphone: int) -> str | None:
    """It does not hear the onsets that at least two others agree on."""
    others, peaks = sound.others(microphone), sound.reachable_peaks
    usual = median(peaks[others][:, others].max(axis=1).tolist())
    if not sound.window.clear(usual):
        return None
    own = peaks[microphone, others].max()
    if own < UNRELATED_SHARE * usual:
        return f"{sound.layout.names[microphone]} is late or processed, and not a raw microphone."
    return "" if own > RELATED_SHARE * usual else None


def weak(sound: Sound, microphone: int) -> str | None:
    """Quieter than any head explains, and than the listener balances by itself."""
    window, others = sound.window, sound.others(microphone)

    def loss_db(bins: slice) -> float:
        levels_db: list[float] = window.mean_db(window.loud, bins).tolist()
        return median(levels_db[x] for x in others) - levels_db[microphone]

    if (bass_db := loss_db(BASS)) < WEAK_DB:
        return ""
    # A low tone may vanish at one microphone, in a standing wave. A low gain shows higher up too.
    if not (loss_db(band(800, 2000)) > bass_db / 2 and _shares_sound(sound, microphone)):
        return None
    return f"{sound.layout.names[microphone]} is about {bass_db:.0f} dB weaker than it should be."


def muffled(sound: Sound, microphone: int) -> str | None:
    """Less treble in the reverberation than a shadow explains. A low-pass also delays the sound."""
    window, others = sound.window, sound.others(microphone)
    treble_db = window.mean_db(window.decays, _HIGH)
    brightness_db = treble_db - window.mean_db(window.loud, _LOW)
    if np.isnan(brightness_db[0]) or not window.clear(window.peaks[microphone, others].max()):
        return None
    # Wind or a standing wave tilts the spectrum too, but leaves the treble as loud as the others'.
    losses_db = np.minimum(
        brightness_db[others] - brightness_db[microphone],
        treble_db[others] - treble_db[microphone] + MUFFLED_DB,
    )
    if median(losses_db.tolist()) < MUFFLED_DB:
        return ""
    limits_db = []
    for other in others:
        stated_s = sound.layout.stated_delays_s[other, microphone]
        directness = sound.room.directness(other, microphone, _HIGH)
        # Without echoes, a second talker may cast a shadow too, from wherever they stand.
        lag_s = max(window.delay_s(other, microphone), directness * stated_s)
        shadow_db = SHADOW_DB_PER_S * lag_s * directness
        limits_db.append(max(MUFFLED_DB, HARMLESS_DB_PER_S * stated_s) + shadow_db)
    if np.median(losses_db - limits_db) > 0:
        return f"{sound.layout.names[microphone]} is muffled: it has lost much of its treble."
    return None


def gated(sound: Sound, microphone: int) -> str | None:
    """Noise suppression: it falls below all the others in the pauses."""
    window, others = sound.window, sound.others(microphone)
    falls_db = window.mean_db(window.loud, BASS) - window.mean_db(window.quiet, BASS)
    excess_db = falls_db[microphone] - falls_db[others].max()
    # A single other one may just have more noise of its own, and then the pauses are unrelated.
    comparable = len(others) > 1 or window.in_phase(microphone, others[0], window.quiet, BASS) > 0.4
    if not comparable or np.isnan(excess_db):
        return None
    name = sound.layout.names[microphone]
    cause = f"{name} changes its gain as people talk, so it is processed, and not a raw microphone."
    return cause if excess_db > GATED_DB else ""


def _shares_sound(sound: Sound, microphone: int) -> bool:
    coherences = sound.window.coherences[microphone, sound.others(microphone)]
    return bool(median(coherences.tolist()) > CHANCE_COHERENCE)
