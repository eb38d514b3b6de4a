"""Grids and frames as Markdown, CSV, LaTeX and terminal tables. Users' text stays text in each."""

import re
from collections.abc import Iterable

import pandas as pd
import rich.table
from rich import box
from rich.text import Text

from actionbench.bench.console import results_console
from actionbench.bench.grids import Grid

LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}"}
LATEX |= {character: "\\" + character for character in "&%$#_{}"}


def one_line(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+", " ", text)


def markdown_text(text: str) -> str:
    # An underscore inside a word is no emphasis, and model names are full of them.
    escaped = re.sub(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", one_line(text))
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def markdown_grid(grid: Grid) -> str:
    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    rule = ["---:" if numeric else "---" for numeric in grid.numeric_columns]
    lines = [
        line(map(markdown_text, grid.header)),
        line(rule),
        *(line(map(markdown_text, r)) for r in grid.rows),
    ]
    return "\n".join(lines) + (f"\n\n{markdown_text(grid.note)}" if grid.note else "")


def latex_grid(grid: Grid, caption: str) -> str:
    def escaped(text: str) -> str:
        return one_line(text).translate(str.maketrans(LATEX))

    columns = "".join("r" if numeric else "l" for numeric in grid.numeric_columns)
    header, *rows = (" & ".join(map(escaped, cells)) + r" \\" for cells in (grid.header, *grid.rows))
    body = [
        rf"\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        header,
        r"\midrule",
        *rows,
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join(
        [
            r"\begin{table}",
            r"\centering\footnotesize\setlength{\tabcolsep}{2.5pt}",
            rf"\caption{{{escaped(caption)}}}",
            *body,
            r"\end{table}",
        ]
    )


def print_grid(grid: Grid) -> None:
    table = rich.table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column, (name, numeric) in enumerate(zip(grid.header, grid.numeric_columns, strict=True)):
        # A score with its interval in brackets may take two lines.
        no_wrap = numeric and not any("(" in row[column] for row in grid.rows)
        table.add_column(Text(one_line(name)), justify="right" if numeric else "left", no_wrap=no_wrap, overflow="fold")
    for row in grid.rows:
        table.add_row(*(Text(one_line(cell)) for cell in row))
    console = results_console()
    if grid.title:
        console.print(f"\n{one_line(grid.title)}", style="bold")
    if grid.rows:
        console.print(table)
    if grid.note:
        console.print(one_line(grid.note), style="dim")


def spreadsheet_csv(frame: pd.DataFrame) -> str:
    """An apostrophe keeps a spreadsheet from running text that starts like a formula."""

    def inert(value: object) -> object:
        return f"'{value}" if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")) else value

    text_columns = {name: frame[name].map(inert) for name in frame if not pd.api.types.is_numeric_dtype(frame[name])}
    return frame.assign(**text_columns).to_csv(index=False, lineterminator="\n", float_format="%.10g")
