"""Published architectures, and the weights that they start from."""

import hashlib
from abc import ABC, abstractmethod
from collections import Counter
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
class Levels:
    """What is subtracted from values between 0 and 1 and what they are divided by, after any swap to BGR."""

    mean: Sequence[float]
    std: Sequence[float]
    bgr: bool = False


@dataclass(frozen=True)
class Expects:
    """The input that some weights were trained on. Mean and spread are those stated for RGB from 0 to 1."""

    size: int
    mean: Sequence[float]
    std: Sequence[float]
    frames: int | None = None
    fps: float | None = None
    processed: Levels | None = None  # What the model's own processor does, where it has one.


class Pretrained(nn.Module, ABC):
    """Building one loads no weights, so a model that was trained from them no longer needs them.

    The layers named in `new_layers` keep their random start. All others must be in the weights, and nothing else.

    Args:
        num_classes: How many scores it gives.
        name: Which architecture and weights, as the subclass's library names them.
        pretrained: If false, `load` keeps the random start.
        weights_file: A local file to load in place of the published weights.
        mean_std_only: Give inputs the stated mean and spread, and nothing else that the model needs.
    """

    new_layers: tuple[str, ...] = ()
    unused_on_frames: tuple[str, ...] = ()  # Layers that `forward` does not run, such as a text encoder's.
    reads_clips = False  # For a backbone: whether its batch is the frames of one clip, in order.
    gain: torch.Tensor
    offset: torch.Tensor

    def __init__(
        self,
        num_classes: int,
        name: str,
        pretrained: bool = True,
        weights_file: str | None = None,
        mean_std_only: bool = False,
    ) -> None:
        super().__init__()
        self.name, self.pretrained, self.weights_file = name, pretrained, weights_file
        self.mean_std_only = mean_std_only
        expects = self.expects(name)
        self.body = self.build(num_classes)
        levels = expects.processed if expects.processed and not mean_std_only else Levels(expects.mean, expects.std)
        mean, std = torch.tensor(levels.mean), torch.tensor(levels.std)
        self.size, self.bgr = expects.size, levels.bgr
        self.register_buffer("gain", 64 / 255 / std)
        self.register_buffer("offset", (128 / 255 - mean) / std)

    @staticmethod
    @abstractmethod
    def expects(name: str) -> Expects: ...

    @staticmethod
    def revision(name: str) -> str | None:
        """The commit that the weights come from, if they are on the Hugging Face Hub."""
        return None

    @abstractmethod
    def build(self, num_classes: int) -> Any: ...

    @abstractmethod
    def download(self) -> Weights: ...

    def convert(self, weights: Weights) -> Weights:
        """A file's tensors under the names that the network has for them."""
        return weights

    def drop(self, *prefixes: str) -> None:
        """Remove the layers and weights whose names start so. Loading then passes over them."""
        for path, module in list(self.body.named_modules()):
            for name, _ in [*module.named_children(), *module.named_parameters(recurse=False)]:
                if f"{path}.{name}.".lstrip(".").startswith(prefixes):
                    delattr(module, name)
        self.new_layers += prefixes

    def normalised(self, pixels: torch.Tensor) -> torch.Tensor:
        """From the Frames view's levels, which are bytes divided by 64, less 2. Channels are the second axis."""
        shape = (-1, *[1] * (pixels.ndim - 2))
        return (pixels.flip(1) if self.bgr else pixels) * self.gain.view(shape) + self.offset.view(shape)

    def load(self) -> dict[str, str]:
        """Load the weights, and return their digest under the name of their origin."""
        if not self.pretrained:
            return {}
        origin = self.weights_file or (self.name if Path(self.name).is_dir() else self.name.partition("@")[0])
        with fetching(origin):
            if self.weights_file:
                found = self.convert(_read(Path(self.weights_file).expanduser(), set(self.body.state_dict())))
            else:
                found = self.download()
        weights = {key: value for key, value in found.items() if not key.startswith(self.new_layers)}
        expected = {key: value for key, value in self.body.state_dict().items() if not key.startswith(self.new_layers)}
        shapes = [{key: value.shape for key, value in state.items()} for state in (weights, expected)]
        # Older files lack batch norm's step counter.
        unfit = [
            key for key in expected | weights if shapes[0].get(key) != shapes[1].get(key) and "num_batches" not in key
        ]
        if unfit:
            raise WeightsError(
                f"The weights in {origin} do not fit {self.name}: "
                f"{len(unfit)} tensors are missing, extra or of another shape, such as {unfit[0]}."
            )
        self.body.load_state_dict(weights, strict=False)
        digest = hashlib.sha256()
        for tensor in expected.values():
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


def _read(file: Path, names: set[str]) -> Weights:
    saved: Any = load_file(file) if file.suffix == ".safetensors" else torch.load(file, "cpu", weights_only=True)
    weights = next((saved[key] for key in WRAPPERS if key in saved), saved)
    prefix = _prefix(weights, names)
    return {key.removeprefix(prefix): torch.as_tensor(weights[key]) for key in weights if key.startswith(prefix)}


def _prefix(weights: Weights, names: set[str]) -> str:
    """What a wrapper put before the names, such as a LightningModule's `model.` or DataParallel's `module.`."""
    splits = ((key[:at], key[at:]) for key in weights for at in range(len(key)) if not at or key[at - 1] == ".")
    counts = Counter(prefix for prefix, name in splits if name in names)
    best = [prefix for prefix, count in counts.items() if count == max(counts.values())]
    if not best or "" in best:
        return ""
    if len(best) > 1 and counts[best[0]] > len(names) / 2:
        raise ValueError(f"it holds this network several times, under {' and '.join(best)}")
    return best[0]
