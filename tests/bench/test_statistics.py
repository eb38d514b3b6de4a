"""Scores and intervals agree with independent implementations, and hold their error rates."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats
from sklearn import metrics

from actionbench.bench.statistics.inference import ALPHA, Replicates
from actionbench.bench.statistics.pooling import Pool
from actionbench.bench.statistics.ranking import Contest, groups_needed
from actionbench.bench.tasks.clip.outcomes import ClipOutcomes
from actionbench.bench.tasks.clip.task import TASK
from benchmarks import verdicts


def pool_of(table, classes, folds=0, seeds=0):
    return Pool(TASK, classes, list(table.assign(seed=seeds, fold=folds).groupby(["seed", "fold"])))


def accuracy_of(correct, groups, folds=0, seeds=0, samples=None):
    ids = np.arange(len(correct)) if samples is None else samples
    table = pd.DataFrame({"sample_id": ids, "group": groups, "label": 0, "predicted": 1 - correct.astype(int)})
    return pool_of(table, [0, 1], folds, seeds).jackknife("accuracy")


def estimates(outcomes, **fits):
    pool = pool_of(outcomes.table, outcomes.classes, **fits)
    return {name: pool.jackknife(name).estimate for name in outcomes.available}


def random_outcomes(seed, classes, samples=80):
    rng = np.random.default_rng(seed)
    names = [f"c{i}" for i in range(classes)]
    truth = rng.integers(classes - 1, size=samples)  # The last class is never a label.
    scores = rng.integers(1, 9, (samples, classes)) + 4.0 * np.eye(classes)[truth]  # With ties.
    table = pd.DataFrame(scores / scores.sum(axis=1, keepdims=True), columns=[f"p_{name}" for name in names])
    about = {"label": np.array(names)[truth], "predicted": np.array(names)[scores.argmax(axis=1)]}
    return ClipOutcomes(table.assign(sample_id=range(samples), group=rng.integers(9, size=samples), **about), names)


def scikit_learn_scores(table):
    classes = [column[2:] for column in table if column.startswith("p_")]
    probabilities, truth, predicted = table[[f"p_{name}" for name in classes]], table["label"], table["predicted"]
    macro = metrics.precision_recall_fscore_support(truth, predicted, average="macro", zero_division=0)
    scores = dict(zip(("precision", "recall", "f1"), macro, strict=False))
    scores["accuracy"] = metrics.accuracy_score(truth, predicted)
    scores["balanced_accuracy"] = metrics.recall_score(truth, predicted, labels=truth.unique(), average="macro")
    scores["roc_auc"] = np.mean([metrics.roc_auc_score(truth == name, table[f"p_{name}"]) for name in set(truth)])
    if len(classes) >= 10:
        index = truth.map(classes.index)
        scores["top5"] = metrics.top_k_accuracy_score(index, probabilities, k=5, labels=range(len(classes)))
    confidence = probabilities.max(axis=1)
    gaps = ((truth == predicted) - confidence).groupby(np.minimum(confidence * 10, 9).astype(int)).sum()
    return scores | {"calibration_error": gaps.abs().sum() / len(table)}


@given(seed=st.integers(0, 10_000), classes=st.sampled_from([3, 4, 12]))
def test_scores_agree_with_scikit_learn_also_when_a_class_is_absent(seed, classes):
    outcomes = random_outcomes(seed, classes)
    assert outcomes.scores() == pytest.approx(scikit_learn_scores(outcomes.table))
    assert all(0 <= e.low <= e.value <= e.high <= 1 for e in estimates(outcomes).values())


def test_leaving_a_group_out_by_subtraction_equals_scoring_the_rest():
    outcomes = random_outcomes(0, 4, samples=400)
    rest = scikit_learn_scores(outcomes.table.query("group != 0"))
    for name in outcomes.available:
        sums, score = outcomes.statistic(name)
        assert score(sums.sum(axis=0) - sums)[0] == pytest.approx(rest[name], abs=1e-3 if name == "roc_auc" else 1e-9)


def test_one_fit_on_independent_samples_gets_the_clopper_pearson_interval():
    for hits in (700, 1000):
        found = accuracy_of(np.arange(1000) < hits, np.arange(1000)).estimate
        assert (found.low, found.high) == pytest.approx(stats.binomtest(hits, 1000).proportion_ci(), abs=1e-4)


def test_a_perfect_score_is_no_less_sure_than_one_with_a_mistake():
    perfect, nearly = (accuracy_of(np.arange(72) < hits, np.arange(72) % 3).estimate for hits in (72, 71))
    assert perfect.low > nearly.low > 0.7


def test_one_fit_on_equal_groups_gets_the_paired_t_interval():
    one, other = np.random.default_rng(0).random((2, 12, 30)) < [[[0.7]], [[0.6]]]
    groups = np.arange(12).repeat(30)
    found = accuracy_of(one.ravel(), groups).gain_over(accuracy_of(other.ravel(), groups)).interval
    assert (found.low, found.high) == pytest.approx(stats.ttest_rel(one.mean(1), other.mean(1)).confidence_interval())


def test_fits_that_differ_get_the_paired_t_interval_over_folds():
    rng, folds = np.random.default_rng(0), np.arange(5).repeat(400)
    one, other = rng.random((2, 5, 400)) < rng.uniform(0.4, 0.9, (2, 5, 1))
    first, second = (accuracy_of(row.ravel(), np.arange(2000), folds) for row in (one, other))
    found, paired = first.gain_over(second).interval, stats.ttest_rel(one.mean(1), other.mean(1))
    assert (found.low, found.high) == pytest.approx(paired.confidence_interval(), abs=0.003)


def test_seeds_of_one_split_that_differ_get_welchs_interval():
    rng, seeds, samples = np.random.default_rng(0), np.arange(6).repeat(5000), np.tile(np.arange(5000), 6)
    one, other = rng.random((2, 6, 5000)) < rng.uniform(0.3, 0.9, (2, 6, 1))
    first, second = (accuracy_of(row.ravel(), samples, seeds=seeds, samples=samples) for row in (one, other))
    found, welch = first.gain_over(second).interval, stats.ttest_ind(one.mean(1), other.mean(1), equal_var=False)
    assert (found.low, found.high) == pytest.approx(welch.confidence_interval(), abs=0.002)


@pytest.mark.parametrize(
    ("folds", "seeds", "samples", "replicates"),
    [
        ([0, 0, 0, 0], 0, [0, 1, 2, 3], Replicates.NONE),
        (0, [0, 0, 1, 1], [0, 1, 0, 1], Replicates.SEEDS),
        ([0, 1, 0, 1], [0, 0, 1, 1], [0, 1, 0, 1], Replicates.FOLDS),
        ([0, 1, 2, 3], 0, [0, 1, 1, 0], Replicates.REPEATS),
    ],
)
def test_what_was_trained_apart_is_recognised(folds, seeds, samples, replicates):
    assert accuracy_of(np.ones(4), samples, folds, seeds, samples).replicates is replicates


def test_repeating_predictions_is_not_more_data():
    outcomes = random_outcomes(3, 4)
    folds = outcomes.table["group"].to_numpy() % 3
    tripled = ClipOutcomes(pd.concat([outcomes.table] * 3), outcomes.classes)
    thrice = estimates(tripled, folds=np.tile(folds, 3), seeds=np.arange(3).repeat(len(folds)))
    for name, once in estimates(outcomes, folds=folds).items():
        assert thrice[name].named(name) == pytest.approx(once.named(name))


@given(seed=st.integers(0, 10_000), rows=st.integers(1, 8))
def test_tiers_follow_the_scores_and_part_only_rows_that_differ(seed, rows):
    rng, groups = np.random.default_rng(seed), np.arange(200) % 20
    hits = rng.random((rows, 200)) < rng.choice([0.3, 0.6, 0.65, 1], (rows, 1))
    scores = sorted((accuracy_of(row, groups, groups % 5) for row in hits), key=lambda score: -score.value)
    tiers = (contest := Contest(scores)).tiers()
    assert tiers[0] == 1 and set(np.diff(tiers)) <= {0, 1}
    for score, tier in zip(scores, tiers, strict=True):
        if tier > 1:
            assert contest.gain(scores[tiers.index(tier - 1)], score).interval.low > 0


@pytest.mark.parametrize(
    ("learner", "groups", "samples", "repeats"),
    [("greedy", 8, 100, 1), ("unstable", 150, 1200, 1), ("mixed", 150, 1200, 1), ("greedy", 30, 200, 3)],
)
def test_equal_learners_are_rarely_told_apart_and_intervals_cover(learner, groups, samples, repeats):
    rates = verdicts.error_rates(verdicts.equal_rows(learner, groups, samples, 100, repeats))
    assert rates["coverage"] >= 0.92 and 0 < rates["false pairs"] <= 0.08 and rates["false tables"] <= 0.1


def test_real_gaps_are_found():
    gap, _, far = verdicts.power(50).values()
    assert gap >= 0.5 and far >= 0.8


def test_the_groups_that_are_said_to_be_needed_find_five_points():
    rng = np.random.default_rng(0)

    def gain(count):
        groups = np.arange(count).repeat(10)
        hits = rng.random((2, len(groups))) < [[0.7], [0.65]] + rng.normal(0, 0.1, (2, count))[:, groups]
        return accuracy_of(hits[0], groups, groups % 5).gain_over(accuracy_of(hits[1], groups, groups % 5))

    needed = groups_needed([gain(40) for _ in range(30)], 40, 0.05)
    assert 0.65 < np.mean([gain(needed).interval.low > 0 for _ in range(150)]) < 0.95


def binary_outcomes(rng, truth, groups, skill):
    scores = 1 / (1 + np.exp(-skill * (2 * truth - 1) - rng.normal(size=len(truth))))
    names = np.array(["made", "missed"])
    table = pd.DataFrame({"sample_id": range(len(truth)), "group": groups, "label": names[truth]})
    return ClipOutcomes(
        table.assign(predicted=names[(scores > 0.5) * 1], p_made=1 - scores, p_missed=scores), list(names)
    )


def test_the_permutation_test_and_the_roc_curve_match_scipy_and_scikit_learn():
    rng = np.random.default_rng(0)
    truth = (rng.random(120) < 0.3) * 1
    outcomes = binary_outcomes(rng, truth, np.arange(120) % 4, skill=0.2)
    scores = outcomes.probabilities[:, 1]
    exact = stats.mannwhitneyu(scores[truth == 1], scores[truth == 0], alternative="greater").pvalue
    assert outcomes.permutation_p("roc_auc", within_groups=False, is_crossed=False) == pytest.approx(exact, abs=0.03)
    assert np.allclose(
        outcomes.curve("roc_auc").points, metrics.roc_curve(1 - truth, 1 - scores, drop_intermediate=False)[:2]
    )


def test_groups_that_each_hold_one_class_are_shuffled_whole():
    rng, groups = np.random.default_rng(0), np.arange(8).repeat(15)
    separated = binary_outcomes(rng, groups % 2, groups, skill=3)
    assert separated.permutation_p("roc_auc", True, is_crossed=False) == pytest.approx(1 / special.comb(8, 4), abs=0.01)


def kernel_scores(features, truth, fold):
    """The held-out probabilities of a kernel ridge model."""
    kernel, scores = metrics.pairwise.rbf_kernel(features), np.zeros(len(truth))
    for tested in fold == np.arange(5)[:, None]:
        ridge = kernel[~tested][:, ~tested] + np.eye((~tested).sum())
        weights = np.linalg.solve(ridge, truth[~tested] - truth[~tested].mean())
        scores[tested] = special.expit(kernel[tested][:, ~tested] @ weights)
    return scores


def test_the_permutation_test_holds_its_level_for_models_that_were_trained_on_noise(record_property):
    rng, count = np.random.default_rng(0), 120

    def p_values():
        features, truth = rng.normal(size=(count, 7)), rng.permutation(count) < 36
        scores = kernel_scores(features, truth, np.argsort(np.lexsort((rng.random(count), truth))) % 5)
        table = pd.DataFrame({"sample_id": range(count), "group": 0, "label": truth * 1, "p_0": 0, "p_1": scores})
        return [ClipOutcomes(table, [0, 1]).permutation_p("roc_auc", False, crossed) for crossed in (False, True)]

    plain, widened = (np.array([p_values() for _ in range(300)]) <= ALPHA).mean(axis=0)
    record_property("false_positives", [float(plain), float(widened)])
    assert 0.02 <= widened <= 0.07 < plain


def test_differences_in_auc_are_rarely_false_and_mostly_found():
    rng, groups = np.random.default_rng(0), np.arange(300) % 30

    def called_different(skills):
        truth = (rng.random(300) < 0.3) * 1
        models = [binary_outcomes(rng, truth, groups, skill) for skill in skills]
        one, other = (pool_of(model.table, model.classes, groups % 5).jackknife("roc_auc") for model in models)
        return abs((gain := one.gain_over(other)).value) > gain.margin()

    assert np.mean([called_different((0.5, 0.5)) for _ in range(200)]) <= 0.08
    assert np.mean([called_different((0.2, 0.8)) for _ in range(30)]) > 0.9


def test_an_ablation_that_changes_nothing_is_rarely_significant_on_one_shooters_repeats():
    rng, count, repeats = np.random.default_rng(0), 125, 10

    def is_significant():
        features, truth = rng.normal(size=(count, 7)), rng.permutation(count) < 88
        folds = np.array([np.argsort(np.lexsort((rng.random(count), truth))) % 5 for _ in range(repeats)])
        scores = []
        for kept in (features, features[:, 1:]):
            held_out = np.concatenate([kernel_scores(kept, truth, fold) for fold in folds])
            table = pd.DataFrame({"sample_id": range(count), "group": range(count), "label": truth * 1, "p_0": 0})
            table = pd.concat([table] * repeats).assign(p_0=1 - held_out, p_1=held_out)
            scores.append(
                pool_of(table, [0, 1], (folds + 5 * np.arange(repeats)[:, None]).ravel()).jackknife("roc_auc")
            )
        return abs((gain := scores[0].gain_over(scores[1])).value) > gain.margin()

    assert np.mean([is_significant() for _ in range(100)]) <= 0.08
