"""Choosing the two ears among a recording's channels."""

from biear_ros.errors import BiearError

MAX_CHANNELS = 255


def choose_ears(count: int, channels: tuple[int, ...]) -> tuple[int, ...]:
    """Pick the left and right channel among `count`, as the setting `channels` asks."""
    if count < 2:
        raise BiearError(
            "The audio is mono, and a direction needs two microphones. Record in stereo "
            "(audio_capture: format:=wave channels:=2; audio_capturer_node: channels:=2). "
            "If each microphone has a file of its own, give the command all of them."
        )
    if count > MAX_CHANNELS:
        raise BiearError(
            f"The audio has {count} channels, and the limit is {MAX_CHANNELS}. Keep only the two "
            "microphones. If it is an array, check that its shape is [frames, channels]."
        )
    if count == 2 and len(channels) <= 2 and max(channels, default=0) >= count:
        raise BiearError("The audio has 2 channels, so `channels` must be 0,1 or 1,0.")
    if len(channels) > 2 and max(channels) >= count:
        raise BiearError(f"The audio has {count} channels, so `channels` must be below {count}.")
    if max(channels, default=0) >= count or (count > 2 and not channels):
        raise BiearError(
            f"The audio has {count} channels. To use all its microphones, set the head to "
            "array:NAME or array:FILE.csv. Or choose the left and right raw microphone, from 0 to "
            f"{count - 1}, with the setting `channels` (--channels LEFT,RIGHT). An array's channel "
            "0 is often processed, and will not do. `biear doctor --guided` finds the two. "
            "If one has the loudspeaker's signal, set reference_channel."
        )
    return channels or (0, 1)
