"""Which sounds are worth scoring. For all others, CLAP and the separator rest."""

from collections.abc import Sequence

from biear_ros.prompts.sounds import OTHER_STEM, SPEECH_STEM, Sound

SETTLED_UPDATES = 40  # A steady sound is known after this long, and keeps its scores.


def awake(sounds: Sequence[Sound], about_voices: bool, prompted: int, now: int) -> list[Sound]:
    """`prompted` is the update in which the prompts were ready."""
    active = [sound for sound in sounds if sound.active(now)]
    something_new = any(sound.id == OTHER_STEM for sound in active)

    def is_awake(sound: Sound) -> bool:
        if sound.id == SPEECH_STEM:  # It is for a voice that has no direction.
            return about_voices and not any(x.is_speaker for x in active)
        if something_new:
            return True
        if sound.is_speaker:
            return about_voices
        return now - max(sound.since, prompted) < SETTLED_UPDATES

    return list(filter(is_awake, active))
