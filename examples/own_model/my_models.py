"""Two models and a dataset of your own. From this folder: actionbench run model=frame_gru,motion_forest"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import nn

from actionbench.datamodules.catalog import Sample, Source
from actionbench.datamodules.video.clip import Clip, VideoView


class FrameGru(nn.Module):
    """A network maps a batch of its view, here (batch, channels, time, height, width), to class scores."""

    def __init__(self, num_classes: int, input_shape: tuple[int, ...], width: int, recurrent: bool) -> None:
        super().__init__()
        self.encoder = nn.Sequential(
            nn.Conv2d(input_shape[0], 16, 5, stride=2, padding=2),
            nn.ReLU(),
            nn.AdaptiveMaxPool2d(4),
            nn.Flatten(),
            nn.Linear(16 * 4 * 4, width),
            nn.BatchNorm1d(width),
        )
        self.gru = nn.GRU(width, width, batch_first=True) if recurrent else None
        self.classifier = nn.Linear(width, num_classes)

    def forward(self, clips: torch.Tensor) -> torch.Tensor:
        steps = self.encoder(clips.transpose(1, 2).flatten(0, 1)).unflatten(0, (-1, clips.shape[2]))
        if self.gru:
            steps = self.gru(steps)[0]
        return self.classifier(steps.mean(dim=1))


@dataclass(frozen=True)
class MotionByHeight(VideoView):
    """A view is one array per clip, of a fixed shape. It is computed once and cached."""

    bands: int = 6

    def compute(self, clip: Clip) -> np.ndarray:
        change = np.abs(np.diff(clip.frames.astype(np.float32), axis=0))
        energy = np.stack([band.mean(axis=(1, 2, 3)) for band in np.array_split(change, self.bands, axis=1)])
        return energy / (energy.mean() + 1e-6)


def list_drills(root: Path) -> list[Sample]:
    """A dataset lists its samples. These files are named <player>-<action>-<take>.mp4."""
    samples = []
    for path in sorted(root.glob("*.mp4")):
        player, action, _ = path.stem.split("-")
        samples.append(Sample(id=path.stem, label=action, sources={"video": Source(path)}, group=player))
    return samples
