"""Each of BiEAR's equations against NumPy, written from the paper and not from the model."""

import numpy as np
import pytest
import torch
from scipy.special import expit, log_softmax

from biear_ros.models.card import Card, FrontEndConfig, SectorConfig
from biear_ros.models.checkpoint import load_checkpoint, new_model, save_checkpoint
from biear_ros.models.controller import QController
from biear_ros.models.frontend import FrontEnd
from biear_ros.models.sectors import SectorModel, Sectors, cross_correlation, ild, ipd
from biear_training.benchmark.frontend import PlainFrontEnd
from biear_training.training.losses import SECTOR_WEIGHTS, sector_losses

AUDIO = np.random.default_rng(0).normal(0, 0.1, (2, 1600)).astype(np.float32)
ERB_RATES = np.linspace(21.4 * np.log10(1 + 4.37 * 0.05), 21.4 * np.log10(1 + 4.37 * 7.2), 100)
CENTRES = (10 ** (ERB_RATES / 21.4) - 1) / 4.37 * 1000
Q0 = CENTRES / (1.019 * 24.7 * (4.37 * CENTRES / 1000 + 1))


def stft(audio):
    padded = np.pad(audio, ((0, 0), (160, 0)))
    frames = np.stack([padded[:, t : t + 320] for t in range(0, audio.shape[1], 160)], axis=1)
    frames = (frames - frames.mean(-1, keepdims=True)) * np.sin(np.pi * np.arange(320) / 320) ** 2
    return np.fft.rfft(np.fft.ifftshift(frames, axes=-1))


def filters(q):
    bandwidth = (CENTRES / q)[..., None]
    return np.exp(-((np.arange(161) * 50 - CENTRES[:, None]) ** 2) / (2 * bandwidth**2))


def modulated(delta, control):
    u = (ERB_RATES - ERB_RATES.min()) / np.ptp(ERB_RATES)
    if control == "absolute":
        return np.clip(Q0 + 2.0 * (0.5 + 4.5 * u) * delta, 0.05, 30)
    return np.clip(Q0 * (1 + 1.0 * (0.3 + 4.7 * u) * delta), 0.05, 30)


def control(weights, index, inputs, hidden):
    def layer(name, x, suffix=""):
        return weights[f"{name}.weight{suffix}"] @ x + weights[f"{name}.bias{suffix}"]

    xr, xz, xn = np.split(layer(f"grus.{index}", inputs, "_ih"), 3)
    hr, hz, hn = np.split(layer(f"grus.{index}", hidden, "_hh"), 3)
    keep = expit(xz + hz)
    x = hidden = (1 - keep) * np.tanh(xn + expit(xr + hr) * hn) + keep * hidden
    for position in (0, 2):
        x = layer(f"mlps.{index}.{position}", x)
        x = x * expit(x)
    return np.tanh(layer(f"mlps.{index}.4", x)), hidden


def run(frontend, audio=AUDIO):
    state = frontend.initial_state(1)
    return frontend(*frontend.stft(torch.from_numpy(audio)[None], state), state)


def awake(**config):
    torch.manual_seed(0)
    frontend = FrontEnd(FrontEndConfig(**config))
    for mlp in frontend.controller.mlps:
        torch.nn.init.normal_(mlp[4].weight, std=0.2)
    return frontend


def complex_z(bands):
    return torch.view_as_complex(bands.z.detach().contiguous())[0].numpy()


def test_fixed_filters_and_cues_follow_equations_1_to_3():
    bands = run(FrontEnd(FrontEndConfig(controller="none")))
    left, right = z = stft(AUDIO) @ filters(Q0).T
    assert Q0.min() == pytest.approx(1.6, abs=0.05)
    np.testing.assert_allclose(complex_z(bands), z, atol=1e-4)
    np.testing.assert_allclose(ild(bands)[0], 20 * np.log10(abs(left) / abs(right)), atol=0.02)
    phasors = np.exp(1j * np.angle(left * right.conj()))
    np.testing.assert_allclose(np.exp(1j * ipd(bands)[0].numpy()), phasors, atol=2e-3)


def test_levels_can_come_from_magnitudes_through_unit_area_filters():
    bands = run(FrontEnd(FrontEndConfig("none", levels="magnitudes", unit_area=True)))
    weights = filters(Q0) / filters(Q0).sum(axis=1, keepdims=True)
    np.testing.assert_allclose(bands.level[0], abs(stft(AUDIO)) @ weights.T, atol=1e-4)


def test_high_bands_are_not_lost_under_the_edge_of_the_window():
    level = run(FrontEnd(FrontEndConfig(controller="none"))).level.mean(dim=(0, 1, 2))
    assert level[90] > level[10]


@pytest.mark.parametrize("mode", ["absolute", "relative"])
def test_modulation_follows_equations_4_to_6(mode):
    delta = np.linspace(-1, 1, 9, dtype=np.float32)[:, None]
    q = QController(FrontEndConfig(control=mode)).modulate(torch.from_numpy(delta))
    np.testing.assert_allclose(q, modulated(delta, mode), atol=1e-4)


