"""Rules on the best pair of microphones: whether its two channels are apart, and fit the head.

The model always finds the best direction on the head that it is given. So these look at what
needs no model: the direct sound's delay, the shadow that goes with it, and the reverberation.
They answer as the rules of level_rules.py do.
"""

import math

import numpy as np

from biear_ros.diagnostics.layout import traits_of
from biear_ros.diagnostics.measurements import Sound
from biear_ros.diagnostics.window import TREBLE, band
from biear_ros.microphones.geometric import SPACING_LIMITS_M
from biear_ros.microphones.microphones import Ears
from biear_ros.units import SPEED_OF_SOUND

DOMINANT_PEAK = 0.45  # The onsets' correlation must be this high to be held against a head.
DIFFUSE_TREBLE = 0.3  # Reverberation's treble is no more in phase than this.
DIFFUSE_SHARE = 0.65  # This much of the reverberation must be diffuse for it to show a spacing.
NARROWER_SHARE = 0.42  # of the head's spacing
SHADOW_DB = 10.0  # A case or a board casts less shadow than this, and a head casts more.
FAINT_SHADOW_DB = 3.0
MERGED_SHARE = 0.16  # Healthy microphones reach 0.12.
ALWAYS_IN_PHASE, AHEAD_IN_PHASE = 0.2, 0.9  # mean cosines: in every frame, and of a talker ahead
_MIDDLE = band(500, 1500)


def crosstalk(sound: Sound, pair: Ears) -> str | None:
    """The treble is in phase at all times, in the reverberation as much as in the direct sound."""
    window = sound.window
    decays = window.in_phase(*pair.ears, window.decays, TREBLE)
    if decays < DIFFUSE_TREBLE or window.least_in_phase(*pair.ears) < ALWAYS_IN_PHASE:
        return ""
    # A steady fan straight ahead gives the same, and so does a talker there in a dry room.
    steady = window.decays[:, TREBLE].mean() < 0.1
    onsets = min(window.in_phase(*pair.ears, window.onsets, bins) for bins in (_MIDDLE, TREBLE))
    a_little_aside = sound.room.directness(*pair.ears, TREBLE) > decays + 0.04
    if steady or a_little_aside or not onsets < AHEAD_IN_PHASE:
        return None
    return "Each channel holds much of another (crosstalk), so the angles are wrong."


def coded(sound: Sound, pair: Ears) -> str | None:
    """Joint stereo keeps a band's level in each channel, and drops the delay between them."""
    window = sound.window
    if sound.room.in_phase(*pair.ears, TREBLE) > 1.5 * DIFFUSE_TREBLE:
        # Somebody talks straight ahead, unless a shadow shows that they stand at the side.
        in_phase = window.in_phase(*pair.ears, window.onsets, TREBLE) > 0.98
        if not (in_phase and abs(window.shadow_db(*pair.ears)) > FAINT_SHADOW_DB):
            return None
    elif sound.room.merged(*pair.ears) < MERGED_SHARE:
        return ""
    return (
        "The treble is one signal in two channels, as a lossy codec such as Opus or AAC leaves it, "
        "so a false speaker may appear at 0°."
    )


def wider(sound: Sound, pair: Ears) -> str | None:
    """A delay that is too long. A sample rate that is declared too low also stretches it."""
    window = sound.window
    if not _dominant(sound, pair):
        return None
    delay_s, stated_s = abs(window.delay_s(*pair.ears)), sound.layout.stated_delays_s[pair.ears]
    if delay_s <= sound.layout.longest_delays_s[pair.ears]:
        return "" if delay_s > stated_s / 2 else None  # A talker near the middle hides the fault.
    least_m, fit = delay_s * SPEED_OF_SOUND, sound.room.fit(*pair.ears, window.delay_s(*pair.ears))
    likely_m = fit.spacing_m if fit and fit.share > DIFFUSE_SHARE else least_m
    return (
        f"Sound reaches one microphone {delay_s * 1e3:.2f} ms before another, but the head "
        f"{sound.layout.name} allows {stated_s * 1e3:.2f} ms, so the angles are wrong. They are "
        f"at least {least_m:.2g} m apart{_advice(sound, max(likely_m, least_m))} If the head is "
        f"right, a channel is late, or the true sample rate is at least {delay_s / stated_s:.1f} "
        "times the declared one."
    )


