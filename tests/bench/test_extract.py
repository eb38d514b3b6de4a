import shutil

import numpy as np
import pandas as pd
import pytest

from actionbench.bench.extract.tracking import Sighting, follow, shooter
from actionbench.datamodules.video import read_frames

NO_BALL = np.zeros((0, 4))


def box(x, height=0.4):
    return [x - 0.08, 0.5, x + 0.08, 0.5 + height]


def test_people_who_cross_stay_themselves_through_an_occlusion():
    def seen(step):
        return [box(1.0 - step / 20), *([] if step in (7, 8, 9) else [box(0.2 + step / 20, 0.38)])]

    tracks = follow([Sighting(step / 5, np.array(seen(step)), NO_BALL) for step in range(16)])
    assert np.allclose([track.at(np.array([1.6, 3]))[:, 0] + 0.08 for track in tracks], [[0.6, 0.25], [0.6, 0.95]])


def test_the_shooter_is_the_one_at_the_ball():
    people, ball = np.array([box(0.66, 0.45), box(0.2, 0.3)]), np.array([[0.2, 0.48, 0.23, 0.51]])
    for balls, expected in ((NO_BALL, 0.58), (ball, 0.12)):
        sightings = [Sighting(step / 5, people, balls) for step in range(5)]
        assert shooter(follow(sightings), sightings, 4 / 3).boxes[0][0] == pytest.approx(expected)


def save_pose_model(folder):
    import transformers

    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "out_indices": [1]}
    config = transformers.VitPoseConfig(backbone_config=transformers.VitPoseBackboneConfig(**sizes), num_labels=17)
    model = transformers.VitPoseForPoseEstimation(config)
    model.head.conv.bias.data += 0.8  # Confident, though untrained.
    model.save_pretrained(folder)
    transformers.VitPoseImageProcessor().save_pretrained(folder)


def test_real_footage_becomes_crops_and_poses_that_run_unchanged(project, real_data):
    for label in ("golf", "shoot_ball"):
        (project.folder / "footage" / label).mkdir(parents=True)
        for clip in sorted((real_data / "data/jhmdb_sports" / label).glob("*.avi"))[::20][:2]:
            shutil.copy(clip, project.folder / "footage" / label)
    save_pose_model(project.folder / "pose")
    data = "dataset=jhmdb", "dataset.root=footage"
    assert "holds other files" in project.call("extract", "footage", *data, status=2)
    project.call("extract", "players", *data, "--pose", "pose", "--every", "9", "--annotate", "1")

    manifest = pd.read_csv(project.folder / "players/manifest.csv")
    assert [name.split("/")[1].startswith(group) for name, group in manifest[["id", "group"]].to_numpy()] == [True] * 4
    crop, whole = (
        read_frames(project.folder / "players" / manifest["path"][0]),
        project.folder / "footage" / manifest["id"][0],
    )
    assert (
        crop.shape == (len(read_frames(whole)), 256, 192, 3)
        and len(list(project.folder.glob("players/annotated/*"))) == 1
    )
    assert np.load(project.folder / "players" / manifest["path"][0].replace(".mp4", ".npy")).shape[1:] == (17, 2)
    for dataset, model in (("clips", "frame_difference"), ("poses", "minirocket")):
        project.call("run", f"dataset={dataset}", "dataset.root=players", f"model={model}", "protocol.folds=2")
        assert project.row(model)["groups"] == 4

    again = "extract", "players", *data, "--pose", "none", "--every", "9"
    project.call(*again)
    edited = project.write("players/manifest.csv", "path,label\nmine.mp4,golf\n")
    assert "manifest.csv exists" in project.call(*again, status=2) and "mine" in edited.read_text()
