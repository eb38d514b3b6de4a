import json
import shlex
import shutil
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.neighbors import KNeighborsClassifier

from actionbench.baselines.estimators import Calibrated
from actionbench.bench.config.sweep import Composer
from actionbench.bench.data.splits.files import folds_csv
from actionbench.bench.data.splits.folds import TEST, TRAIN, VAL, Folds
from actionbench.bench.data.splits.protocols import grouped_kfold, official
from actionbench.bench.report import learning_curves
from actionbench.bench.report.figures import styled
from actionbench.bench.running.fitting.draws import Draws
from actionbench.bench.running.planning.requests import checked_requests
from actionbench.bench.statistics.gate import compare
from actionbench.bench.statistics.tables import read_tables
from actionbench.datamodules.catalog import Catalog, Sample
from actionbench.datamodules.errors import InputError
from tests.commands import Project

SPIES = """
import json
from collections import Counter
import numpy as np
from actionbench.baselines.recognizer import Recognizer

class Counting(Recognizer):
    '''Tells what it saw, and is right on every sample once it has seen four labels of some class.'''

    def __init__(self, classes):
        self.count = len(classes)

    def fit(self, data, scratch, on_epoch):
        self.seen = {role: data.targets(role).tolist() for role in ("train", "val")}
        self.known = np.vstack([batch[0].flatten(1) for batch in data.inputs("train")])

    def predict_proba(self, batches):
        found = np.vstack([batch[0].flatten(1) for batch in batches])
        nearest = np.linalg.norm(found[:, None] - self.known, axis=2).argmin(axis=1)
        targets = np.array(self.seen["train"])
        return np.eye(self.count)[targets[nearest] * (Counter(self.seen["train"]).most_common(1)[0][1] >= 4)]

    def save(self, folder):
        (folder / "seen.json").write_text(json.dumps(self.seen))

    def load(self, folder):
        pass

class Blind(Counting):
    uses_labels = False
"""
VIEWS = "views: {flow: {_target_: actionbench.datamodules.video.descriptors.FlowHistograms, frames: 4, size: 16}}\n"
MODELS = {
    "counting": VIEWS + "recognizer: {_target_: spies.Counting}",
    "blind": VIEWS + "recognizer: {_target_: spies.Blind}",
    "both": "members: [blind, counting]",
}
TWO_FOLDS = "protocol.folds=2", "protocol.refit=true"


@pytest.fixture(scope="module")
def study(tmp_path_factory, clips):
    """Each person has two clips of `up` and `grow`, and one of `down`. A fold trains on three people."""
    project = Project(tmp_path_factory.mktemp("few") / "project", clips)
    for file in project.own_clips().glob("down/*/1.mp4"):
        file.unlink()
    project.write("spies.py", SPIES)
    for name, text in MODELS.items():
        project.write(f"conf/model/{name}.yaml", text)
    project.draws = True
    project.output = project.run(*TWO_FOLDS, "model=counting,blind,both", "protocol.per_class=1,2,4,null")
    project.draws = False
    return project


def seen(project, pattern):
    return [json.loads(file.read_text()) for file in project.runs.glob(f"{pattern}/seen.json")]


def catalog_of(sizes):
    """From the number of samples of each label and group."""
    return Catalog(
        Sample(f"{label}{group}x{take}", label, {}, f"g{group}")
        for (label, group), size in sizes.items()
        for take in range(size)
    )


def trained(draws, fold=0):
    return [draws.catalog.samples[position] for position in draws.roles(fold)["train"]]


