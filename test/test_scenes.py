"""Each part of a training scene does to the sound what its description says."""

import shutil
from dataclasses import fields, replace

import numpy as np
import pytest
import torch
from scipy.signal import coherence, welch

from biear_ros.microphones.geometric import pair
from biear_ros.microphones.head import TAPS
from biear_ros.simulation.scenes import Source, horizontal_equivalent, responses
from biear_training.data import microphones, surroundings
from biear_training.data.corpus import Corpus
from biear_training.data.describer_sampler import NO_DISTANCE, DescriberSampler
from biear_training.data.feed import on_device
from biear_training.data.heads import HeadBank
from biear_training.data.sampler import SceneSampler
from biear_training.data.scene_config import SceneConfig, happens
from biear_training.data.signals import Signals
from scenery import OFFICE, RATE, generic

PAIR = pair(0.2)
NOISE = np.random.default_rng(0).standard_normal((2, 2 * RATE), np.float32)


def generators(count):
    return map(np.random.default_rng, range(count))


def band_db(signal, low, high):
    """The mean power density between two frequencies."""
    hertz, density = welch(signal, RATE, nperseg=min(signal.shape[-1], 512), window="boxcar")
    return 10 * np.log10(density[..., (hertz >= low) & (hertz <= high)].mean() + 1e-30)


def recorded(audio, **faults):
    """Through flat and noiseless microphones that have only these faults."""
    plan = {"colour": 1, "floor": 0, **faults}
    scene = {name: torch.tensor(float(x)) for name, x in plan.items()}
    return microphones.recorded(torch.from_numpy(audio), scene).numpy()


def response(room=None, azimuth=60.0, **pose):
    source = Source(NOISE[0, :1600], np.array([azimuth]), 1.5, directivity=0.4, **pose)
    return responses(source, PAIR, room, np.random.default_rng(0))[0]


def test_a_share_of_zero_draws_no_random_number():
    rng = np.random.default_rng(0)
    assert not happens(rng, 0)
    assert rng.random() == np.random.default_rng(0).random()
    assert np.mean([happens(rng, 0.3) for _ in range(2000)]) == pytest.approx(0.3, abs=0.04)


def test_only_cheap_microphones_differ_in_phase_and_have_faults():
    def phase_difference(plan):
        left, right = plan["colour"][:, 20:300]
        return np.abs(np.angle(left * right.conj())).mean()

    good, cheap = ([microphones.draw(rng, 1600, x) for rng in generators(60)] for x in (0, 1))
    assert max(map(phase_difference, good)) == 0
    assert 0.03 < np.mean(list(map(phase_difference, cheap))) < microphones.PHASE_RADIANS
    assert set().union(*good) == {"colour", "floor"}
    assert set().union(*cheap) == {"colour", "floor", "agc", "clip", "codec"}
    for plan in cheap:
        scene = on_device(plan, torch.device("cpu"))
        assert microphones.recorded(torch.from_numpy(NOISE[:, :1600]), scene).isfinite().all()
        assert not scene


def test_a_gain_control_evens_out_levels_and_keeps_the_level_difference():
    audio = NOISE[0] * np.repeat(np.float32([1, 0.1]), RATE) * np.float32([[1], [0.5]])
    left, right = recorded(audio, agc=0.9)
    assert 1 < left[10_000:RATE].std() / left[-6000:].std() < 3
    np.testing.assert_allclose(right, left / 2, atol=1e-4)


def test_a_limiter_cuts_only_the_peaks():
    limit = 1.5 * NOISE.std()
    np.testing.assert_allclose(recorded(NOISE, clip=1.5), NOISE.clip(-limit, limit), atol=1e-3)


def test_a_codec_keeps_the_sound_and_loses_a_small_difference_between_the_ears():
    audio = NOISE[0] + np.float32([[0.02], [-0.02]]) * NOISE[1]
    np.testing.assert_allclose(recorded(audio, codec=1e-4), audio, atol=1e-3)
    left, right = recorded(audio, codec=1.0)
    np.testing.assert_allclose(left, right, atol=1e-5)
    assert np.corrcoef(left, audio[0])[0, 1] > 0.9


@pytest.fixture
def signals(data, tmp_path):
    def make(**shares):
        return Signals(SceneConfig(**shares), Corpus(data, "train", tmp_path), updates=20)

    return make


def test_a_source_sounds_where_its_labels_say(signals):
    talkers = signals()
    pauses = 0
    for rng in generators(12):
        signal, active = talkers.source(rng, speech=True)
        power = np.square(signal).reshape(20, -1).mean(axis=1)
        if active.any() and not active.all():
            assert power[~active].mean() < 0.1 * power[active].mean()
            pauses += 1
    assert pauses >= 4


def test_a_source_without_bass_has_lost_it(signals):
    def tilt(source):
        voices = [source.source(rng, speech=True)[0] for rng in generators(8)]
        return band_db(np.stack(voices), 80, 200) - band_db(np.stack(voices), 1500, 3000)

    assert tilt(signals(no_bass_share=1)) < tilt(signals()) - 12


def test_noise_has_the_level_that_the_recipe_asks_for(signals):
    plain, crowded = signals(snr_db=(20, 20)), signals(crowd_share=1)
    for rng in generators(4):
        assert plain.noise(rng, PAIR).std() == pytest.approx(0.1, rel=1e-3)
        assert -12 <= 20 * np.log10(crowded.noise(rng, PAIR).std()) <= 2


