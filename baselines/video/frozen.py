"""An image model whose weights stay as they are, for the Embeddings view."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Literal
from weakref import WeakValueDictionary

import numpy as np
import torch

from actionbench.baselines.flops import count_flops
from actionbench.baselines.pretrained import Expects, local_state
from actionbench.baselines.training.backends import full_fp32
from actionbench.baselines.training.compute_mode import has_native_bf16
from actionbench.baselines.video.images import image_model

BATCH = 16
DTYPES = {"bf16": torch.bfloat16, "fp32": torch.float32}


@dataclass(frozen=True)
class FrozenEncoder:
    """Its weights are loaded on first use.

    Attributes:
        name: A model of timm or the Hugging Face Hub, or a folder that holds one.
        weights_file: As in Pretrained.
        precision: `auto` becomes bf16 where the device has that natively, and fp32 elsewhere.
        mean_std_only: As in Pretrained.
        device: Where it encodes.
    """

    name: str
    weights_file: str | None = None
    precision: Literal["auto", "bf16", "fp32"] = "auto"
    mean_std_only: bool = False
    device: str = field(default="cpu", compare=False, repr=False)

    def __post_init__(self) -> None:
        if self.precision == "auto":
            object.__setattr__(self, "precision", "bf16" if has_native_bf16(self._device) else "fp32")
        elif self.precision not in DTYPES:
            raise ValueError(f"precision is auto, bf16 or fp32, not {self.precision!r}")

    @staticmethod
    def expects(name: str) -> Expects:
        return image_model(name).expects(name)

    @staticmethod
    def revision(name: str) -> str | None:
        return image_model(name).revision(name)

    @property
    def weights(self) -> dict[str, str]:
        return self._loaded.weights

    def __call__(self, images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self._loaded.encode(images)

    def cost(self, size: int) -> tuple[int, int]:
        """Its parameters, and its FLOPs for one image of that side."""
        network, flops = self._loaded.network, self._loaded.flops
        if size not in flops:
            flops[size] = count_flops(network, torch.zeros(1, 3, size, size))
        return sum(weight.numel() for weight in network.parameters()), flops[size]

    def __getstate__(self) -> dict[str, object]:
        return asdict(self)

    @property
    def _device(self) -> torch.device:
        """A cluster's login node builds the cache without the GPU that the jobs will have."""
        device = torch.device(self.device)
        return torch.device("cpu") if device.type == "cuda" and not torch.cuda.is_available() else device

    @cached_property
    def _loaded(self) -> "_Loaded":
        key = repr((self, self._device, local_state(self.weights_file or self.name)))
        return _IN_USE.get(key) or _IN_USE.setdefault(key, _Loaded(self, self._device))


class _Loaded:
    def __init__(self, encoder: FrozenEncoder, device: torch.device) -> None:
        self.network = image_model(encoder.name)(0, encoder.name, True, encoder.weights_file, encoder.mean_std_only)
        self.weights = self.network.load()
        self.device, self.dtype = device, DTYPES[encoder.precision]
        self.network.to(self.device, self.dtype).eval()
        self.flops: dict[int, int] = {}  # By the side of an image.

    @torch.inference_mode()
    def encode(self, images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        pixels = torch.from_numpy(images).to(self.device).permute(0, 3, 1, 2)
        with full_fp32:
            outputs = [self.network((part / 64 - 2).to(self.dtype)) for part in pixels.split(BATCH)]
        summaries, maps = (torch.cat(parts).float().cpu().numpy() for parts in zip(*outputs, strict=True))
        return summaries, maps


# The models of a sweep share one copy.
_IN_USE: WeakValueDictionary[str, _Loaded] = WeakValueDictionary()
