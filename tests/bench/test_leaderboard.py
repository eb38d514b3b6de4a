import csv
import io
import os
import shutil

import pandas as pd
import pytest
from markdown_it import MarkdownIt
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By

import actionbench
from actionbench.bench.report.formats import spreadsheet_csv
from tests.bench.test_statistics import scikit_learn_scores
from tests.commands import REPOSITORY, Project
from tests.videos import write_action

HOSTILE = ["<b>x</b>", "a b|", "=1+1", "50%_x", "$x^2$ [b](c) \\d", "NA"]


@pytest.fixture(scope="module")
def study(tmp_path_factory, clips):
    """Hostile text as the names of classes, groups, the dataset and models."""
    project = Project(tmp_path_factory.mktemp("study") / "project", clips)
    with (project.folder / "m.csv").open("w", newline="") as file:
        rows = [
            (path, HOSTILE[i // 12], HOSTILE[int(path.parts[-2][-1])])
            for i, path in enumerate(sorted(clips.rglob("*.mp4")))
        ]
        csv.writer(file).writerows([("path", "label", "group"), *rows])
    project.draws = True
    project.named = "dataset.manifest=m.csv", "dataset.name='=1+1'"
    project.run(*project.named, "model=cnn3d_lstm,optical_flow", "ablation=none,no_lstm", "seed=0,1", "robustness=blur")
    project.run(*project.named, "model=optical_flow", "protocol=shuffled")
    project.predictions(model="no_lstm").drop_duplicates("sample_id").to_csv(project.folder / "p.csv", index=False)
    for name in HOSTILE[:5]:
        project.call("import", "p.csv", "--name", name, *project.sweep(*project.named))
    return project


def test_every_score_follows_from_the_prediction_files(study):
    tables = {}
    for folder in study.records():
        spec = study.record(folder)["entry"]
        table = pd.read_csv(folder / "predictions.csv", keep_default_na=False)
        tables.setdefault((spec["split"]["protocol"], spec["model"], spec["ablation"]), []).append(table)
    board = study.leaderboard().query("model != 'chance'")
    assert len(board) == len(tables) == 9
    for _, row in board.iterrows():
        expected = scikit_learn_scores(pd.concat(tables[row["protocol"], row["model"].lstrip("'"), row["ablation"]]))
        assert row[list(expected)].to_dict() == pytest.approx(expected, abs=1e-8)


def test_rows_show_their_seeds_cost_and_rank(study):
    row = study.row("cnn3d_lstm")
    assert row[["samples", "seeds", "input", "epochs", "trials"]].tolist() == [36, 2, "3x4x16x16", 2, 0]
    assert (row[["flops", "latency_ms", "train_seconds"]] > 0).all() and "1 threads" in row["hardware"]
    assert (
        row["accuracy_seed_sd"] >= 0
        and len(pd.read_csv(study.runs / "fold_scores.csv").query("model == 'cnn3d_lstm'")) == 12
    )
    markdown = (study.runs / "leaderboard.md").read_text()
    assert all(title in markdown for title in ("Only 6 test groups", "Accuracy in each test group", "Inflation from"))


def test_text_stays_text_in_markdown_csv_and_latex(study):
    rendered = MarkdownIt("commonmark").enable("table").render((study.runs / "leaderboard.md").read_text())
    for name in HOSTILE[:5]:
        assert f"<td>{name.replace('<', '&lt;').replace('>', '&gt;')} [imported]</td>" in rendered
    for file in ("leaderboard.csv", "fold_scores.csv", "condition_scores.csv"):
        cells = {cell for row in csv.reader((study.runs / file).open()) for cell in row}
        assert "'=1+1" in cells and "=1+1" not in cells
    latex = (study.runs / "leaderboard.tex").read_text()
    for escaped in (r"\textless{}b\textgreater{}x", r"a b\textbar{}", r"50\%\_x", r"\$x\textasciicircum{}2\$"):
        assert escaped in latex
    study.call("leaderboard", "--pdf")
    assert {path.stem.rpartition("-")[2] for path in study.runs.glob("figures/*.pdf")} == {
        *("accuracy", "cost", "ablations", "robustness", "curves")
    }


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("google-chrome") or shutil.which("chromium")
    if not (chromium and shutil.which("chromedriver")):
        pytest.skip("chromium and chromedriver are not on the PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    for flag in (
        "--headless",
        "--disable-gpu",
        "--disable-background-networking",
        "--disable-component-update",
        *as_root,
    ):
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver


def show(browser, project, folder, width):
    """Open a copy that has no other file beside it, with every model's details unfolded."""
    metrics = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    browser.get(f"file://{shutil.copy(project.runs / 'leaderboard.html', folder)}")
    browser.execute_script("document.querySelectorAll('details').forEach(d => d.open = true)")
    assert browser.execute_script("return document.documentElement.scrollWidth") <= width


@pytest.mark.parametrize("width", [360, 1280])
def test_the_page_stands_alone_and_opens_with_the_verdict(study, browser, tmp_path, width):
    show(browser, study, tmp_path, width)
    verdict = browser.find_element(By.CLASS_NAME, "verdict")
    assert "optical_flow leads with" in verdict.text and verdict.rect["y"] + verdict.rect["height"] < 600
    images = browser.execute_script("return [...document.images].map(i => [i.src.slice(0, 14), i.naturalWidth > 0])")
    assert len(images) == 8 and all(image == ["data:image/svg", True] for image in images)
    assert not browser.get_log("browser") and not browser.find_elements(By.TAG_NAME, "b")
    assert [cell.text for cell in browser.find_elements(By.CSS_SELECTOR, ".matrix tbody th")][:3] == sorted(HOSTILE[:3])


def test_tables_sort_by_keyboard(study, browser, tmp_path):
    show(browser, study, tmp_path, 1280)
    table = browser.find_element(By.CSS_SELECTOR, "section [aria-label=Ranking]")
    browser.execute_script("arguments[0].focus()", table)
    ActionChains(browser).send_keys(Keys.TAB * 3).perform()
    assert browser.switch_to.active_element.text == "Accuracy"
    for descending in (True, False):
        ActionChains(browser).send_keys(Keys.ENTER).perform()
        shown = [float(cell.text) for cell in table.find_elements(By.CSS_SELECTOR, "td:nth-child(3)")]
        assert shown == sorted(shown, reverse=descending) and len(set(shown)) > 1


def test_a_120_class_matrix_keeps_its_names_in_view_and_thumbnails_come_on_request(project, browser, tmp_path):
    for label in range(120):
        for take in range(2):
            write_action(project.folder / "wide" / f"action {label}" / f"{take}.mp4", "up", count=3)
    project.clips = project.folder / "wide"
    project.run("protocol.folds=2")
    assert "image/jpeg" not in (project.runs / "leaderboard.html").read_text()
    project.call("leaderboard", "--thumbnails", *project.data)
    show(browser, project, tmp_path, 360)
    assert len(browser.find_elements(By.CSS_SELECTOR, ".mistakes img")) == 8

    region = browser.find_element(By.CSS_SELECTOR, "[aria-label='Confusion matrix']")
    browser.execute_script("arguments[0].scrollTo(9999, 9999)", region)
    for names in ("tbody th", "thead th"):
        last = region.find_elements(By.CSS_SELECTOR, names)[-1]
        assert last.text == "action 119" and min(last.rect["width"], last.rect["height"]) > 15
        assert 0 <= last.rect["x"] - region.rect["x"] < 360 and 0 <= last.rect["y"] - region.rect["y"] < 700


@pytest.mark.parametrize("study", ["video", "utd_mhad", "joints", "dsads", "shots"])
def test_a_published_leaderboard_follows_from_its_records(study):
    folder = REPOSITORY / "results" / study
    rebuilt = io.StringIO(spreadsheet_csv(actionbench.leaderboard(folder)))
    pd.testing.assert_frame_equal(pd.read_csv(rebuilt), pd.read_csv(folder / "leaderboard.csv"))
