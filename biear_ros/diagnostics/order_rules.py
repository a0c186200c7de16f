"""Rules on the order of an array's channels.

If the order is right, a single direction explains the delays of all pairs at once. A fault is named
where another order explains them far better. They answer as the rules of level_rules.py do.
"""

from itertools import combinations

from biear_ros.diagnostics.layout import DELAY_MARGIN_S
from biear_ros.diagnostics.measurements import Sound
from biear_ros.diagnostics.order_fit import Order, OrderFit
from biear_ros.microphones.array import MicArray
from biear_ros.microphones.channel_order import GSTREAMER_ORDER

FITS_SHARE = 0.85  # An order fits if it reaches this share of the pairs' own peaks.
BETTER_RATIO = 1.25  # Another order must fit this many times as well as the stated one.
EQUAL_SHARE = 0.95  # Orders within this share of the best fit are not told apart.
DOMINANT_PEAK, MISFIT_SHARE = 0.55, 0.6  # One source dominates, and yet no direction fits it.


def shifted(sound: Sound) -> str | None:
    """A driver has begun each frame at the wrong channel, or has rearranged surround sound."""
    array, count = sound.layout.array, len(sound.channels)
    if not array or count < 3:
        return None
    fit = sound.order_fit(tuple(range(len(array.channels))))
    if _fits(sound, fit):
        return ""
    causes = {
        tuple((x + step) % count for x in array.channels): _rotated(array, step, count)
        for step in range(1, count)
    }
    if count in (6, 8):
        causes[tuple(GSTREAMER_ORDER[x] for x in array.channels)] = _surround(array)
    # On a ring, several rotations fit equally. If a swap does too, the rule `swapped` names it.
    best = _better_orders(sound, fit, [*causes, *_swaps(fit)])
    return causes[best[0]] if best and all(x in causes for x in best) else None


def swapped(sound: Sound) -> str | None:
    """Two channels have changed places."""
    if len(sound.trusted) < 3:
        return None
    fit = sound.order_fit(tuple(sound.trusted))
    if _fits(sound, fit):
        return ""
    swaps = _swaps(fit)
    if not (best := _better_orders(sound, fit, list(swaps))):
        return None
    named = ", or ".join("{} and {}".format(*swaps[order]) for order in best[:3])
    return f"Channels {named} seem to be swapped, so the angles are wrong."


def misfit(sound: Sound) -> str | None:
    """No direction fits, and no simple change of the order helps. A body is forgiven."""
    if len(sound.trusted) < 3:
        return None
    if _fits(sound, sound.order_fit(tuple(sound.trusted))):
        return ""
    fit = sound.order_fit(tuple(sound.trusted), DELAY_MARGIN_S)
    if fit.own_peaks < DOMINANT_PEAK or fit.stated > MISFIT_SHARE * fit.own_peaks:
        return None
    return (
        f"No direction fits the delays between the microphones of {fit.array.name}, so its "
        "channels are out of order or its positions are wrong, and so are the angles."
    )


def _fits(sound: Sound, fit: OrderFit) -> bool:
    return sound.window.clear(fit.stated) and fit.stated > FITS_SHARE * fit.own_peaks


def _better_orders(sound: Sound, fit: OrderFit, orders: list[Order]) -> list[Order]:
    """The orders that fit best, if they fit well, and far better than the stated one."""
    fits = {x: fit.of(x) for x in orders if set(x) <= set(sound.channels)}
    best = max(fits.values(), default=0)
    if best < max(FITS_SHARE * fit.own_peaks, BETTER_RATIO * fit.stated):
        return []
    return [x for x in fits if fits[x] > EQUAL_SHARE * best and sound.window.clear(best)]


def _swaps(fit: OrderFit) -> dict[Order, tuple[int, int]]:
    """Each order in which two of the microphones have changed places, with their channels."""
    channels, swaps = fit.array.channels, {}
    for one, other in combinations(sorted(channels[x] for x in fit.microphones), 2):
        exchange = {one: other, other: one}
        swaps[tuple(exchange.get(x, x) for x in channels)] = (one, other)
    return swaps


def _rotated(array: MicArray, step: int, count: int) -> str:
    first = min(array.channels)
    return (
        f"The channels have rotated: the microphone of channel {first} is on channel "
        f"{(first + step) % count}, and so on. Stop and start the recording."
    )


def _surround(array: MicArray) -> str:
    channels = ",".join(str(GSTREAMER_ORDER[x]) for x in sorted(array.channels))
    return (
        "The channels are in the order that GStreamer gives surround sound, as from "
        f"audio_capture: 2 and 3 have changed places with 4 and 5. Set channels to {channels}."
    )
