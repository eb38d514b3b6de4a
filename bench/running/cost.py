"""What one prediction costs."""

import time
from collections.abc import Sequence
from statistics import median

import torch

from actionbench.baselines.recognizer import Recognizer
from actionbench.datamodules.view import View

TIMINGS = 5


def latency_seconds(views: Sequence[View], recognizer: Recognizer) -> float:
    """From one decoded clip to its probabilities, the views included. The first, cold pass is not counted."""
    recordings = [view.blank() for view in views]

    def once() -> float:
        started = time.perf_counter()
        arrays = [view.compute(recording) for view, recording in zip(views, recordings, strict=True)]
        inputs = [view.prepare(torch.tensor(array[None])) for view, array in zip(views, arrays, strict=True)]
        recognizer.predict_proba([inputs])
        return time.perf_counter() - started

    return median([once() for _ in range(1 + TIMINGS)][1:])
