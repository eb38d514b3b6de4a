"""The user's own models, datasets, predictions and scripts."""

import re
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest
import pytorch_lightning as pl
import torch

import actionbench
from tests.commands import REPOSITORY, TINY


def test_the_worked_example(project):
    (project.folder / "data" / "drills").mkdir(parents=True)
    for path in project.clips.rglob("*.mp4"):
        shutil.copy(path, project.folder / "data" / "drills" / f"{path.parts[-2]}-{path.parts[-3]}-{path.name}")
    project.with_example().call("run", "dataset=drills", "model=frame_gru,motion_forest", "ablation=all", *TINY)
    board = project.leaderboard()
    assert set(board["ablation"]) == {"none", "no_gru", "one_band"} and (board["groups"] == 6).all()
    assert project.row("motion_forest")["accuracy"] > 0.9

    listed = project.call("list")
    assert all(word in listed for word in ("drills", "frame_gru", "no_gru", "no_lstm", "ntu_rgb", "holdout"))


@pytest.fixture
def outside_predictions(project):
    """What another toolkit would make of the exported lists: here, always class 2."""
    project.call("folds", "lists", *project.sweep())
    rows = ["sample_id,fold,predicted"]
    for fold in range(3):
        lines = (project.folder / "lists" / f"fold{fold}" / "test.txt").read_text().splitlines()
        rows += [f"{line.rsplit(' ', 1)[0]},{fold},2" for line in lines]
    return rows


def test_imported_predictions_join_the_same_table(project, outside_predictions):
    project.run()
    project.write("slowfast.csv", "\n".join(outside_predictions))
    assert "slowfast [imported]" in project.call("import", "slowfast.csv", *project.sweep())
    assert project.row("slowfast")[["imported", "accuracy", "pretraining"]].tolist() == [
        True,
        pytest.approx(1 / 3),
        "unknown",
    ]

    project.predictions(model="frame_difference").to_csv(project.folder / "again.csv", index=False)
    project.call("import", "again.csv", *project.sweep())
    scores = ["accuracy", "roc_auc", "table"]
    assert project.row("again")[scores].equals(project.row("frame_difference")[scores])


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda rows: rows[:-1], "1 test samples have no prediction"),
        (lambda rows: [*rows, rows[1]], "line 38: .* also on line 2"),
        (lambda rows: [rows[0], rows[1].replace(",0,", ",1,"), *rows[2:]], "line 2: .* is tested in fold 0"),
        (lambda rows: [*rows[:-1], rows[-1][:-1] + "upp"], "Did you mean up"),
    ],
)
def test_predictions_that_do_not_fit_the_folds_are_refused(project, outside_predictions, edit, message):
    project.write("bad.csv", "\n".join(edit(outside_predictions)))
    assert re.search(message, project.call("import", "bad.csv", *project.sweep(), status=2))
    assert not project.records()


def test_the_python_api_returns_the_leaderboard(project):
    folders = f"results_dir={project.runs}", f"cache_dir={project.cache}"
    board = actionbench.run(*project.sweep(*folders))
    assert board["model"].tolist() == ["frame_difference", "chance"]
    pd.testing.assert_frame_equal(board, actionbench.leaderboard(project.runs))
    assert (
        actionbench.predict(project.records()[0], project.clips / "up" / "person0")["predicted"].tolist() == ["up"] * 2
    )
    with pytest.raises(actionbench.InputError, match="Did you mean optical_flow"):
        actionbench.run("model=optical_flo")


def test_a_datamodule_works_with_a_plain_trainer(project):
    class Mine(pl.LightningModule):
        def __init__(self):
            super().__init__()
            self.layer, self.tested = torch.nn.Linear(3 * 4 * 16 * 16, 3), 0

        def training_step(self, batch):
            clips, labels = batch
            return torch.nn.functional.cross_entropy(self.layer(clips.flatten(1)), labels)

        def test_step(self, batch):
            self.tested += len(self.layer(batch[0].flatten(1)))

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), 0.01)

    folders = f"results_dir={project.runs}", f"cache_dir={project.cache}"
    data, module = actionbench.datamodule(*project.sweep("model=cnn3d_lstm", *folders), fold=1), Mine()
    trainer = pl.Trainer(max_epochs=2, logger=False, enable_checkpointing=False, limit_val_batches=0)
    trainer.fit(module, data)
    trainer.test(module, data)
    assert (data.classes, trainer.global_step, module.tested) == (["down", "grow", "up"], 6, 12)


def test_an_installed_copy_runs_beside_a_users_own_conf_and_baselines(project):
    source = project.folder.parent / "source"
    ignored = shutil.ignore_patterns(".*", "runs", "results", "__pycache__")

    def without_datasets(folder, names):
        return ignored(folder, names) | ({"data"} if Path(folder) == REPOSITORY else set())

    shutil.copytree(REPOSITORY, source, symlinks=True, ignore=without_datasets)
    pip, site = (sys.executable, "-m", "pip"), project.folder.parent / "site"
    for step in ("init", "add .", "-c user.name=test -c user.email=test@example.com commit -m all"):
        project.shell("-C", source, *step.split(), program=["git"])
    # From git, pip builds the wheel that it installs.
    project.shell("install", "--no-deps", "--target", site, f"git+{source.as_uri()}", program=pip)
    assert {path.name.partition("-")[0] for path in site.iterdir()} == {"actionbench", "bin"}

    project.write("conf/config.yaml", "defaults: [missing: thing]")
    project.write("conf/model/resnet.yaml", "depth: ${nowhere}")
    project.write("conf/model/transformer.yaml", "layers: 96")
    project.write("baselines/__init__.py", "raise SystemExit('the wrong baselines')")
    where = project.shell(
        "-c", "import actionbench as a; print(a.__file__)", program=[sys.executable], PYTHONPATH=str(site)
    )
    assert where.startswith(str(site))
    small = "dataset.players=3", "dataset.takes=1", "protocol=holdout", "trainer.max_epochs=1", "ablation=none"
    project.shell("run", "experiment=smoke", *small, program=[site / "bin" / "actionbench"], PYTHONPATH=str(site))
    assert len(project.leaderboard()) == 7 and project.leaderboard()["simulated"].all()
