"""Each part of a training scene does to the sound what its description says."""

import shutil
from dataclasses import fields, replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from scipy.signal import coherence, welch

from biear_ros import BiearError
from biear_ros.microphones.geometric import pair
from biear_ros.microphones.head import LEAD, TAPS
from biear_ros.simulation import scenes
from biear_ros.simulation.scenes import Source, horizontal_equivalent, responses
from biear_ros.units import wrap
from biear_training.data import electronics, labels, rendering, surroundings
from biear_training.data.acoustics import MeasuredRoom
from biear_training.data.corpus import Corpus
from biear_training.data.describer_sampler import DescriberSampler
from biear_training.data.feed import CPU
from biear_training.data.heads import HeadBank
from biear_training.data.measured import ArrayResponses
from biear_training.data.planner import ScenePlanner
from biear_training.data.scene_config import SceneConfig
from biear_training.data.scene_plan import Electronics, ScenePlan
from biear_training.data.voting_sampler import PairScenes, VotingSampler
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
    """Through microphones that have only these faults."""
    return electronics.with_faults(torch.from_numpy(audio), Electronics(None, [], **faults)).numpy()


@pytest.fixture
def planner(data, tmp_path):
    def make(**shares):
        config = SceneConfig(**{"seconds": 2.0, "head_variants": 1} | shares)
        return ScenePlanner(config, Corpus(data, "train", tmp_path))

    return make


def rendered(planner, rng):
    plan = planner.plan(rng, planner.simulated_room(rng, PAIR))
    return plan, rendering.Renderer(planner.banks, CPU).render(plan)


def noise_alone(planner, noise):
    plan = ScenePlan(planner.updates, [], [noise])
    return rendering.Renderer(planner.banks, CPU).render(plan).audio.numpy()


def response(room=None, azimuth=60.0, **pose):
    source = Source(NOISE[0, :1600], np.array([azimuth]), 1.5, directivity=0.4, **pose)
    return responses(source, PAIR, room, np.random.default_rng(0))[0]


def test_only_cheap_microphones_differ_in_phase_and_have_faults(planner):
    def phase_difference(drawn):
        left, right = drawn.colours[:, 13:190]
        return np.abs(np.angle(left * right.conj())).mean()

    signals = planner().signals
    good, cheap = ([electronics.draw(rng, signals, 2, x) for rng in generators(60)] for x in (0, 1))
    assert max(map(phase_difference, good)) == 0
    assert 0.03 < np.mean(list(map(phase_difference, cheap))) < 0.3
    for fault in electronics.FAULT_STRENGTHS:
        assert not any(getattr(x, fault) for x in good)
        assert any(getattr(x, fault) for x in cheap)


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


ONE_TALKER = {"source_count_shares": (0, 1), "speech_share": 1, "moving_share": 0}


def test_a_source_sounds_where_its_labels_say_and_at_its_level(planner):
    talkers, pauses = planner(**ONE_TALKER, anechoic_share=1), 0
    for rng in generators(12):
        plan, scene = rendered(talkers, rng)
        active = scene.images[0].active.numpy()
        powers = np.square(scene.images[0].heard.numpy()).reshape(2, 20, -1).mean(axis=(0, 2))
        assert powers[active].mean() == pytest.approx(plan.sources[0].level ** 2, rel=1e-3)
        if not active.all():
            assert powers[~active].mean() < 0.1 * powers[active].mean()
            pauses += 1
    assert pauses >= 4


def test_the_device_finds_the_activity_that_the_simulator_finds():
    rng = np.random.default_rng(0)
    for gates in np.repeat(rng.random((20, 50)) ** 60, 1600, axis=1):
        signal = rng.normal(size=gates.shape) * gates
        assert np.array_equal(rendering.activity(torch.from_numpy(signal)), scenes.activity(signal))


