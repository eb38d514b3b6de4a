"""Classify by how well a clip's embedding matches the words for each class."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file
from scipy.special import softmax
from sklearn.preprocessing import normalize

from actionbench.baselines.recognizer import Data, Inputs, OnEpoch, Recognizer
from actionbench.baselines.video.frozen import FrozenEncoder

FILE = "class_texts.safetensors"
# CLIP and SigLIP both learn to multiply their cosines by about this.
COSINE_SCALE = 100.0
TEMPLATES = (
    "{}",
    "a photo of a person doing the action: {}.",
    "a video of a person performing {}.",
    "a person demonstrates how to {}.",
)


def words(name: str) -> str:
    """`GolfSwing`, `golf_swing` and `03-golf-swing` are all "golf swing"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|[_\-/]", " ", re.sub(r"^\d+[_.\-]+(?=\D)", "", name))
    return " ".join(spaced.lower().split()).rstrip(".")


class ZeroShot(Recognizer):
    """Averages the cosines of every view that has a text encoder, after each class's sentences are averaged.

    Args:
        classes: Their names.
        text_encoders: For each view, the encoder whose summary it starts with, if that reads text.
        descriptions: Sentences for some of the classes, which count as much as the name does.
        templates: Sentences with `{}` in place of a class's name.
    """

    uses_labels = False

    def __init__(
        self,
        classes: Sequence[str],
        text_encoders: Sequence[FrozenEncoder | None],
        descriptions: Mapping[str, Sequence[str]] | None = None,
        templates: Sequence[str] = TEMPLATES,
    ) -> None:
        self.classes, self.descriptions, self.templates = classes, descriptions or {}, templates
        self.encoders = {str(view): encoder for view, encoder in enumerate(text_encoders) if encoder}
        if not self.encoders:
            raise ValueError("None of its backbones reads text, as CLIP, SigLIP and X-CLIP do. Try model=probe.")
        if isinstance(templates, str) or not templates or not all("{}" in str(one) for one in templates):
            raise ValueError("templates is a list of sentences, each with {} in place of the class.")
        self.texts: dict[str, np.ndarray] = {}  # By view: (classes, features).

    def fit(self, data: Data, scratch: Path, on_epoch: OnEpoch) -> None:
        self.read_names()

    def read_names(self) -> None:
        if wordless := [name for name in self.classes if not self.has_words(name)]:
            raise ValueError(f"The class {wordless[0]!r} has no word in its name. Give it one in a descriptions file.")
        self.embed_classes()

    def has_words(self, name: str) -> bool:
        return name in self.descriptions or bool(re.search(r"[^\W\d]{2}", words(name)))

    def embed_classes(self) -> None:
        self.texts = {
            view: np.stack([self._embedded(encoder, name) for name in self.classes])
            for view, encoder in self.encoders.items()
        }

    def predict_proba(self, batches: Iterable[Inputs]) -> np.ndarray:
        return np.vstack([self.probabilities([view.numpy() for view in batch]) for batch in batches])

    def probabilities(self, views: Sequence[np.ndarray]) -> np.ndarray:
        cosines = [normalize(views[int(view)][:, : text.shape[1]]) @ text.T for view, text in self.texts.items()]
        return softmax(COSINE_SCALE * np.mean(cosines, axis=0, dtype=float), axis=1)

    def save(self, folder: Path) -> None:
        save_file(self.texts, folder / FILE)

    def load(self, folder: Path) -> None:
        self.texts = load_file(folder / FILE)

    def _embedded(self, encoder: FrozenEncoder, name: str) -> np.ndarray:
        named = [template.replace("{}", words(name)) for template in self.templates]
        kinds = [sentences for sentences in (named, self.descriptions.get(name)) if sentences]
        mean = np.mean([normalize(encoder.embed_text(sentences)).mean(axis=0) for sentences in kinds], axis=0)
        return mean / np.linalg.norm(mean)
