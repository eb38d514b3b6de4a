"""Reruns, crashes and company."""

import os
import random
import resource
import shutil
import signal
import time

import pytest

from tests.videos import write_action

NEURAL = "model=frame_difference_net", "trainer.max_epochs=12"
FAILING = """
import os
from sklearn.dummy import DummyClassifier

class Flaky(DummyClassifier):
    def fit(self, features, labels):
        if not os.path.exists("once"):
            open("once", "w").close()
        elif not os.path.exists("repaired"):
            raise MemoryError("out of luck")
        return super().fit(features, labels)
"""
FLAKY = """
views: {grid: {_target_: actionbench.datamodules.video.descriptors.DifferenceGrid}}
estimator: {_target_: flaky.Flaky}
"""


def wait_for(condition, process):
    while process.is_alive() and not condition():
        time.sleep(0.002)


def stamps(project):
    return {record: (record / "record.json").stat().st_mtime_ns for record in project.records()}


def test_a_rerun_does_only_what_is_missing(project):
    project.run("fold=1")
    first = stamps(project)
    assert "1 of 3 fits are done already" in project.run()
    assert first.items() < stamps(project).items()
    assert "3 of 3 fits are done already" in project.run("trainer.max_epochs=9")


def test_twenty_kills_change_no_prediction(project):
    sweep = project.sweep("model=frame_difference,cnn3d_lstm,optical_flow_net", "trainer.max_epochs=16")
    project.call("run", *sweep, "results_dir=calm", "cache_dir=calm_cache")
    moments = [
        lambda: any(project.cache.glob("views/*/rows.bin")),
        lambda: project.working("*/draft"),
        lambda: project.working("*/*/last.draft"),
    ]
    rng, kills = random.Random(0), 0
    while kills < 20:
        process, log = project.start("run", *sweep)
        phase = 0 if kills < 4 else rng.choice([1, 2, 2, 2])
        wait_for(lambda log=log, phase=phase: moments[phase]() and (not phase or "samples" in log.read_text()), process)
        time.sleep(rng.uniform(0, [0.1, 0.02, 0.5][phase]))
        process.kill()
        process.join()
        if process.exitcode == 0:
            assert project.prediction_files() == project.prediction_files("calm")
            shutil.rmtree(project.runs)
        else:
            assert process.exitcode == -signal.SIGKILL, log.read_text()
            kills += 1
    project.call("run", *sweep)
    assert project.prediction_files() == project.prediction_files("calm")


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_an_interrupted_fold_continues_from_its_last_epoch(project, stop, status):
    project.with_example()
    code = project.folder / "my_models.py"
    counting = "        if self.training:\n            print('step', flush=True)\n        steps = self.encoder"
    code.write_text(code.read_text().replace("        steps = self.encoder", counting))
    sweep = project.sweep("model=frame_gru", "fold=0", "trainer.max_epochs=40")
    whole = project.call("run", *sweep, "results_dir=calm").count("step\n")

    process, log = project.start("run", *sweep)
    wait_for(lambda: log.read_text().count("step\n") > whole / 3, process)
    os.kill(process.pid, stop)
    process.join(30)
    assert process.exitcode == status and "Traceback" not in log.read_text() and not project.records()
    assert project.call("run", *sweep).count("step\n") < 0.75 * whole
    assert project.prediction_files() == project.prediction_files("calm")


def test_two_sweeps_share_a_cache_and_a_results_folder(project):
    running = [project.start("run", *project.sweep(*NEURAL)) for _ in range(2)]
    for process, log in running:
        process.join()
        assert process.exitcode == 0, log.read_text()
    assert sum(log.read_text().count(": accuracy") for _, log in running) == 3
    assert project.cached_rows("FrameDifferences") == 36 and project.row("frame_difference_net")["samples"] == 36


def test_a_failed_job_is_listed_unranked_and_finished_by_a_rerun(project):
    project.write("flaky.py", FAILING)
    project.write("conf/model/flaky.yaml", FLAKY)
    output = project.run("model=flaky,frame_difference", status=1)
    assert "fold 1: MemoryError: out of luck" in output and "fold 2: MemoryError" in output
    row = project.row("flaky")
    assert row[["rank", "accuracy"]].isna().all() and "1 of 3 folds" in row["status"] and "out of luck" in row["status"]
    assert project.row("frame_difference")["rank"] == 1

    project.write("repaired", "")
    assert "4 of 6 fits are done" in project.run("model=flaky,frame_difference")
    assert project.row("flaky")["status"] == "complete" and not any((project.runs / "failures").iterdir())


def fill_the_disk():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))


def test_a_full_disk_costs_no_record_and_gives_no_wrong_one(project):
    project.run(*NEURAL, "results_dir=calm", "cache_dir=calm_cache")
    project.run(*NEURAL, "fold=0", "cache_dir=calm_cache")
    finished = stamps(project)
    assert "File too large" in project.run(*NEURAL, status=2, prepare=fill_the_disk)
    assert "File too large" in project.run(*NEURAL, "cache_dir=calm_cache", status=1, prepare=fill_the_disk)
    assert stamps(project) == finished
    project.run(*NEURAL)
    assert project.prediction_files() == project.prediction_files("calm")


def test_a_damaged_record_is_left_out_and_then_redone(project):
    project.run()
    before, file = project.prediction_files(), project.records()[0] / "predictions.csv"
    file.write_bytes(file.read_bytes()[:-3])
    assert "damaged" in project.call("leaderboard") and "2 of 3" in project.row("frame_difference")["status"]
    project.run()
    assert project.prediction_files() == before


def test_a_change_reruns_exactly_what_depends_on_it(project):
    clips = project.with_example().own_clips()

    def new_records(*overrides):
        before = stamps(project)
        project.run("model=frame_difference,motion_forest", "fold=0", *overrides)
        assert before.items() <= stamps(project).items()
        return [record.name.split("-")[1] for record in stamps(project) if record not in before]

    both = ["frame_difference", "motion_forest"]
    code = project.folder / "my_models.py"
    code.write_text(f"from helper import SCALE\n{code.read_text()}")
    project.write("helper.py", "SCALE = 1")
    assert new_records() == both
    code.write_text(code.read_text().replace("1e-6", "1e-5"))
    assert new_records() == ["motion_forest"]
    project.write("helper.py", "SCALE = 20")
    assert new_records() == ["motion_forest"]

    write_action(clips / "up" / "person0" / "0.mp4", "up", count=13)
    assert new_records() == both and project.cached_rows("DifferenceGrid") == 37
    (clips / "up" / "person1" / "0.mp4").rename(clips / "down" / "person1" / "2.mp4")
    assert new_records() == both and project.cached_rows("DifferenceGrid") == 37
    project.clips = shutil.copytree(clips, project.folder / "moved")
    assert new_records() == [] and project.leaderboard()["table"].nunique() == 3


def test_results_merge_by_copying(project):
    project.run("results_dir=whole")
    project.run("fold=0")
    project.run("fold=0,1,2", "results_dir=elsewhere")
    shutil.move(project.folder / "elsewhere", project.runs)
    project.call("leaderboard")
    assert project.leaderboard().iloc[:, :30].equals(project.leaderboard("whole").iloc[:, :30])


def test_the_cache_can_be_seen_and_cleared(project):
    project.run()
    project.write("cache/actionbench/mine.txt", "not the cache's")
    assert "views/DifferenceGrid-" in project.call("cache")
    project.call("cache", "--clear")
    assert "DifferenceGrid" not in project.call("cache") and (project.cache / "mine.txt").exists()
