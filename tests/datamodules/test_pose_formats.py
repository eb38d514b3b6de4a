"""The files that pose estimators write, and that people save from them."""

import pickle
import re
from collections import OrderedDict
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from actionbench.bench.data.dataset import read_dataset
from actionbench.bench.data.readers import described
from actionbench.datamodules.catalog import Source
from actionbench.datamodules.errors import InputError
from actionbench.datamodules.skeleton.formats import clock
from actionbench.datamodules.skeleton.layout import read_layout
from actionbench.datamodules.skeleton.reader import PoseReader
from tests import pose_files as files
from tests.datamodules.test_bodies import are_same_people
from tests.datamodules.test_pose_limits import refused
from tests.datamodules.test_skeletons import Payload, listed, read, written
from tests.poses import acted, takes

COCO, MEDIAPIPE = PoseReader(read_layout("coco17")), PoseReader(read_layout("mediapipe33"))
NAMES = list(COCO.layout.joints)


def clip_of(layout="coco17", people=1, action="wave", seed=0, frames=12):
    """In pixels. Nobody is found in frames 4 and 5, and one joint has no confidence."""
    joints = np.stack([100 * acted(action, seed + n, layout, frames) + 400 * n for n in range(people)])
    scores = np.random.default_rng(seed).uniform(0.3, 1, (*joints.shape[:3], 1))
    clip = np.concatenate([joints, scores], axis=-1).astype(np.float32)
    clip[:, 4:6], clip[0, 7, 3, -1] = np.nan, 0
    return clip


def expected(clip, reader):
    return reader.layout.upright(np.where(clip[..., -1:] > 0, clip[..., :-1], np.nan))


def only(folder, reader=COCO):
    [path] = reader.find(folder)
    return read(reader, Source(path))[0]


def settled(folder, *overrides):
    """The poses of a lone clip, once the overrides that its refusal offers have been tried."""
    [cause] = read_dataset(listed(folder, "dataset=poses", *overrides), []).broken.values()
    offered = re.findall(r"dataset\.\w+=\S*\w", cause)
    datasets = {override: listed(folder, "dataset=poses", *overrides, override) for override in offered}
    return {
        override: read(d.readers["skeleton"], *d.catalog.sources("skeleton"))[0] for override, d in datasets.items()
    }


@pytest.mark.parametrize("write", files.WRITERS, ids=lambda write: write.__name__)
def test_every_format_gives_the_same_poses(tmp_path, write):
    for layout in ["coco17"] + ["mediapipe33"] * (write not in files.IN_TWO_DIMENSIONS):
        for people in (1,) if write in files.OF_ONE_PERSON else (1, 2):
            reader, clip = PoseReader(read_layout(layout), people=2), clip_of(layout, people)
            (folder := tmp_path / f"{layout}_{people}").mkdir()
            write(folder / "7", clip, list(reader.layout.joints))
            poses = only(folder, reader)
            assert poses.fps == 30 and are_same_people(poses.joints, expected(clip, reader)), (layout, people)


def test_every_format_gives_the_same_catalog_folds_scores_and_predictions(project):
    clips = {
        f"{label}/{person}/{label}_{person}_{take}": clip_of(action=label, seed=seed)
        for label, person, take, seed in takes(4, 4)
    }
    for (name, clip), write in zip(clips.items(), [*files.WRITERS, files.npy], strict=True):
        for folder, writer in ("arrays", files.npy), ("mixed", write):
            (path := project.folder / folder / name).parent.mkdir(parents=True, exist_ok=True)
            writer(path, clip, NAMES)
    labels = [name.partition("/")[0] for name in clips]
    files.stgcn(project.folder / "bundle", "all", list(clips.values()), list(clips), labels)

    tables = []
    for root in "arrays", "mixed", "bundle":
        data = "dataset=poses", f"dataset.root={root}", r"dataset.group_pattern=p\d", f"results_dir={root}_runs"
        project.call("run", *data, "model=gcn_gru", "trainer.max_epochs=1", "protocol.folds=2", "protocol.refit=false")
        table = project.predictions(f"{root}_runs")
        tables.append(
            table.assign(sample_id=table["sample_id"].str.partition(".")[0]).set_index("sample_id").sort_index()
        )
    assert len(tables[0]) == 32 and tables[0]["p_wave"].nunique() > 16
    for table in tables[1:]:
        pd.testing.assert_frame_equal(table, tables[0])

    output = project.folder / "labels.csv"
    project.call("predict", project.records("arrays_runs")[0], "arrays", "mixed", "bundle", "--output", output)
    found = pd.read_csv(output)
    by_clip = found.groupby(found["path"].str.extract(r"(\w+_p\d_\d)")[0])["p_wave"]
    assert (by_clip.size() == 3).all() and len(by_clip) == 32 and (by_clip.max() - by_clip.min()).max() < 1e-6


