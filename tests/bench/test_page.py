"""leaderboard.html, in a real browser."""

import os
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

from actionbench.bench.records.schema import FitMetadata
from tests.bench.conftest import HOSTILE
from tests.commands import REPOSITORY
from tests.videos import write_action

PUBLISHED = REPOSITORY / "results"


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


def show(browser, results, folder, width=1280, link="", scheme="light", media="screen"):
    """Open a copy that has no other file beside it."""
    metrics = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    features = [{"name": "prefers-color-scheme", "value": scheme}]
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": media, "features": features})
    browser.get("about:blank")
    browser.get(f"file://{shutil.copy(results / 'leaderboard.html', folder)}{link}")
    browser.execute_async_script("ready.then(arguments[0])")


def unfold(browser, count=None):
    script = """const [count, done] = arguments;
        const opened = (row) => new Promise((then) => { row.addEventListener("toggle", then); row.open = true; });
        const rows = [...document.querySelectorAll("details")].slice(0, count ?? Infinity);
        Promise.all(rows.map(opened)).then(() => done());"""
    browser.execute_async_script(script, count)


def cells(place, label):
    """The text of the visible lines of a labelled table."""
    script = """return [...arguments[0].querySelectorAll("tbody tr:not([hidden])")]
        .map((line) => [...line.cells].map((cell) => (cell.firstChild?.textContent ?? "")))"""
    region = place.find_element(By.CSS_SELECTOR, f"[aria-label^='{label}']")
    return region.parent.execute_script(script, region)


@pytest.mark.parametrize("width", [360, 1280])
def test_the_page_stands_alone_and_text_stays_text(study, browser, tmp_path, width):
    show(browser, study.runs, tmp_path, width)
    unfold(browser)
    assert browser.execute_script("return document.documentElement.scrollWidth") <= width
    assert browser.find_element(By.TAG_NAME, "h2").text == "Across datasets"
    assert "optical_flow leads with" in browser.find_element(By.CSS_SELECTOR, "section h2 + * .verdict").text
    images = browser.execute_script("return [...document.images].map(i => [i.src.slice(0, 14), i.naturalWidth > 0])")
    assert len(images) == 8 and all(image == ["data:image/svg", True] for image in images)
    assert not browser.get_log("browser") and not browser.find_elements(By.TAG_NAME, "b")
    assert [cell.text for cell in browser.find_elements(By.CSS_SELECTOR, ".matrix tbody th")][:3] == sorted(HOSTILE[:3])
    assert {line[0] for line in cells(browser, "By group")} == set(HOSTILE)


def test_the_ranking_filters_and_sorts_by_keyboard(study, browser, tmp_path):
    show(browser, study.runs, tmp_path)
    browser.find_element(By.NAME, "words").send_keys("MEAN over time")
    assert [line[1] for line in cells(browser, "Ranking")] == ["cnn3d_lstm no_lstm"]
    ActionChains(browser).send_keys(Keys.BACKSPACE * 20, Keys.TAB, Keys.SPACE).perform()
    assert len(lines := cells(browser, "Ranking")) == 8 and "cnn3d_lstm no_lstm" not in [line[1] for line in lines]

    ActionChains(browser).send_keys(Keys.TAB * 5).perform()
    assert browser.switch_to.active_element.text == "Accuracy"
    for descending in (True, False):
        ActionChains(browser).send_keys(Keys.ENTER).perform()
        shown = [float(line[2]) for line in cells(browser, "Ranking")]
        assert shown == sorted(shown, reverse=descending) and len(set(shown)) > 1


def right_answers(model, ablation):
    tables = []
    for file in (PUBLISHED / "video").glob(f"records/jhmdb-{model}-*/record.json"):
        spec = FitMetadata.read(file).spec
        if (spec.model, spec.ablation, spec.split.protocol) == (model, ablation, "kfold"):
            tables.append(pd.read_csv(file.with_name("predictions.csv"), index_col="sample_id"))
    return pd.concat(tables).sort_index().eval("right = label == predicted")


