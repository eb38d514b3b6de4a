"""Pretrained image models. Each maps a batch of images to a summary (N, D) and a map of features (N, H, W, D)."""

import math
from pathlib import Path
from typing import Any

import torch

from actionbench.baselines.hub import HubModel
from actionbench.baselines.pretrained import Expects, Pretrained, Weights, WeightsError, fetching

Features = tuple[torch.Tensor, torch.Tensor]


class TimmImages(Pretrained):
    @staticmethod
    def expects(name: str) -> Expects:
        import timm  # Slow to import.

        with fetching(name):
            settings = timm.get_pretrained_cfg(name.removeprefix("timm/"))
        if not settings:
            raise WeightsError(f"timm has no model {name}. A model of the transformers library is named owner/model.")
        return Expects(settings.input_size[-1], settings.mean, settings.std)

    def build(self, num_classes: int) -> Any:
        body = self._create(pretrained=False)
        classifier = body.pretrained_cfg["classifier"]
        self.new_layers = tuple(f"{name}." for name in ([classifier] if isinstance(classifier, str) else classifier))
        return body

    def download(self) -> Weights:
        return self._create(pretrained=True).state_dict()

    def forward(self, images: torch.Tensor) -> Features:
        features = self.body.forward_features(self.normalised(images))
        is_last = getattr(self.body, "output_fmt", "") == "NHWC"
        return self.body.forward_head(features, pre_logits=True), features if is_last else _as_map(features)

    def _create(self, pretrained: bool) -> Any:
        import timm

        return timm.create_model(self.name.removeprefix("timm/"), pretrained=pretrained, num_classes=0)


class HubImages(HubModel):
    auto_class = "AutoModel"
    new_layers = ("pooler.",)  # Unused, and absent from classifiers' checkpoints.

    def forward(self, images: torch.Tensor) -> Features:
        features = self.body(self.normalised(images)).last_hidden_state
        patches = _as_map(features)
        has_class_token = features.ndim == 3 and features.shape[1] > patches.shape[1] ** 2
        return features[:, 0] if has_class_token else patches.mean(dim=(1, 2)), patches


def image_model(name: str) -> type[Pretrained]:
    is_hubs = ("/" in name and not name.startswith("timm/")) or Path(name, "config.json").is_file()
    return HubImages if is_hubs else TimmImages


def _as_map(features: torch.Tensor) -> torch.Tensor:
    """From channels-first maps, or from tokens that end with a square of patches."""
    if features.ndim == 4:
        return features.permute(0, 2, 3, 1)
    side = math.isqrt(features.shape[1])
    return features[:, -side * side :].unflatten(1, (side, side))
