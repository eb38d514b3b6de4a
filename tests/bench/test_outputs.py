"""No command destroys a file that it did not write."""

import pytest

REFUSAL = "what this command wrote before"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and "cache" not in path.parts}


def test_predict_and_export_replace_their_own_output_and_nothing_else(project):
    clip = project.own_clips() / "up" / "person0" / "0.mp4"
    project.run("model=frame_difference_net", "fold=0")
    [model] = project.records()
    notes = project.write("notes.csv", "path,start,end,predicted,confidence,p_up,checked\n")
    before = contents(project.folder)
    for output in (clip, notes, model / "weights.pt", model / "predictions.csv", "."):
        assert REFUSAL in project.call("predict", model, clip, "--output", output, status=2)
    for output in (clip, model / "weights.pt", "."):
        assert REFUSAL in project.call("export", model, "--output", output, status=2)
    assert contents(project.folder) == before

    for files in ([clip], [clip.parent]):
        project.call("predict", model, *files, "--output", "labels.csv")
        project.call("export", model)
    assert len((project.folder / "labels.csv").read_text().splitlines()) == 3


@pytest.mark.parametrize("name", ["classes.txt", "folds.csv", "fold1/train.csv"])
def test_folds_leaves_a_users_file_alone_and_writes_nothing(project, name):
    project.write(f"lists/{name}", "mine")
    assert REFUSAL in project.call("folds", "lists", *project.data, status=2)
    assert list(contents(project.folder / "lists").values()) == [b"mine"]


def test_folds_replaces_its_own_lists_unless_they_were_edited(project):
    notes = project.write("lists/fold4/notes.txt", "mine")
    project.call("folds", "lists", *project.data)
    project.call("folds", "lists", *project.data, "protocol.folds=3")
    assert list(notes.parent.iterdir()) == [notes] and not (project.folder / "lists/fold3/train.csv").exists()

    project.write("lists/fold0/val.txt", "edited")
    assert "val.txt" in project.call("folds", "lists", *project.data, status=2)


def test_a_sweep_stops_before_training_where_a_users_file_has_the_leaderboards_name(project):
    notes = project.write("leaderboard.md", "# Leaderboard\n\n## Our league\n")
    assert REFUSAL in project.run("results_dir=.", status=2)
    assert notes.read_text().endswith("league\n") and not project.records(".")


def test_clearing_the_cache_removes_its_own_files_only(project):
    project.call("check", "dataset=court", "dataset.players=2", "dataset.takes=1", "protocol.folds=2")
    [view, *_] = project.cache.glob("views/*/")
    places = [
        "views/holiday-0123456789abcdef",
        "court/v1-seed2",
        "court/v2-seed0/pass",
        "file_memos",
        f"views/{view.name}",
    ]
    mine = {project.write(f"cache/actionbench/{place}/notes.json", "mine") for place in places}
    project.call("cache", "--clear")
    assert {path for path in project.cache.rglob("*.*") if path.suffix != ".lock"} == mine
