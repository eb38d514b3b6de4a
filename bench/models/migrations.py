"""Bring what earlier releases stored up to date. A saved model keeps the inputs that it was trained on."""

from typing import Any

from actionbench.bench.config.nested import updated

# What the classes did before they had these settings.
MODEL_1_SETTINGS: dict[str, dict[str, Any]] = {
    "actionbench.datamodules.video.views.Frames": {"interpolate": False, "crop_first": False, "fps": None},
    "actionbench.datamodules.video.embeddings.Embeddings": {"crop_first": False},
    "actionbench.baselines.video.frozen.FrozenEncoder": {"mean_std_only": True},
    "actionbench.baselines.video.finetune.ImageBackbone": {"mean_std_only": True},
    "actionbench.baselines.video.zoo.HubVideo": {"mean_std_only": True},
}


def model_1_to_2(fields: dict[str, Any]) -> dict[str, Any]:
    """Since version 2, pretrained models get their inputs as their own processors and papers prepare them."""
    return fields | {"config": updated(fields.get("config"), lambda node: MODEL_1_SETTINGS.get(node["_target_"], {}))}