@given(
    st.lists(st.integers(0, 5), min_size=12, max_size=12),
    st.integers(1, 12),
    st.integers(0, 9),
    st.sampled_from([0, 1]),
)
def test_a_draw_is_exact_nested_spread_and_of_the_training_side(sizes, count, seed, fold):
    catalog = catalog_of({("ab"[i % 2], i // 2): size + (i % 2) for i, size in enumerate(sizes)})
    sides = np.array([[TEST, TRAIN, TRAIN, TRAIN, VAL, TRAIN], [TRAIN, VAL, TRAIN, TEST, TRAIN, TRAIN]])
    folds = Folds(sides[:, [int(group[1]) for group in catalog.groups]], "grouped")
    draws = Draws(catalog, folds, count, seed, (TRAIN, VAL))
    roles, drawn = draws.roles(fold), trained(draws, fold)
    side = [sample for sample, role in zip(catalog.samples, folds.table[fold], strict=True) if role != TEST]

    assert not len(roles["val"]) and np.array_equal(roles["test"], folds.roles(fold)["test"])
    assert all(sample in side for sample in drawn)
    assert set(roles["train"]) <= set(replace(draws, per_class=count + 1).roles(fold)["train"])
    for label in catalog.classes:
        had, got = (Counter(sample.group for sample in some if sample.label == label) for some in (side, drawn))
        assert got.total() == min(count, had.total()) and draws.available(fold)[label] == had.total()
        assert all(got[group] >= min(size, max(got.values()) - 1) for group, size in had.items())


def test_draws_differ_by_seed_and_fold_and_reach_every_sample():
    catalog = catalog_of({(label, group): 2 for label in "ab" for group in range(4)})
    draws = Draws(catalog, Folds(np.full((2, len(catalog)), TRAIN), "given"), 1, 0, (TRAIN,))
    by_seed = [[tuple(replace(draws, seed=seed).roles(fold)["train"]) for fold in (0, 1)] for seed in range(60)]
    assert sum(one != other for one, other in by_seed) > 50
    assert {position for draw, _ in by_seed for position in draw} == set(range(len(catalog)))


def test_copies_follow_their_original_and_do_not_count():
    originals = [Sample(name, "a", {}, "merged") for name in ("1", "12")]
    copies = [replace(originals[0], id=name, is_copy=True) for name in ("1_flipped", "12_flipped", "of_either")]
    draws = Draws(Catalog(originals + copies), Folds(np.full((1, 5), TRAIN), "given"), 1, 0, (TRAIN,))
    found = {tuple(sample.id for sample in trained(replace(draws, seed=seed))) for seed in range(20)}
    assert found == {("1", "1_flipped"), ("12", "12_flipped")}
    assert len(trained(replace(draws, per_class=2))) == 5 and draws.available(0) == {"a": 2}


def test_only_a_given_validation_side_stays_apart(tmp_path):
    catalog, composer = catalog_of({(label, group): 1 for label in "ab" for group in range(12)}), Composer()

    def drawn(catalog, folds, *overrides):
        settings = composer.settings(["protocol.per_class=99", *overrides])
        return {sample.group for sample in trained(Draws.of(catalog, folds, settings))}

    folds = grouped_kfold(catalog, seed=0, folds=2, repeats=1)
    (file := tmp_path / "folds.csv").write_text(folds_csv(folds, catalog))
    assert len(folds.roles(0)["val"]) and len(drawn(catalog, folds)) == 6
    assert len(drawn(catalog, folds, f"protocol.folds_file='{file}'")) == 6

    sides = {"g0": "train", "g1": "train", "g2": "val", "g3": "val"}
    catalog = Catalog(replace(sample, split=sides.get(sample.group, "test")) for sample in catalog.samples)
    for override in ("protocol=official", f"protocol.folds_file='{file}'"):
        assert drawn(catalog, official(catalog, seed=0), override) == {"g0", "g1"}


def test_a_fit_sees_its_labels_and_no_others(study):
    for count, expected in ((1, [1, 1, 1]), (2, [2, 2, 2]), (4, [3, 4, 4])):
        fits = seen(study, f"records/*counting-per_class{count}-*")
        assert [(np.bincount(fit["train"]).tolist(), fit["val"]) for fit in fits] == [(expected, [])] * 2
    blind = seen(study, "records/*blind*")
    assert len(blind) == 2 and {target for fit in blind for target in fit["train"] + fit["val"]} == {-1}


def test_the_rows_share_a_table_and_say_what_they_were_given(study):
    board = study.leaderboard().fillna({"variant": "", "per_class": -1})
    rows = [("", -1), ("per_class=1", 1), ("per_class=2", 2), ("per_class=4", 4)]
    expected = {("chance", "", -1), ("blind", "", 0), *((name, *row) for name in ("counting", "both") for row in rows)}
    assert set(board[["model", "variant", "per_class"]].itertuples(index=False)) == expected
    assert board["table"].nunique() == 1 and set(board["samples"]) == {30}
    # Among equally many of each, the first class would be the commonest.
    assert {study.record(folder)["majority"] for folder in study.records()} == {"grow"}
    assert not any("class" in one for folder in study.records() for one in study.record(folder)["entry"]["reductions"])
    for file in ("leaderboard.md", "leaderboard.html"):
        assert "4 (fewer in 1 of 3 classes)" in (study.runs / file).read_text()


def test_the_curve_gives_each_score_and_the_last_doubling(study):
    [table] = read_tables(study.runs)
    rows = {row.name: row for row in table.models}
    grid = learning_curves.scores_grid(table)
    cells = {line[0]: [cell.partition(" ")[0] for cell in line[1:]] for line in grid.rows}
    assert grid.header == ["Model", "No labels", "1", "2", "4", "All"]
    assert cells["counting"] == ["", "20.0", "20.0", "100.0", "100.0"] and cells["blind"] == ["40.0", "", "", "", ""]
    assert grid.note.endswith("fewer than 4, and give all that they have: down (3).")

    gain = rows["both (per_class=4)"].gain_over(rows["both (per_class=2)"]).interval
    sentence = learning_curves.finding(table)
    assert sentence.startswith("From 2 to 4 (3.7 on average) labels per class, the accuracy of both changed by")
    assert f"{100 * gain.value:+.1f} points (95% interval {100 * gain.low:+.1f} to {100 * gain.high:+.1f})" in sentence
    for text in (study.output, *((study.runs / f"leaderboard.{kind}").read_text() for kind in ("md", "html"))):
        assert sentence in text and grid.note in text

    with styled():
        [axes] = next(learning_curves.plots(table)).draw().axes
    assert axes.get_xscale() == "log" and np.allclose(axes.get_xticks(), [1, 2, 11 / 3, 5])
    assert np.allclose(axes.lines[1].get_ydata(), [20, 20, 100, 100]) and np.allclose(axes.lines[2].get_ydata(), 40)
    assert "no labels" in next(study.runs.glob("figures/*-labels.svg")).read_text()


def test_the_gate_matches_rows_by_their_number_of_labels(study, tmp_path):
    for side, counts in (("baseline", "14"), ("candidate", "24")):
        for folder in study.runs.glob(f"records/*counting-per_class[{counts}]-*"):
            shutil.copytree(folder, tmp_path / side / "records" / folder.name)
    found = compare(read_tables(tmp_path / "baseline"), read_tables(tmp_path / "candidate"), tolerance=0)
    outcomes = {(one.baseline or one.candidate).spec.per_class: one.outcome for one in found}
    assert outcomes == {1: "missing", 2: "new", 4: "passed"}


def test_a_command_gives_its_row_again_and_other_programs_get_the_same_draw(study):
    [folder, _], [blind, _] = study.records(model="counting-per_class2"), study.records(model="blind")
    assert "per_class" not in study.record(blind)["entry"]["command"]
    words = shlex.split(study.record(folder)["entry"]["command"].replace("ROOT", str(study.clips)))[2:]
    study.call("run", *words, "fold=0", "results_dir=again")
    assert study.prediction_files("again") == {folder.name: (folder / "predictions.csv").read_text()}

    study.call("folds", "lists", *words)
    assert pd.read_csv(study.folder / "lists/fold0/train.csv")["label"].value_counts().tolist() == [2, 2, 2]
    study.predictions(model="counting-per_class2").to_csv(study.folder / "theirs.csv", index=False)
    study.call("import", "theirs.csv", "--name", "theirs", *words, "results_dir=again")
    assert study.row("theirs", "again")["per_class"] == 2


def test_a_network_and_an_estimator_give_a_final_model_from_one_label(study):
    models = "model=cnn3d_lstm,frame_difference"
    study.run(models, "protocol.per_class=1", "fold=final", "results_dir=final")
    folders = list(study.folder.glob("final/models/*-per_class1-final-*"))
    assert len(folders) == 2
    for folder in folders:
        study.call("predict", folder, study.clips / "up/person0/0.mp4")


@pytest.mark.parametrize("count", [1, 2, 4])
def test_nearest_neighbours_cope_with_fewer_samples_than_neighbours(count):
    targets = np.repeat([0, 1], count)
    features = (10.0 * targets + np.arange(2 * count) / 10)[:, None]
    fitted = Calibrated(KNeighborsClassifier(7, weights="distance")).fit(features, targets)
    assert fitted.predict(np.array([[-1.0], [12.0]])).tolist() == [0, 1]


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        (["model=optical_flow", "tune.trials=2"], "tuning needs validation data, and protocol.per_class"),
        (["model.schedule=plateau"], "schedule=plateau needs validation data"),
        (["trainer.callbacks=[{_target_:pytorch_lightning.callbacks.EarlyStopping,monitor:val_loss}]"], "EarlyStop"),
        *(([f"protocol.per_class={value}"], f"protocol.per_class={value}") for value in (0, 0.5, True, "all")),
    ],
)
def test_what_cannot_be_done_is_refused_before_any_data_is_read(overrides, cause):
    composer = Composer()
    with pytest.raises(InputError, match=cause):
        checked_requests(composer, composer.sweep(["protocol.per_class=2", "video.size=16", *overrides]))
