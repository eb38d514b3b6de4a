"""Labels as tools, benchmarks and spreadsheets hold them."""

import datetime
import json
import re
import shlex
import zipfile
from functools import cache

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from actionbench.bench.config.sweep import Composer
from actionbench.bench.data.dataset import list_dataset, read_dataset
from actionbench.datamodules.errors import InputError
from actionbench.datamodules.files import workbooks
from actionbench.datamodules.labels.formats import document
from actionbench.datamodules.video.datasets.clips import list_samples
from tests import labels
from tests.labels import FPS, SECONDS, task, timeline_value, write_json, write_workbook
from tests.videos import acted, numbered, write_video

SEGMENTS = [
    (f"game{number}.mp4", label, start, end)
    for number in range(4)
    for label, start, end in (("up & away", 0.08, 0.8), ("down", 1.2, 1.92))
]
IMU = "dataset=imu", "dataset.rate=50", "dataset.acceleration_unit=m/s2", "dataset.rotation_unit=rad/s"
composer = cache(Composer)


@pytest.fixture(scope="module")
def games(tmp_path_factory):
    root = tmp_path_factory.mktemp("games")
    for number in range(4):
        halves = [acted(action, f"{action}{number}", FPS * SECONDS // 2) for action in ("up", "down")]
        write_video(root / f"game{number}.mp4", np.concatenate(halves), FPS)
    return root


def listed(root, manifest=None, *overrides):
    given = [f"dataset.manifest={manifest}"] * bool(manifest)
    kind = [] if any(one.startswith("dataset=") for one in overrides) else ["dataset=clips"]
    return list_dataset(
        composer().single([*kind, f"dataset.root={root}", f"cache_dir={root}/.cache", *given, *overrides])
    )


def rows(dataset, *fields):
    return [tuple(getattr(sample, name) for name in fields or ("id", "label")) for sample in dataset.catalog.samples]


def advised(message):
    """The overrides in a message, as a shell would pass them."""
    found = re.findall(r"'dataset\.(?:[^']|'\"'\"')+'|dataset\.[\w.]+=\S*[^\s.,]", str(message))
    return [shlex.split(one)[0] for one in found]


def refusal(*arguments, match):
    with pytest.raises(InputError, match=match) as caught:
        listed(*arguments)
    return advised(caught.value)


def write(file, text=""):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, encoding="utf-8")
    return file


def touch(root, *names):
    for name in names:
        write(root / name)


@pytest.mark.parametrize("writer", labels.WRITERS, ids=lambda writer: writer.__name__)
def test_every_format_gives_the_catalog_of_a_plain_manifest(games, tmp_path, writer):
    expected = listed(games, labels.plain(tmp_path, SEGMENTS)).catalog.samples
    assert [(s.id, s.group) for s in expected[:2]] == [
        (f"game0.mp4@{t}", "game0.mp4") for t in ("0.08-0.8", "1.2-1.92")
    ]
    (folder := tmp_path / "export").mkdir()
    dataset = listed(games, writer(folder, SEGMENTS))
    assert dataset.catalog.samples == expected and not dataset.broken


def test_formats_give_the_same_folds_and_scores(project, games, tmp_path):
    outcomes = []
    for writer in (labels.plain, labels.label_studio):
        results = writer.__name__
        data = f"dataset.root={games}", f"dataset.manifest={writer(tmp_path, SEGMENTS)}"
        project.run(*data, "protocol.folds=2", f"results_dir={results}", "threads=1")
        outcomes.append((project.prediction_files(results), project.row("frame_difference", results)["accuracy"]))
    assert len(outcomes[0][0]) == 2 and outcomes[0] == outcomes[1]


@settings(max_examples=25)
@given(
    writer=st.sampled_from(
        [w for w in labels.WRITERS if w.__name__ in ("workbook", "boris_8", "elan", "sportscode", "activitynet")]
    ),
    names=st.lists(st.text("aé投<&,\"' ", max_size=6), min_size=1, max_size=5),
    start=st.integers(1, 10**6),
)
def test_any_label_and_time_comes_back(tmp_path_factory, writer, names, start):
    touch(folder := tmp_path_factory.mktemp("labels"), "a.mp4")
    spans = [((start + 2 * n) / FPS, (start + 2 * n + 1) / FPS) for n in range(len(names))]
    segments = [("a.mp4", f"x{name}{n}", *span) for n, (name, span) in enumerate(zip(names, spans, strict=True))]
    samples = list_samples(folder, writer(folder, segments))
    assert [("a.mp4", s.label, s.sources["video"].start, s.sources["video"].end) for s in samples] == segments


@pytest.mark.parametrize(("suffix", "overrides"), [(".npy", ("dataset=poses", "dataset.fps=25")), (".csv", IMU)])
@pytest.mark.parametrize("writer", [labels.elan, labels.boris_8, labels.label_studio], ids=lambda w: w.__name__)
def test_labels_of_videos_serve_the_joints_and_sensors_of_the_same_name(tmp_path, suffix, overrides, writer):
    for number in range(4):
        rests = "".join(f"{n / 50},0,0,9.8,0,0,0\n" for n in range(50 * SECONDS))
        file = write(tmp_path / "data" / f"game{number}{suffix}", f"time,ax,ay,az,gx,gy,gz\n{rests}")
        if suffix == ".npy":
            np.save(file, np.ones((FPS * SECONDS, 17, 2)))
    arguments = [tmp_path / "data", writer(tmp_path, SEGMENTS), *overrides]
    if writer is labels.label_studio and suffix == ".csv":
        assert refusal(*arguments, match="have no frames") == ["dataset.label_fps=30"]
        arguments.append("dataset.label_fps=25")
    expected = [(f"{video[:-4]}{suffix}@{start}-{end}", label) for video, label, start, end in SEGMENTS]
    assert rows(listed(*arguments)) == expected


CLIPS = {"pass/1.mp4": "train", "shoot/2.mp4": "train", "pass/3.mp4": "test", "shoot/4.mp4": "test"}
CHOICES = [task(n, f"{n}.mp4", [("kind", {"choices": [name.partition("/")[0]]})]) for n, name in enumerate(CLIPS, 1)]
CLIP_LABELS = {
    "ucf": {
        "classInd.txt": "1 pass\r\n2 shoot\r\n",
        "trainlist01.txt": "pass/1.mp4 1\nshoot/2.mp4 2\n",
        "testlist01.txt": "pass/3.mp4\nshoot/4.mp4\n",
    },
    "ucf_from_zero": {
        "classInd.txt": "1 pass\n2 shoot\n",
        "train.txt": "pass/1.mp4 0\nshoot/2.mp4 1\n",
        "test.txt": "pass/3.mp4\nshoot/4.mp4\n",
    },
    "copied_list": {
        "train.csv": "pass/1.mp4 pass\nshoot/2.mp4 shoot\n",
        "val.csv": "pass/3.mp4 pass\nshoot/4.mp4 shoot\n",
        "test.csv": "shoot/4.mp4 shoot\npass/3.mp4 pass\n",
    },
    "bare_names": {"train.csv": "video_name,tag\n1.mp4,pass\n2.mp4,shoot", "test.csv": "id,class\n3,pass\n4,shoot"},
    "something": {
        "labels.json": '{"pass": "0", "shoot": "1"}',
        "train.json": '[{"id": "1", "label": "a", "template": "[pass]"}, {"id": "2", "template": "shoot"}]',
        "test.json": '[{"id": "3"}, {"id": "4"}]',
        "test-answers.csv": "3;pass\n4;shoot\n",
    },
    "label_studio": {
        "export.json": json.dumps(
            [one | {"data": one["data"] | {"split": side}} for one, side in zip(CHOICES, CLIPS.values(), strict=True)]
            + [task(5, "5.mp4")]
        )
    },
}


@pytest.mark.parametrize("name", CLIP_LABELS)
def test_labels_of_whole_clips(tmp_path, name):
    touch(tmp_path / "clips", *CLIPS)
    for file, text in CLIP_LABELS[name].items():
        write(tmp_path / "labels" / file, text)
    expected = sorted((clip, clip.partition("/")[0], split) for clip, split in CLIPS.items())
    assert rows(listed(tmp_path / "clips", tmp_path / "labels"), "id", "label", "split") == expected


def test_one_of_several_sets_of_lists_is_chosen_by_a_pattern(tmp_path):
    touch(tmp_path, "a/1.avi", "a/2.avi")
    for number, other in ((1, 2), (2, 1)):
        write(tmp_path / f"trainlist0{number}.txt", f"a/{number}.avi 1")
        write(tmp_path / f"testlist0{number}.txt", f"a/{other}.avi")
    second = refusal(tmp_path, match="several lists")[1]
    assert rows(listed(tmp_path, None, second), "label", "split") == [("a", "test"), ("a", "train")]


def test_a_test_list_without_labels_is_counted(tmp_path, caplog):
    touch(tmp_path, "a.mp4", "b.mp4", "test/c.mp4")
    for split, text in (("train", "a.mp4 0"), ("val", "b.mp4 1"), ("test", "test/c.mp4")):
        write(tmp_path / f"{split}.txt", text)
    caplog.set_level("INFO")
    assert rows(listed(tmp_path)) == [("a.mp4", "0"), ("b.mp4", "1")]
    assert "test.txt: 1 of its rows have no labels" in caplog.text


def test_frame_lists_name_folders_and_their_counts_are_checked(tmp_path):
    touch(tmp_path, *(f"{folder}/img_{n:05}.jpg" for folder in ("air drums/v.one", "b", "c") for n in range(1, 9)))
    file = write(tmp_path / "list.txt", "air drums/v.one 8 0\nb 4 1\nc 80 1\n")
    dataset = listed(tmp_path, file, "dataset.label_fps=10")
    assert rows(dataset) == [("air drums/v.one", "0"), ("b@0-0.4", "1")]
    assert "line 3: the list says 80 frames" in str(dataset.broken)
    refusal(tmp_path, write(file, "b 8 1 2\nc 8 1 3\n"), match="several labels or an offset")


def test_kinetics_finds_clips_that_are_cut_already(games, tmp_path):
    header = "label,youtube_id,time_start,time_end,split,is_cc\n"
    touch(tmp_path, "x/-ab_000007_000017.mp4", "y/-ab_000030_000040.mkv", "y/cd_000000_000010.mp4")
    file = write(tmp_path / "k.csv", f"{header}x,-ab,7,17,train,0\ny,-ab,30,40,train,0\ny,cd,0,10,validate,1\n")
    assert rows(listed(tmp_path, file), "id", "group", "split") == [
        ("x/-ab_000007_000017.mp4", "-ab", "train"),
        ("y/-ab_000030_000040.mkv", "-ab", "train"),
        ("y/cd_000000_000010.mp4", "cd", "val"),
    ]
    spans = {"game0": [1, 3], "game1": [417, 419]}
    file = write_json(tmp_path / "k.json", {n: {"annotations": {"label": n, "segment": s}} for n, s in spans.items()})
    assert listed(games, file).catalog.ids == ["game0.mp4", "game1.mp4"]


def test_thumos_trains_on_its_validation_videos_and_labels_some_segments_twice(tmp_path):
    touch(tmp_path, "video_validation_1.mp4", "v_video_test_1.mkv")
    dives = [{"label": label, "segment": [1, 2]} for label in ("Diving", "CliffDiving")]
    videos = {"video_validation_1": ("Validation", dives), "video_test_1": ("Test", dives[:1])}
    file = write_json(
        tmp_path / "t.json", {"database": {n: {"subset": s, "annotations": a} for n, (s, a) in videos.items()}}
    )
    cause, _ = listed(tmp_path, file).broken.values()
    assert "video_validation_1, annotation 1" in cause
    for override in (*advised(cause), "dataset.classes=[Diving]"):
        dataset = listed(tmp_path, file, override)
        assert rows(dataset, "label", "split") == [("Diving", "test"), ("Diving", "train")] and not dataset.broken


@pytest.mark.parametrize(
    ("text", "cause", "count", "expected"),
    [
        ("Datei;Größe;Art (neu)\na.mp4;3;x", "no header line", 2, ("a.mp4", "x", "a.mp4")),
        ("video,class,action\na.mp4,x,y", "class and action could each", 1, ("a.mp4", "x", "a.mp4")),
        ("path,verdict\na.mp4,x", "no header line", 1, ("a.mp4", "x", "a.mp4")),
        ("path,label,von,bis\na.mp4,x,1.5,3", "look like start and end", 2, ("a.mp4@1.5-3", "x", "a.mp4@1.5-3")),
        ("path,label,timestamp\na.mp4,x,1:20", "a moment", 3, ("a.mp4@79-81", "x", "a.mp4@79-81")),
        ("path,label,label 2\na.mp4,x,y", "second label", 1, ("a.mp4", "x", "a.mp4")),
        ("path,label,Groups\na.mp4,x,1\nb.mp4,x,2", "looks like group", 1, ("a.mp4", "x", "1")),
        ("path,label,player,game\na.mp4,x,7,1\nb.mp4,x,7,2\nc.mp4,x,8,2", "the group", 1, ("a.mp4", "x", "7")),
        ("path,label\na.mp4,Jump shot\nb.mp4,jump_shot", "looks like", 1, ("a.mp4", "Jump shot", "a.mp4")),
    ],
)
def test_the_override_in_a_refusal_settles_it(tmp_path, text, cause, count, expected):
    file = write(tmp_path / "labels.csv", text)
    overrides = refusal(tmp_path, file, match=cause)[:count]
    assert rows(listed(tmp_path, file, *overrides), "id", "label", "group")[0] == expected


def test_columns_can_be_given_as_one_mapping_and_must_exist(tmp_path):
    file = write(tmp_path / "labels.csv", "Take,label,What,Who\na.mp4,old,x,1\nb.mp4,old,y,2")
    dataset = listed(tmp_path, file, "dataset.columns={path: take, label: What, group: Who}")
    assert rows(dataset, "id", "label", "group") == [("a.mp4", "x", "1"), ("b.mp4", "y", "2")]
    refusal(tmp_path, file, "dataset.columns={path: Take, group: Whom}", match="Did you mean Who")
    refusal(tmp_path, file, "dataset.columns.path=Take", "dataset.sheet=A", match="dataset.sheet is set, but")


@pytest.mark.parametrize(
    ("columns", "cells", "overrides", "spans"),
    [
        ("start_frame,end_frame", ["0,2", "2,5"], [], ["0-0.3", "0.3-1"]),
        ("start_frame,end_frame", ["0,1", "2,2", "3,4"], [], ["0-0.3", "0.3-0.7", "0.7-1"]),
        ("first_frame,last_frame", ["1,2"], ["dataset.first_frame=1"], ["0-0.3"]),
        ("start_frame,length (frames)", ["1,2"], [], ["0.1-0.7"]),
        ("start_frame,end_frame,fps", ["5,10,50"], [], ["0.1-0.2"]),
        ("a,b", ["5,9"], ["dataset.columns={start_frame: a, end_frame: b}", "dataset.label_fps=10"], ["0.5-0.9"]),
    ],
)
def test_frame_numbers_follow_a_varying_rate(tmp_path, columns, cells, overrides, spans):
    write_video(tmp_path / "a.mkv", numbered(7), times=[0, 0.1, 0.3, 0.7, 0.8, 1, 1.1])
    file = write(tmp_path / "labels.csv", f"path,label,{columns}\n" + "".join(f"a.mkv,x,{row}\n" for row in cells))
    assert listed(tmp_path, file, *overrides).catalog.ids == [f"a.mkv@{span}" for span in spans]


def test_frame_numbers_of_poses_give_exactly_those_frames(tmp_path):
    np.save(tmp_path / "a.npy", np.zeros((40, 17, 2)))
    text = "path,label,start_frame,end_frame\n" + "".join(f"a.npy,x,{n},{n + 4}\n" for n in range(30))
    dataset = listed(tmp_path, write(tmp_path / "labels.csv", text), "dataset=poses")
    timeline = dataset.readers["skeleton"].timeline(tmp_path / "a.npy")
    sources = [sample.sources["skeleton"] for sample in dataset.catalog.listed]
    assert [timeline.span(one.start, one.end) for one in sources] == [range(n, n + 4) for n in range(30)]


def test_label_studio_asks_for_a_rate_that_it_cannot_know(tmp_path):
    write_video(tmp_path / "my game (1).mp4", numbered(30), 10)
    one = task(1, "my_game_1.mp4", [("t", timeline_value("x", 0.2, 0.4))])
    file = write_json(tmp_path / "export.json", [one])
    own, default = refusal(tmp_path, file, match="frameRate")
    assert listed(tmp_path, file, own).catalog.ids == ["my game (1).mp4@0.5-1"]
    assert listed(tmp_path, file, default).catalog.ids == ["my game (1).mp4@0.208333-0.416667"]
    project = {"label_config": '<View><Video name="v" frameRate="50"/></View>'}
    write_json(file, {"annotation": one["annotations"][0], "task": {"data": one["data"]}, "project": project})
    assert listed(tmp_path, file).catalog.ids == ["my game (1).mp4@0.1-0.2"]
    refusal(tmp_path, file, default, match="states 50 frames a second")


def test_label_studio_with_several_controls_annotators_and_choices(tmp_path):
    touch(tmp_path, "a.mp4", "b.mp4", "c.mp4")

    def chosen(*moves):
        return [("move", {"choices": list(moves)}), ("light", {"choices": ["dim"]})]

    tasks = [task(1, "a.mp4", chosen("x"), chosen("x")), task(2, "b.mp4", chosen("x"), chosen("y"))]
    file = write_json(tmp_path / "export.json", [*tasks, task(3, "c.mp4", chosen("y", "x"))])
    control = refusal(tmp_path, file, match="several choices")[1]
    disputed, several = listed(tmp_path, file, control).broken.values()
    dataset = listed(tmp_path, file, control, advised(disputed)[1], *advised(several))
    assert rows(dataset, "label", "attributes") == [(label, {"light": "dim"}) for label in "xyy"]


def test_elan_asks_which_tier_and_follows_references(tmp_path):
    touch(tmp_path, "a.mp4")
    references = [
        '"r0" ANNOTATION_REF="a0"',
        '"r1" ANNOTATION_REF="a1"',
        '"r2" ANNOTATION_REF="a1" PREVIOUS_ANNOTATION="r1"',
    ]
    value = "<ANNOTATION_VALUE>left</ANNOTATION_VALUE>"
    tier = "".join(
        f"<ANNOTATION><REF_ANNOTATION ANNOTATION_ID={r}>{value}</REF_ANNOTATION></ANNOTATION>" for r in references
    )
    more = f'<TIER TIER_ID="Ann\'s hand, é">{tier}</TIER>'
    file = write(tmp_path / "a.eaf", labels.eaf("a.mp4", [("x", 1, 2), ("y", 3, 4)], more=more))
    actions, hands = refusal(tmp_path, file, match="several tiers")
    assert rows(listed(tmp_path, file, actions, "dataset.columns.label=tier"))[1] == ("a.mp4@3-4", "actions")
    dataset = listed(tmp_path, file, hands)
    assert rows(dataset) == [("a.mp4@1-2", "left")] and str(dataset.broken).count("no times of its own") == 2
    refusal(tmp_path, file, "dataset.tiers=[actions,action]", match="Did you mean actions")


def test_sportscode_asks_which_video_and_its_labels_are_columns(games, tmp_path):
    more = "<label><group>Team</group><text>Reds</text></label>"
    file = write(tmp_path / "match.xml", labels.sportscode_xml([("x", 0.5, 1)], more))
    dataset = listed(games, file, *refusal(games, file, match="names no recording"))
    assert rows(dataset, "id", "attributes") == [("game0.mp4@0.5-1", {"Team": "Reds"})]


def test_boris_points_need_a_window_and_states_an_end(games, tmp_path):
    events = [(0.2, "s", "START"), (0.5, "p", "POINT"), (0.6, "s", "STOP"), (1.5, "s", "START")]
    text = "".join(f"{time},game0.mp4,{label},{status}\n" for time, label, status in events)
    file = write(tmp_path / "events.csv", f"Time,Media file name,Behavior,Behavior type\n{text}")
    point, endless = listed(games, file).broken.values()
    assert "line 5: the state starts, but never stops" in endless
    assert rows(listed(games, file, *advised(point))) == [("game0.mp4@0-1.5", "p"), ("game0.mp4@0.2-0.6", "s")]
    assert list(listed(games, file, "dataset.classes=[s]").broken.values()) == [endless]


def test_a_name_is_never_taken_for_another_recording(tmp_path):
    touch(tmp_path, "day1/a.mp4", "day1/b.mp4", "day2/b.mp4")
    paths = ["/old/day1/a.mp4", "/old/day3/a.mp4", "/old/b.mp4", "/old/day2/b.mp4"]
    tasks = [task(n, "", [("c", {"choices": ["x"]})]) | {"data": {"video": path}} for n, path in enumerate(paths)]
    dataset = listed(tmp_path, write_json(tmp_path / "export.json", tasks))
    assert dataset.catalog.ids == ["day1/a.mp4", "day2/b.mp4"] and len(dataset.broken) == 2
    assert listed(tmp_path, write(tmp_path / "l.csv", "path,label\nday3/a.mp4,x")).catalog.ids == ["day3/a.mp4"]


def test_label_and_split_tell_files_of_one_name_apart(tmp_path):
    places = [(side, label) for side in ("test", "train") for label in ("Jump_shot", "pass")]
    touch(tmp_path, *(f"{side}/{label}/1.mp4" for side, label in places))
    text = "clip,class,subset\n" + "".join(f"1,{label.replace('_', ' ')},{side}\n" for side, label in places)
    dataset = listed(tmp_path, write(tmp_path / "labels.csv", text))
    assert rows(dataset, "id", "split") == [(f"{side}/{label}/1.mp4", side) for side, label in places]


def test_a_workbook_reads_as_it_is_shown(tmp_path):
    book = openpyxl.Workbook()
    header = ["path", "label", "start", "end"]
    for row in (
        header,
        ["a.mp4", 7, datetime.time(1, 20), datetime.time(0, 1, 22, 500_000)],
        ["a.mp4", 1.0, 0.1 + 0.2, 1],
    ):
        book.active.append(row)
    book.active["B2"].number_format, book.active["C2"].number_format = "000", "h:mm"
    book.copy_worksheet(book.active).title = "Old (2025)"
    book.save(file := tmp_path / "manifest.xlsx")
    sheet = refusal(tmp_path, match="several sheets")[1]
    assert rows(listed(tmp_path, None, sheet)) == [("a.mp4@0.3-1", "1"), ("a.mp4@80-82.5", "007")]

    write_workbook(file, Labels=[[*header, "My\nnotes"], ["a.mp4", "x", 1, "=C2+2", "one, and\ntwo"]])
    refusal(tmp_path, match="Labels!D2: the formula has no stored result")
    rewrite_sheet(file, lambda xml: re.sub("<v ?/>|<v></v>", "<v>3</v>", xml))
    assert listed(tmp_path).catalog.ids == ["a.mp4@1-3"]


def rewrite_sheet(file, change):
    with zipfile.ZipFile(file) as archive:
        members = {name: archive.read(name).decode() for name in archive.namelist()}
    with zipfile.ZipFile(file, "w") as archive:
        for name, text in members.items():
            archive.writestr(name, change(text) if "worksheets" in name else text)


@pytest.mark.parametrize("form", ["{up: 'no', down: 'no', grow: up}", "map.csv", "map.yaml"])
def test_a_label_map_merges_and_renames_classes_once(clips, tmp_path, form):
    write(tmp_path / "map.csv", "Label;Maps to\nup;no\ndown;no\ngrow;up")
    write(tmp_path / "map.yaml", "up: no\ndown: no\ngrow: up")
    dataset = listed(clips, None, f"dataset.label_map={form if '{' in form else tmp_path / form}")
    assert {(name.partition("/")[0], label) for name, label in rows(dataset)} == {
        ("up", "no"),
        ("down", "no"),
        ("grow", "up"),
    }


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("{dwon: up}", "Did you mean down"),
        ("{up: null}", "to nothing"),
        ("{up: a, up: b}", "twice"),
        ("{up: [a]}", "one class"),
    ],
)
def test_a_mistake_in_a_label_map_is_refused(clips, given, cause):
    refusal(clips, None, f"dataset.label_map={given}", match=cause)


