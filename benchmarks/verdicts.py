"""How often the statistics are wrong, in studies of learners that are really trained.

python -m benchmarks.verdicts [STUDIES]
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from actionbench.bench.statistics.inference import Jackknife, Replicates
from actionbench.bench.statistics.ranking import Contest
from actionbench.bench.tasks.outcomes import Outcomes, Statistic

ROWS, CLASSES, FOLDS = 10, 3, 5
SIGNAL = np.array([1.2, 1.0, 0.8, 0.5, 0.2, 0.0])  # How far the classes lie apart in each feature.
SIZES = ((8, 100), (8, 600), (8, 2400), (30, 100), (30, 600), (30, 2400), (150, 600), (150, 2400))

Rng = np.random.Generator
# From training features (rows, features, samples), their labels and test features, to each row's predictions.
Learner = Callable[[np.ndarray, np.ndarray, np.ndarray, Rng], np.ndarray]


def _centroids(features: np.ndarray, labels: np.ndarray) -> np.ndarray:
    members = np.eye(CLASSES, dtype=np.float32)[labels]
    return features @ (members / members.sum(axis=0).clip(1))


def _nearest(points: np.ndarray, tested: np.ndarray, weights: np.ndarray | float = 1) -> np.ndarray:
    weighted = points * np.reshape(weights, (*np.shape(weights), 1))
    return (tested.swapaxes(1, 2) @ weighted - (points * weighted).sum(axis=1)[:, None] / 2).argmax(axis=2)


def stable(features: np.ndarray, labels: np.ndarray, tested: np.ndarray, rng: Rng) -> np.ndarray:
    """The nearest class mean."""
    return _nearest(_centroids(features, labels), tested)


def greedy(features: np.ndarray, labels: np.ndarray, tested: np.ndarray, rng: Rng) -> np.ndarray:
    """The same, on the one feature that looks best in training. It depends much on the data, and on no seed."""
    means = _centroids(features, labels)
    return _nearest(means, tested, means.var(axis=2) == means.var(axis=2).max(axis=1, keepdims=True))


def prototypes(features: np.ndarray, labels: np.ndarray, tested: np.ndarray, rng: Rng) -> np.ndarray:
    """The nearest of twelve training samples, drawn at random."""
    drawn = rng.integers(len(labels), size=(len(features), 12))
    return labels[np.take_along_axis(drawn, _nearest(np.take_along_axis(features, drawn[:, None], 2), tested), 1)]


def unstable(features: np.ndarray, labels: np.ndarray, tested: np.ndarray, rng: Rng) -> np.ndarray:
    """The nearest class mean on two random features."""
    return _nearest(_centroids(features, labels), tested, rng.random(features.shape[:2]).argsort(axis=1) < 2)


LEARNERS = {learner.__name__: learner for learner in (stable, greedy, prototypes, unstable)}


class Hits(Outcomes):
    available = ("accuracy",)

    def statistic(self, name: str) -> Statistic:
        return self.mean(self.table["correct"].to_numpy())


@dataclass(frozen=True)
class Study:
    """Each row reads features of its own that are drawn alike, so rows with one learner are equally good methods."""

    features: np.ndarray
    labels: np.ndarray
    groups: np.ndarray
    folds: np.ndarray  # (repeats, samples)

    @staticmethod
    def draw(rng: Rng, groups: int, samples: int, repeats: int = 1) -> Study:
        group = np.r_[np.arange(groups), rng.choice(groups, samples - groups, p=rng.dirichlet([4] * groups))]
        labels = rng.integers(CLASSES, size=samples)

        def noise(count: int) -> np.ndarray:
            """Half of it is the same for all rows."""
            shared, separate = (rng.standard_normal((n, len(SIGNAL), count), np.float32) for n in (1, ROWS))
            return (shared + separate) * np.float32(0.5**0.5)

        means = SIGNAL[:, None] * ((labels + np.arange(len(SIGNAL))[:, None]) % CLASSES)
        features = (
            means.astype(np.float32) + noise(samples) + 0.5 * noise(groups * CLASSES)[..., group * CLASSES + labels]
        )
        return Study(
            features, labels, group, np.array([rng.permutation(groups)[group] % FOLDS for _ in range(repeats)])
        )

    def hits(self, learner: Learner, rng: Rng) -> np.ndarray:
        """Whether each row's held-out prediction is right: (rows, repeats, samples)."""
        predicted = np.zeros((ROWS, *self.folds.shape), int)
        for repeat, folds in enumerate(self.folds):
            for tested in folds == np.arange(FOLDS)[:, None]:
                training = self.features[..., ~tested], self.labels[~tested]
                predicted[:, repeat, tested] = learner(*training, self.features[..., tested], rng)
        return predicted == self.labels

    def scored(self, hits: np.ndarray) -> list[Jackknife]:
        repeats, samples = self.folds.shape
        kind = Replicates.REPEATS if repeats > 1 else Replicates.FOLDS
        replicate = (self.folds + FOLDS * np.arange(repeats)[:, None]).ravel()
        about = {"sample_id": np.tile(np.arange(samples), repeats), "group": np.tile(self.groups, repeats)}
        rows = [Hits(pd.DataFrame(about | {"correct": row.ravel()}), []) for row in hits]
        return [Jackknife.of(row, row.regrouped(replicate), kind, "accuracy") for row in rows]


