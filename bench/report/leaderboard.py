"""Rebuild every leaderboard file of a results folder from its records."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from actionbench.bench.console import results_console
from actionbench.bench.records.folder import ResultsFolder
from actionbench.bench.report import content, figures, joints, learning_curves, verdicts
from actionbench.bench.report.diagnosis import label_errors_frame, slices_frame
from actionbench.bench.report.formats import (
    latex_grid,
    markdown_grid,
    markdown_text,
    one_line,
    print_grid,
    spreadsheet_csv,
)
from actionbench.bench.report.frames import conditions_frame, folds_frame, leaderboard_frame
from actionbench.bench.report.page import MOST_DETAILED, Image, Thumbnails, page
from actionbench.bench.statistics.rows import Row
from actionbench.bench.statistics.tables import Table, read_tables
from actionbench.datamodules.base.syntax import syntax_digest
from actionbench.datamodules.files.digests import digest
from actionbench.datamodules.files.names import slug
from actionbench.datamodules.files.outputs import refuse_unless_opening
from actionbench.datamodules.files.writing import atomic, write_text

SCORES = "dataset,protocol,model,ablation,variant,"
# How each file begins, which tells it from a user's own of that name.
OPENINGS = {
    "leaderboard.csv": SCORES,
    "fold_scores.csv": SCORES,
    "condition_scores.csv": SCORES,
    "slice_scores.csv": f"{SCORES}column,value,",
    "label_errors.csv": r"dataset,protocol,sample_id,label,suggested_label,score,table\r?\n",
    "leaderboard.tex": r"% Needs \\usepackage",
    "leaderboard.md": r"# Leaderboard\s+## (?s:.*) Table [0-9a-f]{8}\.",
    "leaderboard.html": r"(?s:.*)<title>actionbench leaderboard</title>",
}


def refuse_foreign_files(results_dir: Path) -> None:
    refuse_unless_opening({results_dir / name: opening for name, opening in OPENINGS.items()})


def rebuild(
    results_dir: Path, thumbnails: Thumbnails | None = None, pdf: bool = False, rank_by: str | None = None
) -> list[Table]:
    """A `rank_by` is remembered, so that later commands rank and gate in the same way."""
    if not results_dir.is_dir():
        return []
    with ResultsFolder(results_dir).lock("leaderboard"):
        if not (tables := read_tables(results_dir, rank_by)):
            return []
        refuse_foreign_files(results_dir)
        if rank_by:
            ResultsFolder(results_dir).set_rank_by(rank_by)
        write_text(results_dir / "leaderboard.csv", spreadsheet_csv(leaderboard_frame(tables)))
        write_text(results_dir / "fold_scores.csv", spreadsheet_csv(folds_frame(tables)))
        if len(conditions := conditions_frame(tables)):
            write_text(results_dir / "condition_scores.csv", spreadsheet_csv(conditions))
        write_text(results_dir / "slice_scores.csv", spreadsheet_csv(slices_frame(tables)))
        write_text(results_dir / "label_errors.csv", spreadsheet_csv(label_errors_frame(tables)))
        write_text(results_dir / "leaderboard.tex", _latex(tables))
        images = _draw(tables, results_dir / "figures", pdf)
        write_text(results_dir / "leaderboard.md", _markdown(tables, images))
        write_text(results_dir / "leaderboard.html", page(tables, images, thumbnails))
    return tables


def show(tables: Sequence[Table], results_dir: Path) -> None:
    console = results_console()
    for table in tables:
        console.print(f"\n{one_line(verdicts.heading(table))}", style="bold")
        for line in (
            verdicts.summary(table),
            *verdicts.caveats(table),
            verdicts.verdict(table),
            *content.findings(table),
        ):
            console.print(one_line(line))
        for grid in content.main_grids(table):
            print_grid(grid)
    for grid in content.overview_grids(tables):
        print_grid(grid)
    if tables:
        console.print(f"\nSaved as leaderboard.md, .csv and .html in {results_dir}", soft_wrap=True)


def _draw(tables: Sequence[Table], folder: Path, pdf: bool) -> dict[Table | Row, list[Image]]:
    """Save each figure. One whose records are unchanged is not drawn again, and a PDF is never left stale."""
    style = syntax_digest([(module.__name__, "") for module in (figures, joints, learning_curves)])

    def saved(name: str, plot: figures.Plot, rows: Sequence[Row]) -> Image:
        facts = [
            (r.name, r.scores, r.measure, r.effect, r.conditions, [record.metadata for record in r.records])
            for r in rows
        ]
        stamp = f"<!-- {digest(style, repr(facts))} -->\n".encode()
        svg = folder / f"{name}-{plot.name}.svg"
        kinds = ["pdf", "svg"] if pdf or svg.with_suffix(".pdf").exists() else ["svg"]
        if not all(svg.with_suffix(f".{kind}").exists() for kind in kinds) or not svg.read_bytes().endswith(stamp):
            figure = plot.draw()
            for kind in kinds:
                with atomic(svg.with_suffix(f".{kind}")) as draft:
                    draft.write_bytes(figures.rendered(figure, kind) + stamp * (kind == "svg"))
        return Image(plot.name, plot.caption, f"{folder.name}/{svg.name}", svg.read_bytes())

    images: dict[Table | Row, list[Image]] = {}
    with figures.styled():
        for table in tables:
            name = f"{slug(table.spec.data.name, table.spec.split.protocol)}-{table.id}"
            plots = *learning_curves.plots(table), *joints.plots(table), *figures.table_plots(table)
            images[table] = [saved(name, plot, table.ranked) for plot in plots]
            for row in table.models[:MOST_DETAILED]:
                name = row.spec.name_without_fold("seed")
                images[row] = [saved(name, plot, [row]) for plot in figures.row_plots(row)]
    return images


def _latex(tables: Sequence[Table]) -> str:
    parts = ["% Needs \\usepackage{booktabs}."]
    for table in tables:
        if table.ranked:
            ranking = content.main_grids(table)[0]
            caption = [f"{verdicts.heading(table)}.", verdicts.summary(table), ranking.note, *verdicts.caveats(table)]
            parts.append(latex_grid(ranking, " ".join(caption)))
    return "\n\n".join(parts) + "\n"


def _markdown(tables: Sequence[Table], images: Mapping[Table | Row, Sequence[Image]]) -> str:
    parts = ["# Leaderboard"]
    for table in tables:
        parts += [f"## {markdown_text(verdicts.heading(table))}", markdown_text(verdicts.summary(table))]
        parts += [f"> {markdown_text(caveat)}" for caveat in verdicts.caveats(table)]
        parts.append(f"**{markdown_text(verdicts.verdict(table))}**")
        parts += map(markdown_text, content.findings(table))
        for grid in (*content.main_grids(table), *content.detail_grids(table), content.given_grid(table)):
            if not grid.rows:
                continue
            parts += [f"### {grid.title}", markdown_grid(grid)]
        parts += [f"![{image.caption}]({image.file})" for image in images[table]]
        if curves := [f"[{markdown_text(row.name)}]({i.file})" for row in table.ranked for i in images.get(row, [])]:
            parts.append(f"Learning curves: {', '.join(curves)}")
    for grid in content.overview_grids(tables):
        parts += [f"## {grid.title}", markdown_grid(grid)]
    return "\n\n".join(parts) + "\n"
