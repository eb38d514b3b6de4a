"""One sweep from files to leaderboard, and the rules of a fair result."""

import shutil

import numpy as np
import pandas as pd
import pytest

from tests.commands import TINY
from tests.videos import ACTIONS, acted, write_action, write_class_folders, write_video

MODELS = ["cnn3d_lstm", "transformer", "frame_difference", "frame_difference_net", "optical_flow", "optical_flow_net"]
ABLATIONS = ["no_conv3d", "no_lstm", "no_pooling", "no_fc"]


def manifest_of(clips, labels=None):
    paths = sorted(clips.rglob("*.mp4"))
    labels = labels or {}
    rows = [(path.relative_to(clips).as_posix(), path.parts[-3], path.parts[-2]) for path in paths]
    return "path,label,group\n" + "".join(f"{name},{labels.get(name, label)},{group}\n" for name, label, group in rows)


@pytest.mark.parametrize("model", [*MODELS, "cnn3d_lstm_motion", "transformer_motion"])
def test_each_family_learns(project, model):
    project.run(f"model={model}", "fold=0", "trainer.max_epochs=20")
    stored = project.predictions()
    assert (stored["label"] == stored["predicted"]).mean() > 0.6


def test_the_paper_experiment_runs_on_its_three_layouts(project):
    data, segments = project.folder / "data", ["path,label,start,end"]
    for number in range(4):
        for action, code in (("up", 63), ("down", 64)):
            write_action(data / "ntu_rgb" / f"S018C001P{number + 41:03}R001A{code:03}_rgb.avi", action)
            write_action(data / "basketball" / action / f"{action}_{number}.mp4", action, count=7)
        frames = np.concatenate([acted("up", f"a{number}", 16), acted("down", f"b{number}", 16)])
        write_video(data / "b3d" / "videos" / f"{number}.mp4", frames)
        segments += [f"videos/{number}.mp4,up,0,1", f"videos/{number}.mp4,down,1,2"]
    project.write("data/b3d/manifest.csv", "\n".join(segments))

    output = project.call("run", "experiment=paper", *TINY, "trainer.max_epochs=1", "protocol=holdout")
    board = project.leaderboard()
    rows = {*((model, "none") for model in [*MODELS, "chance"]), *(("cnn3d_lstm", name) for name in ABLATIONS)}
    rows |= {("optical_flow", "no_boundaries"), ("optical_flow", "no_focus")}
    assert sorted(set(board["dataset"])) == ["b3d", "basketball", "ntu_rgb"]
    for _, table in board.groupby("dataset"):
        assert set(zip(table["model"], table["ablation"], strict=True)) == rows
        family = table[table["model"] == "cnn3d_lstm"].set_index("ablation")
        measure = family.loc["none", "ranked_by"]
        change = family[measure] - family.loc["none", measure]
        assert np.allclose(family.loc[ABLATIONS, "effect"], change[ABLATIONS])
        assert (
            family.loc["no_lstm", "parameters"] < family.loc["no_fc", "parameters"] < family.loc["none", "parameters"]
        )
    assert "split by sample" in output
    assert not any(noise in output for noise in ("GPU available", "Warning", "Seed set", "Tip", "HYDRA"))


def test_permuted_labels_score_at_chance(project):
    project.clips = write_class_folders(project.folder / "many", people=15, takes=4)
    names = [path.relative_to(project.clips).as_posix() for path in sorted(project.clips.rglob("*.mp4"))]
    permuted = dict(zip(names, np.random.default_rng(0).permutation([n.split("/")[0] for n in names]), strict=True))
    models = "model=frame_difference,frame_difference_net", "trainer.max_epochs=8"
    project.run(*models)
    project.run(
        *models, f"dataset.manifest={project.write('m.csv', manifest_of(project.clips, permuted))}", "results_dir=x"
    )
    for model in ("frame_difference", "frame_difference_net"):
        assert project.row(model)["accuracy"] > 0.8
        assert abs(project.row(model, "x")["accuracy"] - 1 / 3) < 0.1


@pytest.mark.parametrize("verb", [("run",), ("tune", "tune.trials=2")])
def test_a_test_folds_labels_do_not_reach_its_predictions(project, verb):
    def predictions(results, *overrides):
        models = "model=cnn3d_lstm,frame_difference", "model.name=m", "fold=1", f"results_dir={results}"
        project.call(*verb, *project.sweep(*models, *overrides))
        table = project.predictions(results)[["sample_id", "predicted", *(f"p_{action}" for action in ACTIONS)]]
        return table.sort_values(list(table), ignore_index=True)

    before = predictions("a")
    [folds] = (project.folder / "a" / "folds").iterdir()
    relabelled = project.write("m.csv", manifest_of(project.clips, dict.fromkeys(before["sample_id"], "a new class")))
    assert before.equals(predictions("b", f"dataset.manifest={relabelled}", f"protocol.folds_file={folds}"))


def test_a_fold_alone_uncached_equals_that_fold_in_sequence(project):
    project.run("model=cnn3d_lstm", "model.schedule=plateau")
    project.run(
        "model=cnn3d_lstm", "model.schedule=plateau", "fold=2", "results_dir=alone", "cache_views=false", "cache_dir=c"
    )
    [(name, alone)] = project.prediction_files("alone").items()
    assert project.prediction_files()[name] == alone
    assert not list((project.folder / "c").glob("views/Frames-*/"))
    assert [len(pd.read_csv(record / "curve.csv")) for record in project.records()] == [2, 2, 2]


