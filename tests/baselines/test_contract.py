"""Every shipped model fits a tiny set, saves, loads and predicts the same, and as it did before."""

import shutil
from unittest.mock import patch

import numpy as np
import pytest
import torch

import actionbench
from actionbench.bench.config.sweep import Composer
from actionbench.bench.models.model import Model
from actionbench.bench.records.record import Record
from actionbench.bench.running.planning.plan import plan
from tests.baselines.golden import check_golden
from tests.commands import TINY
from tests.pretrained import kind_of, save_hub_model, save_published
from tests.videos import write_class_folders, write_lossless_action

MODELS = Composer().options("model")
# The smallest clip that each architecture takes.
ZOO_FRAMES = {"s3d": 16, "slowfast": 8}


def probabilities(table):
    return table.filter(regex="^p_").to_numpy()


def shrunk(name, model, folder):
    """Overrides that put saved stand-ins in place of downloads."""
    backbone = model.get("backbone")
    if not backbone:
        return []
    if "/" in backbone:
        save_hub_model(folder, kind_of(backbone), layers=3 if "trained_blocks" in model else 1)
        return [f"model.backbone={folder}", *["model.backbone_size=32"] * ("backbone_size" in model)]
    backbone = "test_resnet" if backbone.startswith("resnet") else backbone
    folder.mkdir()
    save_published(folder / "weights.pth", backbone)
    overrides = [f"model.backbone={backbone}", f"model.weights_file={folder / 'weights.pth'}"]
    if "backbone_size" in model:
        return [*overrides, "model.backbone_size=32"]
    frames = f"model.views.frames.frames={ZOO_FRAMES.get(name, 4)}"
    return [*overrides, frames, "model.views.frames.size=32", "trainer.max_epochs=1", "model.multi_view=false"]


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    return write_class_folders(tmp_path_factory.mktemp("clips"), write=write_lossless_action)


@pytest.fixture
def small_mvit():
    from torchvision.models.video import mvit

    build = mvit._mvit
    with patch.object(mvit, "_mvit", lambda **given: build(**given | {"spatial_size": (32, 32), "temporal_size": 4})):
        yield


@pytest.mark.parametrize("name", MODELS)
def test_a_model_fits_saves_loads_and_predicts_the_same(name, clips, cache, tmp_path, request):
    if name == "mvit":
        request.getfixturevalue("small_mvit")
    composer = Composer()
    if "members" in (section := composer.resolve([f"model={name}"])["model"]):
        assert set(section["members"]) < set(MODELS)  # Fusions have their own tests.
        return
    torch.manual_seed(0)
    stand_ins = shrunk(name, section, tmp_path / "published")
    data = "dataset=clips", f"dataset.root={clips}"
    if name.startswith("shot"):
        data = "dataset=court_shots", "dataset.players=4", "dataset.takes=12"
    elif Model.of(section).modalities != {"video"}:
        data = "dataset=court", "dataset.players=3", "dataset.takes=2", "skeleton.frames=8", "imu.frames=16"
    data = *data, "protocol=holdout", "protocol.val=0.2", "protocol.test=0.4", "trainer.precision=fp32"
    folders = f"results_dir={tmp_path}", f"cache_dir={cache}"
    [job] = plan(composer, composer.sweep([*data, *TINY, *folders, f"model={name}", *stand_ins]))
    job.fit(0, on_epoch=lambda epoch: None)

    place = job.results.place(job.spec, 0)
    recorded = Record.read(place).predictions[:4]
    if "weights_file" in str(stand_ins) and "network" in section:
        shutil.rmtree(tmp_path / "published")  # A trained network no longer needs what it started from.
    modality = job.model.views[0].modality
    paths = [job.dataset.catalog.samples[i].sources[modality].path for i in job.folds.roles(0)["test"][:4]]

    assert np.allclose(probabilities(actionbench.predict(place, paths)), probabilities(recorded), atol=1e-4)
    assert np.allclose(probabilities(recorded).sum(axis=1), 1)
    assert (job.spec.pretraining != "none") == bool(stand_ins)
    shutil.rmtree(place)
    check_golden(name, job, probabilities(recorded), request.config.getoption("--update-golden"))
