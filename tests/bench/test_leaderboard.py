import csv
import io

import pandas as pd
import pytest
from markdown_it import MarkdownIt

import actionbench
from actionbench.bench.report.formats import spreadsheet_csv
from tests.bench.conftest import HOSTILE
from tests.bench.test_statistics import scikit_learn_scores
from tests.commands import REPOSITORY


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


@pytest.mark.parametrize("study", ["video", "jhmdb", "nw_ucla", "utd_mhad", "joints", "dsads", "shots"])
def test_a_published_leaderboard_follows_from_its_records(study):
    folder = REPOSITORY / "results" / study
    rebuilt = io.StringIO(spreadsheet_csv(actionbench.leaderboard(folder)))
    pd.testing.assert_frame_equal(pd.read_csv(rebuilt), pd.read_csv(folder / "leaderboard.csv"))


def test_caveats_name_the_development_set_the_subset_and_the_budget(project):
    given = "+dataset.development_set=true", "dataset.classes=[up,down]", "model=transformer"
    output = project.run(*given)
    assert "Development set" in output and "A subset of the classes: 2 of 3" in output
    assert "4 frames in place of 16, size 16 in place of 64, 2 epochs in place of 40" in output
