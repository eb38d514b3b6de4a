"""Store what the installed release makes of generated data: python -m tests.released.make VERSION.zip

Run it once for each release that changes a stored format. An archive is never made again.
"""

import contextlib
import shutil
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np

import actionbench
from tests.commands import REPOSITORY
from tests.pretrained import save_hub_model
from tests.videos import acted, write_video

COMMON = "protocol.folds=2", "trainer.max_epochs=12", "trainer.batch_size=4", "cache_dir=cache", "threads=1"
CLIPS = "dataset=clips", "dataset.root=clips", "video.frames=4", "video.size=16"
COURT = "dataset=court", "dataset.players=4", "dataset.takes=1", "dataset.classes=[dribble,pass,running_dribble]"
SHOTS = "dataset=court_shots", "dataset.players=4", "dataset.takes=30"
ENCODER = "model.backbone=encoder", "model.backbone_size=32"
SWEEPS = [
    (*CLIPS, "model=cnn3d_lstm", "model.network.backbone.widths=[4,8]", "model.network.head.width=8"),
    (*CLIPS, "model=optical_flow", "robustness=frozen"),
    (*CLIPS, "model=frame_difference", "fold=final"),
    (*CLIPS, "model=motion_forest", "model.estimator.n_estimators=3"),
    (*CLIPS, "model=dinov2_flow", *ENCODER, "fold=final"),
    (*CLIPS, "model=frozen_lstm", *ENCODER, "model.network.head.width=8", "model.lr=0.1"),
    (*CLIPS, "model=videomae", "model.backbone=videomae", "model.lr=0.01"),
    (*CLIPS, "model=finetune", "model.backbone=encoder", "model.lr=0.01", "fold=final"),
    (*COURT, "model=stgcn", "model.network.widths=[8,16]"),
    (*COURT, "model=minirocket", "model.steps.rocket.features=84"),
    (*COURT, "model=imu_cnn", "model.network.widths=[8,8]"),
    (*COURT, "model=imu_svm,imu_naive_bayes_limbs", "model.views.features.copies=1"),
    (*SHOTS, "model=shot_svm"),
]


def make(archive):
    from actionbench.bench.cli import main

    shutil.copytree(REPOSITORY / "examples" / "own_model", ".", dirs_exist_ok=True)
    for action in ("down", "up"):
        for person in range(4):
            # Wide, large and long enough that the window, the resizing and the choice of frames all matter.
            frames = [cv2.resize(frame, (400, 288)) for frame in acted(action, f"{action}{person}", count=40)]
            path = Path("clips", action, f"person{person}", "take.mp4")
            write_video(path, np.stack(frames), codec="libx264", options={"crf": "40"})
    save_hub_model(Path("encoder"), "dinov2")
    save_hub_model(Path("videomae"), "VideoMAE")
    for sweep in SWEEPS:
        actionbench.run(*COMMON, *sweep)
    assert main(["fuse", "stgcn", "imu_cnn", "--name", "fusion"]) == 0

    [simulated] = Path("cache", "court").iterdir()
    for folder, pattern in (("takes", "*/player00_take00.[nc]*"), ("shots", "free_throws/player00_take00[0-2].npy")):
        Path(folder).mkdir()
        for file in simulated.glob(pattern):
            shutil.copy(file, Path(folder, f"{file.parent.name}{file.name}"))
    Path("expected").mkdir()
    for model in [*Path("runs", "records").glob("*-fold0-*"), *Path("runs", "models").iterdir()]:
        files = {"clips": "clips", "court": "takes", "court_shots": "shots"}[model.name.partition("-")[0]]
        actionbench.predict(model, files, trust=["my_models"]).to_csv(f"expected/{model.name}.csv", index=False)
    shutil.copy(Path("runs", "leaderboard.csv"), "expected")

    unneeded = [
        "cache",
        "__pycache__",
        "runs/.work",
        "runs/figures",
        "runs/*.*",
        "runs/**/*-fold1-*/members",
    ]
    unneeded += [f"runs/records/*-fold1-*/{name}" for name in ("weights.pt", "estimator.skops", "upper", "lower")]
    for path in [path for pattern in unneeded for path in Path().glob(pattern)]:
        shutil.rmtree(path, ignore_errors=True) if path.is_dir() else path.unlink(missing_ok=True)
    shutil.make_archive(str(archive.with_suffix("")), "zip")


if __name__ == "__main__":
    archive = Path(sys.argv[1]).absolute()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        make(archive)
