import numpy as np
import pandas as pd
import pytest

from actionbench.bench.statistics.pooling import Pool
from actionbench.bench.tasks.clip.task import TASK
from actionbench.datamodules.video.datasets import ucf
from tests.commands import TINY
from tests.videos import write_action

TESTED = {1: {0, 1}, 2: {1, 2, 3}, 3: {0, 4, 5, 6}}


def write_hmdb(root):
    """Source 0 acts the other class, so that the splits score differently. Split 1 does not use source 7."""
    for label, actions in {"jump": ("up", "down"), "sit": ("down", "up")}.items():
        names = [f"{label}{n}_{label}_f_cm_np1_le_med_0.avi" for n in range(10)]
        for n, name in enumerate(names):
            write_action(root / label / name, actions[n == 0])
        for split, tested in TESTED.items():
            sides = [0 if (split, n) == (1, 7) else 1 + (n in tested) for n in range(10)]
            lines = map("{} {}\n".format, names, sides, strict=True)
            (root / f"{label}_test_split{split}.txt").write_text("".join(lines))


def test_all_splits_make_one_row_with_their_mean(project):
    write_hmdb(root := project.folder / "hmdb")
    data = "dataset=jhmdb", f"dataset.root={root}"
    project.call("run", *data, *TINY, "model=frame_difference", "dataset.split=all")
    row, folds = project.row("frame_difference"), pd.read_csv(project.runs / "fold_scores.csv")
    folds = folds.query("model == 'frame_difference'")
    assert (row["protocol"], folds["samples"].tolist()) == ("official", [4, 6, 8])
    for score in ("accuracy", "f1", "roc_auc"):
        assert row[score] == pytest.approx(folds[score].mean(), abs=1e-4)
    assert abs(row["accuracy"] - np.average(folds["accuracy"], weights=folds["samples"])) > 0.01

    [together] = map(pd.read_csv, project.runs.glob("folds/*.csv"))
    assert together["fold_0"].isna().sum() == 2
    project.call("folds", "second", *data, "dataset.split=2", "protocol=official")
    assert pd.read_csv(project.folder / "second" / "folds.csv")["fold_0"].equals(together["fold_1"])
    assert "Wrote 5 folds" in project.call("folds", "pooled", *data, "dataset.split=all", "protocol=kfold")
    for file in root.glob("*split3.txt"):
        file.unlink()
    assert "split 3 were not found" in project.call("folds", "none", *data, "dataset.split=all", status=2)


def test_ucf_lists_every_split(tmp_path):
    (tmp_path / "v_Dive_g01_c01.avi").touch()
    for name in ("testlist01", "trainlist02", "testlist03"):
        (tmp_path / f"{name}.txt").write_text("Dive/v_Dive_g01_c01.avi 1\n")
    assert ucf.list_samples(tmp_path, "all")[0].sides == ("test", "train", "test")


def test_a_group_is_left_out_of_every_split_at_once():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"sample_id": range(60), "group": rng.choice([*"abcdefgh"], 60), "label": "x"})
    splits = [table.sample(size, random_state=size) for size in (8, 20, 40)]
    splits = [split.assign(predicted=rng.choice(["x", "y"], len(split))) for split in splits]
    found = Pool(TASK, ["x", "y"], [((0, k), split) for k, split in enumerate(splits)], True).jackknife("accuracy")
    expected = [np.mean([(s["predicted"][s["group"] != group] == "x").mean() for s in splits]) for group in "abcdefgh"]
    assert np.allclose(found.without_group, expected)
