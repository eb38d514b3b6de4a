import json
import pickle

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier

import actionbench
from actionbench.baselines.classical import ClassicalRecognizer
from tests.videos import acted, write_video


def test_a_final_model_gives_a_long_video_a_timeline(project):
    project.run("fold=final")
    [model] = project.runs.glob("models/*")
    frames = np.concatenate([acted(action, "game") for action in ["up"] * 1 + ["grow"] * 1 + ["down"] * 1])
    write_video(project.folder / "game.mp4", frames)
    project.call("predict", model, "game.mp4", "-o", "timeline.csv")
    timeline = pd.read_csv(project.folder / "timeline.csv")
    assert timeline["start"].tolist() == [0, *timeline["end"][:-1]] and timeline["end"].iloc[-1] == 2.25
    assert [timeline.query("start <= @t < end")["predicted"].item() for t in (0.3, 1.1, 1.9)] == ["up", "grow", "down"]


def test_a_broken_file_does_not_stop_the_others(project):
    project.run("fold=0")
    project.write("empty.mp4", "")
    output = project.call("predict", project.records()[0], "empty.mp4", project.clips / "up/person0/0.mp4", status=1)
    assert "empty.mp4: the file is empty" in output and "person0/0.mp4" in output


def test_a_users_classes_load_only_when_trusted(project):
    project.with_example().run("model=frame_gru", "fold=0")
    command = "predict", project.records()[0], project.clips / "up" / "person0"
    assert "--trust my_models.FrameGru" in project.call(*command, status=2)
    assert "person0/1.mp4" in project.call(*command, "--trust", "my_models")


class Payload:
    def __reduce__(self):
        return open, ("ran", "w")


@pytest.mark.parametrize(
    "network",
    [
        {"_target_": "builtins.open", "file": "ran", "mode": "w"},
        {"_target_": "actionbench.datamodules.files.finding.os.mkdir", "path": "ran"},
        {"_target_": "torch.nn.Identity", "x": "${oc.create:{_target_:os.mkdir,path:ran}}"},
        None,
    ],
)
def test_loading_runs_no_code_from_the_files(project, network):
    project.run("model=frame_difference_net", "fold=0")
    [record] = project.records()
    saved = json.loads((record / "model.json").read_text())
    if network:
        (record / "model.json").write_text(json.dumps(saved | {"config": saved["config"] | {"network": network}}))
    else:
        (record / "weights.pt").write_bytes(pickle.dumps(Payload(), protocol=2))
    project.call("predict", record, project.clips / "up", status=2)
    assert not (project.folder / "ran").exists()


@pytest.mark.parametrize("model", ["cnn3d_lstm", "cnn3d_lstm_motion", "transformer"])
def test_onnx_gives_the_records_probabilities(project, model):
    project.run(f"model={model}", "fold=0", "model.multi_view=false")
    output = project.call("export", project.records()[0], "-o", "model.onnx")
    assert len(output.splitlines()) == 1
    folders = f"results_dir={project.runs}", f"cache_dir={project.cache}"
    data = actionbench.datamodule(*project.sweep(f"model={model}", *folders))
    session = onnxruntime.InferenceSession(project.folder / "model.onnx")
    exported = np.vstack(
        [session.run(None, {"frames": clips.contiguous().numpy()})[0] for [clips] in data.inputs("test")]
    )
    classes = json.loads(session.get_modelmeta().custom_metadata_map["classes"])
    assert np.allclose(exported, project.predictions()[[f"p_{name}" for name in classes]], atol=1e-4)


def test_estimators_do_not_export(project):
    project.run("fold=0")
    assert "only neural models" in project.call("export", project.records()[0], status=2)


def test_a_tree_that_points_outside_itself_is_not_loaded(tmp_path):
    recognizer = ClassicalRecognizer(Pipeline([("estimator", DecisionTreeClassifier().fit([[0], [1]], [0, 1]))]), 2, 0)
    recognizer.pipeline[-1].tree_.children_left[0] = 99
    recognizer.save(tmp_path)
    with pytest.raises(ValueError, match="points outside itself"):
        recognizer.load(tmp_path)
