"""Skeletons as a modality."""

from collections.abc import Mapping
from typing import Any

from actionbench.datamodules.base.modality import Modality
from actionbench.datamodules.base.view import View
from actionbench.datamodules.skeleton.layout import read_layout
from actionbench.datamodules.skeleton.previews.key_frame import KeyFrame
from actionbench.datamodules.skeleton.previews.views import PoseAnimation, PoseStrip
from actionbench.datamodules.skeleton.reader import PoseReader, PoseView
from actionbench.datamodules.skeleton.shot_views import ShotView


class Skeleton(Modality):
    name = "skeleton"
    reader_type = PoseReader
    sheet = "skeletons"

    def reader_settings(self, dataset: Mapping[str, Any]) -> dict[str, Any] | None:
        if not dataset.get("layout"):
            return None
        layout = read_layout(dataset["layout"], dimensions=dataset.get("dimensions"), up=dataset.get("up"))
        return super().reader_settings({**dataset, "layout": layout, "is_fps_given": "fps" in dataset})

    def strip(self, reader: PoseReader, typical_seconds: float) -> View:
        return PoseStrip(reader=reader)

    def animation(self, reader: PoseReader) -> View:
        return PoseAnimation(reader=reader)

    def key_frame(self, view: PoseView) -> View | None:
        return KeyFrame(reader=view.reader) if isinstance(view, ShotView) or view.reader.until_release else None
