"""A backbone that turns a clip into a sequence, under a temporal head that turns that into a vector."""

from collections.abc import Callable

import torch
from torch import nn

from actionbench.baselines.video.motion_layer import MotionLayer


class SequenceClassifier(nn.Module):
    """With a 3D CNN and an LSTM, this is the network of the paper "Basketball technique action recognition
    using 3D convolutional neural networks".

    `backbone` is built from the channel count and `head` from the backbone's width. Each has an `out_features`.
    With `fc_width=0`, only the class projection follows the head.
    """

    def __init__(
        self,
        num_classes: int,
        input_shape: tuple[int, ...],
        backbone: Callable[[int], nn.Module],
        head: Callable[[int], nn.Module],
        fc_width: int = 128,
        dropout: float = 0.3,
        motion: bool = False,
    ) -> None:
        super().__init__()
        self.motion = MotionLayer() if motion else nn.Identity()
        self.backbone = backbone((MotionLayer.output_shape(input_shape) if motion else input_shape)[0])
        self.head = head(int(self.backbone.out_features))  # type: ignore[arg-type]
        width = int(self.head.out_features)  # type: ignore[arg-type]
        hidden = [nn.Linear(width, fc_width), nn.ReLU()] if fc_width else []
        self.classifier = nn.Sequential(*hidden, nn.Dropout(dropout), nn.Linear(fc_width or width, num_classes))

    def forward(self, clips: torch.Tensor) -> torch.Tensor:
        return self.classifier(self.head(self.backbone(self.motion(clips))))


class Steps(nn.Module):
    """The backbone of a view that is a sequence already: (batch, features, time)."""

    def __init__(self, in_channels: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.dropout = nn.Dropout1d(dropout)
        self.out_features = in_channels

    def forward(self, steps: torch.Tensor) -> torch.Tensor:
        return self.dropout(steps).transpose(1, 2)
