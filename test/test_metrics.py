"""Scoring, on cases worked out by hand."""

import math

import numpy as np
import pytest

from biear_ros.evaluation.metrics import Score, Truth
from biear_ros.evaluation.ospa import ospa_t
from biear_ros.units import distance_index, fold, mirror, wrap


def source(azimuth, *spans):
    return Truth(
        np.full(50, azimuth), np.isin(np.arange(50), [n for a, b in spans for n in range(a, b)])
    )


def scored(reports, truths, **options):
    score = Score(**options)
    score.add(reports, truths)
    return len(score.errors), score.misses, score.false_reports


def test_angles_and_distance_classes():
    assert [wrap(x) for x in (180, -180, 190, 720)] == [180, 180, -170, 0]
    assert [(mirror(x), fold(x)) for x in (30, -150)] == [(150, 30), (-30, -30)]
    assert list(distance_index([0.74, 0.75, 1.5, 2.5, 3.5])) == [0, 1, 2, 3, 4]


def test_onset_and_end_are_neither_owed_nor_false():
    truth = [source(0, (10, 20))]
    assert scored([[]] * 50, truth) == (0, 5, 0)
    assert scored([[0]] * 50, truth) == (5, 0, 10 + 17)


def test_a_short_pause_does_not_end_a_source():
    assert source(0, (0, 10), (19, 30), (40, 45)).segments() == [(0, 30), (40, 45)]


def test_matching_wraps_round_and_is_one_to_one():
    assert scored([[-176, 179]] * 50, [source(178, (0, 50))]) == (45, 0, 50)
    assert scored([[9, 25]] * 50, [source(0, (0, 50)), source(16, (0, 50))]) == (90, 0, 0)


def test_the_wrong_side_counts_unless_folded():
    assert scored([[30]] * 50, [source(150, (0, 50))]) == (0, 45, 50)
    assert scored([[30]] * 50, [source(150, (0, 50))], folded=True) == (45, 0, 0)


def test_figures():
    score = Score(misses=1, false_reports=3, errors=[1.0, 2.0, 6.0])
    assert (score.precision, score.recall, score.f1, score.error) == pytest.approx(
        (0.5, 0.75, 0.6, 3)
    )
    assert math.isnan(Score().f1)


def test_mota_counts_misses_and_false_reports_against_what_was_required():
    score = Score(tolerance=5)
    score.add([[30]] * 12 + [[]] * 2 + [[37]], [Truth(np.full(15, 30), np.ones(15, bool))])
    assert score.mota == pytest.approx(1 - (3 + 1) / 10)


def test_ospa_t_charges_errors_misses_false_reports_and_a_changed_id():
    reports = [{}] * 5 + [{1: 32}] * 3 + [{}, {1: 150, 3: -60}, {2: 31}]
    truth = Truth(np.full(11, 30), np.ones(11, bool))
    assert ospa_t(reports, [truth]) == pytest.approx([2, 2, 2, 10, 5, 6])
    assert (ospa_t([{}, {1: 0}], []), ospa_t([{}], [])) == ([10], [])


def test_a_report_goes_to_a_required_source_before_a_nearer_one_that_has_ended():
    pairs = Score().update(np.array([0.0, 8.0]), np.array([False, True]), np.array([1.0]))
    assert pairs == {1: 0}
