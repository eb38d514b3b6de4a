"""What one prediction costs."""

from statistics import median

import torch

from actionbench.bench.machine import clock
from actionbench.bench.models.predictor import Predictor, SinglePredictor

TIMINGS = 3
PATIENCE_SECONDS = 1.0


def parameters_and_flops(predictor: SinglePredictor) -> tuple[int | None, int | None]:
    """Of the recognizer and of the views' frozen backbones. Equal views are computed once."""
    parameters, flops = predictor.recognizer.parameter_count(), predictor.recognizer.flops()
    if not (backbones := [backbone for view in dict.fromkeys(predictor.views) if (backbone := view.backbone())]):
        return parameters, flops
    frozen = {backbone.name: backbone.parameters for backbone in backbones}
    return (parameters or 0) + sum(frozen.values()), (flops or 0) + sum(backbone.flops for backbone in backbones)


def latency_seconds(predictor: Predictor) -> float:
    """From one decoded clip to its probabilities, the views included. The first, cold pass is not counted."""

    def once() -> float:
        # Views that read the same recording share their work on it, as they do in a run.
        shared: dict[object, object] = {}
        recordings = [shared.setdefault(view.request, view.blank()) for view in predictor.views]
        started = clock()
        arrays = {view: view.compute(one) for view, one in dict(zip(predictor.views, recordings, strict=True)).items()}
        predictor.outputs([[torch.tensor(arrays[view][None]) for view in predictor.views]])
        return clock() - started

    timings = 1 if once() > PATIENCE_SECONDS else TIMINGS
    return median(once() for _ in range(timings))
