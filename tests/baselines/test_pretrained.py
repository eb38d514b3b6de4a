from urllib.error import URLError

import numpy as np
import pytest
import timm
import torch
from torchvision.models import video

import actionbench
from actionbench.baselines.pretrained import WeightsError
from actionbench.baselines.video.finetune import ImageBackbone
from actionbench.baselines.video.frozen import FrozenEncoder
from actionbench.baselines.video.heads import Attention, Relations
from actionbench.baselines.video.zoo import HubVideo, PytorchVideo, TorchvisionVideo
from actionbench.bench.config.sweep import Composer
from actionbench.bench.models.model import Model
from tests.pretrained import save_hub_model, save_published

BYTES = torch.randint(256, (2, 3, 4, 32, 32), generator=torch.Generator().manual_seed(0))


def standardised(mean, std):
    return (BYTES / 255 - torch.tensor(mean).view(3, 1, 1, 1)) / torch.tensor(std).view(3, 1, 1, 1)


def reaching(layer, run):
    seen = []
    layer.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0]))
    with torch.no_grad():
        run()
    return seen[0]


def test_torchvision_weights_see_their_own_preprocessing(tmp_path):
    theirs = save_published(tmp_path / "mc3.pth", "mc3_18")
    ours = TorchvisionVideo(3, "mc3_18", weights_file=str(tmp_path / "mc3.pth")).eval()
    assert list(ours.load()) == ["mc3.pth"]
    preset = video.MC3_18_Weights.DEFAULT.transforms(resize_size=(32, 32), crop_size=(32, 32))
    expected = reaching(theirs.fc, lambda: theirs(preset(BYTES.byte().transpose(1, 2).contiguous())))
    assert torch.allclose(reaching(ours.body.fc, lambda: ours(BYTES / 64 - 2)), expected, atol=1e-4)


@pytest.mark.parametrize("kind", ["VideoMAE", "Timesformer", "Vivit"])
def test_hub_classifiers_take_size_and_normalisation_from_their_folder(tmp_path, kind):
    theirs = save_hub_model(tmp_path, kind)
    model = Model.of(Composer().resolve(["model=videomae", f"model.backbone={tmp_path}"])["model"])
    assert model.views[0].input_shape == (3, 4, 32, 32)
    ours = HubVideo(3, str(tmp_path)).eval()
    ours.load()
    pixels = standardised([0.2, 0.4, 0.6], [0.3, 0.2, 0.1]).transpose(1, 2)
    expected = reaching(theirs.classifier, lambda: theirs(pixels))
    assert torch.allclose(reaching(ours.body.classifier, lambda: ours(BYTES / 64 - 2)), expected, atol=1e-4)


def test_the_zoo_gets_the_inputs_that_its_weights_expect():
    expected = {"r3d": (16, 112), "mvit": (16, 224), "swin3d": (32, 224), "x3d": (13, 160), "slowfast": (32, 224)}
    views = {name: Model.of(Composer().resolve([f"model={name}"])["model"]).views[0] for name in expected}
    assert {name: (view.frames, view.size) for name, view in views.items()} == expected


def test_a_failed_download_stops_the_run(project, monkeypatch):
    def unreachable(*arguments, **options):
        raise URLError("no route")

    monkeypatch.setattr(torch.hub, "load_state_dict_from_url", unreachable)
    sizes = "model.views.frames.frames=4", "model.views.frames.size=32"
    with pytest.raises(actionbench.InputError, match=r"Cannot load x3d_s: .*no route"):
        actionbench.run(*project.sweep("model=x3d", *sizes, f"results_dir={project.runs}"))
    assert not project.runs.exists()


def test_weights_of_another_architecture_are_refused(tmp_path):
    save_published(tmp_path / "other.pth", "test_resnet")
    with pytest.raises(WeightsError, match=r"other\.pth do not fit x3d_xs"):
        PytorchVideo(3, "x3d_xs", weights_file=str(tmp_path / "other.pth")).load()


def test_other_weights_are_never_served_an_old_result(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    command = "model=probe", "model.backbone=test_resnet", "model.weights_file=own.pth", "model.backbone_size=32"
    for _ in range(2):
        before = project.records()
        save_published("own.pth", "test_resnet")
        actionbench.run(*project.sweep(*command, "fold=0", f"cache_dir={project.cache}"))
    assert len(project.records()) == 2 and project.cached_rows("Embeddings") == 72
    with pytest.raises(actionbench.InputError, match=r"other weights than own\.pth has now"):
        actionbench.predict(*before, project.clips / "up")


def test_a_downloaded_encoder_matches_its_library():
    name, images = "resnet18.a1_in1k", BYTES[:, :, 0].permute(0, 2, 3, 1).byte().repeat(1, 3, 3, 1)
    theirs = timm.create_model(name, pretrained=True, num_classes=0).eval()
    mean, std = (torch.tensor(theirs.pretrained_cfg[key]) for key in ("mean", "std"))
    expected = theirs(((images / 255 - mean) / std).permute(0, 3, 1, 2)).detach().numpy()
    summaries, maps = FrozenEncoder(name)(images.numpy())
    assert np.linalg.norm(summaries - expected) < 0.1 * np.linalg.norm(expected) and maps.shape == (2, 3, 3, 512)


@pytest.mark.parametrize("name", ["test_resnet", "test_convnext", "mobilenetv2_035"])
@pytest.mark.parametrize("shift", [True, False])
def test_only_temporal_shift_lets_frames_of_one_clip_meet(name, shift):
    torch.manual_seed(0)
    backbone, clips = ImageBackbone(3, name, shift, pretrained=False).eval(), BYTES / 64 - 2
    for weight in backbone.parameters():  # Residual branches start at zero.
        torch.nn.init.normal_(weight, std=0.3)
    changed = clips.clone()
    changed[0, :, -1] *= -1
    moved = (backbone(changed) != backbone(clips)).any(dim=2)
    assert moved[0, -2] == shift and not moved[1].any()


@pytest.mark.parametrize("head", [Relations, Attention])
def test_a_temporal_head_sees_order(head):
    network, steps = head(6).eval(), torch.randn(2, 8, 6)
    assert not torch.allclose(network(steps), network(steps.flip(1)), atol=1e-3)
