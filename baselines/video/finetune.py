"""An image model as a trainable backbone: (batch, 3, time, height, width) to (batch, time, features)."""

import torch
from torch import nn

from actionbench.baselines.video.backbones import HoldsBackbone, backbone_type

# timm's residual blocks have one of these.
SHORTCUTS = ("downsample", "shortcut", "has_skip")
SHIFTED_SHARE = 1 / 8


class ImageBackbone(HoldsBackbone, nn.Module):
    """Gives the image model's summary of each frame.

    Args:
        in_channels: The view's channels.
        name: A model of timm or the Hugging Face Hub, or a folder that holds one.
        shift: Show each residual branch some channels of the frames before and after (TSM, Lin et al. 2019).
        pretrained: As in Pretrained.
        weights_file: As in Pretrained.
        mean_std_only: As in Pretrained.
    """

    def __init__(
        self,
        in_channels: int,
        name: str,
        shift: bool = False,
        pretrained: bool = True,
        weights_file: str | None = None,
        mean_std_only: bool = False,
    ) -> None:
        super().__init__()
        self.images = backbone_type(name)(0, name, pretrained, weights_file, mean_std_only)
        if self.images.reads_clips:
            raise ValueError(f"{name} reads whole clips. Fine-tune it with model=last_blocks.")
        self.images.drop(*self.images.unused_on_frames)
        size = self.expects(name).size
        with torch.no_grad():
            self.out_features = self.images.eval()(torch.zeros(1, in_channels, size, size))[0].shape[1]
        self.frames = 1
        if shift:
            for layer in _branch_starts(self.images, name):
                layer.register_forward_pre_hook(self._shift)

    def forward(self, clips: torch.Tensor) -> torch.Tensor:
        self.frames = clips.shape[2]
        return self.images(clips.transpose(1, 2).flatten(0, 1))[0].unflatten(0, (-1, self.frames))

    def _shift(self, layer: nn.Module, inputs: tuple[torch.Tensor]) -> torch.Tensor:
        steps = inputs[0].unflatten(0, (-1, self.frames))
        part = int(steps.shape[2] * SHIFTED_SHARE)
        shifted = torch.zeros_like(steps)
        shifted[:, :-1, :part] = steps[:, 1:, :part]
        shifted[:, 1:, part : 2 * part] = steps[:, :-1, part : 2 * part]
        shifted[:, :, 2 * part :] = steps[:, :, 2 * part :]
        return shifted.flatten(0, 1)


def _branch_starts(network: nn.Module, name: str) -> list[nn.Module]:
    def has_shortcut(module: nn.Module) -> bool:
        return any(getattr(module, attribute, False) is not False for attribute in SHORTCUTS)

    # A stage can have a shortcut's name too, so only the innermost count.
    blocks = [one for one in network.modules() if has_shortcut(one) and sum(map(has_shortcut, one.modules())) == 1]
    starts = [
        next((layer for path, layer in block.named_modules() if _starts_branch(path, layer)), None) for block in blocks
    ]
    if not any(starts):
        raise ValueError(f"Temporal shift needs a CNN with residual blocks, and {name} has none.")
    return [layer for layer in starts if layer]


def _starts_branch(path: str, layer: nn.Module) -> bool:
    return isinstance(layer, nn.Conv2d) and not path.startswith(SHORTCUTS)
