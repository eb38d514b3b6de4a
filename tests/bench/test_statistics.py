from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats
from sklearn import metrics

from actionbench.bench.statistics import inference
from actionbench.bench.tasks.clip.outcomes import ClipOutcomes

RUNS = 400


def estimates(outcomes):
    return {name: inference.estimate(outcomes, name) for name in outcomes.available}


def outcomes_of(correct, groups):
    table = {"sample_id": np.arange(len(correct)), "group": groups, "label": 0, "predicted": 1 - correct.astype(int)}
    return ClipOutcomes(pd.DataFrame(table), [0, 1])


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


def test_independent_samples_get_the_clopper_pearson_interval():
    found = inference.estimate(outcomes_of(np.arange(1000) < 700, np.arange(1000)), "accuracy")
    assert (found.low, found.high) == pytest.approx(stats.binomtest(700, 1000).proportion_ci(), abs=1e-4)


def test_equal_groups_get_the_paired_t_interval():
    one, other = np.random.default_rng(0).random((2, 12, 30)) < [[[0.7]], [[0.6]]]
    groups = np.arange(12).repeat(30)
    found = inference.paired_difference(
        outcomes_of(one.ravel(), groups), outcomes_of(other.ravel(), groups), "accuracy"
    ).interval
    assert (found.low, found.high) == pytest.approx(stats.ttest_rel(one.mean(1), other.mean(1)).confidence_interval())


def test_two_models_get_scipys_exact_permutation_test():
    one, other = np.random.default_rng(1).random((2, 9, 20)) < [[[0.7]], [[0.55]]]
    groups = np.arange(9).repeat(20)
    exact = stats.permutation_test([one.sum(1) - other.sum(1)], np.mean, permutation_type="samples")
    found = inference.pairwise_p_values([outcomes_of(model.ravel(), groups) for model in (one, other)], "accuracy")
    assert found[0, 1] == pytest.approx(exact.pvalue)


def test_repeating_predictions_is_not_more_data():
    outcomes = random_outcomes(3, 4)
    thrice = estimates(ClipOutcomes(pd.concat([outcomes.table] * 3), outcomes.classes))
    for name, once in estimates(outcomes).items():
        assert thrice[name].named(name) == pytest.approx(once.named(name))


def simulate(rng, groups, skills):
    """Groups differ in size and difficulty, and each suits some models better than others."""
    sizes = 1 + rng.poisson(rng.gamma(4, (60 if groups < 50 else 4) / 4, groups))
    logits = np.array(skills)[:, None] + rng.normal(0, 0.8, groups) + rng.normal(0, 0.4, (len(skills), groups))
    shared_luck = rng.random(sizes.sum())
    luck = np.where(rng.random((len(skills), sizes.sum())) < 0.5, shared_luck, rng.random((len(skills), sizes.sum())))
    return [outcomes_of(c, np.arange(groups).repeat(sizes)) for c in luck < special.expit(logits).repeat(sizes, axis=1)]


def true_accuracy(skill):
    return stats.norm(skill, np.hypot(0.8, 0.4)).expect(special.expit)


@pytest.mark.parametrize(("groups", "skill"), list(product([8, 150], [0.3, 2.0])))
def test_intervals_cover_the_truth(groups, skill, record_property):
    rng, truth = np.random.default_rng(0), true_accuracy(skill)
    intervals = [inference.estimate(simulate(rng, groups, [skill])[0], "accuracy") for _ in range(3 * RUNS)]
    record_property("coverage", coverage := float(np.mean([one.low <= truth <= one.high for one in intervals])))
    assert 0.92 <= coverage < 0.99


@pytest.mark.parametrize(("groups", "models"), list(product([8, 150], [2, 10])))
def test_equal_models_are_rarely_called_different(groups, models, record_property):
    rng = np.random.default_rng(0)
    smallest = [
        inference.pairwise_p_values(simulate(rng, groups, [0.5] * models), "accuracy").min() for _ in range(RUNS)
    ]
    record_property("false alarms", rate := float(np.mean(np.array(smallest) <= inference.ALPHA)))
    assert 0.01 < rate <= 0.07


def test_a_ten_point_gap_is_found_at_150_groups(record_property):
    rng, skills = np.random.default_rng(0), [1.0, 0.486]
    assert true_accuracy(skills[0]) - true_accuracy(skills[1]) == pytest.approx(0.1, abs=0.002)
    found = [inference.pairwise_p_values(simulate(rng, 150, skills), "accuracy")[0, 1] for _ in range(RUNS)]
    record_property("power", power := float(np.mean(np.array(found) <= inference.ALPHA)))
    assert power >= 0.75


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
    by_group = binary_outcomes(rng, truth, truth, skill=3)
    assert by_group.permutation_p("roc_auc", within_groups=True, is_crossed=False) == 1


def test_the_permutation_test_holds_its_level_for_models_that_were_trained_on_noise(record_property):
    rng, count = np.random.default_rng(0), 120

    def p_values():
        features, truth = rng.normal(size=(count, 7)), rng.permutation(count) < 36
        kernel = np.exp(-np.square(features[:, None] - features).sum(axis=2) / 7)
        fold = np.argsort(np.lexsort((rng.random(count), truth))) % 5
        scores = np.zeros(count)
        for tested in fold == np.arange(5)[:, None]:
            weights = np.linalg.solve(kernel[~tested][:, ~tested] + np.eye(96), truth[~tested] - truth[~tested].mean())
            scores[tested] = special.expit(kernel[tested][:, ~tested] @ weights)
        table = pd.DataFrame({"sample_id": range(count), "group": 0, "label": truth * 1, "p_0": 0, "p_1": scores})
        return [ClipOutcomes(table, [0, 1]).permutation_p("roc_auc", False, crossed) for crossed in (False, True)]

    plain, widened = (np.array([p_values() for _ in range(300)]) <= inference.ALPHA).mean(axis=0)
    record_property("false_positives", [float(plain), float(widened)])
    assert 0.02 <= widened <= 0.07 < plain


def test_differences_in_auc_are_rarely_false_and_mostly_found():
    rng, groups = np.random.default_rng(0), np.arange(300) % 30

    def called_different(skills):
        truth = (rng.random(300) < 0.3) * 1
        models = [binary_outcomes(rng, truth, groups, skill) for skill in skills]
        return inference.pairwise_p_values(models, "roc_auc")[0, 1] <= inference.ALPHA

    assert np.mean([called_different((0.5, 0.5)) for _ in range(200)]) <= 0.08
    assert np.mean([called_different((0.2, 0.8)) for _ in range(30)]) > 0.9
