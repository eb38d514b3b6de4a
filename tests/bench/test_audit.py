import shutil

import cv2
import numpy as np
import pandas as pd
import torch
from torch.overrides import TorchFunctionMode

from actionbench.datamodules.video import read_frames
from actionbench.datamodules.video.datasets.hmdb import source_and_class
from actionbench.datamodules.video.neighbours import nearest_pairs
from tests.videos import ACTIONS, acted, write_video

KINDS = ("reencoded", "mirrored", "recropped", "all")


def plant_copy(original, path, kind, rng):
    frames = read_frames(original)
    if kind in ("recropped", "all"):
        height, width = (rng.uniform(0.7, 0.92, 2) * frames.shape[1:3]).astype(int) // 2 * 2
        top, left = rng.integers(np.array(frames.shape[1:3]) - (height, width) + 1)
        frames = frames[:, top : top + height, left : left + width]
    if kind in ("mirrored", "all"):
        frames = frames[:, :, ::-1]
    if kind in ("reencoded", "all"):
        frames = [cv2.resize(frame, (160, 120), interpolation=cv2.INTER_AREA) for frame in frames]
    write_video(path, np.ascontiguousarray(frames), 25, "libx264", {"crf": "28", "preset": "veryfast"})


def duplicates(project, dataset="clips"):
    table = pd.read_csv(project.runs / "check" / dataset / "duplicates.csv")
    return set(map(frozenset, zip(table["sample_id"], table["duplicate_id"], strict=True)))


def test_check_reports_the_data_and_its_faults(project):
    clips = project.own_clips()
    shutil.copy(clips / "up/person0/0.mp4", clips / "up/person1/exact.mp4")
    (clips / "up/person2/empty.mp4").touch()
    output = " ".join(project.call("check", *project.data, "protocol.folds=3", status=1).split())
    for fact in (
        "37 readable, 1 broken",
        "Grouping 5 groups",
        "0.75 to 0.75",
        "empty.mp4: the file is empty",
        "Folds of kfold",
    ):
        assert fact in output
    assert "up/person0/0.mp4 up/person1/exact.mp4 exact no yes" in output
    assert cv2.imread(str(project.runs / "check/clips/contact_sheet.png")).std() > 30


def test_near_copies_share_a_fold_and_actions_before_one_camera_do_not(project):
    clips, rng = project.own_clips(), np.random.default_rng(0)
    for action in ACTIONS:
        write_video(clips / action / f"{action}er" / "fixed.mp4", acted(action, "one camera"))
    planted = {}
    for number, kind in enumerate(KINDS):
        planted[f"grow/person{number}/0.mp4"] = copy = f"grow/stranger{number}/{kind}.mp4"
        plant_copy(clips / f"grow/person{number}/0.mp4", clips / copy, kind, rng)
    project.call("check", *project.data)
    assert duplicates(project) == set(map(frozenset, planted.items()))
    project.run()
    fold = project.predictions().set_index("sample_id")["fold"]
    assert all(fold[original] == fold[copy] for original, copy in planted.items())


def test_copies_planted_in_real_clips_are_found(project, real_data, record_property):
    originals, rng = real_data / "data" / "jhmdb_sports", np.random.default_rng(1)
    names = sorted(path.relative_to(originals).as_posix() for path in originals.rglob("*.avi"))
    for name in names:
        (project.folder / "clips" / name).parent.mkdir(parents=True, exist_ok=True)
        (project.folder / "clips" / name).symlink_to(originals / name)
    planted = {
        name: f"{name.split('/')[0]}/copy{i}.mp4" for i, name in enumerate(rng.permutation(names)[:100].tolist())
    }
    for number, (name, copy) in enumerate(planted.items()):
        plant_copy(originals / name, project.folder / "clips" / copy, KINDS[number % 4], rng)
    project.call("check", "dataset=clips", "dataset.root=clips")

    found = duplicates(project)
    record_property("found", len(found & set(map(frozenset, planted.items()))))
    assert len(found & set(map(frozenset, planted.items()))) >= 95
    origin = {copy: name for name, copy in planted.items()}
    sources = [{source_and_class(originals / origin.get(name, name))[0] for name in pair} for pair in found]
    assert all(len(pair) == 1 for pair in sources)


def test_the_real_pairs_in_basketball_clips_are_found(project, real_data):
    project.call("check", "dataset=basketball", f"dataset.root={real_data / 'data' / 'basketball_clips'}")
    found = duplicates(project, "basketball")
    assert {
        frozenset(f"{c}/{c}_{n}.mp4" for n in pair) for c, *pair in (("nothing", 3, 56), ("dribbling", 54, 55))
    } < found
    assert len(found) < 20


class LargestTensor(TorchFunctionMode):
    size = 0

    def __torch_function__(self, function, types, args=(), kwargs=None):
        result = function(*args, **(kwargs or {}))
        self.size = max(self.size, result.numel() if isinstance(result, torch.Tensor) else 0)
        return result


def test_the_search_over_100_000_samples_holds_no_all_pairs_matrix():
    rng = np.random.default_rng(0)
    vectors = rng.standard_normal((100_000, 16), np.float32)
    vectors[-1000:] = vectors[:1000] + 0.05 * rng.standard_normal((1000, 16), np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    with LargestTensor() as largest:
        pairs = nearest_pairs(vectors, 4)
    assert largest.size < 100_000**2 / 1000
    assert sum((i, 99_000 + i) in pairs for i in range(1000)) >= 990
