"""The command that a row shows must lead to that row's records, and to no others."""

import shlex
import shutil
from collections import defaultdict

from tests.commands import TINY
from tests.videos import write_action

EXPERIMENT = """# @package _global_
protocol: {folds: 2, refit: false}
model:
  ablations:
    "raw, unscaled": {steps: {scale: null}}
hydra:
  sweeper:
    params: {model: frame_difference, seed: "0,1", ablation: all}
"""


def reproduce(project, **paths):
    """Run each command into a fresh folder. Returns how many there were."""
    rows = defaultdict(set)
    for folder in project.records():
        rows[project.record(folder)["entry"]["command"]].add(folder.name)
    for number, (command, records) in enumerate(rows.items()):
        assert str(project.folder.parent) not in command
        words = [word.rpartition("=") for word in shlex.split(command)[1:]]
        verb, *rest = (f"{key}{equals}{(paths | {'ROOT': project.clips}).get(v, v)}" for key, equals, v in words)
        fresh = f"again{number}"
        if verb == "fuse":
            shutil.copytree(project.runs, project.folder / fresh, ignore=lambda *_, skipped=records: skipped)
        project.call(verb, *rest, f"--results-dir={fresh}" if verb == "fuse" else f"results_dir={fresh}")
        made = {folder.name for folder in project.records(fresh)}
        is_fusion = verb == "fuse" or "model=two_stream" in rest
        assert made >= records if is_fusion else made == records, command
    return len(rows)


def test_an_experiment_with_seeds_and_ablations_from_a_config_folder(project):
    project.write("mine/experiment/study.yaml", EXPERIMENT)
    project.call("run", "--config-dir", "mine", "experiment=study", *project.data, *TINY)
    assert reproduce(project, CONFIG_DIR="mine") == 4


def test_changed_settings_and_tuning(project):
    paths = "transfer.dataset=clips", f"transfer.root={project.folder / 'other'}", "protocol.folds_file=null"
    for action in ("up", "down"):
        write_action(project.folder / "other" / action / "new.mp4", action)
    project.run("protocol.folds=2", "model.name=mine", "+folds_cost=7", "model.estimator.C=${folds_cost}", *paths)
    project.call("tune", *project.sweep("tune.trials=2", "protocol.folds=2"))
    assert reproduce(project, TRANSFER_ROOT=project.folder / "other") == 2


def test_fusions(project):
    project.run("protocol.folds=2", "model=two_stream", "model.members=[optical_flow,frame_difference]")
    project.call("fuse", "frame_difference", "optical_flow", "--name", "both")
    assert reproduce(project) == 4