@given(
    st.sampled_from([10, 24, 25, 30, 50, 60, 120]),
    st.sets(st.integers(3, 40), max_size=8),
    st.sampled_from([("time", 1), ("t", 1e3), ("timestamp_ms", 1e3), ("Time (s)", 1), ("timestamp", 1e6)]),
    st.sampled_from([0, 1_700_000_000]),
    st.booleans(),
)
def test_times_give_the_rate_and_the_gaps(fps, dropped, column, start, has_numbers):
    frames, (name, scale) = np.setdiff1d(range(42), list(dropped)), column
    numbers = frames.astype(float) if has_numbers else None
    seconds = clock.seconds_of(name, (np.floor(1000 * frames / fps) / 1000 + start) * scale, numbers)
    found = clock.clock_of(numbers, seconds, len(frames))
    assert found.fps == fps and found.frames.tolist() == frames.tolist()


def test_a_webcam_that_slows_down_keeps_its_times():
    seconds = np.cumsum([0, *[1 / 30] * 100, *[1 / 20] * 100])
    found = clock.clock_of(np.arange(201.0), seconds, 201)
    assert np.abs(found.frames / found.fps - seconds).max() < 0.02 and (np.diff(found.frames) > 0).all()


@settings(max_examples=15)
@given(
    st.permutations(range(52)),
    st.sampled_from(",;\t"),
    st.sampled_from(["{name}_{axis}", "{axis} {name}", "{a}{m}", "kp{n}.{a}"]),
)
def test_a_tables_columns_may_come_in_any_order_and_spelling(tmp_path_factory, order, separator, heading):
    clip, folder = clip_of(), tmp_path_factory.mktemp("table")
    table = files.wide_rows(clip, NAMES, heading).assign(Frame=range(12)).iloc[::-1, order]
    text = table.to_csv(index=False, sep=separator, decimal="," if separator == ";" else ".", lineterminator="\r\n")
    written(folder / "a.csv", f"\ufeffPoses as x, y and score\r\n\r\n{text}\r\n")
    assert are_same_people(only(folder).joints, expected(clip, COCO))


def test_a_stated_rate_times_the_segments_and_a_contradiction_is_refused(tmp_path):
    clip = clip_of(frames=50)
    frames = [files.points(people[0][1]) if people else None for people in files.sightings(clip)]
    files.as_json(tmp_path / "a", {"fps": 25, "frames": frames})
    np.savez(tmp_path / "b.npz", landmarks=clip, fps=25)
    files.wide_rows(clip, NAMES).assign(t=[f"0:00:{n / 25:05.2f}" for n in range(50)]).to_csv(tmp_path / "c.csv")
    (tmp_path / "d.pkl").write_bytes(pickle.dumps(files.annotation(clip) | {"fps": 25.0}))
    written(
        tmp_path / "manifest.csv",
        "path,label,start,end\n" + "".join(f"{n},a,1,2\n" for n in ("a.json", "b.npz", "c.csv", "d.pkl")),
    )
    for overrides in [], ["dataset.fps=25"]:
        found = listed(tmp_path, "dataset=poses", *overrides)
        for source in found.catalog.sources("skeleton"):
            [poses] = read(found.readers["skeleton"], source)
            assert poses.duration == 1 and are_same_people(poses.joints, expected(clip[:, 25:], COCO))
    with pytest.raises(InputError, match=r"a\.json states 25 frames a second, against dataset\.fps=30"):
        listed(tmp_path, "dataset=poses", "dataset.fps=30")


def test_the_new_settings_rename_no_cache_entry_or_record(tmp_path):
    written(tmp_path / "wave" / "a.npy", "")
    for overrides in [], ["dataset.fps=30"]:
        readers = listed(tmp_path, "dataset=poses", *overrides).readers
        stored = described(readers, frozenset(["skeleton"]))["skeleton"]
        assert readers["skeleton"].key == "32e26ed5e25fc87933dadf6e81d1d7e1" and stored["fps"] == 30
        assert [name for name, value in stored.items() if value is not None] == [
            "layout",
            "fps",
            "people",
            "until_release",
        ]


@pytest.mark.parametrize("scores", [3.4, np.linspace(0.1, 6, 17)])
def test_raw_scores_are_confidences(tmp_path, scores):
    clip = clip_of()
    clip[..., 2] = np.sign(clip[..., 2]) * scores
    np.save(tmp_path / "a.npy", clip)
    assert are_same_people(only(tmp_path).joints, expected(clip, COCO))


