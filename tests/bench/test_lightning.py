"""Lightning's own arguments, hooks and logging work as its documentation says."""

import numpy as np
import pandas as pd
import pytest
import torch

from actionbench.datamodules.errors import InputError
from tests.bench.test_model_settings import requests

CODE = """
import numpy as np
import pytorch_lightning as pl
import torch
from torch import nn
from actionbench.baselines.recognizer import Recognizer

class Plain(nn.Module):
    def __init__(self, num_classes, input_shape):
        super().__init__()
        self.layer = nn.Linear(int(np.prod(input_shape)), num_classes)
        nn.init.zeros_(self.layer.weight), nn.init.zeros_(self.layer.bias)

    def forward(self, clips):
        return self.layer(clips.flatten(1))

class Stepping(Plain, pl.LightningModule):
    def training_step(self, batch):
        self.log("pull", float(self.current_epoch), on_step=False, on_epoch=True)
        return 7 + 0 * self(batch[0]).sum() + self.layer.bias[0] - self.layer.bias[0].detach()

    def validation_step(self, batch, batch_idx):
        self.log("stall", 1.0)

class Optimizing(Stepping):
    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.5)

def first_score(scores, targets):
    return scores[:, 0].mean()

class Steps(pl.Callback):
    def on_train_epoch_end(self, trainer, module):
        module.log("steps", float(trainer.global_step))

class Favourite(Recognizer):
    def __init__(self, classes, name):
        self.answer = np.array(classes) == name

    def fit(self, data, scratch, on_epoch):
        self.trained_on = len(data.targets("train"))

    def predict_proba(self, batches):
        return np.tile(self.answer * 1.0, (sum(len(batch[0]) for batch in batches), 1))

    def save(self, folder):
        (folder / "count.txt").write_text(str(self.trained_on))

    def load(self, folder):
        self.trained_on = int((folder / "count.txt").read_text())
"""
VIEWS = "views: {frames: {_target_: actionbench.datamodules.video.views.Frames, frames: 2, size: 8}}\n"
SGD = "optimizer: {_target_: torch.optim.SGD, lr: 0.5}\nloss: {_target_: mine.first_score}\n"
CONSTANT = "scheduler: {_target_: torch.optim.lr_scheduler.ConstantLR, factor: 1.0}\n"
STOPPING = "trainer.callbacks=[{_target_:pytorch_lightning.callbacks.EarlyStopping,monitor:stall,patience:2}]"


def fit(project, network, *overrides, rest="", status=0):
    """With three batches an epoch. Returns the first class's bias, and the curve."""
    project.write("mine.py", CODE)
    project.write("conf/model/mine.yaml", f"{VIEWS}network: {{_target_: mine.{network}}}\n{rest}")
    output = project.run("model=mine", "fold=0", "trainer.batch_size=6", *overrides, status=status)
    if status:
        return output
    folder = max(project.runs.glob("*/*mine*/weights.pt"), key=lambda file: file.stat().st_mtime_ns).parent
    return float(torch.load(folder / "weights.pt")["layer.bias"][0]), pd.read_csv(folder / "curve.csv")


def test_a_modules_own_step_optimizer_and_logs_are_used(project):
    bias, curve = fit(project, "Optimizing")
    assert bias == pytest.approx(-0.5 * 6)
    assert curve[["lr", "train_loss", "pull", "stall"]].to_numpy().tolist() == [[0.5, 7, 0, 1], [0.5, 7, 1, 1]]
    assert curve["val_accuracy"].between(0, 1).all()
    assert "its own configure_optimizers" in fit(project, "Optimizing", rest=SGD.split("loss")[0], status=2)


def test_a_module_with_only_a_step_gets_the_default_optimizer(project):
    bias, curve = fit(project, "Stepping", rest="lr: 0.01")
    assert -0.06 < bias < -0.01 and (curve["train_loss"] == 7).all()


@pytest.mark.parametrize(
    ("override", "steps"),
    [
        ("trainer.gradient_clip_val=0.1 trainer.gradient_clip_algorithm=value", 0.6),
        ("trainer.accumulate_grad_batches=3", 2),
        ("trainer.limit_train_batches=2", 4),
        ("+trainer.max_steps=5 trainer.enable_checkpointing=false", 5),
    ],
)
def test_a_named_loss_and_optimizer_train_under_the_trainers_arguments(project, override, steps):
    bias, _ = fit(project, "Plain", *override.split(), "trainer.precision=32", rest=SGD + CONSTANT)
    assert bias == pytest.approx(-0.5 * steps)


def test_a_named_scheduler_sets_the_rate(project):
    halving = "scheduler: {_target_: torch.optim.lr_scheduler.StepLR, step_size: 1, gamma: 0.5}"
    assert fit(project, "Plain", "trainer.max_epochs=3", rest=SGD + halving)[1]["lr"].tolist() == [0.5, 0.25, 0.125]


def test_clipping_works_with_the_default_optimizer_in_bf16(project):
    assert np.isfinite(fit(project, "Plain", "trainer.gradient_clip_val=1", "trainer.precision=bf16-mixed")[0])


def test_a_callback_logs_to_the_curve_and_a_lightning_logger(project):
    logger = "trainer.logger={_target_:pytorch_lightning.loggers.CSVLogger,save_dir:logs}"
    _, curve = fit(project, "Plain", "trainer.callbacks={count:{_target_:mine.Steps}}", logger)
    logged = pd.read_csv(*project.folder.glob("logs/**/metrics.csv"))
    assert curve["steps"].tolist() == logged.dropna(subset="val_loss")["steps"].tolist() == [3, 6]
    fit(project, "Plain", "trainer.callbacks={count:{_target_:mine.Steps}}")
    assert len(project.records()) == 1  # A logger changes no number.


def test_early_stopping_also_ends_the_final_models_second_fit(project):
    bias, curve = fit(project, "Optimizing", STOPPING, "trainer.max_epochs=30", "fold=final")
    assert len(curve) == 3 and bias == pytest.approx(-0.5 * 3 * 6)  # All 36 clips make six batches.


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("trainer.gradient_clip=1", "Did you mean trainer.gradient_clip_val"),
        ("trainer.limit_test_batches=1", "every test sample"),
        ("trainer.overfit_batches=2", "never training data"),
        ("trainer.gradient_clip_algorithm=most", "trainer: .*most"),
        ("trainer.callbacks=[{_target_:nowhere.Thing}]", "Cannot import nowhere.Thing"),
        ("+model.optimizer=sgd", "optimizer needs a _target_"),
        ("+model.optimizer={_target_:torch.optim.SGD,momentun:0.9}", "Did you mean momentum"),
        ("task=clips", "Did you mean clip"),
    ],
)
def test_a_mistake_is_refused_while_planning(override, message):
    with pytest.raises(InputError, match=message):
        requests(override)


def test_a_users_recognizer_is_told_the_class_names(project):
    project.write("mine.py", CODE)
    project.write("conf/model/mine.yaml", VIEWS + "recognizer: {_target_: mine.Favourite, name: grow}")
    project.run("model=mine", "robustness=frozen")
    assert set(project.predictions()["predicted"]) == {"grow"} and project.row("mine")["status"] == "complete"
    command = "predict", project.records()[0], project.clips / "up" / "person0" / "0.mp4"
    assert "--trust mine.Favourite" in project.call(*command, status=2)
    assert "grow" in project.call(*command, "--trust", "mine")
