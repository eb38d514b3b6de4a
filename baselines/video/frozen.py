"""An image or video model whose weights stay as they are, for the Embeddings view."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Literal
from weakref import WeakValueDictionary

import numpy as np
import torch

from actionbench.baselines.flops import count_flops_by_shape
from actionbench.baselines.pretrained import Pretrained, local_state
from actionbench.baselines.training.backends import full_fp32
from actionbench.baselines.training.compute_mode import has_native_bf16
from actionbench.baselines.video.backbones import HoldsBackbone, backbone_type
from actionbench.baselines.video.image_text import ImageText

BATCH = 16
DTYPES = {"bf16": torch.bfloat16, "fp32": torch.float32}


@dataclass(frozen=True)
class FrozenEncoder(HoldsBackbone):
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

    @property
    def weights(self) -> dict[str, str]:
        return self._loaded.weights

    def __call__(self, images: np.ndarray) -> tuple[np.ndarray, ...]:
        return self._loaded.encode(images)

    @property
    def reads_clips(self) -> bool:
        return self._loaded.network.reads_clips

    @property
    def reads_text(self) -> bool:
        return isinstance(self._loaded.network, ImageText)

    def embed_text(self, sentences: Sequence[str]) -> np.ndarray:
        """In the space of the summaries."""
        return self._loaded.embed_text(tuple(sentences))

    def cost(self, frames: int, size: int) -> tuple[int, int]:
        """Its parameters, and its FLOPs for that many frames of that side."""
        network = self._loaded.network
        used = [one for name, one in network.body.named_parameters() if not name.startswith(network.unused_on_frames)]
        return sum(map(torch.numel, used)), count_flops_by_shape(network, (frames, 3, size, size))

    def shorten(self, network: Pretrained) -> None:
        """A subclass may leave out a part of the network, once its weights are loaded."""

    def __getstate__(self) -> dict[str, object]:
        return asdict(self)

    @property
    def _device(self) -> torch.device:
        """A cluster's login node builds the cache without the GPU that the jobs will have."""
        device = torch.device(self.device)
        return torch.device("cpu") if device.type == "cuda" and not torch.cuda.is_available() else device

    @cached_property
    def _loaded(self) -> _Loaded:
        key = repr((self, self._device, local_state(self.weights_file or self.name)))
        return _IN_USE.get(key) or _IN_USE.setdefault(key, _Loaded(self, self._device))


class _Loaded:
    def __init__(self, encoder: FrozenEncoder, device: torch.device) -> None:
        self.network = backbone_type(encoder.name)(0, encoder.name, True, encoder.weights_file, encoder.mean_std_only)
        self.weights = self.network.load()
        encoder.shorten(self.network)
        self.device, self.dtype = device, DTYPES[encoder.precision]
        self.network.to(self.device, self.dtype).eval()
        self.texts: dict[tuple[str, ...], np.ndarray] = {}  # Every fold asks for the same.

    @torch.inference_mode()
    def encode(self, images: np.ndarray) -> tuple[np.ndarray, ...]:
        pixels = torch.from_numpy(images).to(self.device).permute(0, 3, 1, 2)
        with full_fp32:
            batches = [pixels] if self.network.reads_clips else pixels.split(BATCH)
            outputs = [self.network((part / 64 - 2).to(self.dtype)) for part in batches]
        return tuple(torch.cat(parts).float().cpu().numpy() for parts in zip(*outputs, strict=True))

    @torch.inference_mode()
    def embed_text(self, sentences: tuple[str, ...]) -> np.ndarray:
        assert isinstance(self.network, ImageText)
        if sentences not in self.texts:
            with full_fp32:
                self.texts[sentences] = self.network.embed_text(sentences).float().cpu().numpy()
        return self.texts[sentences]


# The models of a sweep share one copy.
_IN_USE: WeakValueDictionary[str, _Loaded] = WeakValueDictionary()
