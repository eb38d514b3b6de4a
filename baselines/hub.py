"""Models of the transformers library, by their name on the Hugging Face Hub or from a folder. No code is downloaded."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any, ClassVar

import numpy as np
import torch

from actionbench.baselines.pretrained import Expects, Levels, Pretrained, Weights, fetching

# The papers' frames per second, by architecture and frame count. The Hub's files do not state them.
FRAME_RATES = {
    ("videomae", 16): 30 / 4,
    ("vivit", 32): 30 / 2,
    ("timesformer", 8): 30 / 32,
    ("timesformer", 16): 30 / 16,
    ("timesformer", 96): 30 / 4,
}


class HubModel(Pretrained):
    """`name` is a folder, `owner/model`, or `owner/model@revision`."""

    auto_class: ClassVar[str]

    @staticmethod
    def expects(name: str) -> Expects:
        config = load_from(name, "AutoConfig")
        processor = load_from(name, "AutoVideoProcessor" if config.model_type == "vjepa2" else "AutoImageProcessor")
        sides = processor.crop_size if getattr(processor, "do_center_crop", False) else processor.size
        size, vision = sides.get("height") or sides.get("shortest_edge"), getattr(config, "vision_config", config)
        frames = getattr(vision, "num_frames", None) or getattr(vision, "frames_per_clip", None)
        # Something-Something's models see frames that are spread over the clip, however long it is.
        fps = None if "ssv2" in name.lower() else FRAME_RATES.get((config.model_type, frames or 0))
        return Expects(size, processor.image_mean, processor.image_std, frames, fps, _measure(processor, size))

    @staticmethod
    def revision(name: str) -> str | None:
        return None if Path(name).is_dir() else hub_commit(*name.split("@", 1))

    def build(self, num_classes: int) -> Any:
        config = load_from(self.name, "AutoConfig", num_labels=num_classes)
        with quiet_transformers() as transformers:
            return getattr(transformers, self.auto_class).from_config(config, dtype=torch.float32)

    def download(self) -> Weights:
        return _loaded(*load_from(self.name, self.auto_class, output_loading_info=True))

    def convert(self, weights: Weights) -> Weights:
        """The library renames the tensors of published files as it loads them."""
        with quiet_transformers():
            model, report = type(self.body).from_pretrained(
                None,
                config=self.body.config,
                state_dict=weights,
                output_loading_info=True,
                ignore_mismatched_sizes=True,
            )
        # Another task's head is left out, but further layers mean that this is another architecture.
        parts = tuple(f"{name}." for name, _ in model.named_children())
        extra = {key: torch.empty(0) for key in report["unexpected_keys"] if key.startswith(parts)}
        return {**_loaded(model, report), **extra}


def hub_commit(repository: str, revision: str | None = None) -> str:
    """The commit that a branch had when it was first downloaded."""
    from huggingface_hub import resolve_revision

    with fetching(repository):
        return _cache_first(resolve_revision, repository, revision=revision).resolved


def load_from(name: str, auto_class: str, **options: object) -> Any:
    """A config, processor or model of the transformers library."""
    commit = HubModel.revision(name)
    source = name.partition("@")[0] if commit else name
    with fetching(name), quiet_transformers() as transformers:
        load = getattr(transformers, auto_class).from_pretrained
        return _cache_first(load, source, revision=commit or "main", trust_remote_code=False, **options)


def _cache_first(load: Callable[..., Any], name: str, **options: object) -> Any:
    """Without a network, the Hub's client would retry for half a minute before it used what it has."""
    from huggingface_hub.errors import RevisionResolutionError

    try:
        return load(name, local_files_only=True, **options)
    except OSError, RevisionResolutionError:
        return load(name, **options)


def _loaded(model: Any, report: dict[str, Any]) -> Weights:
    """The library gives a random start to a tensor that is missing or of another shape."""
    random = {*report["missing_keys"], *(key for key, *_ in report["mismatched_keys"])}
    return {key: value for key, value in model.state_dict().items() if key not in random}


def _measure(processor: Any, size: int) -> Levels:
    """Processors also rescale, shift, skip their normalisation or swap channels, each by settings of its own."""

    def level(*colour: int) -> np.ndarray:
        output = processor([np.full((size, size, 3), colour, np.uint8)], return_tensors="pt")
        pixels = output[processor.model_input_names[0]]
        return pixels[..., pixels.shape[-2] // 2, pixels.shape[-1] // 2].flatten().double().numpy()

    black, white, red = level(0, 0, 0), level(255, 255, 255), level(255, 0, 0)
    std = 1 / (white - black)
    return Levels((-black * std).tolist(), std.tolist(), bgr=bool((red - black).argmax() == 2))


@contextmanager
def quiet_transformers() -> Iterator[ModuleType]:
    """The library, without its notices and progress bars for as long as this lasts."""
    import transformers  # Slow to import.

    logging = transformers.logging
    verbosity, shows_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield transformers
    finally:
        logging.set_verbosity(verbosity)
        if shows_bars:
            logging.enable_progress_bar()
