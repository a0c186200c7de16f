import numpy as np
import pytest

from biear_ros.heads.geometric import pair
from scenery import RATE, scene, voice


def problems(output):
    """Apart from this computer's speed."""
    return [x for x in output.split("\nAudio\n")[1].splitlines() if "PROBLEM" in x]


def test_good_audio_has_no_problem(biear, wav, two_talkers):
    output = biear("doctor", wav(two_talkers))[1]
    assert not problems(output)
    assert "Speech came from" in output
    assert "of one core" in output


@pytest.mark.parametrize(
    ("damage", "cause", "remedy"),
    [
        (lambda x: 0 * x, "digital silence", "Unmute"),
        (lambda x: x / 1000, "very quiet", "raise the gain"),
        (lambda x: np.clip(10 * x, -1, 1), "clipping", "Lower"),
        (lambda x: x * [0, 1], "left channel is silent", "mixer"),
        (lambda x: x[:, [1, 1]], "identical", "stereo"),
        (lambda x: x * [1, -1], "inverted", "wires"),
        (lambda x: x[:, 0], "mono", "stereo"),
        (lambda x: np.hstack([x, x]), "4 channels", "--channels"),
        (lambda x: x[:800], "too few", "Record"),
    ],
)
def test_each_fault_comes_with_its_remedy(biear, wav, two_talkers, damage, cause, remedy):
    status, output, _ = biear("doctor", wav(damage(two_talkers[: 2 * RATE])))
    [line] = problems(output)
    assert (status, cause in line, remedy in line) == (2, True, True)


def test_a_delay_too_long_for_the_head(biear, wav):
    path = wav(scene((voice(1, 5), 70), head=pair(0.4)))
    assert "pair:METRES" in problems(biear("doctor", path)[1])[0]
    assert not problems(biear("doctor", path, "--head", "pair:0.4")[1])
