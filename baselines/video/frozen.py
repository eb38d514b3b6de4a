"""An image model whose weights stay as they are, for the Embeddings view."""

from dataclasses import dataclass
from functools import cached_property
from weakref import WeakValueDictionary

import numpy as np
import torch

from actionbench.baselines import arithmetic
from actionbench.baselines.pretrained import Expects, local_state
from actionbench.baselines.video.images import image_model

BATCH = 16


@dataclass(frozen=True)
class FrozenEncoder:
    """It runs on a GPU if there is one, and in bf16 where that is native. Its weights are loaded on first use."""

    name: str
    weights_file: str | None = None

    @staticmethod
    def expects(name: str) -> Expects:
        return image_model(name).expects(name)

    @property
    def weights(self) -> dict[str, str]:
        return self._loaded.weights

    def __call__(self, images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self._loaded.encode(images)

    def __getstate__(self) -> dict[str, object]:
        return {"name": self.name, "weights_file": self.weights_file}

    @cached_property
    def _loaded(self) -> "_Loaded":
        key = repr((self, local_state(self.weights_file or self.name)))
        return _IN_USE.get(key) or _IN_USE.setdefault(key, _Loaded(self))


class _Loaded:
    def __init__(self, encoder: FrozenEncoder) -> None:
        self.network = image_model(encoder.name)(0, encoder.name, True, encoder.weights_file).eval()
        self.weights = self.network.load()
        self.device = arithmetic.best_device()
        self.dtype = torch.bfloat16 if arithmetic.has_native_bf16(self.device) else torch.float32
        self.network.to(self.device, self.dtype)

    @torch.inference_mode()
    def encode(self, images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        pixels = torch.from_numpy(images).to(self.device).permute(0, 3, 1, 2)
        outputs = [self.network((part / 64 - 2).to(self.dtype)) for part in pixels.split(BATCH)]
        summaries, maps = (torch.cat(parts).float().cpu().numpy() for parts in zip(*outputs, strict=True))
        return summaries, maps


# The models of a sweep share one copy.
_IN_USE: WeakValueDictionary[str, _Loaded] = WeakValueDictionary()
