"""Pretrained models of the transformers library that find people in a picture, and their joints."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from actionbench.baselines.hub import load_from
from actionbench.baselines.pretrained import WeightsError
from actionbench.baselines.training.compute_mode import has_native_bf16
from actionbench.baselines.training.recipe import TrainerConfig

VERSION = 1  # Raise it when the detector would find other boxes.
SHORT_EDGE = 480
COCO_JOINTS = 17


class _Loaded:
    def __init__(self, name: str, auto_class: str) -> None:
        self.processor = load_from(name, "AutoImageProcessor")
        model, report = load_from(name, auto_class, output_loading_info=True)
        if missing := sorted(report["missing_keys"]):
            raise WeightsError(f"{name} lacks {len(missing)} of its weights, such as {missing[0]}.")
        self.device = TrainerConfig().device
        self.model = model.to(self.device).eval()

    @torch.inference_mode()
    def run(self, inputs: Any, **more: torch.Tensor) -> Any:
        with torch.autocast(self.device.type, torch.bfloat16, enabled=has_native_bf16(self.device)):
            outputs = self.model(**inputs.to(self.device), **more)
        for key, value in outputs.items():
            outputs[key] = value.float().cpu() if isinstance(value, torch.Tensor) else value
        return outputs


class Detector(_Loaded):
    """Any object detector that knows COCO's `person`."""

    def __init__(self, name: str) -> None:
        super().__init__(name, "AutoModelForObjectDetection")
        if "person" not in self.model.config.id2label.values():
            raise WeightsError(f"{name} has no class named person.")

    def __call__(self, frame: np.ndarray, threshold: float) -> tuple[np.ndarray, np.ndarray]:
        """People and balls, each as rows of left, top, right and bottom, in shares of the frame."""
        # Detectors that take any size default to a far larger one than a player needs.
        any_size = {"size": {"shortest_edge": SHORT_EDGE, "longest_edge": 2 * SHORT_EDGE}}
        options = any_size if self.processor.size.get("shortest_edge") else {}
        outputs = self.run(self.processor(images=frame, return_tensors="pt", **options))
        [found] = self.processor.post_process_object_detection(outputs, threshold=threshold)
        names = np.array([self.model.config.id2label[label] for label in found["labels"].tolist()], object)
        boxes = found["boxes"].numpy().clip(0, 1)
        return boxes[names == "person"], boxes[names == "sports ball"]


class PoseEstimator(_Loaded):
    """A ViTPose model that gives COCO's 17 joints."""

    def __init__(self, name: str) -> None:
        super().__init__(name, "VitPoseForPoseEstimation")
        if self.model.config.num_labels != COCO_JOINTS:
            raise WeightsError(f"{name} gives {self.model.config.num_labels} joints, not COCO's {COCO_JOINTS}.")

    def __call__(self, frame: np.ndarray, boxes: Sequence[np.ndarray]) -> np.ndarray:
        """For boxes of left, top, right and bottom in pixels: (people, 17, 3) of x, y and confidence."""
        sized = [[[left, top, right - left, bottom - top] for left, top, right, bottom in np.array(boxes).tolist()]]
        # Models with several experts are asked for COCO's, which is their first.
        expert = torch.zeros(len(boxes), dtype=torch.long, device=self.device)
        outputs = self.run(self.processor(images=frame, boxes=sized, return_tensors="pt"), dataset_index=expert)
        [people] = self.processor.post_process_pose_estimation(outputs, boxes=sized)
        return np.stack([np.c_[person["keypoints"], person["scores"].clamp(0, 1)] for person in people])