def test_rumble_is_low_and_ventilation_is_alike_in_both_ears_but_wind_is_not(signals):
    source, coherences = signals(), []
    for rng in generators(10):
        rumble = source.rumble(rng, PAIR)
        assert band_db(rumble, 30, 100) > band_db(rumble, 2000, 4000) + 20
        coherences.append(coherence(*rumble, RATE, nperseg=512)[1][2:4].mean())
    assert min(coherences) < 0.2
    assert max(coherences) > 0.8


def test_a_board_scatters_the_treble_and_keeps_the_pairs_delay():
    bare = pair(0.1)
    boards = [surroundings.on_a_board(rng, 0.1) for rng in generators(5)]
    change = np.abs([np.abs(x.spectra) / np.abs(bare.spectra) for x in boards]).std(axis=1)
    assert change[..., 24:56].mean() > 3 * change[..., 1:3].mean()
    assert [x.max_delay for x in boards] == pytest.approx([bare.max_delay] * 5, rel=0.1)


def test_a_furnished_room_has_unequal_walls_and_often_one_close_by():
    rooms = [surroundings.furnished(rng, OFFICE) for rng in generators(40)]
    assert all(np.mean(x.softness) == pytest.approx(1) and np.ptp(x.softness) > 0 for x in rooms)
    assert all(np.all((x.listener > 0) & (x.listener < x.size)) for x in rooms)
    assert 10 < sum(x.listener[0] <= 0.5 for x in rooms) < 35


def test_a_hard_wall_gives_a_stronger_echo_than_a_soft_one():
    # The wall at x = 0 is half a metre behind the listener, and the source is straight ahead.
    room = replace(OFFICE, listener=np.array([0.5, 2.4, 1.4]), facing=0)
    hard, soft = (
        np.abs(response(replace(room, softness=(x, 1, 1, 1, 1, 1)), azimuth=0)[0, 74:84]).max()
        for x in (0.05, 5)
    )
    assert hard > 1.5 * soft


def test_echoes_of_objects_come_late_and_a_tables_from_the_sources_direction():
    from_the_table = 0
    for rng in generators(60):
        echoes = np.zeros((2, 1024), np.float32)
        surroundings.add_echoes(rng, echoes, PAIR, 60)
        assert not echoes[:, 0].any()
        for delay in range(1, 10):
            early = echoes[:, delay : delay + TAPS]
            from_the_table += early.any() and np.allclose(
                early / np.linalg.norm(early),
                PAIR.responses[60] / np.linalg.norm(PAIR.responses[60]),
                atol=1e-5,
            )
    assert from_the_table >= 2


def test_a_raised_source_has_the_delay_of_its_lateral_angle():
    left, right = np.fft.rfft(response(azimuth=90, elevation=60)[:, :TAPS])
    lead_seconds = np.angle(left * right.conj())[4] / (2 * np.pi * 500)
    assert lead_seconds == pytest.approx(0.2 * np.cos(np.radians(60)) / 343, rel=0.02)
    assert horizontal_equivalent(np.array([89.9, -90.1]), 60) == pytest.approx([30, -150], abs=0.01)
    assert OFFICE.holds(0, 1.5)
    assert not OFFICE.holds(0, 1.5, elevation=60)


def test_a_talker_who_faces_away_is_duller_and_more_reverberant():
    facing, away = (np.abs(np.fft.rfft(response(away=x)[0, :TAPS])) for x in (0, 180))
    loss_db = 20 * np.log10(facing / away)
    assert loss_db[1] < 1
    assert loss_db[40] == pytest.approx(12, abs=3)

    def direct_to_reverberant(away):
        direct = np.pad(response(away=away)[:, :TAPS], ((0, 0), (0, 896)))
        return np.sum(direct**2) / np.sum((response(OFFICE, away=away)[:, :1024] - direct) ** 2)

    assert direct_to_reverberant(180) < direct_to_reverberant(0) / 4


def test_scenes_with_every_trait_are_finite_and_repeatable(data, tmp_path):
    folder = shutil.copytree(data, tmp_path / "data")
    shutil.copy(folder / "speech.csv", folder / "speech_more.csv")
    shutil.copy(folder / "events.csv", folder / "sounds.csv")
    shares = {x.name: 0.5 for x in fields(SceneConfig) if x.name.endswith("_share")}
    config = SceneConfig(seconds=1.0, head_variants=1, **shares)
    corpus = Corpus(folder, "train", tmp_path)
    sampler = SceneSampler(config, corpus, HeadBank(corpus, generic(), config))

    def scene(rng):
        return sampler.render([sampler.draw(rng)], torch.device("cpu"))

    scenes = list(map(scene, generators(16)))
    assert all(x.isfinite().all() for scene in scenes for x in scene.values())
    torch.testing.assert_close(scene(np.random.default_rng(5)), scenes[5], atol=0, rtol=0)

    examples = list(map(DescriberSampler(sampler, pool=8, spatial=True).draw, generators(100)))
    assert all(np.isfinite(x["frames"]).all() for x in examples)
    assert {float(x["speech"]) for x in examples if x["distance"] == NO_DISTANCE} == {0}
