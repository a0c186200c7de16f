"""The order in which audio_capture may deliver six or eight channels.

Unless the card has a channel map that says otherwise, GStreamer's alsasrc takes them for ALSA's
surround sound, and moves centre and bass ahead of the rear pair. Nothing in the messages says
whether it did.
"""

import numpy as np

from biear_ros.config import ListenerConfig
from biear_ros.microphones.array_loading import load_array

GSTREAMER_ORDER = (0, 1, 4, 5, 2, 3, 6, 7)  # the card's channel at each place in the stream
SAME_DISTANCE_M = 0.003


def order_warning(config: ListenerConfig, channel_count: int) -> str:
    """What to say of audio_capture's audio, if the array would fit it as well in that order.

    On any other array, the signal shows the fault.
    """
    if config.channels or channel_count not in (6, 8):
        return ""
    array = load_array(config.head, config.head_receivers)
    if not array or array.shell is not None or max(array.channels) >= channel_count:
        return ""
    positions = dict(zip(array.channels, array.positions, strict=True))
    own = sorted(positions)
    moved = [GSTREAMER_ORDER.index(channel) for channel in own]
    if moved == own or sorted(moved) != own:
        return ""
    layouts = np.array([[positions[channel] for channel in order] for order in (own, moved)])
    distances = np.linalg.norm(layouts[:, :, None] - layouts[:, None], axis=-1)
    if np.abs(distances[0] - distances[1]).max() > SAME_DISTANCE_M:
        return ""
    order = " ".join(map(str, GSTREAMER_ORDER[:channel_count]))
    return (
        f"From a card with no channel map, audio_capture (GStreamer) delivers the channels in the "
        f"order {order}. That turns or mirrors every direction on {array.name}, and the sound "
        "cannot show it. Talk from the left and from ahead. If the directions are wrong, set "
        f"channels to {','.join(map(str, moved))}. If they are right, set "
        f"{','.join(map(str, own))} to end this warning."
    )
