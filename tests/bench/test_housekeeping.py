import shlex
import shutil

from actionbench.bench.records.folder import ResultsFolder
from actionbench.bench.records.schema import Failure

NO_SCALE = "+model.ablations={raw:{steps:{scale:null}}}"


def names(project):
    return sorted(project.leaderboard().query("model != 'chance'")["model"])


def test_a_removal_takes_copies_and_failures_and_can_be_undone(project):
    project.run("model=frame_difference,optical_flow")
    results = ResultsFolder(project.runs)
    spec = next(record.spec for record in results.read()[0] if record.spec.model == "optical_flow")
    results.add_failure(Failure(spec=spec.model_copy(update={"seed": 1}), fold=0, cause="out of memory"))
    shutil.copytree(project.runs / "records", project.runs / "other machine" / "records")
    project.call("leaderboard")
    before = (project.runs / "leaderboard.csv").read_text()
    assert "out of memory" in before

    assert "Did you mean optical_flow?" in project.call("remove", "frame_difference", "optical_flw", status=2)
    undo = shlex.split(project.call("remove", "optical_flow").partition("To undo that: actionbench")[2])
    assert names(project) == ["frame_difference"] and not list(project.runs.glob("failures/*"))
    project.call("remove", "frame_difference")
    assert not list(project.runs.glob("leaderboard.*"))
    project.call(*undo)
    assert names(project) == ["optical_flow"]
    project.call("restore", "2")
    assert (project.runs / "leaderboard.csv").read_text() == before
    assert "holds nothing" in project.call(*undo, status=2)


def test_a_name_in_several_tables_needs_one_picked(project):
    project.run("protocol=kfold,shuffled")
    assert "--table" in project.call("remove", "frame_difference", status=2)
    project.call("remove", "frame_difference", "--table", project.leaderboard()["table"].iloc[-1])
    assert set(project.leaderboard()["protocol"]) == {"kfold"}
    project.run("protocol=shuffled")
    assert "3 of the fits have been run again" in project.call("restore", "1")


def test_a_new_name_survives_a_rerun_and_merges_with_nothing(project):
    sweep = NO_SCALE, "ablation=all"
    project.run(*sweep)
    assert "belongs to another row" in project.call("rename", "frame_difference", "frame_difference raw", status=2)
    project.call("rename", "frame_difference", "optical_flow")
    assert "6 of 6 fits are done already" in project.run(*sweep)
    assert names(project) == ["optical_flow"] * 2
    assert project.leaderboard().query("ablation == 'raw'")["effect"].notna().all()

    project.run("model=optical_flow")
    newcomer, renamed, _ = names(project)
    assert newcomer == "optical_flow" and renamed.startswith("optical_flow (record=")
    project.call("rename", renamed, "frame_difference")
    assert names(project) == ["frame_difference", "frame_difference", "optical_flow"]