def narrower(sound: Sound, pair: Ears) -> str | None:
    """Reverberation that is in phase up to far higher frequencies than on this head."""
    window, stated_m = sound.window, traits_of(pair.head).spacing_m
    clear = window.clear(window.peaks[pair.ears])
    fit = sound.room.fit(*pair.ears, window.delay_s(*pair.ears) * clear)
    if not fit or fit.share < DIFFUSE_SHARE:
        return None
    if fit.spacing_m > NARROWER_SHARE * stated_m:
        return ""
    # Direct sound from ahead is in phase too. In a hall or a dry room, much of it is in the decays.
    if fit.error > 0.5 or sound.room.in_phase(*pair.ears, TREBLE) > DIFFUSE_TREBLE:
        return None
    return (
        f"The microphones hear the room more alike than the head {sound.layout.name} would, so "
        f"the angles are wrong. They seem {fit.spacing_m:.2g} m apart"
        f"{_advice(sound, fit.spacing_m)} If the head is right, the true sample rate is lower "
        "than the declared one."
    )


def shadowed(sound: Sound, pair: Ears) -> str | None:
    """A head's shadow, where a bare pair was named. An array's votes forgive a body's shadow."""
    if sound.layout.array or not (traits_of(pair.head).bare and _dominant(sound, pair)):
        return None
    delay_s, shadow_db = sound.window.delay_s(*pair.ears), sound.window.shadow_db(*pair.ears)
    if abs(delay_s) < 0.4 * pair.head.max_delay or math.isnan(shadow_db):
        return None
    if shadow_db * math.copysign(1, delay_s) < SHADOW_DB:
        return ""
    return (
        "Delayed sound is much quieter at the far microphone, so it is muffled, or something "
        f"stands between them. The angles for the head {sound.layout.name} are probably wrong."
    )


def unshadowed(sound: Sound, pair: Ears) -> str | None:
    """No shadow, where the named head would cast one."""
    traits = traits_of(pair.head)
    if traits.bare or not _dominant(sound, pair):
        return None
    delay_s, shadow_db = sound.window.delay_s(*pair.ears), sound.window.shadow_db(*pair.ears)
    alike = np.abs(pair.head.delays - delay_s).argpartition(6)[:6]
    expected_db = np.median(traits.shadows_db[alike])
    if abs(expected_db) < FAINT_SHADOW_DB or math.isnan(shadow_db):
        return None
    # From behind, pinnae leave the treble no more shadowed than the bass. But both are.
    levels_db = sound.window.mean_db(sound.window.onsets, _MIDDLE)[list(pair.ears)]
    middle_db = (levels_db[0] - levels_db[1]) * math.copysign(1, delay_s)
    if shadow_db / expected_db > 0.15 or middle_db > 2:
        return ""
    return (
        "Delayed sound is no quieter at the far microphone, as it would be on the head "
        f"{sound.layout.name}, so the angles are probably wrong."
    )


def _dominant(sound: Sound, pair: Ears) -> bool:
    peak = sound.window.peaks[pair.ears]
    return bool(peak > DOMINANT_PEAK and sound.window.clear(peak))


def _advice(sound: Sound, spacing_m: float) -> str:
    if sound.layout.array:
        return "."
    spacing_m = min(max(spacing_m, SPACING_LIMITS_M[0]), SPACING_LIMITS_M[1])
    return f": if they are bare, try head:=pair:{spacing_m:.2g}, or measure them with a ruler."