def test_an_unclear_last_column_is_settled_by_the_overrides_that_are_offered(tmp_path):
    (tmp_path / "wave").mkdir()
    clip = clip_of() * np.float32([0.01, 0.01, 4])  # Metres.
    np.save(tmp_path / "wave" / "a.npy", clip)
    ways = settled(tmp_path)
    assert are_same_people(ways["dataset.last_column=confidence"].joints, expected(clip, COCO))
    assert are_same_people(ways["dataset.dimensions=3"].joints, clip * np.float32([1, -1, -1]))

    clip = clip_of("mediapipe33")[..., [0, 1, 3]] * np.float32([1, 1, 0.2]) + np.float32([0, 0, 0.79])
    np.save(tmp_path / "wave" / "a.npy", clip)
    ways = settled(tmp_path, "dataset.layout=mediapipe33")
    assert are_same_people(ways["dataset.dimensions=2"].joints, clip[..., :2] * np.float32([1, -1]))
    assert are_same_people(ways["dataset.last_column=z"].joints, clip * np.float32([1, -1, -1]))


@pytest.mark.parametrize(
    "write",
    [files.npy, files.flat_npy, files.landmark_lists, files.landmark_files, files.wide_by_name, files.long_by_number],
)
def test_mediapipes_files_name_their_layout(tmp_path, write):
    (tmp_path / "wave").mkdir()
    write(tmp_path / "wave" / "a", clip := clip_of("mediapipe33"), MEDIAPIPE.layout.joints)
    assert are_same_people(settled(tmp_path)["dataset.layout=mediapipe33"].joints, expected(clip, MEDIAPIPE))
    flat = replace(MEDIAPIPE, layout=read_layout("mediapipe33", dimensions=2))
    assert are_same_people(only(tmp_path, flat).joints, expected(clip, MEDIAPIPE)[..., :2])


def test_deeplabcuts_output_folder_is_read_by_its_own_parts_and_rate(tmp_path):
    parts, clip = ["snout", "leftear", "rightear", "tailbase"], clip_of()[:, :, :4]
    (folder := tmp_path / "rear").mkdir()
    files.deeplabcut(folder / "m1DLC_resnet50_1000", 2 * clip, parts)
    files.deeplabcut(folder / "m1DLC_resnet50_1000_filtered", clip, parts)
    for end in ".h5", "_filtered.h5", "_full.pickle", "_skeleton.csv":
        written(folder / f"m1DLC_resnet50_1000{end}", "")
    meta = {"data": OrderedDict(start=1.5, share=Fraction(19, 20), fps=59.94, run=Payload(tmp_path / "ran"))}
    (folder / "m1DLC_resnet50_1000_meta.pickle").write_bytes(pickle.dumps(meta, 5))
    [poses] = settled(tmp_path).values()
    assert poses.fps == 59.94 and are_same_people(poses.joints, expected(clip[:, :, ::-1], COCO))
    assert not (tmp_path / "ran").exists()

    config = f"bodyparts: MULTI!\nmultianimalbodyparts: {parts}\nskeleton: [[snout, tailbase], [snout, corner]]"
    layout = read_layout(str(written(tmp_path / "config.yaml", config).path))
    assert layout.links() == [(0, 3)] and layout.mirrored.tolist() == [0, 2, 1, 3]
    assert are_same_people(only(tmp_path, PoseReader(layout)).joints, expected(clip, COCO))


def test_stgcns_arrays_keep_their_sides_lengths_and_performers(tmp_path):
    clips, names = (
        [clip_of(seed=n, frames=10 + n) for n in range(3)],
        [f"S001C001P00{n}R001A001.skeleton" for n in (1, 2, 3)],
    )
    for scheme, order in ("xsub", 1), ("xview", -1):
        files.stgcn(tmp_path / scheme, "train", clips[::order][:2], names[::order][:2], [0, 1], "data_joint")
        files.stgcn(tmp_path / scheme, "val", clips[::order][2:], names[::order][2:], np.array([1]), "data_joint")
    written(tmp_path / "xview" / "val_data_bone.npy", "")
    with pytest.raises(InputError, match=r"dataset\.split=xsub or xview"):
        listed(tmp_path, "dataset=poses")
    catalog = listed(tmp_path, "dataset=poses", "dataset.split=xview").catalog
    assert [(s.group, s.label, s.split) for s in catalog.samples] == [
        ("P001", "1", "test"),
        ("P002", "1", "train"),
        ("P003", "0", "train"),
    ]
    for source, clip in zip(catalog.sources("skeleton"), clips, strict=True):
        assert are_same_people(read(COCO, source)[0].joints, expected(clip, COCO))
    assert [path.name for path in COCO.find(tmp_path / "xview")] == ["train_data_joint.npy", "val_data_joint.npy"]
    (tmp_path / "xsub" / "val_label.pkl").write_bytes(pickle.dumps((names, [0, 1, 1])))
    with pytest.raises(InputError, match=r"val_data_joint\.npy: it has 1 samples, and val_label\.pkl has 3 names"):
        listed(tmp_path / "xsub", "dataset=poses")