@pytest.mark.parametrize("mode", ["absolute", "relative"])
@pytest.mark.parametrize("controller", ["single", "dual"])
def test_the_loop_closes_with_one_frame_of_delay(controller, mode):
    frontend = awake(controller=controller, control=mode)
    weights = {name: x.numpy() for name, x in frontend.controller.state_dict().items()}
    bands = run(frontend)
    count = 2 if controller == "dual" else 1
    q, trace, hidden = np.stack([Q0, Q0]), np.zeros((2, 100)), np.zeros((count, 128))
    for frame, x in enumerate(stft(AUDIO).swapaxes(0, 1)):
        z = np.einsum("ekf,ef->ek", filters(q), x)
        np.testing.assert_allclose(bands.q[0, :, frame].detach(), q, atol=2e-3)
        np.testing.assert_allclose(complex_z(bands)[:, frame], z, atol=1e-2)
        trace = 0.8 * trace + 0.2 * abs(z)
        inputs = (np.log(np.hstack([abs(z), trace]) + 1e-4) / 4).reshape(count, -1)
        steps = [control(weights, i, inputs[i], hidden[i]) for i in range(count)]
        delta, hidden = map(np.array, zip(*steps, strict=True))
        q = np.broadcast_to(modulated(delta, mode), (2, 100))
    assert np.abs(q - Q0).max() > 0.3


def test_a_new_controller_is_the_fixed_filterbank():
    fixed, adaptive = (run(FrontEnd(FrontEndConfig(kind))) for kind in ("none", "dual"))
    np.testing.assert_allclose(complex_z(adaptive), complex_z(fixed), atol=1e-4)


def test_the_filters_own_gradient_is_that_of_autograd():
    gradients = []
    for plain in (False, True):
        frontend = awake(control="absolute")
        if plain:
            frontend.__class__ = PlainFrontEnd
        run(frontend).level.sum().backward()
        gradients.append(torch.cat([p.grad.flatten() for p in frontend.parameters()]))
    assert gradients[0].abs().max() > 1
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-3)


def test_the_papers_cross_correlation_carries_the_level_and_has_no_layer(tmp_path):
    card = Card("sectors", FrontEndConfig("none"), sectors=SectorConfig("raw", False))
    save_checkpoint(new_model(card), card, tmp_path / "raw.safetensors")
    model, audio = load_checkpoint(tmp_path / "raw.safetensors")[0], torch.randn(1, 2, 16_000)
    assert torch.allclose(model.correlate(2 * audio), 4 * model.correlate(audio))
    assert not list(model.correlation.parameters())


def test_cross_correlation_spans_3_ms_in_100_values():
    left = AUDIO[0] - AUDIO[0].mean()
    right = np.roll(left, 7)
    lags = np.correlate(left, right, "full")[1599 - 48 : 1599 + 49] / np.dot(left, left)
    expected = np.interp(np.linspace(0, 96, 100), np.arange(97), lags)
    found = cross_correlation(torch.from_numpy(np.stack([left, right]))[None])[0]
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_the_loss_follows_equation_7():
    rng = np.random.default_rng(1)
    logits, positions, wanted = rng.random((3, 4, 8))
    classes, present, distance = (
        rng.normal(size=(4, 8, 5)),
        rng.random((4, 8)) < 0.4,
        rng.integers(5, size=(4, 8)),
    )
    expected = 0
    for at in np.ndindex(4, 8):
        expected -= 0.25 * np.log(expit(logits[at]) if present[at] else 1 - expit(logits[at]))
        if present[at]:
            expected += 0.45 * (positions[at] - wanted[at]) ** 2
            expected -= 0.35 * log_softmax(classes[at])[distance[at]]
    labels = {"present": present * 1.0, "position": wanted, "distance": distance}
    terms = sector_losses(
        Sectors(*map(torch.tensor, (logits, positions, classes))),
        {name: torch.tensor(x) for name, x in labels.items()},
    )
    assert sum(SECTOR_WEIGHTS[name] * x.item() for name, x in terms.items()) == pytest.approx(
        expected / 4
    )


@pytest.mark.parametrize(
    ("controller", "count", "millions"),
    [("none", 1_288_068, 1.29), ("single", 1_537_512, 1.54), ("dual", 1_633_356, 1.63)],
)
def test_parameter_counts_are_the_papers(controller, count, millions):
    found = sum(p.numel() for p in SectorModel(FrontEndConfig(controller)).parameters())
    assert (found, round(found / 1e6, 2)) == (count, millions)


def test_silence_gives_finite_gradients():
    model = SectorModel(FrontEndConfig())
    model(torch.zeros(1, 2, 1600)).presence.sum().backward()
    assert all(p.grad.isfinite().all() for p in model.parameters() if p.grad is not None)
