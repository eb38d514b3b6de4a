"""A model's setting is used or refused, whatever its value."""

import pytest

from actionbench.bench.config.sweep import Composer
from actionbench.bench.models.model import Model
from actionbench.bench.running.planning.requests import checked_requests
from actionbench.datamodules.errors import InputError

SVM = "{_target_:sklearn.svm.SVC}"


def requests(*overrides):
    composer = Composer()
    return checked_requests(composer, composer.sweep(["video.frames=4", "video.size=16", *overrides]))


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["+model.wieght_decay=0"], "Did you mean weight_decay"),
        (["+model.multiview=false"], "Did you mean multi_view"),
        (["+model.shedule=null"], "Did you mean schedule"),
        (["+model.batch_size=0"], "whole number from 1"),
        (["+model.network.backbone.conv3=false"], "Did you mean conv3d"),
        (["+model.views.frames.focs=false"], "Did you mean focus"),
        (["+model.ablations.mine.label_smothing=0", "ablation=mine"], "Did you mean label_smoothing"),
        (["+model.search.patiense={choices:[0]}", "tune.trials=1"], "Did you mean patience"),
        (["model=imu_svm", "+model.weight_decay=0"], "no model setting weight_decay"),
        (["model=imu_svm", "+model.steps.pac=null"], "Did you mean pca"),
        (["model=imu_svm", "+model.ablations.mine.steps.selct=null", "ablation=mine"], "Did you mean select"),
        (["model=imu_svm", "+model.ablations.mine.views.featurs=false", "ablation=mine"], "Did you mean features"),
        (
            ["model=shot_xgboost", "dataset=court_shots", "+model.estimator.estimator.reg_lamda=0"],
            "Did you mean reg_lambda",
        ),
    ],
)
def test_a_misspelt_setting_is_refused(overrides, message):
    with pytest.raises(InputError, match=message):
        requests(*overrides)


@pytest.mark.parametrize("rest", ["", ",lr:null,weight_decay:0,schedule:null"])
def test_an_ablation_can_swap_a_network_for_an_estimator(rest):
    [request] = requests(f"+model.ablations.svm={{network:null,estimator:{SVM}{rest}}}", "ablation=svm")
    assert set(request.model.config) == {"views", "multi_view", "estimator"}


def test_null_removes_a_step_that_exists():
    [request] = requests("model=imu_svm", "model.steps.pca=null", "ablation=no_selection")
    assert [name for name, step in request.model.config["steps"].items() if step] == ["scale"]


def test_every_shipped_ablation_changes_its_model():
    for section in Composer().sections("model").values():
        ablations = section.get("ablations")
        for changes in ablations.values() if isinstance(ablations, dict) else []:
            assert Model.of(section).changed(changes) != Model.of(section)
