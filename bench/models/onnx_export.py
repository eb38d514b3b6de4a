"""Write a neural model as ONNX, and keep the file only if onnxruntime agrees with PyTorch."""

import json
import warnings
from collections.abc import Collection
from pathlib import Path

import numpy as np
import torch
from torch import nn

from actionbench.baselines.neural import NeuralRecognizer
from actionbench.baselines.training.recipe import TrainerConfig
from actionbench.bench.models.loading import load_model
from actionbench.bench.models.predictor import SinglePredictor
from actionbench.datamodules.errors import InputError, import_extra
from actionbench.datamodules.files.writing import atomic

TOLERANCE = 1e-4


class _Probabilities(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, views: list[torch.Tensor]) -> torch.Tensor:
        return self.network(*views).softmax(dim=1)


def export_onnx(model_path: Path, output: Path, trust: Collection[str] = ()) -> float:
    """Returns the largest difference in any probability, over batches of other sizes than the traced one."""
    predictor = load_model(model_path, trust, TrainerConfig(accelerator="cpu"))
    saved = predictor.saved
    if not isinstance(predictor, SinglePredictor):
        raise InputError(f"{model_path} is a fusion. Export each model in its members folder.")
    if not isinstance(recognizer := predictor.recognizer, NeuralRecognizer):
        raise InputError(f"{model_path} is no network, and only neural models export to ONNX.")
    import_extra("onnxscript", "onnx")
    runtime = import_extra("onnxruntime", "onnx")
    names = [name for name, view in saved.config["views"].items() if view]
    batch = torch.export.Dim("batch")
    with warnings.catch_warnings(action="ignore"), atomic(output) as draft:
        try:
            program = torch.onnx.export(
                _Probabilities(recognizer.network).eval(),
                (recognizer.examples,),
                input_names=names,
                output_names=["probabilities"],
                dynamic_shapes=([{0: batch} for _ in names],),
                dynamo=True,
                verbose=False,
            )
        except torch.onnx.OnnxExporterError as error:
            cause = str(error.__cause__ or error).strip().splitlines()[0]
            raise InputError(f"PyTorch cannot export this network: {cause}") from error
        assert program is not None
        program.model.metadata_props.update(classes=json.dumps(saved.classes), views=json.dumps(saved.config["views"]))
        draft.write_bytes(program.model_proto.SerializeToString())

        session = runtime.InferenceSession(draft.read_bytes(), providers=["CPUExecutionProvider"])
        gaps = []
        for size in (1, 3):
            inputs = [torch.randn(size, *view.input_shape) for view in predictor.views]
            [exported] = session.run(None, {name: view.numpy() for name, view in zip(names, inputs, strict=True)})
            gaps.append(np.abs(exported - recognizer.predict_proba([inputs])).max())
        if not (gap := float(np.max(gaps))) <= TOLERANCE:
            raise InputError(f"The ONNX model differs from PyTorch by {gap:.2g}, so it was not written.")
    return gap


def is_exported(path: Path) -> bool:
    """Whether `export_onnx` wrote this file."""
    onnx = import_extra("onnx", "onnx")
    try:
        model = onnx.load_model(path, "protobuf", load_external_data=False)
    except Exception:  # Any other kind of file.
        return False
    return {"classes", "views"} <= {entry.key for entry in model.metadata_props}
