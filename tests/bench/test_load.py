"""`actionbench.load`: one predictor for files and arrays."""

import sys

import numpy as np
import pandas as pd
import pytest

import actionbench
from actionbench.datamodules.video import read_frames
from tests.commands import TINY, Project

UNTOUCHED = """
import os, random, sys
import cv2, numpy as np, threadpoolctl, torch

def state():
    generators = random.getstate(), np.random.get_state()[1].tolist(), np.random.get_state()[2]
    generators += torch.get_rng_state().tolist(),
    pools = {pool["filepath"]: pool["num_threads"] for pool in threadpoolctl.threadpool_info()}
    return *generators, torch.get_num_threads(), cv2.getNumThreads(), [pools[name] for name in POOLS]

torch.set_num_threads(3)
POOLS = [pool["filepath"] for pool in threadpoolctl.threadpool_info()]
sys.addaudithook(lambda event, arguments: event == "ctypes.dlsym" and arguments[1] == "mallopt" and print("mallopt"))
before = state()
import actionbench
actionbench.load(sys.argv[1]).predict(sys.argv[2])
print(*(one == other for one, other in zip(state(), before)))
"""


@pytest.fixture(scope="module")
def court(tmp_path_factory, clips):
    project = Project(tmp_path_factory.mktemp("load") / "project", clips)
    data = "dataset=court", "dataset.players=3", "dataset.takes=1", "protocol.folds=3", "fold=0"
    members = "model.members=[cnn3d_lstm,optical_flow,pose_transformer,imu_svm]"
    project.call("run", *data, *TINY, "model=two_stream", members)
    return project


def in_memory(project, sample_id):
    """A court take's frames, joints and signals."""
    [video] = project.cache.glob(f"court/*/{sample_id}")
    signals = pd.read_csv(video.with_suffix(".csv")).filter(regex="_[ag][xyz]$").to_numpy()
    return video, {"video": read_frames(video), "skeleton": np.load(video.with_suffix(".npy")), "imu": signals}


@pytest.mark.parametrize(
    ("model", "modality", "suffix"),
    [
        ("cnn3d_lstm", "video", ".mp4"),
        ("optical_flow", "video", ".mp4"),
        ("pose_transformer", "skeleton", ".npy"),
        ("imu_svm", "imu", ".csv"),
        ("two_stream", None, None),
    ],
)
def test_a_test_sample_gets_the_probabilities_in_its_record(court, model, modality, suffix):
    predictor, recorded = actionbench.load(*court.records(model=model)), court.predictions(model=model).iloc[0]
    expected = recorded[[f"p_{name}" for name in predictor.classes]].to_numpy(float)
    video, arrays = in_memory(court, recorded["sample_id"])

    rates = {"video": 16, "skeleton": 48, "imu": 48}
    found = predictor.probabilities(arrays[modality] if modality else arrays, rate=rates.get(modality, rates))
    assert found.index.tolist() == predictor.classes and np.allclose(found, expected, atol=1e-4)
    files = video.with_suffix(suffix) if suffix else [video.with_suffix(end) for end in (".mp4", ".npy", ".csv")]
    assert np.allclose(predictor.predict(files).filter(regex="^p_"), expected, atol=1e-4)


def test_signals_at_another_rate_are_resampled(court):
    predictor = actionbench.load(*court.records(model="imu_svm"))
    signals = in_memory(court, court.predictions()["sample_id"][0])[1]["imu"]
    usual, doubled = predictor.probabilities(signals), signals.repeat(2, axis=0)
    assert (predictor.probabilities(doubled, rate=96) - usual).abs().max() < 0.05


@pytest.mark.parametrize(
    ("model", "array", "rate", "message"),
    [
        ("cnn3d_lstm", np.zeros((8, 3, 32, 32), np.uint8), 30, "not uint8 RGB"),
        ("cnn3d_lstm", np.zeros((8, 32, 32, 3)), 30, "not uint8 RGB"),
        ("cnn3d_lstm", np.zeros((8, 32, 32, 3), np.uint8), None, "need their rate"),
        ("cnn3d_lstm", np.zeros((8, 32, 32, 3), np.uint8), 0, "above 0"),
        ("pose_transformer", np.ones((20, 25, 3)), None, "the layout expects"),
        ("imu_svm", np.ones((50, 6)), None, "for arm, leg"),
        ("imu_svm", np.full((50, 12), 0.5), None, "must include gravity"),
        ("two_stream", np.ones((50, 12)), None, "a dict with an array for each"),
    ],
)
def test_an_array_that_the_model_cannot_read_is_refused(court, model, array, rate, message):
    with pytest.raises(actionbench.InputError, match=message):
        actionbench.load(*court.records(model=model)).probabilities(array, rate=rate)


def test_importing_loading_and_predicting_change_no_global_state(court):
    [model], video = court.records(model="cnn3d_lstm"), next(court.cache.glob("court/*/*/*.mp4"))
    assert court.shell("-c", UNTOUCHED, model, video, program=[sys.executable]).split() == ["True"] * 7
