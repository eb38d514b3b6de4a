import shutil

import pandas as pd
import pytest

from actionbench.bench.report.diagnosis import label_error_grid, slice_grids
from actionbench.bench.statistics.tables import read_tables

CLASSES = ["down", "grow", "up"]


def samples_of(project):
    paths = sorted(project.clips.rglob("*.mp4"))
    rows = [(path.relative_to(project.clips).as_posix(), path.parts[-3], path.parts[-2]) for path in paths]
    return pd.DataFrame(rows, columns=["path", "label", "group"])


def listed(project, samples):
    return f"dataset.manifest={project.write('manifest.csv', samples.to_csv(index=False))}"


def imported(project, samples, name, predicted, sureness=0.9, seeds=(0,)):
    table = pd.DataFrame({f"p_{c}": (1 - sureness) / 2 + (predicted == c) * (3 * sureness - 1) / 2 for c in CLASSES})
    table = pd.concat([table.assign(sample_id=samples["path"], seed=seed) for seed in seeds])
    file = project.write(f"{name}.csv", table.to_csv(index=False))
    return project.call("import", file, *project.data, listed(project, samples), "protocol.folds=3")


def read(project, name, results="runs"):
    return pd.read_csv(project.folder / results / name, dtype={"value": str}, keep_default_na=False)


def test_slices_reach_every_kind_of_row_and_follow_edits_without_training(project):
    samples = samples_of(project)
    samples["camera"] = ["Side view", "Side view", "side  VIEW", "007", "", "=NA"] * 6
    samples["remark"] = [f"take {i}" for i in range(36)]
    samples["everyone"] = "yes"
    project.run(listed(project, samples))
    wrong = (samples["camera"] == "007") & (samples["label"] != "up")
    imported(project, samples, "theirs", samples["label"].mask(wrong, "up"), seeds=(0, 1))
    project.call("fuse", "frame_difference", "theirs", "--name", "both")

    scores = read(project, "slice_scores.csv")
    assert set(scores["column"]) == {"camera", "everyone", "group"}
    for model in ("frame_difference", "theirs", "both", "chance"):
        cameras = scores.query("model == @model and column == 'camera'").set_index("value")
        assert cameras["samples"].to_dict() == {"Side view": 18, "007": 6, "": 6, "'=NA": 6}
        [whole] = scores.query("model == @model and column == 'everyone'").to_dict("records")
        for name in ("accuracy", "accuracy_low", "accuracy_high"):
            assert float(whole[name]) == pytest.approx(project.row(model)[name])
    [worst] = scores.query("model == 'theirs' and column == 'camera' and worst").itertuples()
    assert (worst.value, worst.accuracy) == ("007", pytest.approx(1 / 3))
    groups = scores.query("model == 'theirs' and column == 'group'").set_index("value")
    assert groups["accuracy"].to_dict() == pytest.approx((~wrong).groupby(samples["group"]).mean().to_dict())

    shutil.copytree(project.runs / "records", project.folder / "merged" / "theirs")
    project.call("leaderboard", "merged")
    assert read(project, "slice_scores.csv", "merged").equals(scores)

    before = {folder: (folder / "predictions.csv").stat().st_mtime_ns for folder in project.records()}
    edited = samples[["path", "label", "group"]].assign(venue=["hall", "park"] * 18)
    assert "3 of 3 fits are done already" in project.run(listed(project, edited))
    scores = read(project, "slice_scores.csv")
    assert all(set(columns) == {"venue", "group"} for _, columns in scores.groupby("model")["column"])
    project.run(listed(project, edited.drop(columns="venue")))
    assert set(read(project, "slice_scores.csv")["column"]) == {"group"}
    assert before == {folder: (folder / "predictions.csv").stat().st_mtime_ns for folder in project.records()}


def test_good_models_point_to_wrong_labels_and_poor_ones_to_none(project):
    samples = samples_of(project).assign(light=["day", "day", ""] * 12)
    truth = samples["label"].copy()
    samples.loc[[2, 20], "label"] = "up"
    imported(project, samples, "poor", pd.Series(["down"] * 36))
    assert read(project, "label_errors.csv").empty
    assert not label_error_grid(*read_tables(project.runs)).rows

    sureness = pd.Series([0.9] * 36).mask(samples.index == 2, 0.6)
    imported(project, samples, "good", truth, sureness)
    imported(project, samples, "alone", truth.mask(samples.index == 30, "down"), sureness.mask(samples.index == 30, 1))
    errors = read(project, "label_errors.csv")
    expected = [[samples["path"][20], "up", "grow"], [samples["path"][2], "up", "down"]]
    assert errors[["sample_id", "label", "suggested_label"]].to_numpy().tolist() == expected
    assert 1 > errors["score"][0] > errors["score"][1] > 0

    [table] = read_tables(project.runs)
    assert [row[:3] for row in label_error_grid(table).rows] == expected
    light, groups = slice_grids(table)
    assert light.header == ["Model", "(empty) (12)", "day (24)"] and light.rows[0] == ["good", "83.3", "100.0"]
    assert "good does worst on (empty): 83.3" in light.note
    assert [row[2] for row in groups.rows] == ["83.3"] * 2 + ["100.0"] * 4


def test_a_group_that_is_misjudged_as_a_whole_comes_after_a_lone_disagreement(project):
    samples = samples_of(project)
    is_hard = (samples["group"] == "person0") & (samples["label"] == "down")
    predicted = samples["label"].mask(is_hard, "grow").mask(samples.index == 35, "down")
    imported(project, samples, "good", predicted, pd.Series([0.9] * 35 + [0.7]))
    assert list(read(project, "label_errors.csv")["sample_id"]) == [samples["path"][35], *samples["path"][is_hard]]


@pytest.mark.parametrize("name", ["slice_scores.csv", "label_errors.csv"])
def test_a_users_file_of_the_same_name_stays(project, name):
    mine = project.write(f"runs/{name}", "sample_id,checked\n")
    assert name in project.run(status=2)
    assert mine.read_text() == "sample_id,checked\n"
