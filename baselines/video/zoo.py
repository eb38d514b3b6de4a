"""The standard video classifiers of torchvision, pytorchvideo and transformers, each with a new class layer."""

from importlib import import_module
from types import ModuleType
from typing import Any
from unittest.mock import patch

import torch
from torch import nn

from actionbench.baselines.hub import HubModel
from actionbench.baselines.pretrained import Expects, Pretrained, Weights, WeightsError, fetching

# Frames, side, and the stride in footage of 30 frames a second, from pytorchvideo's model zoo.
PYTORCHVIDEO = {
    "x3d_xs": (4, 160, 12),
    "x3d_s": (13, 160, 6),
    "x3d_m": (16, 224, 5),
    "x3d_l": (16, 312, 5),
    "slowfast_r50": (32, 224, 2),
    "slowfast_r101": (32, 224, 2),
}
SLOW_STRIDE = 4


class TorchvisionVideo(Pretrained):
    """`name` is a builder, such as r3d_18, and may name its weights, as in swin3d_b.KINETICS400_V1."""

    new_layers = ("fc.", "head.", "classifier.")

    @staticmethod
    def expects(name: str) -> Expects:
        transform = _torchvision_weights(name).transforms()
        frames, fps = 32 if "swin" in name else 16, 7.5 if "mvit" in name else 15.0  # As the weights' docs state.
        return Expects(transform.crop_size[0], transform.mean, transform.std, frames, fps)

    def build(self, num_classes: int) -> Any:
        from torchvision.models import get_model

        return _pooled_globally(get_model(self.name.partition(".")[0], num_classes=num_classes))

    def download(self) -> Weights:
        return _torchvision_weights(self.name).get_state_dict(check_hash=True, weights_only=True)

    def forward(self, clips: torch.Tensor) -> torch.Tensor:
        return self.body(self.normalised(clips))


class PytorchVideo(Pretrained):
    """X3D or SlowFast. `name` is a key of PYTORCHVIDEO."""

    new_layers = ("blocks.5.proj.", "blocks.6.proj.")

    @staticmethod
    def expects(name: str) -> Expects:
        if name not in PYTORCHVIDEO:
            raise WeightsError(f"pytorchvideo has no {name} here. Choose from: {', '.join(PYTORCHVIDEO)}.")
        frames, size, stride = PYTORCHVIDEO[name]
        return Expects(size, [0.45] * 3, [0.225] * 3, frames, 30 / stride)

    def build(self, num_classes: int) -> Any:
        network = getattr(pytorchvideo_family(self.name), self.name)
        return _pooled_globally(network(model_num_class=num_classes, head_activation=None))  # X3D's is a softmax.

    def download(self) -> Weights:
        url = pytorchvideo_family(self.name).checkpoint_paths[self.name]
        return torch.hub.load_state_dict_from_url(url, map_location="cpu", weights_only=True)["model_state"]

    def forward(self, clips: torch.Tensor) -> torch.Tensor:
        clips = self.normalised(clips)
        if not self.name.startswith("slowfast"):
            return self.body(clips)
        slow = torch.linspace(0, clips.shape[2] - 1, clips.shape[2] // SLOW_STRIDE, device=clips.device).long()
        return self.body([clips[:, :, slow], clips])


class HubVideo(HubModel):
    """VideoMAE, TimeSformer or ViViT."""

    auto_class = "AutoModelForVideoClassification"
    new_layers = ("classifier.",)

    def forward(self, clips: torch.Tensor) -> torch.Tensor:
        return self.body(self.normalised(clips).transpose(1, 2)).logits


def pytorchvideo_family(name: str) -> ModuleType:
    try:
        # It imports fvcore, which compiles two unused losses with TorchScript, and torch no longer has that.
        with patch.object(torch.jit, "script", lambda function: function, create=True):
            return import_module(f"pytorchvideo.models.hub.{name.partition('_')[0]}")
    except ImportError as error:
        install = "In actionbench's folder, run: pip install '.[pytorchvideo]'"
        raise WeightsError(f"{name} needs the pytorchvideo extra ({error}). {install}") from error


def _torchvision_weights(name: str) -> Any:
    from torchvision.models import get_model_weights  # Slow to import.

    builder, _, version = name.partition(".")
    with fetching(name):
        return get_model_weights(builder)[version or "DEFAULT"]


def _pooled_globally(network: nn.Module) -> nn.Module:
    """These heads average a window of the training input's size. An adaptive one does that at any size."""
    for name, module in list(network.named_modules()):
        if isinstance(module, nn.AvgPool3d):
            network.set_submodule(name, nn.AdaptiveAvgPool3d(1))
    return network