def test_words_are_short_and_the_first_begins_with_its_clip(planner):
    signals = planner(word_share=1, seconds=6).signals
    for rng in generators(10):
        sound = signals.source(rng, speech=True)
        edges = np.flatnonzero(np.diff(sound.envelope, prepend=0, append=0))
        assert np.diff(edges)[::2].max() <= 12
        assert (sound.offset + edges[0] * sound.samples // 60) % sound.period == 800


def test_a_source_without_bass_has_lost_it(planner):
    def tilt(planner):
        voices = np.stack([rendered(planner, rng)[1].images[0].dry for rng in generators(8)])
        return band_db(voices, 80, 200) - band_db(voices, 1500, 3000)

    assert tilt(planner(**ONE_TALKER, no_bass_share=1)) < tilt(planner(**ONE_TALKER)) - 12


def test_noise_has_the_level_that_the_recipe_asks_for(planner):
    nobody = {"source_count_shares": (1,), "anechoic_share": 0}
    plain, crowded = planner(**nobody, snr_db=(20, 20)), planner(**nobody, crowd_share=1)
    for rng in generators(4):
        assert rendered(plain, rng)[1].sound.std() == pytest.approx(0.1, rel=1e-3)
        assert -14 <= 20 * rendered(crowded, rng)[1].sound.std().log10() <= 4


def test_a_near_crowd_has_many_voices_with_direct_paths(planner):
    crowded = {"source_count_shares": (1,), "anechoic_share": 0, "crowd_share": 1}
    [rng] = generators(1)
    far, near = (rendered(planner(**crowded, near_crowd_share=x), rng)[0].crowd for x in (0, 1))
    assert len(far) < 10 <= len(near)
    assert len({x.place.azimuths[0] for x in near}) == len(near)


def test_rumble_is_low_and_ventilation_is_alike_in_both_ears_but_wind_is_not(planner):
    source, coherences = planner(), []
    for rng in generators(10):
        rumble = noise_alone(source, source.signals.rumble(rng, PAIR))
        assert band_db(rumble, 30, 100) > band_db(rumble, 2000, 4000) + 20
        coherences.append(coherence(*rumble, RATE, nperseg=512)[1][2:4].mean())
    assert min(coherences) < 0.2
    assert max(coherences) > 0.8


def test_a_silent_walker_is_labelled_where_they_last_sounded(planner):
    walkers = planner(**ONE_TALKER | {"moving_share": 1}, hurrying_share=1, word_share=1)
    pairs = PairScenes(walkers, HeadBank(walkers.corpus, generic(), walkers.config))
    steps_deg = []
    for rng in generators(8):
        _, scene = pairs.draw(rng)
        heard, labels = pairs.render(scene, CPU)
        active, said = heard.images[0].active.numpy(), labels["azimuth"][:, 0].numpy()
        assert np.array_equal(said[active], scene.azimuths[active, 0])
        assert not np.diff(said)[~active[1:]].any()
        steps_deg.append(np.abs(wrap(np.diff(scene.azimuths[:, 0]))).max())
    assert 6 < max(steps_deg) <= 13


def test_a_measured_source_is_put_where_its_sound_comes_from(tmp_path):
    line, true = np.outer(np.arange(8) * 0.1, [0, 1, 0]), np.array([0.5, 0.1, 0])
    delays = np.linalg.norm(line - true, axis=1) / 343 * RATE
    measured = np.sinc(np.arange(2000) - 20 - delays[:, None])[None]
    stated = [true + np.array([0.08, -0.04, 0])]
    np.savez(tmp_path / "room.npz", responses=measured, microphones=line, sources=stated)
    room = ArrayResponses.read(tmp_path / "room.npz").located().as_a_pair([4, 3])
    acoustics = MeasuredRoom(pair(0.1), room.responses, room.sources, updates=5)
    place = acoustics.place(np.random.default_rng(0), [], None)
    assert place.azimuths == pytest.approx(np.degrees(np.arctan2(-0.25, 0.5)), abs=1)
    assert np.abs(place.steady).argmax(axis=1).tolist() == [LEAD + 1, LEAD - 1]


def test_a_file_that_holds_no_responses_is_refused(tmp_path):
    np.savez(tmp_path / "other.npz", sources=np.zeros((1, 3)))
    with pytest.raises(BiearError, match=r"other\.npz is no \.npz file of `responses`"):
        ArrayResponses.read(tmp_path / "other.npz")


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
        surroundings.add_echoes(rng, echoes, PAIR, 60, 0)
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
    pairs = PairScenes(ScenePlanner(config, corpus), HeadBank(corpus, generic(), config))
    sampler = VotingSampler(pairs, cell_frames=2)

    def scene(rng):
        return sampler.render([sampler.draw(rng)], CPU)

    drawn = list(map(scene, generators(16)))
    assert all(x.isfinite().all() for scene in drawn for x in scene.values())
    torch.testing.assert_close(scene(np.random.default_rng(5)), drawn[5], atol=0, rtol=0)

    examples = list(map(DescriberSampler(pairs, pool=8, spatial=True).draw, generators(100)))
    assert all(np.isfinite(x["frames"]).all() for x in examples)
    assert {float(x["speech"]) for x in examples} == {0, 1}


def test_the_describer_learns_that_the_localisers_false_peaks_are_no_speech(data, tmp_path):
    config = SceneConfig(seconds=1.0, head_variants=1, source_count_shares=(1,), ghost_share=1)
    corpus = Corpus(data, "train", tmp_path)
    pairs = PairScenes(ScenePlanner(config, corpus), HeadBank(corpus, generic(), config))
    sampler = DescriberSampler(pairs, pool=1, spatial=True)
    sampler._peaks = lambda head, audio: [(3, 20.0), (5, -40.0)]
    assert [float(x["speech"]) for x in sampler._make(0)] == [0, 0, 0]  # The third is random.


@pytest.mark.parametrize("degrees_per_update", [0, 4])
def test_the_device_renders_what_the_simulator_does(degrees_per_update):
    source = Source(NOISE[0], 30.0 + degrees_per_update * np.arange(20), 1.5)
    parts = [NOISE[0], *responses(source, PAIR, OFFICE, np.random.default_rng(0))]
    rendered = rendering.heard(*(torch.from_numpy(x).float() for x in parts))
    np.testing.assert_allclose(rendered, scenes.heard(*parts), atol=1e-3)


@pytest.mark.parametrize(("noise_deg", "speech"), [(42, [1, 0]), (80, [0, 0])])
def test_a_noise_in_a_talkers_place_is_a_speaker_while_they_talk(noise_deg, speech):
    updates = torch.arange(30)
    images = [rendering.Image(None, None, x) for x in (updates < 10, updates >= 0)]
    plan = ScenePlan(30, [SimpleNamespace(speech=x) for x in (True, False)], [])
    azimuths = labels.by_source([40, noise_deg], 30)
    truth = labels.source_labels(plan, rendering.Rendered(updates, None, images), azimuths, False)
    assert truth["speech"][[5, 25], 1].tolist() == speech
