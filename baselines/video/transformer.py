"""A video transformer over tubelets, with attention factorised into space and time (ViViT, Arnab et al. 2021)."""

import torch
from torch import nn
from torch.nn import functional

from actionbench.baselines.attention import encoder
from actionbench.baselines.video.motion_layer import MotionLayer


class TubeletTransformer(nn.Module):
    """Tubelets of one moment attend to each other and are averaged. Then the moments attend to each other.

    Args:
        num_classes: How many scores it gives.
        input_shape: (channels, time, height, width).
        tubelet: The frames, height and width of each token. They must tile the clip, after any motion layer.
        width: The features per token.
        heads: How many attention heads there are. It must divide `width`.
        spatial_layers: How many layers attend within a moment.
        temporal_layers: How many attend across moments.
        dropout: The rate before the class layer.
        motion: Begin with a MotionLayer, which needs RGB frames.
    """

    def __init__(
        self,
        num_classes: int,
        input_shape: tuple[int, int, int, int],
        tubelet: tuple[int, int, int] = (2, 8, 8),
        width: int = 64,
        heads: int = 2,
        spatial_layers: int = 2,
        temporal_layers: int = 2,
        dropout: float = 0.1,
        motion: bool = False,
    ) -> None:
        super().__init__()
        self.motion = MotionLayer() if motion else nn.Identity()
        channels, *sizes = MotionLayer.output_shape(input_shape) if motion else input_shape
        if any(size % side for size, side in zip(sizes, tubelet, strict=True)):
            raise ValueError(f"Tubelets of {list(tubelet)} do not tile a clip of {sizes} (frames, height, width).")
        moments, rows, columns = (size // side for size, side in zip(sizes, tubelet, strict=True))
        self.embed = nn.Conv3d(channels, width, tubelet, tubelet, bias=False)
        self.norm = nn.BatchNorm1d(width)
        self.place = nn.Parameter(0.2 * torch.randn(rows * columns, width))
        self.moment = nn.Parameter(0.2 * torch.randn(moments, width))
        self.spatial = encoder(width, heads, spatial_layers)
        self.temporal = encoder(width, heads, temporal_layers)
        self.classifier = nn.Sequential(nn.Dropout(dropout), nn.Linear(width, num_classes))

    def forward(self, clips: torch.Tensor) -> torch.Tensor:
        still, moving = self.embed(self.motion(clips)).flatten(3).permute(0, 2, 3, 1).chunk(2, dim=-1)
        # Half of the features lose their mean over time: a few hundred clips cannot teach that subtraction.
        tokens = torch.cat([still, moving - moving.mean(dim=1, keepdim=True)], dim=-1)
        tokens = functional.gelu(self.norm(tokens.flatten(0, 2))).reshape(tokens.shape)
        moments = self.spatial(tokens.flatten(0, 1) + self.place).mean(dim=1).unflatten(0, (-1, tokens.shape[1]))
        return self.classifier(self.temporal(moments + self.moment).mean(dim=1))
