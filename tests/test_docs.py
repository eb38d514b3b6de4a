import re
import shlex
import sys

import pytest

from tests.commands import REPOSITORY, TINY
from tests.pretrained import save_hub_model

PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md")), REPOSITORY / "results" / "README.md"]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def commands(page):
    lines = [line.removeprefix(".venv/bin/") for block in blocks(page, "sh") for line in block.splitlines()]
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("actionbench")]


def smaller(verb, words, folder):
    overrides = [*TINY, "protocol.folds=2"] if verb in ("run", "tune") else []
    if "dataset=court" in words or "dataset=court_shots" in words:
        overrides += ["dataset.players=2", f"dataset.takes={1 if 'dataset=court' in words else 20}"]
    if "dinov2" in str(words):
        # A folder of that name stands in for the download.
        save_hub_model(folder / "facebook" / "dinov2-base", "dinov2")
    return overrides


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_the_documented_commands_run(project, page):
    (project.with_example().folder / "my_clips").symlink_to(project.clips)
    if page.name == "leaderboard.md":
        project.run()
    for verb, *words in commands(page):
        words = [next(project.folder.glob(word)) if "*" in word else word for word in words]
        project.call(verb, *words, *smaller(verb, words, project.folder))


def test_the_documented_python_runs(project):
    (project.folder / "my_clips").symlink_to(project.clips)
    recognizer, running = blocks(REPOSITORY / "docs" / "extending.md", "python")
    [loading] = blocks(REPOSITORY / "docs" / "deployment.md", "python")
    project.write("mine.py", recognizer)
    view = "{_target_: actionbench.datamodules.video.descriptors.FlowHistograms}"
    project.write("conf/model/centroids.yaml", f"views: {{flow: {view}}}\nrecognizer: {{_target_: mine.Centroids}}")
    script = f"""{running}
scores = actionbench.run(*data, "model=centroids").set_index("model")["accuracy"]
print(len(board), datamodule.classes, scores["centroids"] > 0.9)
import glob
folder, clip = glob.glob("runs/records/*optical_flow*")[0], "my_clips/up/person0/0.mp4"
{loading}
print(len(labels), probabilities.idxmax())"""
    output = project.shell("-c", script, program=[sys.executable])
    assert "3 ['down', 'grow', 'up'] True" in output and "36 up" in output


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or re.search(f"(?im)^#+ {anchor.replace('-', '.')}$", target.read_text(encoding="utf-8"))
