"""Rebuild every leaderboard file of a results folder from its records."""

from collections.abc import Sequence
from pathlib import Path

from actionbench.bench.console import results_console
from actionbench.bench.report import content
from actionbench.bench.report.formats import (
    markdown_grid,
    markdown_text,
    one_line,
    print_grid,
    spreadsheet_csv,
)
from actionbench.bench.report.frames import folds_frame, leaderboard_frame
from actionbench.bench.results.folder import ResultsFolder
from actionbench.bench.results.standings import Table, arrange
from actionbench.datamodules.errors import InputError
from actionbench.datamodules.files import write_text


def read_tables(results_dir: Path) -> list[Table]:
    if not results_dir.is_dir():
        raise InputError(f"The results folder {results_dir} does not exist.")
    return arrange(*ResultsFolder(results_dir).read())


def rebuild(results_dir: Path) -> list[Table]:
    if not results_dir.is_dir():
        return []
    with ResultsFolder(results_dir).lock("leaderboard"):
        tables = read_tables(results_dir)
        if tables:
            write_text(results_dir / "leaderboard.csv", spreadsheet_csv(leaderboard_frame(tables)))
            write_text(results_dir / "fold_scores.csv", spreadsheet_csv(folds_frame(tables)))
            write_text(results_dir / "leaderboard.md", _markdown(tables))
    return tables


def show(tables: Sequence[Table], results_dir: Path) -> None:
    console = results_console()
    for table in tables:
        console.print(f"\n{one_line(content.heading(table))}", style="bold")
        for line in (content.summary(table), *content.caveats(table), content.verdict(table)):
            console.print(one_line(line))
        for grid in content.main_grids(table):
            print_grid(grid)
    if tables:
        console.print(f"\nSaved as leaderboard.md, .csv and .html in {results_dir}", soft_wrap=True)


def _markdown(tables: Sequence[Table]) -> str:
    parts = ["# Leaderboard"]
    for table in tables:
        parts += [f"## {markdown_text(content.heading(table))}", markdown_text(content.summary(table))]
        parts += [f"> {markdown_text(caveat)}" for caveat in content.caveats(table)]
        parts.append(f"**{markdown_text(content.verdict(table))}**")
        for grid in (*content.main_grids(table), *content.detail_grids(table)):
            parts += [f"### {grid.title}", markdown_grid(grid)]
    return "\n\n".join(parts) + "\n"