def test_check_shows_the_columns_and_all_bad_rows_and_counts_cut_segments(project, games, tmp_path):
    more = [("game0.mp4", "down", 0, 0), ("game1.mp4", "down", -0.4, 1), ("game2.mp4", "down", 1.6, 3.5)]
    data = "dataset=clips", f"dataset.root={games}", f"dataset.manifest={labels.other_names(tmp_path, SEGMENTS + more)}"
    output = project.call("check", *data, "protocol.folds=2", status=1)
    assert re.search(r"Onset +start, in seconds +0.08", output) and "9 readable, 2 broken" in output
    assert "line 10: the end (0) is not after" in output and "line 11: the start (-0.4) is before" in output
    assert "1 of the segments cut" in output
    project.run(*data, "protocol.folds=2", "dataset.skip_broken=true", "threads=1")
    assert len(project.predictions()) == 9 and project.row("frame_difference")["excluded"] == 2


@pytest.mark.parametrize("end", [5, 20])
def test_frame_numbers_are_not_cut_as_if_they_were_seconds(games, tmp_path, end):
    file = labels.plain(tmp_path, [(f"game{number}.mp4", "x", 0, end) for number in range(2)])
    dataset = read_dataset(listed(games, file), [])
    assert len(dataset.broken) == 2
    assert listed(games, file, *advised(dataset.advice)[:2]).catalog.ids[0] == f"game0.mp4@0-{end / FPS}"


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.xml", '<!DOCTYPE f [<!ENTITY e SYSTEM "other.txt">]><file>&e;</file>', "declares XML entities"),
        ("a.eaf", '<!DOCTYPE f [<!ENTITY e "ee">]><ANNOTATION_DOCUMENT a="&e;"/>', "declares XML entities"),
        ("a.xml", "<file><ALL_INSTANCES>", "not valid XML: .*line 1"),
        ("a.xml", "<annotations/>", "not the XML of ELAN or Sportscode"),
        ("a.json", "[" * 1_000_000, "nested too deeply"),
        ("a.json", "[1,\n2", "not valid JSON.*line 2"),
        ("a.json", "{}", "not the JSON of"),
        ("a.json", " " * 2_000_001, "at most"),
        ("a.json", '{"database": {"v": {"annotations": [{"label": "x"}]}}}', "v/annotations/0/segment"),
        ("a.json", '[{"data": {"video": "a.mp4"}, "annotations": []}]', "none has a label"),
        ("a.xlsx", "path,label", "not a zip file"),
        ("a.xls", "", "Save it as .xlsx"),
    ],
    ids=lambda value: value[:20],
)
def test_a_damaged_or_hostile_file_is_named_with_its_cause(tmp_path, monkeypatch, name, text, cause):
    monkeypatch.setattr(document, "MOST_DOCUMENT_BYTES", 2_000_000)
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        list_samples(tmp_path, write(tmp_path / name, text))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda xml: xml.replace('<row r="2"', '<row r="2000000000"'), "at most 1,000 cells"),
        (lambda xml: xml + " " * 100_000, "unpacks to at most"),
        (lambda xml: '<!DOCTYPE w [<!ENTITY e "x">]>' + xml.replace(">x<", ">&e;<"), ""),
    ],
)
def test_a_small_workbook_cannot_ask_for_much(tmp_path, monkeypatch, change, cause):
    monkeypatch.setattr(workbooks, "MOST_CELLS", 1_000)
    monkeypatch.setattr(workbooks, "MOST_UNPACKED_BYTES", 100_000)
    rewrite_sheet(file := write_workbook(tmp_path / "a.xlsx", Labels=[["path", "label"], ["a.mp4", "x"]]), change)
    with pytest.raises(InputError, match=f"a.xlsx: .*{cause}"):
        list_samples(tmp_path, file)
