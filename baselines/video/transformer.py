"""A video transformer over tubelets, with attention factorised into space and time (ViViT, Arnab et al. 2021)."""

import torch
from torch import nn


class TubeletTransformer(nn.Module):
    """Tubelets of one moment attend to each other and are averaged. Then the moments attend to each other."""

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
    ) -> None:
        super().__init__()
        channels, *sizes = input_shape
        if any(size % side for size, side in zip(sizes, tubelet, strict=True)):
            raise ValueError(f"Tubelets of {list(tubelet)} do not tile a clip of {sizes} (frames, height, width).")
        moments, rows, columns = (size // side for size, side in zip(sizes, tubelet, strict=True))
        # The second input is the clip less its mean frame: a few hundred clips cannot teach that subtraction.
        self.embed = nn.Sequential(nn.Conv3d(2 * channels, width, tubelet, tubelet), nn.BatchNorm3d(width), nn.GELU())
        self.place = nn.Parameter(0.2 * torch.randn(rows * columns, width))
        self.moment = nn.Parameter(0.2 * torch.randn(moments, width))
        self.spatial = _encoder(width, heads, spatial_layers)
        self.temporal = _encoder(width, heads, temporal_layers)
        self.classifier = nn.Sequential(nn.Dropout(dropout), nn.Linear(width, num_classes))

    def forward(self, clips: torch.Tensor) -> torch.Tensor:
        moving = 4 * (clips - clips.mean(dim=2, keepdim=True))
        tokens = self.embed(torch.cat([clips, moving], dim=1)).flatten(3).permute(0, 2, 3, 1)
        moments = self.spatial(tokens.flatten(0, 1) + self.place).mean(dim=1).unflatten(0, (-1, tokens.shape[1]))
        return self.classifier(self.temporal(moments + self.moment).mean(dim=1))


def _encoder(width: int, heads: int, layers: int) -> nn.Module:
    blocks = [
        nn.TransformerEncoderLayer(width, heads, 2 * width, dropout=0.0, batch_first=True, norm_first=True)
        for _ in range(layers)
    ]
    return nn.Sequential(*blocks, nn.LayerNorm(width))