def test_the_seed_moves_the_training_and_not_the_folds(project):
    project.run("model=frame_difference_net", "seed=0,1", "fold=0")
    one, other = (pd.read_csv(record / "predictions.csv") for record in project.records())
    assert one["sample_id"].equals(other["sample_id"]) and not one["p_up"].equals(other["p_up"])


def test_a_last_batch_of_one_does_not_break_batch_norm(project):
    project.run("model=cnn3d_lstm", "video.frames=2", "video.size=8", "trainer.batch_size=17")
    assert sorted(project.predictions()["sample_id"]) == sorted(set(project.predictions()["sample_id"]))
    assert project.row("cnn3d_lstm")["samples"] == 36


def test_differing_configs_are_rows_named_by_the_difference(project):
    project.run("model.estimator.C=1,10")
    assert set(project.leaderboard()["variant"].dropna()) == {"estimator.C=1", "estimator.C=10"}


def test_protocols_get_their_own_labelled_tables(project):
    protocols = "protocol=kfold,holdout,leave_one_group_out,shuffled,time_ordered"
    project.call("run", "-m", *project.data, *TINY, "model=frame_difference", protocols)
    board = project.leaderboard().query("model == 'chance'").set_index("protocol")
    assert board["leaky"].to_dict() == {name: name == "shuffled" for name in protocols[9:].split(",")}
    assert "clips, shuffled (leaky)" in (project.runs / "leaderboard.md").read_text()


def test_an_inapplicable_ablation_is_skipped_with_its_reason(project):
    output = project.run("ablation=none,no_lstm")
    assert "Skipped: frame_difference has no ablation no_lstm" in output and len(project.records()) == 3


def test_broken_files_are_all_named_and_left_out_only_on_request(project):
    clips = project.own_clips()
    (clips / "up" / "person0" / "empty.mp4").touch()
    (clips / "down" / "person1" / "text.mp4").write_text("no video")
    output = project.run(status=2)
    assert "empty.mp4: the file is empty" in output and "text.mp4: it is damaged" in output and not project.records()
    project.run("dataset.skip_broken=true")
    assert project.row("frame_difference")[["samples", "excluded"]].tolist() == [36, 2]
    assert "Broken samples excluded: 2" in (project.runs / "leaderboard.md").read_text()


def test_identical_files_share_a_fold(project):
    clips = project.own_clips()
    shutil.copy(clips / "up/person0/0.mp4", clips / "up/person5/copy.mp4")
    project.run()
    folds = project.predictions().set_index("sample_id")
    assert folds.loc["up/person0/0.mp4", "group"] == folds.loc["up/person5/1.mp4", "group"]


@pytest.mark.parametrize("name", ["año 1, [a=b] (c)", "${oops} it's \\ 100%"])
def test_any_path_works_as_typed(project, name):
    project.clips = shutil.copytree(project.clips, project.folder / name)
    project.run("-m", f"results_dir={name}.out", "fold=0,1")
    assert len(list((project.folder / f"{name}.out" / "records").iterdir())) == 2


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("model=frame_difference,transfomer", "no model transfomer. Did you mean transformer?"),
        ("ablation=none,no_lstn", "Did you mean no_lstm?"),
        ("ablation=no_lstm", "frame_difference has no ablation no_lstm"),
        ("trainer.max_epoch=3", "Did you mean trainer.max_epochs?"),
        ("trainer.max_epochs=0", "trainer.max_epochs=0: Input should be greater"),
        ("protocol.folds=1", "protocol.folds=1: Input should be greater"),
        ("protocol.folds=7", "need 7 groups"),
        ("fold=3", "no fold 3"),
        ("model.estimator.C=-1", "'C' parameter"),
        ("model=cnn3d_lstm +model.network.widht=3", "widht"),
        ("model=cnn3d_lstm +model.weight_decy=1", "Did you mean weight_decay?"),
        ("model=frame_difference,transformer video.size=20", "do not tile"),
        ("dataset.classes=[up,dwn]", "Did you mean down?"),
        ("dataset.decoder=ffmpeg", "no decoder ffmpeg"),
        ("dataset=jhmdb dataset.root=nowhere", "Layout: <root>/<class>/<source>_"),
        ("dataset=ntu_rgb dataset.root=null", "rose1.ntu.edu.sg"),
        ("dataset.manifest=none.csv", "none.csv does not exist"),
        ("cnn3d_lstm", "not an override"),
    ],
)
def test_a_mistake_gets_a_short_message_before_any_training(project, overrides, message):
    output = project.run(*overrides.split(), status=2)
    assert message in output and len(output.splitlines()) < 9 and not project.records()


def test_models_beat_chance_on_real_clips(project, real_data):
    for dataset, folder, samples, groups in (
        ("jhmdb", "jhmdb_sports", 453, 155),
        ("basketball", "basketball_clips", 283, 273),
    ):
        root = real_data / "data" / folder
        project.call(
            "run", f"dataset={dataset}", f"dataset.root={root}", "model=frame_difference", f"results_dir={dataset}"
        )
        row = project.row("frame_difference", dataset)
        assert (row["samples"], row["groups"]) == (samples, pytest.approx(groups, abs=2 * (dataset == "basketball")))
        assert row["accuracy_low"] > project.row("chance", dataset)["accuracy"]
