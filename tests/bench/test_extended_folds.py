from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from actionbench.bench.config.settings import ProtocolSettings
from actionbench.bench.data.splits import protocols
from actionbench.bench.data.splits.extension import extend_folds
from actionbench.bench.data.splits.files import folds_csv, read_folds, read_saved
from actionbench.bench.data.splits.folds import TEST, TRAIN, VAL
from actionbench.datamodules.catalog import Catalog, Sample
from actionbench.datamodules.errors import InputError

PROTOCOLS = {
    "kfold": ("grouped_kfold", {"folds": 4, "repeats": 2}),
    "shuffled": ("shuffled_kfold", {"folds": 4, "repeats": 2}),
    "holdout": ("holdout", {"val": 0.1, "test": 0.2, "repeats": 2}),
    "leave_one_group_out": ("leave_one_group_out", {}),
    "time_ordered": ("time_ordered", {"folds": 2}),
}


def protocol_named(name):
    function, settings = PROTOCOLS[name]
    target = f"{protocols.__name__}.{function}"
    return ProtocolSettings(name=name, _target_=target, seed=0, folds_file=None, extend=None, refit="auto", **settings)


def drawn(rng, count, groups):
    """With no groups to draw from, each sample is its own."""
    ids = [f"s{number}" for number in rng.integers(10**12, size=count)]
    return [Sample(name, f"c{rng.integers(4)}", {}, f"g{rng.choice(groups)}" if groups else name) for name in ids]


@pytest.fixture
def file(tmp_path):
    return tmp_path / "folds.csv"


def save(file, catalog, name="kfold"):
    folds = protocol_named(name).call("protocol", catalog=catalog, seed=0)
    file.write_text(folds_csv(folds, catalog))
    return folds


def extended(file, catalog, name="kfold", overrides=()):
    return extend_folds(read_saved(file), catalog, protocol_named(name), overrides)


def roles(folds, catalog):
    return dict(zip(catalog.ids, folds.table.T.tolist(), strict=True))


@pytest.mark.parametrize("name", ["kfold", "shuffled", "holdout"])
@pytest.mark.parametrize("has_groups", [True, False])
def test_week_after_week_known_samples_stay_and_folds_stay_fair(file, name, has_groups):
    for seed in range(4):
        rng = np.random.default_rng(seed)
        catalog = Catalog(drawn(rng, 120, range(30) if has_groups else None))
        folds = save(file, catalog, name)
        assert extended(file, catalog, name).digest == folds.digest
        for week in range(1, 4):
            before, kept = roles(folds, catalog), [sample for sample in catalog.samples if rng.random() > 0.05]
            catalog = Catalog([*kept, *drawn(rng, 80, range(25 * week, 30 + 25 * week) if has_groups else None)])
            folds = extended(file, catalog, name)
            after = roles(folds, catalog)
            assert all(after[sample.id] == before[sample.id] for sample in kept)
            assert name == "shuffled" or not folds.shared_groups(catalog)
            assert name == "holdout" or ((folds.table == TEST).reshape(2, 4, -1).sum(axis=1) == 1).all()
            file.write_text(folds_csv(folds, catalog))
        tested, validated = (0.2, 0.1) if name == "holdout" else (1 / 4, 3 / 32)
        assert (folds.table == VAL).mean(axis=1) == pytest.approx(validated, abs=0.025)
        for label in catalog.classes:
            shares = (folds.table[:, np.array(catalog.labels) == label] == TEST).mean(axis=1)
            assert shares == pytest.approx(tested, abs=0.06 if has_groups else 0.02)


def test_new_groups_fill_the_fold_that_lost_its_own(file):
    rng = np.random.default_rng(0)
    old = Catalog(drawn(rng, 80, None))
    kept = [sample for sample, role in zip(old.samples, save(file, old).table[1], strict=True) if role != TEST]
    with pytest.raises(InputError, match="fold 1 has lost all its test samples"):
        extended(file, Catalog(kept))
    refill = [replace(sample, id=f"new{sample.id}", group=f"new{sample.id}") for sample in old.samples]
    catalog = Catalog([*kept, *(new for new, sample in zip(refill, old.samples, strict=True) if sample not in kept)])
    assert (extended(file, catalog).table[:4] == TEST).sum(axis=1) == pytest.approx(20, abs=1)


