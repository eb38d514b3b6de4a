import csv
import io
import os
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from actionbench.datamodules.errors import InputError
from actionbench.datamodules.video.datasets.clips import list_samples

CLEAN = """path,label,group,start,end
día 1/game one.mp4,NA,007,0.5,2
día 1/game one.mp4,None,007,75.5,77
b.mp4,10,7,,
"""


def read(folder, data, root=None):
    (folder / "labels.csv").write_bytes(data if isinstance(data, bytes) else data.encode())
    samples = list_samples(root or folder, folder / "labels.csv")
    return [(s.id, s.label, s.group, s.split, s.sources["video"]) for s in samples]


def test_cells_stay_text(tmp_path):
    assert [row[:3] for row in read(tmp_path, CLEAN)] == [
        ("día 1/game one.mp4@0.5-2", "NA", "007"),
        ("día 1/game one.mp4@75.5-77", "None", "007"),
        ("b.mp4", "10", "7"),
    ]


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", ";").replace(".5", ",5"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n,,,,\n"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("/", "\\"),
        CLEAN.replace("día", "./día"),
        CLEAN.replace("path,label,group", "Path,LABEL,Group"),
        CLEAN.replace("75.5,77", "1:15.5,0:01:17"),
        *(
            CLEAN.replace("start,end", names)
            for names in (
                *(
                    "start_offset,end_offset",
                    "time_start,time_end",
                    "onset,offset",
                    "Start (s),Stop (s)",
                    "startTime,endTime",
                    "from,to",
                ),
                *(
                    "begin_sec,end_sec",
                    "In,Out",
                    "starttime,endtime",
                    "start in seconds,end in seconds",
                    "start,finish",
                ),
            )
        ),
        CLEAN.replace("end", "duration").replace(",2\n", ",1.5\n").replace(",77", ",1.5"),
        CLEAN.replace("\n", ",8\n").replace("end,8", "end,duration"),
        CLEAN.replace("\n", ",8\n").replace("end,8", "end,start_frame"),
        CLEAN.replace("group", "Subject ID"),
        unicodedata.normalize("NFD", CLEAN),
        "Season 2026, all games\n\n" + CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
    ],
)
def test_a_manifest_as_people_save_it_equals_the_clean_one(tmp_path, saved):
    assert read(tmp_path, saved) == read(tmp_path, CLEAN)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("path,label\na.mp4,shot\nb.mp4,Shot", r"line 3: the label 'Shot' looks like 'shot'.*line 2"),
        *(
            (f"path,label\na.mp4,{one}\nb.mp4,{other}", "line 3: the label .* looks like")
            for one, other in [("run", "run."), ("jump shot", "Jump_Shot"), ("1", "1.0"), ("run", "run\u200b")]
        ),
        *(
            (f'path,label\na.mp4,clap\nb.mp4,"{label}"\nc.mp4,"{label}"', "line 3: .* is several labels")
            for label in ("clap;talk", "clap | talk", "['clap', 'talk']", "[0, 2]", "[0 2]", "(1,2)")
        ),
        ("path,label,label2\na.mp4,x,\nb.mp4,x,y", "line 3: label2 holds a second label"),
        ("path,label,start_min,end_min\na.mp4,x,10,20", "line 1: the column 'start_min' looks like start"),
        ("path,label,start,length_min\na.mp4,x,1,20", "line 1: the column 'length_min' looks like a length"),
        ("path,label,timestamp\na.mp4,x,1:20", "line 1: the column 'timestamp' looks like a moment"),
        ("path,label,offset\na.mp4,x,3.5", "line 1: the column 'offset' could be a start or an end"),
        ("path,label,von,bis\na.mp4,x,1.5,3", "line 1: the column 'von' and 'bis' look like start and end"),
        ("path,label,player,game\na.mp4,x,1,1\nb.mp4,x,1,2\nc.mp4,x,2,2", "line 1: the columns player and game"),
        ("path,label,group\na.mp4,x,Ann\nb.mp4,y,ann", "line 3: the group 'ann' looks like"),
        ("path,label\na.mp4,shot\n./a.mp4,pass", "line 3: .* also on line 2 .* another label"),
        ("path,label,id\na.mp4,x,1\nb.mp4,y,1", "line 3: the id '1' is also on line 2"),
        ("path,label,group\na.mp4,x,1\nb.mp4,y,", "line 3: the group is missing"),
        ("path,label\na.mp4,\n", "line 2: the label is missing"),
        ("path,label\na, b.mp4,shot", "line 2: more cells"),
        ('path,label\na.mp4,"shot\nb.mp4,pass\n', "line 2: a quote"),
        ("path,label,start,end\na.mp4,x,5,3", "line 2: the end .* not after"),
        ("path,label,start,end\na.mp4,x,soon,3", "line 2: the start 'soon' is not a time"),
        ("path,label,onset,offset\na.mp4,x,1,2\nb.mp4,x,n/a,?", "line 3: the start 'n/a' is not a time"),
        ('path,label,start,end\na.mp4,x,1,"1,234"', "line 2: the end '1,234' may be thousands"),
        ("path,label,split\na.mp4,x,holdout", "line 2: the split 'holdout'"),
        ("path,label,Groups\na.mp4,x,1", "line 1: the column 'Groups' looks like group"),
        ("path,label,label\na.mp4,x,y", "line 1: the column label occurs twice"),
        ("a.mp4 1\nb.mp4 1 4\n", "line 2: expected a file's path and one label"),
        ("name,kind\n", "no header line names the columns path, label"),
        ("", "The file is empty"),
    ],
)
def test_an_ambiguous_manifest_names_file_line_and_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=f"labels.csv.*{message}"):
        read(tmp_path, text)


