"""Pretrained image models. Each maps a batch of images to a summary (N, D) and a map of features (N, H, W, D)."""

import inspect
import math
from typing import Any

import torch

from actionbench.baselines.hub import HubModel, hub_commit
from actionbench.baselines.pretrained import Expects, Pretrained, Weights, WeightsError, fetching

Features = tuple[torch.Tensor, torch.Tensor]

HUB_PREFIXES = ("hf-hub:", "hf_hub:")
TIMM_PREFIXES = ("timm/", *HUB_PREFIXES)


class TimmImages(Pretrained):
    @staticmethod
    def expects(name: str) -> Expects:
        settings = _timm_settings(name)
        return Expects(settings.input_size[-1], settings.mean, settings.std)

    @staticmethod
    def revision(name: str) -> str | None:
        repository = _timm_settings(name).hf_hub_id
        return _commit(repository, name) if repository else None

    def build(self, num_classes: int) -> Any:
        body = self._create(pretrained=False)
        classifier = body.pretrained_cfg["classifier"]
        self.new_layers = tuple(f"{name}." for name in ([classifier] if isinstance(classifier, str) else classifier))
        return body

    def download(self) -> Weights:
        # Given a commit, timm reads a cached file without asking the Hub.
        commit = None if self.name.startswith(HUB_PREFIXES) else self.revision(self.name)
        source = {"hf_hub_id": f"{_timm_settings(self.name).hf_hub_id}@{commit}"} if commit else None
        return self._create(pretrained=True, pretrained_cfg_overlay=source).state_dict()

    def forward(self, images: torch.Tensor) -> Features:
        features = self.body.forward_features(self.normalised(images))
        is_last = getattr(self.body, "output_fmt", "") == "NHWC"
        return self.body.forward_head(features, pre_logits=True), features if is_last else as_map(features)

    def _create(self, **options: Any) -> Any:
        import timm

        return timm.create_model(_timm_name(self.name), num_classes=0, **options)


class HubImages(HubModel):
    auto_class = "AutoModel"
    new_layers = ("pooler.",)  # Unused, and absent from classifiers' checkpoints.

    def build(self, num_classes: int) -> Any:
        body = super().build(num_classes)
        if body.config.model_type == "vit_mae" and not self.mean_std_only:
            body.config.mask_ratio = 0.0
        return body

    def forward(self, images: torch.Tensor) -> Features:
        options = {} if self.mean_std_only else self._options(images)
        features = self.body(self.normalised(images), **options).last_hidden_state
        patches = as_map(features)
        has_class_token = features.ndim == 3 and features.shape[1] > patches.shape[1] ** 2
        return features[:, 0] if has_class_token else patches.mean(dim=(1, 2)), patches

    def _options(self, images: torch.Tensor) -> dict[str, Any]:
        config, size, options = self.body.config, images.shape[-1], dict[str, Any]()
        if size != self.size and "interpolate_pos_encoding" in inspect.signature(self.body.forward).parameters:
            options["interpolate_pos_encoding"] = True
        if config.model_type == "vit_mae":
            # It sorts its patches by this noise, also when it masks none.
            order = torch.arange((size // config.patch_size) ** 2, device=images.device)
            options["noise"] = order.expand(images.shape[0], -1)
        return options


def _commit(repository: str, name: str) -> str:
    return hub_commit(repository.partition("@")[0], name.partition("@")[2] or None)


def _timm_name(name: str) -> str:
    plain = name.removeprefix("timm/").partition("@")[0]
    return f"{plain}@{_commit(plain.partition(':')[2], name)}" if name.startswith(HUB_PREFIXES) else plain


def _timm_settings(name: str) -> Any:
    from timm import models  # Slow to import.

    with fetching(name):
        if name.startswith(HUB_PREFIXES):
            stated = models.load_model_config_from_hf(_timm_name(name).partition(":")[2])[0]
            return models.PretrainedCfg(**{key: stated[key] for key in ("input_size", "mean", "std", "hf_hub_id")})
        settings = models.get_pretrained_cfg(_timm_name(name))
    if not settings:
        raise WeightsError(f"timm has no model {name}. A model of the transformers library is named owner/model.")
    return settings


def as_map(features: torch.Tensor) -> torch.Tensor:
    """From channels-first maps, or from tokens that end with a square of patches."""
    if features.ndim == 4:
        return features.permute(0, 2, 3, 1)
    side = math.isqrt(features.shape[1])
    return features[:, -side * side :].unflatten(1, (side, side))
