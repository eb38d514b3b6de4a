import shutil

import numpy as np
import pandas as pd
import pytest

from actionbench.datamodules.video.clip import Clip
from actionbench.datamodules.video.corruptions import CORRUPTIONS, Corrupted
from actionbench.datamodules.video.views import Frames
from tests.videos import acted, write_action


@pytest.mark.parametrize("name", CORRUPTIONS)
def test_corruptions_are_seeded_and_grow_with_their_level(name):
    view = Frames(16, 40)

    def change(level, seed):
        clip = Clip(acted("down", "a", 20), np.arange(20) / 16, 1.25, seed)
        return Corrupted(view=view, corruption=name, level=level).compute(clip).astype(int) - view.compute(clip)

    sizes = [np.abs(change(level, 0)).mean() for level in range(1, len(CORRUPTIONS[name][1]) + 1)]
    assert sizes[0] > 0 and sizes == sorted(set(sizes))
    assert np.array_equal(change(1, 0), change(1, 0))
    assert np.array_equal(change(1, 0), change(1, 1)) != (name in ("noise", "occlusion", "dropped_frames", "shuffled"))


def test_robustness_scores_the_trained_folds_without_retraining(project):
    models = "model=optical_flow,frame_difference_net", "trainer.max_epochs=20"
    project.run(*models)
    before = {record: (record / "record.json").read_text() for record in project.records()}
    assert ": accuracy" not in project.run(*models, "robustness=true")
    assert before == {record: (record / "record.json").read_text() for record in project.records()}
    assert "6 of 6 fits are done" in project.run(*models, "robustness=[blur,frozen]")

    scores = pd.read_csv(project.runs / "condition_scores.csv").set_index(["model", "condition", "level"])["accuracy"]
    assert len(scores) == 2 * 23
    for model in ("optical_flow", "frame_difference_net"):
        assert scores[model, "darker", 1] > 0.7 and scores[model, "frozen", 1] == pytest.approx(1 / 3)
    stored = pd.concat(map(pd.read_csv, project.runs.glob("records/*optical_flow*/conditions/noise-2-*.csv")))
    assert scores["optical_flow", "noise", 2] == pytest.approx((stored["label"] == stored["predicted"]).mean())


def test_transfer_maps_labels_and_leaves_out_copies_of_the_training_data(project):
    for label, action in (("rise", "up"), ("fall", "down"), ("other", "grow")):
        for number in range(4):
            write_action(project.folder / "abroad" / label / f"{number}.mp4", action)
    shutil.copy(project.clips / "up/person0/0.mp4", project.folder / "abroad/rise/seen.mp4")
    target = "transfer.dataset=basketball", "transfer.root=abroad"
    assert "shares no class" in project.run(*target, status=2)
    project.write("map.csv", "label,maps_to\nrise,up\nfall,dwn")
    assert "line 3: the maps_to 'dwn' is no class" in project.run(*target, "transfer.label_map=map.csv", status=2)

    project.write("map.csv", "label,maps_to\nrise,up\nfall,down")
    assert "8 samples. 1 copies" in project.run(*target, "transfer.label_map=map.csv")
    [row] = pd.read_csv(project.runs / "condition_scores.csv").itertuples()
    assert (row.kind, row.condition) == ("transfer", "basketball") and row.accuracy > 0.7
    assert "### Transfer" in (project.runs / "leaderboard.md").read_text()
