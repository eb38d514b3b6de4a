import csv

import pytest

from tests.commands import Project

HOSTILE = ["<b>x</b>", "a b|", "=1+1", "50%_x", "$x^2$ [b](c) \\d", "NA"]


@pytest.fixture(scope="session")
def study(tmp_path_factory, clips):
    """Hostile text as the names of classes, groups, the dataset and models."""
    project = Project(tmp_path_factory.mktemp("study") / "project", clips)
    with (project.folder / "m.csv").open("w", newline="") as file:
        rows = [
            (path, HOSTILE[i // 12], HOSTILE[int(path.parts[-2][-1])])
            for i, path in enumerate(sorted(clips.rglob("*.mp4")))
        ]
        csv.writer(file).writerows([("path", "label", "group"), *rows])
    project.named = "dataset.manifest=m.csv", "dataset.name='=1+1'"
    project.run(*project.named, "model=cnn3d_lstm,optical_flow", "ablation=none,no_lstm", "seed=0,1", "robustness=blur")
    project.run(*project.named, "model=optical_flow", "protocol=shuffled")
    project.predictions(model="no_lstm").drop_duplicates("sample_id").to_csv(project.folder / "p.csv", index=False)
    for name in HOSTILE[:5]:
        project.call("import", "p.csv", "--name", name, *project.sweep(*project.named))
    project.draws = True
    project.call("leaderboard")
    return project