def test_pickles_in_no_class_folder_give_their_own_labels(tmp_path):
    for name, label in ("a", 4), ("b", 7):
        (tmp_path / f"{name}.pkl").write_bytes(pickle.dumps(files.annotation(clip_of(), name, label)))
    assert listed(tmp_path, "dataset=poses").catalog.labels == ["4", "7"]
    assert listed(tmp_path, "dataset=poses", "dataset.manifest=b.pkl").catalog.ids == ["b"]


def test_it_says_how_each_kind_of_file_was_read(tmp_path):
    clip = clip_of("mediapipe33")
    files.wide_rows(clip, MEDIAPIPE.layout.joints).assign(time_ms=np.arange(12) * 40, note="").to_csv(
        tmp_path / "a.csv", index=False
    )
    for name in "bc":
        np.save(tmp_path / name, clip)
    rows = MEDIAPIPE.columns([*map(Source, MEDIAPIPE.find(tmp_path))])
    ways = {(path.name, column): meaning for path, column, meaning in rows}
    assert {name for name, _ in ways} == {"a.csv", "b.npy"} and ways["b.npy", "(layout)"].startswith("mediapipe33")
    assert ways["a.csv", "(rate)"] == "25 frames a second, as the file states"
    assert (ways["a.csv", "time_ms"], ways["a.csv", "note"]) == ("time", "not used")
    assert ways["a.csv", "(each joint)"] == ways["b.npy", "(each joint)"] == "x, y, z, confidence"


def edited(write, old, new, count=-1):
    def edit(path):
        write(path, clip_of(), NAMES)
        [file] = path.parent.iterdir()
        file.write_text(re.sub(old, new, file.read_text(), count=max(count, 0)))

    return edit


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (edited(files.wide_by_name, "LEFT_WRIST", "LEFT_WIRST"), "no joint 'left_wirst'. Did you mean left_wrist"),
        (
            edited(files.long_people, "left_wrist", "left_wirst", 1),
            r"line \d+: .*'left_wirst'. Did you mean left_wrist",
        ),
        (edited(files.wide_by_name, "NOSE_y", "other"), "only one of x and y for nose"),
        (edited(files.wide_by_name, r"\n3,", "\n2,"), "line 5 repeats a frame"),
        (edited(files.wide_by_name, r"\n3,", "\n2.5,"), "the frame 2.5 is not a whole number"),
        (edited(files.wide_by_name, r"\n3,[^,]+", "\n3,lost"), "line 5: the NOSE_x 'lost' is not a number"),
        (edited(files.wide_by_name, r"\n3,", "\n9000000000,"), "frames, and the limit is 2,000,000"),
        (edited(files.wide_by_time, r"\n0,1;", "\n;"), "line 5 has no time"),
        (edited(files.alphapose, '"3.jpg', '"other_3.jpg'), "not the numbered frames of one video"),
        (edited(files.alphapose, r'"keypoints": \[', '"keypoints": [1, 2, 3, ', 1), "entry 1: a person has 18 joints"),
        (edited(files.alphapose, "keypoints", "kpts"), "no frame shows a body"),
        (edited(files.landmarks_by_name, "30}", "-30}"), "a rate of -30"),
        (lambda path: files.as_json(path, {"version": 1}), "no list of frames"),
    ],
)
def test_a_faulty_file_names_its_cause(tmp_path, write, cause):
    write(tmp_path / "a")
    with pytest.raises(InputError, match=rf"a\.(csv|json).*{cause}"):
        only(tmp_path)


def test_a_clips_pickle_runs_no_code_and_cannot_multiply_itself(tmp_path):
    deep = [1.0, 1.0]
    for _ in range(9):
        deep = [deep] * 17
    loop = {}
    loop["people"] = loop
    for value, cause in [
        ([Payload(tmp_path / "ran")], "would run"),
        ([[[[1.0, 1.0]] * 17] * 256] * 10**5, "the limit is 200,000,000"),
        (deep, "lists of lists"),
        ([[[1.0, 1.0], *[[deep, deep]] * 16]], "sequence"),
        ([loop], "the limit is 6"),
    ]:
        (tmp_path / "a.pkl").write_bytes(pickle.dumps(value))
        with refused(rf"a\.pkl: .*{cause}"):
            only(tmp_path)
    assert not (tmp_path / "ran").exists()
