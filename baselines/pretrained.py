"""Published architectures, and the weights that they start from."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import nn

Weights = Mapping[str, torch.Tensor]

# Training scripts save the weights under one of these, beside their optimizer's state.
WRAPPERS = ("model_state", "state_dict", "model_state_dict", "model")


class WeightsError(OSError):
    """Pretrained weights cannot be had, or do not fit."""


@dataclass(frozen=True)
class Expects:
    """The input that some weights were trained on. Mean and spread are of RGB from 0 to 1."""

    size: int
    mean: Sequence[float]
    std: Sequence[float]
    frames: int | None = None


class Pretrained(nn.Module, ABC):
    """Building one loads no weights, so a model that was trained from them no longer needs them.

    The layers named in `new_layers` keep their random start. All others must be in the weights, and nothing else.
    """

    new_layers: tuple[str, ...] = ()
    gain: torch.Tensor
    offset: torch.Tensor

    def __init__(self, num_classes: int, name: str, pretrained: bool = True, weights_file: str | None = None) -> None:
        super().__init__()
        self.name, self.pretrained, self.weights_file = name, pretrained, weights_file
        expects = self.expects(name)
        self.body = self.build(num_classes)
        mean, std = torch.tensor(expects.mean), torch.tensor(expects.std)
        self.register_buffer("gain", 64 / 255 / std)
        self.register_buffer("offset", (128 / 255 - mean) / std)

    @staticmethod
    @abstractmethod
    def expects(name: str) -> Expects: ...

    @abstractmethod
    def build(self, num_classes: int) -> Any: ...

    @abstractmethod
    def download(self) -> Weights: ...

    def normalised(self, pixels: torch.Tensor) -> torch.Tensor:
        """From the Frames view's levels, which are bytes divided by 64, less 2. Channels are the second axis."""
        shape = (-1, *[1] * (pixels.ndim - 2))
        return pixels * self.gain.view(shape) + self.offset.view(shape)

    def load(self) -> dict[str, str]:
        """Load the weights, and return their digest under the name of their origin."""
        if not self.pretrained:
            return {}
        origin = self.weights_file or self.name
        with fetching(origin):
            found = _read(Path(self.weights_file).expanduser()) if self.weights_file else self.download()
        weights = {key: value for key, value in found.items() if not key.startswith(self.new_layers)}
        own = {key: value for key, value in self.body.state_dict().items() if not key.startswith(self.new_layers)}
        shapes = [{key: value.shape for key, value in state.items()} for state in (weights, own)]
        # Older files lack batch norm's step counter.
        unfit = [key for key in own | weights if shapes[0].get(key) != shapes[1].get(key) and "num_batches" not in key]
        if unfit:
            raise WeightsError(
                f"The weights in {origin} do not fit {self.name}: "
                f"{len(unfit)} tensors are missing, extra or of another shape, such as {unfit[0]}."
            )
        self.body.load_state_dict(weights, strict=False)
        digest = hashlib.sha256()
        for tensor in own.values():
            digest.update(tensor.contiguous().numpy().data)
        return {Path(origin).name if Path(origin).expanduser().exists() else origin: digest.hexdigest()[:32]}


def load_pretrained(network: nn.Module) -> dict[str, str]:
    """Load every pretrained part."""
    parts = [part for part in network.modules() if isinstance(part, Pretrained)]
    return {origin: digest for part in parts for origin, digest in part.load().items()}


def local_state(origin: str) -> list[tuple[str, int]]:
    """Changes when a local file or folder of weights is replaced under the same name."""
    path = Path(origin).expanduser()
    return [(str(file), file.stat().st_mtime_ns) for file in (path, *sorted(path.glob("*"))) if file.is_file()]


@contextmanager
def fetching(origin: str) -> Iterator[None]:
    try:
        yield
    except WeightsError:
        raise
    except Exception as error:  # Each library has its own for a missing file, a wrong name and no connection.
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise WeightsError(f"Cannot load {origin}: {cause}") from error


def _read(file: Path) -> Weights:
    saved: Any = load_file(file) if file.suffix == ".safetensors" else torch.load(file, "cpu", weights_only=True)
    weights = next((saved[key] for key in WRAPPERS if key in saved), saved)
    # DataParallel puts this before every name.
    return {key.removeprefix("module."): torch.as_tensor(value) for key, value in weights.items()}
