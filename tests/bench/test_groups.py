"""Nothing that belongs together is ever split."""

import os
import shutil
import unicodedata
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from actionbench.bench.data.groups import named_groups, overlapping
from actionbench.bench.data.splits.protocols import grouped_kfold, holdout, leave_one_group_out
from actionbench.datamodules.catalog import Catalog, Sample, Source
from actionbench.datamodules.video.datasets.clips import group_in_name
from actionbench.datamodules.video.reader import VideoReader
from tests.videos import ACTIONS, acted, write_video

SPELLINGS = ["José {}", "josé{}", "JOSE_{}", "Jose-0{}", "José {}.", unicodedata.normalize("NFD", "José  {}")]
PROTOCOLS = [
    lambda catalog, seed: grouped_kfold(catalog, seed, folds=3, repeats=2),
    lambda catalog, seed: holdout(catalog, seed, val=0.2, test=0.3, repeats=2),
    leave_one_group_out,
]
SEGMENT = st.tuples(
    st.integers(0, 2), st.integers(0, 60), st.integers(1, 8), st.integers(1, 30), st.sampled_from(SPELLINGS)
)


@given(st.lists(SEGMENT, min_size=2, max_size=25), st.sampled_from(["many", "one", "none"]), st.integers(0, 99))
def test_no_overlapping_segments_and_no_two_spellings_are_split(segments, people, seed):
    # Further recordings make sure that there are enough groups to fill the folds.
    segments = [*segments, *((file, 0, 1, 100 + file, SPELLINGS[0]) for file in range(3, 15))]
    samples = [
        Sample(
            id=f"{number:03}",
            label="ab"[number % 2],
            sources={"video": Source(Path(f"copy{number % 2}/{file}.mp4"), start, start + length, content=str(file))},
            group={"many": spelling.format(person), "one": spelling.format(1), "none": ""}[people],
        )
        for number, (file, start, length, person, spelling) in enumerate(segments)
    ]
    catalog = Catalog(named_groups(samples)[0])
    catalog = catalog.joined(overlapping(catalog, {"video": VideoReader()}, by_content=True))

    roles = np.vstack([protocol(catalog, seed).table for protocol in PROTOCOLS])
    for (i, one), (j, other) in combinations(enumerate(segments), 2):
        overlap = one[0] == other[0] and max(one[1], other[1]) < min(one[1] + one[2], other[1] + other[2])
        if overlap or (people == "many" and one[3] == other[3]):
            assert (roles[:, i] == roles[:, j]).all()
    assert len(set(catalog.groups[-12:])) == 12


def test_overlapping_segments_of_one_named_group_stay_in_one_fold(project):
    actions = [ACTIONS[number % 3] for number in range(9)]
    write_video(project.folder / "game.mp4", np.concatenate([acted(a, n, 32) for n, a in enumerate(actions)]))
    rows = [f"game.mp4,{a},ann,{2 * n + at},{2 * n + at + 1}" for n, a in enumerate(actions) for at in (0, 0.5, 1)]
    project.clips = project.write("manifest.csv", "\n".join(["path,label,group,start,end", *rows])).parent
    project.run()

    tested = project.predictions()
    take = tested["sample_id"].str.extract(r"@([\d.]+)-")[0].astype(float) // 2
    assert (tested.groupby(take)["fold"].nunique() == 1).all() and tested["group"].nunique() == 9


def test_folders_that_spell_a_group_differently_are_one_group(project):
    clips = project.own_clips()
    for folder in (clips / "up").iterdir():
        folder.rename(folder.with_name(folder.name.title()))
    project.run()
    assert project.row("frame_difference")["groups"] == 6


def test_a_clip_outside_the_group_folders_is_named_and_the_rest_stay_grouped(project):
    clips = project.own_clips()
    (clips / "up" / "person0" / "0.mp4").rename(clips / "up" / "extra.mp4")
    output = project.run()
    assert "up/extra.mp4" in output and "no known groups" not in output
    assert project.row("frame_difference")["split_by"] == "group"
    assert "1 of the samples are in no group" in (project.runs / "leaderboard.md").read_text()


@pytest.mark.parametrize("folder", ["shoot_ball", "train", "ball", "basket"])
def test_a_published_clip_keeps_its_group_in_any_folder(folder):
    assert group_in_name(Path(folder, "Free_Throws_shoot_ball_f_cm_np1_ri_med_2.avi")) == "Free_Throws"
    assert group_in_name(Path(folder, "v_shooting_07_02.avi")) == "shooting_g07"


def test_accents_are_one_name_however_the_disk_stores_them(project):
    clips = project.own_clips()
    for person, name in enumerate([unicodedata.normalize("NFD", "élan"), os.fsdecode("élan".encode("latin-1"))]):
        (clips / name).mkdir()
        shutil.move(clips / "up" / f"person{person}", clips / name)
    (clips / "up").rename(clips / "élan")
    project.call("check", *project.data)
    project.call("folds", "lists", *project.data)
    project.run()
    project.call("predict", project.records()[0], clips, "--output", "labels.csv")

    assert project.predictions()["label"].value_counts().to_dict() == {"down": 12, "grow": 12, "élan": 12}
    assert pd.read_csv(project.folder / "labels.csv")["path"].nunique() == 36
    assert "readable, 0 broken" in project.call(
        "check", "dataset=clips", "dataset.manifest=lists/fold0/train.csv", "protocol.folds=2"
    )
