import re

import optuna

from tests.bench.test_resume import wait_for


def trials(project, results="runs"):
    [file] = (project.folder / results).glob("studies/*.db")
    return optuna.load_study(study_name="study", storage=f"sqlite:///{file}").trials


def test_each_fold_keeps_its_own_best_trial_and_the_count_shows(project):
    project.call("tune", *project.sweep("tune.trials=3"))
    chosen = [project.record(record)["tuned"]["estimator.C"] for record in project.records()]
    assert len(set(chosen)) == 3 and project.row("frame_difference")["trials"] == 3
    [file] = project.runs.glob("studies/*fold0*.db")
    assert optuna.load_study(study_name="study", storage=f"sqlite:///{file}").best_params["estimator.C"] == chosen[0]

    output = project.call("tune", *project.sweep("tune.trials=4"))
    assert re.findall(r"trial (\d) of 4", output) == ["4", "4", "4"]


def test_a_killed_study_resumes_to_the_same_result_and_prunes(project):
    sweep = project.with_example().sweep("model=frame_gru", "fold=0", "tune.trials=9", "trainer.max_epochs=6")
    project.call("tune", *sweep, "results_dir=calm")
    assert optuna.trial.TrialState.PRUNED in {trial.state for trial in trials(project, "calm")}

    process, log = project.start("tune", *sweep)
    wait_for(lambda: "trial 4 of" in log.read_text() and project.working("*/*/last.draft"), process)
    process.kill()
    process.join()
    assert "trial 4 of" not in project.call("tune", *sweep)
    assert project.prediction_files() == project.prediction_files("calm")


def test_a_bad_search_space_fails_before_any_work(project):
    output = project.call("tune", *project.sweep("+model.search.lr={low:1,high:2}"), status=2)
    assert "no model setting lr" in output and not project.cache.exists()
