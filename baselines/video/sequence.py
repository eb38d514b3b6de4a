"""A backbone that turns a clip into a sequence, under a temporal head that turns that into a vector."""

from collections.abc import Callable

import torch
from torch import nn

from actionbench.baselines.video.motion_layer import MotionLayer


class SequenceClassifier(nn.Module):
    """With a 3D CNN and an LSTM, this is the network of the paper "Basketball technique action recognition
    using 3D convolutional neural networks".

    Args:
        num_classes: How many scores it gives.
        input_shape: The view's shape, channels first.
        backbone: Builds a module with an `out_features` from the channel count.
        head: Builds a module with an `out_features` from the backbone's.
        fc_width: Of the dense layer after the head. With 0, only the class layer follows.
        dropout: The rate before the class layer.
        motion: Begin with a MotionLayer, which needs RGB frames.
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
    """The backbone of a view that is a sequence already: (batch, features, time).

    Args:
        in_channels: The features per step.
        dropout: The rate at which a feature is dropped from all steps.
    """

    def __init__(self, in_channels: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.dropout = nn.Dropout1d(dropout)
        self.out_features = in_channels

    def forward(self, steps: torch.Tensor) -> torch.Tensor:
        return self.dropout(steps).transpose(1, 2)
