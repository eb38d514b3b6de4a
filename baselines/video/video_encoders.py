"""Video transformers without a head. Each maps one clip's frames to features, as an image model maps a batch."""

from typing import Any

import torch

from actionbench.baselines.hub import HubModel
from actionbench.baselines.video.images import Features


class VideoEncoder(HubModel):
    """VideoMAE, TimeSformer or ViViT. The frames of one tubelet share its features."""

    auto_class = "AutoModel"
    new_layers: tuple[str, ...] = ("pooler.",)  # Unused, and absent from classifiers' checkpoints.
    reads_clips = True

    def forward(self, frames: torch.Tensor) -> Features:
        config = self.body.config
        tubelet = getattr(config, "tubelet_size", 1)
        span, patch = (tubelet, config.patch_size) if isinstance(tubelet, int) else tubelet[:2]
        if len(frames) % span:
            raise ValueError(f"{self.name} takes frames in runs of {span}, and {len(frames)} cannot be cut so.")
        steps, side = len(frames) // span, frames.shape[-1] // patch
        patches = self._tokens(self.normalised(frames)[None], side)[0, -steps * side * side :]
        if config.model_type == "timesformer":
            maps = patches.unflatten(0, (side, side, steps)).movedim(2, 0)
        else:
            maps = patches.unflatten(0, (steps, side, side))
        maps = maps.repeat_interleave(span, dim=0)
        return maps.mean(dim=(1, 2)), maps

    def _tokens(self, clip: torch.Tensor, side: int) -> torch.Tensor:
        if (clip.shape[1], clip.shape[-1]) != (count := self.body.config.num_frames, self.size):
            advice = "Use model.backbone_frames=auto model.backbone_size=auto."
            raise ValueError(f"{self.name} takes {count} frames of size {self.size}. {advice}")
        return self.body(clip).last_hidden_state


class VJepa2(VideoEncoder):
    """It takes any even number of frames, at any size."""

    new_layers = ("predictor.",)

    def build(self, num_classes: int) -> Any:
        body = super().build(num_classes)
        del body.predictor  # Only pretraining needs it.
        return body

    def _tokens(self, clip: torch.Tensor, side: int) -> torch.Tensor:
        # The library would place each token as if the frames had the size of pretraining, and so mix space with time.
        trained_side = self.body.config.crop_size // self.body.config.patch_size
        if side > trained_side:
            raise ValueError(f"{self.name} takes frames up to size {self.body.config.crop_size}.")
        encoder, line = self.body.encoder, torch.arange(side, device=clip.device)
        tokens = encoder.embeddings(clip)
        steps = torch.arange(tokens.shape[1] // side**2, device=clip.device)
        places = ((steps[:, None, None] * trained_side + line[:, None]) * trained_side + line).view(1, -1)
        for layer in encoder.layer:
            tokens = layer(tokens, places)[0]
        return encoder.layernorm(tokens)
