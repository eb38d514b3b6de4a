"""Vision-language models. A frame's summary lies in one space with the embeddings of sentences."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import torch

from actionbench.baselines.hub import HubModel, load_from
from actionbench.baselines.video.images import Features, as_map


class ImageText(HubModel):
    """CLIP, or a model with its interface."""

    auto_class = "AutoModel"
    unused_on_frames: tuple[str, ...] = ("text_model.", "text_projection.", "logit_")

    def forward(self, images: torch.Tensor) -> Features:
        is_resized = images.shape[-1] != self.size
        output = self.body.get_image_features(self.normalised(images), interpolate_pos_encoding=is_resized)
        return output.pooler_output, as_map(output.last_hidden_state)

    def embed_text(self, sentences: Sequence[str]) -> torch.Tensor:
        tokens = self._tokenizer(
            [sentence.lower() for sentence in sentences],
            padding=self._padding,
            truncation=True,
            max_length=self.body.config.text_config.max_position_embeddings,
            return_tensors="pt",
        )
        return self.body.get_text_features(tokens["input_ids"].to(self.gain.device)).pooler_output

    @cached_property
    def _tokenizer(self) -> Any:
        return load_from(self.name, "AutoTokenizer")

    @property
    def _padding(self) -> str:
        """SigLIP reads a sentence from the last place of a full line, and CLIP from the sentence's end."""
        return "max_length" if "siglip" in self.body.config.model_type else "longest"


class XClip(ImageText):
    """The mean of its frames' summaries is the library's embedding of the video."""

    reads_clips = True
    unused_on_frames = (*ImageText.unused_on_frames, "prompts_")

    def forward(self, frames: torch.Tensor) -> Features:
        if len(frames) != (count := self.body.config.vision_config.num_frames):
            raise ValueError(f"{self.name} takes {count} frames, not {len(frames)}. Use model.backbone_frames=auto.")
        body, is_resized = self.body, frames.shape[-1] != self.size
        output = body.vision_model(self.normalised(frames), interpolate_pos_encoding=is_resized)
        steps = body.mit(body.visual_projection(output.pooler_output)[None]).last_hidden_state[0]
        return steps, as_map(output.last_hidden_state)