def test_two_rows_compare_as_their_predictions_do_and_can_be_linked(browser, tmp_path):
    board = pd.read_csv(PUBLISHED / "video" / "leaderboard.csv").query("dataset == 'jhmdb' and protocol == 'kfold'")
    [row] = board.query("model == 'cnn3d_lstm' and ablation == 'no_conv3d'").itertuples()
    show(browser, PUBLISHED / "video", tmp_path)
    section = browser.find_element(By.ID, f"table-{row.table}")
    Select(section.find_element(By.NAME, "one")).select_by_visible_text("cnn3d_lstm no_conv3d")
    Select(section.find_element(By.NAME, "other")).select_by_visible_text("cnn3d_lstm")
    link = section.find_element(By.LINK_TEXT, "Link to this comparison").get_dom_attribute("href")

    show(browser, PUBLISHED / "video", tmp_path, link=link)
    section = browser.find_element(By.ID, f"table-{row.table}")
    verdict = section.find_element(By.CLASS_NAME, "paired").text
    assert verdict.startswith("cnn3d_lstm no_conv3d is worse than cnn3d_lstm:")
    found = [float(number) / 100 for number in re.findall(r"[-+]\d+\.\d", verdict)]
    assert found == pytest.approx([row.effect, row.effect_low, row.effect_high], abs=1e-3)
    one, other = right_answers("cnn3d_lstm", "no_conv3d"), right_answers("cnn3d_lstm", "none")
    for column, title in {"label": "By class", "group": "By group"}.items():
        expected = 100 * (one["right"].astype(int) - other["right"]).groupby(one[column]).mean()
        assert {line[0]: float(line[4]) for line in cells(section, title)} == pytest.approx(dict(expected), abs=0.06)
    only = {line[0] for line in cells(section, "Only cnn3d_lstm no_conv3d")}
    assert only == set(one.index[one["right"] & ~other["right"]])

    link = section.find_element(By.LINK_TEXT, "probe").get_dom_attribute("href")
    show(browser, PUBLISHED / "video", tmp_path, link=link)
    [opened] = browser.find_elements(By.CSS_SELECTOR, "details[open]")
    assert opened.text.startswith("probe") and "model=probe" in opened.text


def test_repeats_count_each_sample_once(browser, tmp_path):
    [table] = set(pd.read_csv(PUBLISHED / "shots" / "leaderboard.csv").query("dataset == 'spl_freethrow'")["table"])
    show(browser, PUBLISHED / "shots", tmp_path)
    unfold(browser)
    section = browser.find_element(By.ID, f"table-{table}")
    for title in ("Each class", "By class"):
        assert {line[0]: line[1] for line in cells(section, title)} == {"made": "88", "missed": "37"}


@pytest.mark.parametrize(
    ("scheme", "media", "is_dark"), [("light", "screen", False), ("dark", "screen", True), ("dark", "print", False)]
)
def test_text_has_enough_contrast_by_day_by_night_and_on_paper(browser, tmp_path, scheme, media, is_dark):
    def luminance(selector, part):
        colour = browser.find_element(By.CSS_SELECTOR, selector).value_of_css_property(part)
        return (np.array(re.findall(r"\d+", colour)[:3], float) / 255) ** 2.2 @ [0.2126, 0.7152, 0.0722]

    show(browser, PUBLISHED / "utd_mhad", tmp_path, scheme=scheme, media=media)
    panel = luminance(".answer", "background-color")
    assert (panel < 0.5) == is_dark
    for selector in (".verdict", ".note", ".ranking a"):
        darker, lighter = sorted([panel, luminance(selector, "color")])
        assert (lighter + 0.05) / (darker + 0.05) > 4.5
    region = browser.find_element(By.CSS_SELECTOR, "[aria-label=Ranking]")
    assert (region.value_of_css_property("overflow") == "visible") == (media == "print")


def multiply(project, rows):
    """Each further row has other settings, and guesses at random."""
    rng = np.random.default_rng(0)
    for folder in project.records():
        metadata, table = FitMetadata.read(folder / "record.json"), pd.read_csv(folder / "predictions.csv")
        for row in range(1, rows):
            spec = metadata.spec.model_copy(update={"config": metadata.spec.config | {"row": row}})
            (place := folder.with_name(spec.name(metadata.fold))).mkdir()
            (place / "record.json").write_text(metadata.model_copy(update={"spec": spec}).text())
            guesses = table.iloc[:, :5].assign(predicted=rng.permutation(table["label"]))
            guesses.to_csv(place / "predictions.csv", index=False)


def test_120_classes_keep_their_names_in_view_and_200_rows_stay_small(project, browser, tmp_path):
    for label in range(120):
        for take in range(2):
            write_action(project.folder / "wide" / f"action {label}" / f"{take}.mp4", "up", count=3)
    project.clips = project.folder / "wide"
    project.run("protocol.folds=2")
    assert "image/jpeg" not in (project.runs / "leaderboard.html").read_text()
    project.call("leaderboard", "--thumbnails", *project.data)
    show(browser, project.runs, tmp_path, 360)
    assert len(browser.find_elements(By.CSS_SELECTOR, ".mistakes img")) == 8

    multiply(project, 200)
    project.draws = True
    project.call("leaderboard")
    assert (project.runs / "leaderboard.html").stat().st_size < 5e6
    show(browser, project.runs, tmp_path, 360)
    assert len(cells(browser, "Ranking")) == 201
    assert "40" in browser.find_element(By.TAG_NAME, "figcaption").text
    unfold(browser, 1)
    assert browser.execute_script("return document.documentElement.scrollWidth") <= 360
    region = browser.find_element(By.CSS_SELECTOR, "[aria-label='Confusion matrix']")
    browser.execute_script("arguments[0].scrollTo(9999, 9999)", region)
    for names in ("tbody th", "thead th"):
        last = region.find_elements(By.CSS_SELECTOR, names)[-1]
        assert last.text == "action 119" and min(last.rect["width"], last.rect["height"]) > 15
        assert 0 <= last.rect["x"] - region.rect["x"] < 360 and 0 <= last.rect["y"] - region.rect["y"] < 700
