from itertools import combinations

import numpy as np
import pytest
import torch
from sklearn.metrics import normalized_mutual_info_score

from actionbench.baselines.imu.selection import BestFirst, dependence, merits_with
from actionbench.baselines.minirocket import KERNELS, MiniRocket
from actionbench.baselines.skeleton.gcn_gru import GcnGru
from actionbench.baselines.skeleton.transformer import PoseTransformer


@pytest.mark.parametrize(
    ("build", "millions", "within"),
    [
        (lambda: PoseTransformer(4, (3, 21, 1), width=64, heads=4, layers=2), 0.86, 0.005),
        (lambda: PoseTransformer(4, (3, 21, 16), width=512, heads=16, layers=6), 23.16, 0.005),
        (lambda: GcnGru(4, (9, 21, 1), [], width=64), 0.04, 0.005),
        (lambda: GcnGru(4, (9, 21, 16), [], width=256), 0.63, 0.01),
    ],
)
def test_parameter_counts_span_the_papers_ranges(build, millions, within):
    with torch.device("meta"):
        assert sum(weight.numel() for weight in build().parameters()) / 1e6 == pytest.approx(millions, abs=within)


def test_minirocket_counts_what_numpy_counts():
    series = np.random.default_rng(0).normal(size=(5, 3, 40)).astype(np.float32)
    rocket = MiniRocket((3, 40), features=84 * 4, random_state=0).fit(series.reshape(5, -1))
    features = rocket.transform(series.reshape(5, -1)).reshape(5, 4, 84)
    for rung, kernel in ((0, 7), (3, 50)):
        dilation = rocket.dilations_[rung]
        spread = np.kron(KERNELS[kernel].numpy(), np.eye(dilation)[0])[: 8 * dilation + 1]
        mixed = rocket.mixes_[rung, kernel] @ ((series - rocket.mean_) / rocket.spread_)
        outputs = np.array([np.correlate(signal, spread, "same") for signal in mixed])
        assert np.allclose(features[:, rung, kernel], (outputs > rocket.thresholds_[rung, kernel]).mean(axis=1))
    assert rocket.dilations_[-1] == 4


def test_dependence_and_merit_match_their_definitions():
    columns = np.random.default_rng(0).integers(4, size=(60, 5))
    relevance, *redundancy = (dependence(column, columns[:, 1:]) for column in columns.T)
    assert np.allclose(relevance, [normalized_mutual_info_score(columns[:, 0], feature) for feature in columns.T[1:]])
    between = np.mean([redundancy[a][b] for a, b in combinations((0, 1, 3), 2)])
    halls = 3 * relevance[[0, 1, 3]].mean() / np.sqrt(3 + 3 * 2 * between)
    assert merits_with((0, 1), relevance, np.array(redundancy))[3] == pytest.approx(halls)


def test_best_first_keeps_what_informs_and_drops_repeats():
    rng = np.random.default_rng(0)
    causes = rng.integers(2, size=(600, 2))
    informative = causes + rng.normal(0, 0.2, causes.shape)
    features = np.c_[informative, 2 * informative[:, 0], rng.normal(size=(600, 3))]
    assert BestFirst().fit(features, causes @ [1, 2]).get_support(indices=True).tolist() == [0, 1]