def test_names_that_only_seem_alike_or_several_stay_classes(tmp_path):
    labels = [
        "pick, roll",
        "give & go",
        "1_11",
        "11_1",
        "-1",
        "1",
        "A+",
        "A-",
        "[something] hits [something]",
        "a (b, c)",
    ]
    text = "path,label\n" + "".join(f'{number}.mp4,"{label}"\n' for number, label in enumerate(labels))
    assert [row[1] for row in read(tmp_path, text)] == labels


def test_columns_that_cannot_be_a_time_or_a_group_change_nothing(tmp_path):
    further = "camera,width,height,fps,num_frames,duration,in_focus,start_date,end_result,recorded"
    text = f"path,label,{further}\na.mp4,x,left,720,1280,29.97,90,3.0,1,2026-01-02,made,2026-01-02 10:00"
    assert read(tmp_path, text) == read(tmp_path, "path,label\na.mp4,x")


@pytest.mark.parametrize("stored", [unicodedata.normalize("NFD", "Défense/Été.mp4"), "défense/ÉTÉ.MP4", None])
def test_a_path_finds_its_file_however_the_disk_spells_it(tmp_path, stored):
    file = tmp_path / (stored or os.fsdecode("Défense/Été.mp4".encode("latin-1")))
    file.parent.mkdir()
    file.touch()
    [(name, *_, source)] = read(tmp_path, "path,label\nDéfense/Été.mp4,x")
    assert source.path == file and name.casefold() == "défense/été.mp4"


def test_a_repeated_row_counts_once_and_says_so(tmp_path, caplog):
    assert len(read(tmp_path, "path,label\na.mp4,x\nb.mp4,y\n.\\a.mp4,x")) == 2
    assert "line 4" in caplog.text and "counts once" in caplog.text


def test_segments_of_one_video_are_a_group(tmp_path):
    rows = read(tmp_path, "path,label,start,end\na.mp4,x,0,1\na.mp4,y,1,2\nsub/a.mp4,x,0,1")
    assert [row[2] for row in rows] == ["a.mp4", "a.mp4", "sub/a.mp4"]


def test_paths_resolve_against_the_root_and_then_the_manifest(tmp_path):
    root = tmp_path / "videos"
    root.mkdir()
    for file in (root / "a.mp4", tmp_path / "a.mp4", tmp_path / "b.mp4"):
        file.touch()
    rows = read(tmp_path, f"path,label\na.mp4,x\nb.mp4,y\n{root / 'c.mp4'},y", root)
    assert [(row[0], row[4].path.parent) for row in rows] == [("a.mp4", root), ("b.mp4", tmp_path), ("c.mp4", root)]


def test_mmaction2_lists_give_splits_and_find_their_folders(tmp_path):
    for split, line in (("train", "my clip.mp4 1"), ("val", "my clip.mp4 10")):
        (tmp_path / f"videos_{split}").mkdir()
        (tmp_path / f"videos_{split}" / "my clip.mp4").touch()
        (tmp_path / f"tiny_{split}_list.txt").write_text(f"{line}\r\n\r\n")
    assert [(s.id, s.label, s.split) for s in list_samples(tmp_path)] == [
        ("videos_train/my clip.mp4", "1", "train"),
        ("videos_val/my clip.mp4", "10", "val"),
    ]


@given(
    labels=st.lists(st.text("abé投,&\"' =0", min_size=1).map(str.strip).filter(bool), min_size=1, max_size=5),
    separator=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_whatever_a_csv_writer_saves_comes_back(tmp_path_factory, labels, separator, quoting, encoding):
    labels = [f"{label}{number}" for number, label in enumerate(labels)]
    text = io.StringIO()
    rows = [("path", "label"), *((f"{number}.mp4", label) for number, label in enumerate(labels))]
    csv.writer(text, delimiter=separator, quoting=quoting).writerows(rows)
    assert [row[1] for row in read(tmp_path_factory.mktemp("table"), text.getvalue().encode(encoding))] == labels