def test_a_bridge_between_groups_moves_the_smaller_one_and_names_it(file, caplog):
    old = Catalog(Sample(f"{g}/{i}", f"c{i % 2}", {}, f"g{g}") for g in range(12) for i in range(4 + g))
    before = roles(save(file, old), old)
    small = next(g for g in range(11) if before[f"{g}/0"] != before["11/0"])
    grown = Catalog([*old.samples, Sample("copy", "c0", {}, f"g{small}")])
    catalog = grown.joined([(grown.ids.index("copy"), grown.ids.index("11/0"))])
    after = roles(extended(file, catalog), catalog)
    assert {name for name in before if after[name] != before[name]} == {f"{small}/{i}" for i in range(4 + small)}
    assert after["copy"] == after[f"{small}/0"] == before["11/0"]
    assert f"{4 + small} known samples have another role" in caplog.text and f"- {small}/0" in caplog.text


def test_a_group_whose_samples_are_all_new_keeps_its_roles(file):
    old = Catalog(drawn(np.random.default_rng(0), 60, range(12)))
    folds = save(file, old)
    catalog = Catalog([*(replace(s, id=f"{s.id}.avi") for s in old.samples), Sample("z", "c0", {}, "another")])
    assert np.array_equal(extended(file, catalog).table[:, :-1], folds.table)


def test_each_new_group_is_left_out_in_a_fold_of_its_own(file, caplog):
    rng, name = np.random.default_rng(0), "leave_one_group_out"
    old = Catalog(drawn(rng, 60, range(2, 8)))
    before = roles(save(file, old, name), old)
    kept = [sample for sample in old.samples if sample.group != "g7"]
    catalog = Catalog([*kept, *drawn(rng, 30, range(4))])
    folds = extended(file, catalog, name)
    tested = [set(np.array(catalog.groups)[row == TEST]) for row in folds.table]
    assert tested == [{f"g{group}"} for group in (2, 3, 4, 5, 6, 0, 1)]
    assert all(roles(folds, catalog)[sample.id][:5] == before[sample.id][:5] for sample in kept)
    assert (folds.table == VAL).any(axis=1).all() and "another role" not in caplog.text


def test_ready_made_copies_follow_their_group(file):
    samples = [Sample(f"{i:02}", f"c{i // 3 % 2}", {}, f"g{i // 3}", is_copy=i % 3 < 2) for i in range(60)]
    folds = save(file, Catalog(samples[:48]))
    table = extended(file, Catalog(samples)).table
    assert np.array_equal(table[:, :48], folds.table)
    assert np.array_equal(table[:, ::3] == TRAIN, table[:, 2::3] == TRAIN) and not (table[:, ::3] > TRAIN).any()


def test_files_without_groups_and_typed_files_extend(file, caplog):
    rng = np.random.default_rng(0)
    old = Catalog(drawn(rng, 40, None))
    catalog = Catalog([*old.samples, *drawn(rng, 8, None)])
    save(file, old)
    with_groups = extended(file, catalog)
    pd.read_csv(file).drop(columns="group").to_csv(file, index=False)
    assert extended(file, catalog).digest == with_groups.digest

    file.write_text("Sample_ID;Fold\n" + "".join(f"{name};{1 + i % 3}\n" for i, name in enumerate(old.ids)))
    assert extended(file, old).digest == read_folds(file, old, 0).digest
    after = roles(extended(file, catalog), catalog)
    assert [after[name].index(TEST) for name in old.ids] == [i % 3 for i in range(40)]
    assert "another role" not in caplog.text


def test_folds_that_do_not_suit_the_protocol_or_the_data_are_refused(file):
    catalog = Catalog(drawn(np.random.default_rng(0), 60, range(12)))
    save(file, catalog, "holdout")
    with pytest.raises(InputError, match="Pass protocol=holdout"):
        extended(file, catalog)
    with pytest.raises(InputError, match="time_ordered leaves no choice"):
        extended(file, catalog, "time_ordered")
    with pytest.raises(InputError, match="none of these samples or groups"):
        extended(file, Catalog(drawn(np.random.default_rng(1), 9, None)), "holdout")
    save(named := file.with_name("clips-shuffled-0123456789ab.csv"), catalog, "shuffled")
    with pytest.raises(InputError, match="Pass protocol=shuffled"):
        extended(named, catalog)
    save(file, catalog, "time_ordered")
    with pytest.raises(InputError, match=r"line \d+: a fold leaves this sample out"):
        extended(file, catalog)
    file.write_text(folds_csv(protocols.grouped_kfold(catalog, 0, 3, 2), catalog))
    assert len(extended(file, catalog)) == 6
    with pytest.raises(InputError, match=r"made with protocol\.folds=3"):
        extended(file, catalog, overrides=["protocol.folds=4"])