def tiers(rows: list[Jackknife]) -> np.ndarray:
    """In the order given."""
    order = np.argsort([-row.value for row in rows])
    return np.array(Contest([rows[i] for i in order]).tiers())[order.argsort()]


def equal_rows(learner: str, groups: int, samples: int, studies: int, repeats: int = 1) -> list[list[Jackknife]]:
    """`mixed` is one unstable row among stable ones, which are spoilt at random to the same expected score."""
    rng = np.random.default_rng([groups, samples, repeats])
    drawn = [Study.draw(rng, groups, samples, repeats) for _ in range(studies)]
    hits = np.array([study.hits(LEARNERS.get(learner, unstable), rng) for study in drawn])
    if learner == "mixed":
        better = np.array([study.hits(stable, rng) for study in drawn])
        hits[:, 1:] = (better & (rng.random(better.shape) < hits.mean() / better.mean()))[:, 1:]
    return [study.scored(rows) for study, rows in zip(drawn, hits, strict=True)]


def error_rates(studies: list[list[Jackknife]]) -> dict[str, float]:
    """The true score is the mean over all studies."""
    truth = np.mean([row.value for rows in studies for row in rows])
    intervals = [row.estimate for rows in studies for row in rows]
    gains = [one.gain_over(other) for rows in studies for one, other in zip(rows[::2], rows[1::2], strict=True)]
    return {
        "coverage": float(np.mean([one.low <= truth <= one.high for one in intervals])),
        "false pairs": float(np.mean([abs(gain.value) > gain.margin() for gain in gains])),
        "false tables": float(np.mean([tiers(rows).max() > 1 for rows in studies])),
    }


def with_fold_scores(means: list[float], spreads: list[float], studies: int) -> list[list[Jackknife]]:
    """Rows whose fits score that on average, with that standard deviation, on 2,400 samples in 150 groups."""
    rng, found = np.random.default_rng(0), []
    groups = np.arange(2400) % 150
    study = Study(np.zeros(0), np.zeros(0), groups, groups[None] % FOLDS)
    for _ in range(studies):
        scores = rng.normal(means, spreads, (FOLDS, len(means))).T
        places = rng.random((len(means), 2400 // FOLDS, FOLDS)).argsort(axis=1).reshape(len(means), -1)
        found.append(study.scored(places < 2400 // FOLDS * scores[:, study.folds[0]]))
    return found


def power(studies: int) -> dict[str, float]:
    gap = np.array([tiers(rows) for rows in with_fold_scores([0.7] + [0.6] * 9, [0.04] * 10, studies)])
    far = np.array([tiers(rows) for rows in with_fold_scores([0.98] + [0.48] * 6, [0.01] + [0.18] * 6, studies)])
    return {
        "a 10-point gap among ten rows": float(np.mean(gap[:, :1] < gap[:, 1:])),
        "the same, over all nine others": float(np.mean(gap[:, 0] < gap[:, 1:].min(axis=1))),
        "98% over all of six unstable rows at 48%": float(np.mean(far[:, 0] < far[:, 1:].min(axis=1))),
    }


def main(studies: int = 400) -> None:
    cells = [(learner, *size, 1) for learner in (*LEARNERS, "mixed") for size in SIZES]
    cells += [
        (learner, *size, repeats)
        for learner in ("greedy", "unstable", "mixed")
        for size in SIZES[::7]
        for repeats in (2, 3)
    ]
    rates = {cell: error_rates(equal_rows(*cell[:3], studies, cell[3])) for cell in cells}
    table = 100 * pd.DataFrame(rates).T.rename_axis(["learner", "groups", "samples", "repeats"])
    print(
        table.round(1).to_string(), table.groupby("repeats").agg(["min", "mean", "max"]).round(1).to_string(), sep="\n"
    )
    print((100 * pd.Series(power(studies))).round().to_string())


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
