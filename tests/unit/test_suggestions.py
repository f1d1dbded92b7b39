"""`calibrate` leaves a default alone unless its sample shows another value to be better."""

import tomllib

import pytest

from dedupd.index.datasets import calibration as names
from dedupd.index.datasets.calibration import Calibration, Method, Row
from dedupd.index.datasets.report import suggestions


def suggested(pictures, false_matches, recalls):
    """For a radius of 0, 2, 4 and 6, or a cosine of 0.95, 0.9, 0.8 (the default) and 0.7."""
    true_pairs = 15 * pictures

    def method(name, thresholds, default):
        rows = [
            Row(threshold, recall * true_pairs / (recall * true_pairs + false), recall, 0, false)
            for threshold, false, recall in zip(thresholds, false_matches, recalls, strict=True)
        ]
        return Method(name, default, rows, {})

    methods = [method(name, (0, 2, 4, 6), 6) for name in (names.VERIFIED, names.TURNED)]
    methods.append(method(names.EMBEDDING, (0.95, 0.9, 0.8, 0.7), 0.8))
    found = tomllib.loads("\n".join(suggestions(Calibration(0, 0, true_pairs, methods, pictures))))
    return *found["match"].values(), found["semantic"]["threshold"]


@pytest.mark.parametrize(
    ("pictures", "false_matches", "recalls", "values"),
    [
        (8, (0, 0, 0, 0), (0.3, 0.6, 0.6, 0.9), (6, 6, 0.8)),
        (8, (0, 0, 50, 90), (0.3, 0.6, 0.6, 0.6), (6, 6, 0.8)),
        (1000, (0, 0, 0, 0), (0.3, 0.6, 0.6, 0.6), (6, 6, 0.8)),
        (100, (0, 0, 0, 0), (0.3, 0.6, 0.6, 0.9), (6, 6, 0.7)),
        (100, (0, 0, 0, 11), (0.3, 0.6, 0.6, 0.9), (4, 6, 0.8)),
        (100, (0, 0, 50, 90), (0.3, 0.6, 0.7, 0.7), (2, 2, 0.9)),
        (100, (50, 50, 50, 50), (0.6, 0.6, 0.6, 0.6), (6, 6, 0.8)),
    ],
)
def test_only_evidence_moves_a_suggestion_from_its_default(
    pictures, false_matches, recalls, values
):
    assert suggested(pictures, false_matches, recalls) == values
