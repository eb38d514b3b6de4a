"""A setting is used or refused, and what is too large is refused before it is built."""

import resource

import pandas as pd
import pytest

PICKY = """
from dataclasses import dataclass
import numpy as np
from actionbench import InputError
from actionbench.datamodules.video.clip import VideoView

@dataclass(frozen=True)
class Picky(VideoView):
    def compute(self, clip):
        if clip.seed % 7 == 1:
            raise {error}("too dark")
        return clip.frames.mean(axis=(1, 2, 3))
"""
MODEL = "views: {picky: {_target_: picky.Picky}}\nestimator: {_target_: sklearn.dummy.DummyClassifier}"


def cap_memory():
    with open("/proc/self/statm") as file:  # noqa: PTH123
        resource.setrlimit(resource.RLIMIT_AS, (int(file.read().split()[0]) * resource.getpagesize() + 2**29,) * 2)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("+max_epochs=3", "no setting max_epochs. Did you mean trainer.max_epochs?"),
        ("+video.frmes=0", "no setting video.frmes. Did you mean video.frames?"),
        ("+logger.project=x", "unexpected keyword argument 'project'"),
        ("transfer.root=elsewhere", "root is set, but transfer.dataset is not"),
        ("model=two_stream +model.lr=0.1", "is a fusion, and has no setting lr"),
        ("seed=range(0,1000000000)", "at most 20,000 jobs"),
        ("seed=shuffle(range(0,1000000000))", "at most 20,000 jobs"),
        ("+model.x=range(0,1,1e-12)", "at most 20,000 jobs"),
        ("seed=range(9000) fold=range(9000) protocol.seed=range(9000)", "at most 20,000 jobs"),
        (f"dataset.classes={'[' * 2000}{']' * 2000}", "nested at most 20 deep"),
        ("threads=1000000", "threads"),
        ("video.frames=1024 video.size=2048", "the limit is 268,435,456"),
        ("dataset=poses model=minirocket model.views.joints.copies=100000000", "from 1 to 256"),
    ],
    ids=lambda text: text[:30],
)
def test_a_setting_that_cannot_be_honoured_is_refused(project, override, message):
    assert message in project.run(*override.split(), status=2, prepare=cap_memory)


def test_a_setting_of_ones_own_is_accepted_where_a_model_uses_it(project):
    project.write("conf/model/mine.yaml", "defaults: [frame_difference, _self_]\nestimator: {C: '${mine.softness}'}")
    project.run("model=mine,frame_difference", "+mine.softness=0.5", "fold=0")
    assert project.record(project.records(model="mine")[0])["entry"]["config"]["model"]["estimator"]["C"] == 0.5


def test_a_view_can_refuse_a_sample(project):
    project.write("picky.py", PICKY.format(error="InputError"))
    project.write("conf/model/picky.yaml", MODEL)
    refused = project.run("model=picky", status=2).count(".mp4: too dark")
    project.run("model=picky", "dataset.skip_broken=true")
    assert refused > 0 and project.row("picky")[["excluded", "samples"]].tolist() == [refused, 36 - refused]


def test_a_fault_in_a_view_names_the_file_and_leaves_nothing_out(project):
    project.write("picky.py", PICKY.format(error="KeyError"))
    project.write("conf/model/picky.yaml", MODEL)
    assert ".mp4: Picky failed with KeyError" in project.run("model=picky", "dataset.skip_broken=true", status=2)


def test_imported_seeds_pool_into_one_row(project):
    project.run()
    truth = project.predictions()[["sample_id", "label"]].rename(columns={"label": "predicted"})
    constant = truth.assign(predicted="up")

    def imported(name, table, *overrides, **options):
        table.to_csv(project.folder / f"{name}.csv", index=False)
        return project.call("import", f"{name}.csv", *project.data, "protocol.folds=3", *overrides, **options)

    imported("apart", truth, "seed=0")
    imported("apart", constant, "seed=1")
    imported("joined", pd.concat([truth.assign(seed=4), constant.assign(seed=5)]))
    for name in ("apart", "joined"):
        assert project.row(name)[["seeds", "accuracy"]].tolist() == [2, pytest.approx(2 / 3)]
    assert "seed column" in imported("apart", truth, "seed=2,3", status=2)
