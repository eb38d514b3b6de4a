import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.model_selection import StratifiedGroupKFold

from actionbench.bench.data.splits import protocols
from actionbench.bench.data.splits.files import folds_csv, read_folds
from actionbench.bench.data.splits.folds import TEST, TRAIN, UNUSED, VAL, Folds
from actionbench.datamodules.catalog import Catalog, Sample
from actionbench.datamodules.errors import InputError


def catalog_of(pairs, **columns):
    return Catalog(
        Sample(f"s{i:04}", f"c{label}", {}, f"g{group}", **{name: values[i] for name, values in columns.items()})
        for i, (group, label) in enumerate(pairs)
    )


def random_catalog(seed=0, samples=600, groups=60):
    rng = np.random.default_rng(seed)
    return catalog_of(zip(rng.integers(groups, size=samples), rng.integers(5, size=samples), strict=True))


def sides_of_each_group(catalog, roles):
    sides = {}
    for group, role in zip(catalog.groups, roles, strict=True):
        sides.setdefault(group, set()).update({role} - {UNUSED})
    return sides.values()


@given(
    pairs=st.lists(st.tuples(st.integers(0, 12), st.integers(0, 3)), min_size=15, max_size=80),
    folds=st.integers(2, 6),
    seed=st.integers(0, 99),
)
def test_kfold_tests_each_sample_once_per_repeat_and_keeps_groups_whole(pairs, folds, seed):
    catalog = catalog_of(pairs)
    assume(len(set(catalog.groups)) >= folds)
    try:
        table = protocols.grouped_kfold(catalog, seed, folds, repeats=2).table
    except InputError as refusal:
        assert "fewer than two classes" in str(refusal)
        return
    assert ((table == TEST).reshape(2, folds, -1).sum(axis=1) == 1).all()
    labels = np.array(catalog.labels)
    for roles in table:
        assert (roles == TEST).any() and all(len(sides) == 1 for sides in sides_of_each_group(catalog, roles))
        assert set(labels[roles == VAL]) <= set(labels[roles == TRAIN])
    assert np.array_equal(table, protocols.grouped_kfold(Catalog(catalog.samples[::-1]), seed, folds, 2).table)


def test_folds_are_about_as_balanced_as_scikit_learns():
    def imbalance(catalog, tests):
        labels = np.array(catalog.labels)
        return np.std([[np.mean(test[labels == c]) for c in catalog.classes] for test in tests])

    ours, theirs = [], []
    for catalog in map(random_catalog, range(5)):
        ours.append(imbalance(catalog, protocols.grouped_kfold(catalog, 0, 5, 1).table == TEST))
        splits = StratifiedGroupKFold(5).split(catalog.ids, catalog.labels, catalog.groups)
        theirs.append(imbalance(catalog, [np.isin(np.arange(len(catalog)), test) for _, test in splits]))
    assert np.mean(ours) < 1.3 * np.mean(theirs)


def test_repeats_differ():
    table = protocols.grouped_kfold(random_catalog(), 0, 5, repeats=2).table == TEST
    assert not any(np.array_equal(one, other) for one in table[:5] for other in table[5:])


def test_holdout_is_70_10_20():
    [roles] = protocols.holdout(random_catalog(), 0, val=0.1, test=0.2, repeats=1).table
    assert np.bincount(roles)[TRAIN:] / 600 == pytest.approx([0.7, 0.1, 0.2], abs=0.02)


def test_leave_one_group_out():
    catalog = random_catalog(groups=4)
    table = protocols.leave_one_group_out(catalog, 0).table
    assert [set(np.array(catalog.groups)[roles == TEST]) for roles in table] == [{"g0"}, {"g1"}, {"g2"}, {"g3"}]
    assert (table == VAL).any(axis=1).all()


def test_time_ordered_trains_only_on_what_was_listed_earlier():
    catalog = Catalog(catalog_of((i // 2, i % 2) for i in range(48)).samples[::-1])
    for roles in protocols.time_ordered(catalog, 0, folds=3).table:
        assert np.flatnonzero(roles == TEST).max() < np.flatnonzero((roles == TRAIN) | (roles == VAL)).min()


def test_shuffled_folds_share_groups_and_count_them():
    catalog = random_catalog()
    assert protocols.shuffled_kfold(catalog, 0, 5, 1).shared_groups(catalog) > 50


def test_an_official_split_is_left_as_it_is():
    pairs = [(i % 10, i % 3) for i in range(60)]
    catalog = catalog_of(pairs, split=["train"] * 57 + ["val"] * 3)
    folds = protocols.official(catalog, 0)
    assert folds.roles(0)["test"].tolist() == [57, 58, 59] and folds.shared_groups(catalog) == 3


def test_copies_train_but_are_never_scored():
    copies = np.arange(80) % 2 == 1
    table = protocols.grouped_kfold(
        catalog_of([(i // 2, i // 2 % 2) for i in range(80)], is_copy=copies), 0, 4, 1
    ).table
    assert np.array_equal(table[:, copies], np.where(table[:, ~copies] == TRAIN, TRAIN, UNUSED))


def test_a_leaking_split_is_refused():
    catalog = catalog_of([(0, 0), (0, 1), (0, 0)])
    with pytest.raises(InputError, match="two sides"):
        Folds.of(catalog, [np.array([TRAIN, TRAIN, TEST])], "grouped")


def test_too_few_groups_are_named(caplog):
    with pytest.raises(InputError, match="need 5 groups, and the data has 3"):
        protocols.grouped_kfold(random_catalog(groups=3), 0, 5, 1)
    protocols.grouped_kfold(catalog_of([(i % 10, i // 10) for i in range(22)]), 0, 5, 1)
    assert "too few groups" in caplog.text and "c2 (2)" in caplog.text


def test_saved_and_typed_folds_files(tmp_path):
    catalog, file = random_catalog(samples=60, groups=20), tmp_path / "folds.csv"
    folds = protocols.grouped_kfold(catalog, 0, 3, 4)
    file.write_text(folds_csv(folds, catalog))
    assert np.array_equal(read_folds(file, catalog, 0).table, folds.table)

    lines = ["Sample_ID;Fold", *(f"{name};{1 + i % 3}" for i, name in enumerate(catalog.ids))]
    file.write_text("\n".join(lines))
    assert read_folds(file, catalog, 0).roles(1)["test"].tolist() == list(range(1, 60, 3))
    file.write_text("\n".join(lines[:-1]))
    with pytest.raises(InputError, match=r"no row for these samples:\s+- s0059"):
        read_folds(file, catalog, 0)
