"""What training scenes are made of: the section `scenes` of a recipe."""

from biear_ros.schema import checked


@checked
class SceneConfig:
    """A share is the probability that a scene, or a source, has the trait."""

    seconds: float = 4.8
    source_count_shares: tuple[float, ...] = (0.03, 0.28, 0.31, 0.3, 0.08)  # 0, 1, 2, ...

    # Sources
    speech_share: float = 0.75
    more_speech_share: float = 0.0  # of talkers: from speech_more.csv
    more_sounds_share: float = 0.0  # of other sources: from sounds.csv, or tones or a murmur
    sound_level_share: float = 0.0  # of other sources: from far under a talker to 10 dB over
    no_bass_share: float = 0.0  # as from a telephone's loudspeaker
    word_share: float = 0.0  # in bursts as short as a single word, between long pauses
    loudspeaker_share: float = 0.0  # measured rooms are all heard from loudspeakers
    moving_share: float = 0.16
    hurrying_share: float = 0.0  # of those that move: at up to 130°/s, and not just 45°/s
    raised_share: float = 0.0  # above or below the microphones
    overhead_share: float = 0.0  # of the raised ones: near, and 50° to 88° above
    facing_away_share: float = 0.0
    mirror_share: float = 0.0  # at another source's front-back mirror image
    same_place_share: float = 0.0  # of talkers: where a sound that is not speech also is

    # Rooms and noise
    anechoic_share: float = 0.1
    t60: tuple[float, float] = (0.15, 1.0)
    furnished_share: float = 0.0  # with unequal walls, one of them maybe close, and echoing objects
    measured_rooms: tuple[str, ...] = ()  # an array's responses in a room: see data.measured
    measured_room_share: float = 0.0
    snr_db: tuple[float, float] = (0.0, 40.0)
    crowd_share: float = 0.0  # the noise is a crowd, up to as loud as the talkers
    near_crowd_share: float = 0.0  # of crowds: they stand in the room, and are heard directly too
    rumble_share: float = 0.0  # with wind or ventilation besides, up to far louder than them

    # Heads and microphones
    turning_share: float = 0.03
    head_variants: int = 4  # mirrored and resized copies of each measured head
    heads_3d: tuple[str, ...] = ()  # SOFA files with elevations, within the data folder
    mounted_share: float = 0.0  # a pair on a board or a shell, which is described as a bare one
    measured_bodies: tuple[str, ...] = ()  # an array's responses all round, for such pairs
    cheap_share: float = 0.0  # of pairs, and a quarter as many heads: see data.electronics

    # The back-ends with sectors only
    augment: bool = True  # random gain, colouring and hiss, which the paper does not have

    # The back-ends `describer`, `fusion` and `distance` only
    pool: int = 10_000  # distinct scenes, each kept in the cache folder (up to 500 kB)

    # The back-end `describer` only
    onset_share: float = 0.2  # of examples: from a source's first 0.6 s
    ghost_share: float = 0.0  # with examples of directions that have no source, such as echoes
