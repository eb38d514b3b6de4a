"""Where pretrained weights come from: a user's file, or the Hub's cache."""

import shutil
import socket

import huggingface_hub
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

import actionbench
from actionbench.baselines.pretrained import WeightsError
from actionbench.baselines.video.images import HubImages, TimmImages
from actionbench.baselines.video.zoo import HubVideo
from actionbench.bench.models.saved import SavedModel
from actionbench.bench.running.launching import launch
from actionbench.bench.running.launching.worker import work_here
from tests.pretrained import SMALL, save_hub_model, save_published

FIRST, SECOND = "a" * 40, "b" * 40


def digest(network):
    [found] = network.load().values()
    return found


def save_vit(folder, **changes):
    config = transformers.ViTConfig(**SMALL | changes, intermediate_size=32)
    transformers.ViTForImageClassification(config).save_pretrained(folder)
    transformers.ViTImageProcessor(size={"height": 32, "width": 32}).save_pretrained(folder)


@pytest.mark.parametrize("kind", ["vit", "dinov2", "VideoMAE", "Vivit"])
def test_the_hubs_own_file_gives_the_weights_of_its_folder(tmp_path, kind):
    save_vit(tmp_path) if kind == "vit" else save_hub_model(tmp_path, kind)
    network, file = HubImages if kind.islower() else HubVideo, tmp_path / "model.safetensors"
    wrapped = {"state_dict": {f"model.{key}": value for key, value in load_file(file).items()}}
    torch.save(wrapped, tmp_path / "last.ckpt")
    files = None, str(file), str(tmp_path / "last.ckpt")
    assert len({digest(network(3, str(tmp_path), weights_file=one)) for one in files}) == 1


@pytest.mark.parametrize("change", [{"num_hidden_layers": 2}, {"num_hidden_layers": 0}, {"patch_size": 16}])
def test_a_hub_file_of_another_size_is_refused(tmp_path, change):
    save_vit(tmp_path / "ours")
    save_vit(tmp_path / "other", **change)
    with pytest.raises(WeightsError, match="do not fit"):
        HubImages(0, str(tmp_path / "ours"), weights_file=str(tmp_path / "other" / "model.safetensors")).load()


def test_a_wrappers_prefix_is_removed_unless_it_is_ambiguous(tmp_path):
    state = save_published(tmp_path / "plain.pth", "test_resnet").state_dict()

    def under(*prefixes):
        weights = {prefix + key: value for prefix in prefixes for key, value in state.items()}
        torch.save({"epoch": 3, "state_dict": {**weights, "loss.weight": torch.ones(3)}}, tmp_path / "last.ckpt")
        return digest(TimmImages(0, "test_resnet", weights_file=str(tmp_path / "last.ckpt")))

    expected = digest(TimmImages(0, "test_resnet", weights_file=str(tmp_path / "plain.pth")))
    assert under("model.") == under("module.") == under("net._orig_mod.") == expected
    with pytest.raises(WeightsError, match=r"several times, under model\. and ema\."):
        under("model.", "ema.")


@pytest.fixture
def cached(tmp_path, monkeypatch):
    """Makes a commit the cached main branch of a repository. Any use of the network fails the test."""

    def snapshot(repository, commit):
        folder = tmp_path / "hub" / f"models--{repository.replace('/', '--')}"
        (folder / "snapshots" / commit).mkdir(parents=True)
        (folder / "refs").mkdir(exist_ok=True)
        (folder / "refs" / "main").write_text(commit)
        return folder / "snapshots" / commit

    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_DISABLE_TELEMETRY", True)  # One request, never retried.
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *_, **__: pytest.fail(f"{host} was looked up"))
    monkeypatch.setattr(launch, "work", work_here)  # A worker process would have none of these.
    huggingface_hub.close_session()
    return snapshot


def test_cached_timm_weights_need_no_network(cached, tmp_path):
    state = save_published(tmp_path / "plain.pth", "test_resnet").state_dict()
    save_file(state, cached("timm/test_resnet.r160_in1k", FIRST) / "model.safetensors")
    from_file = TimmImages(0, "test_resnet", weights_file=str(tmp_path / "plain.pth"))
    assert digest(TimmImages(0, "test_resnet")) == digest(from_file)
    assert TimmImages.revision("test_resnet") == FIRST


def test_a_model_keeps_the_revision_that_it_was_trained_on(cached, project):
    save_hub_model(first := cached("someone/encoder", FIRST), "dinov2")
    command = "model=dinov2", "model.backbone=someone/encoder", "model.backbone_size=32", "fold=0"
    actionbench.run(*project.sweep(*command, f"cache_dir={project.cache}", f"results_dir={project.runs}"))
    [folder] = project.records()
    assert project.record(folder)["revisions"] == SavedModel.in_folder(folder).revisions == {"someone/encoder": FIRST}

    before = actionbench.predict(folder, project.clips / "up" / "person0")
    save_hub_model(shutil.copytree(first, cached("someone/encoder", SECOND), dirs_exist_ok=True), "dinov2")
    assert actionbench.predict(folder, project.clips / "up" / "person0").equals(before)
