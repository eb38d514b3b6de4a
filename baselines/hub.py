"""Models of the transformers library, by their name on the Hugging Face Hub or from a folder. No code is downloaded."""

from types import ModuleType
from typing import Any, ClassVar

import torch

from actionbench.baselines.pretrained import Expects, Pretrained, Weights, fetching


class HubModel(Pretrained):
    auto_class: ClassVar[str]

    @staticmethod
    def expects(name: str) -> Expects:
        with fetching(name):
            processor = quiet_transformers().AutoImageProcessor.from_pretrained(name, trust_remote_code=False)
        sides = processor.crop_size if getattr(processor, "do_center_crop", False) else processor.size
        size = sides.get("height") or sides.get("shortest_edge")
        return Expects(size, processor.image_mean, processor.image_std, getattr(_config(name), "num_frames", None))

    def build(self, num_classes: int) -> Any:
        config = _config(self.name, num_labels=num_classes)
        return getattr(quiet_transformers(), self.auto_class).from_config(config, dtype=torch.float32)

    def download(self) -> Weights:
        model, report = getattr(quiet_transformers(), self.auto_class).from_pretrained(
            self.name, output_loading_info=True, trust_remote_code=False
        )
        # The library gives a missing tensor a random start.
        return {key: value for key, value in model.state_dict().items() if key not in report["missing_keys"]}


def _config(name: str, **changes: object) -> Any:
    with fetching(name):
        return quiet_transformers().AutoConfig.from_pretrained(name, trust_remote_code=False, **changes)


def quiet_transformers() -> ModuleType:
    import transformers  # Slow to import.

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return transformers
