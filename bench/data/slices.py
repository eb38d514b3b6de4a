"""Which of a dataset's further columns slice its scores, and how their values are spelt."""

import re
from collections import Counter
from collections.abc import Sequence

from actionbench.datamodules.catalog import Catalog
from actionbench.datamodules.files.names import as_text

GROUP = "group"  # The column that every dataset with known groups has.
MOST_DISTINCT = 0.8  # Values per sample. Above that, a column is a serial number or a remark.


def slice_columns(catalog: Catalog) -> dict[str, list[str]]:
    """Each column's value for each sample, in the catalog's order."""
    typed = list(dict.fromkeys(name for sample in catalog.samples for name in sample.attributes))
    # The train list may say Camera where the test list says camera.
    names = dict(zip(typed, _spelt_alike(list(map(_text, typed))), strict=True))
    cells = [{names[name]: value for name, value in sample.attributes.items()} for sample in catalog.samples]
    columns = {name: _spelt_alike([_text(row.get(name)) for row in cells]) for name in dict.fromkeys(names.values())}
    return {
        name: values
        for name, values in columns.items()
        if name != GROUP and any(values) and len(set(values)) <= MOST_DISTINCT * len(values)
    }


def _text(cell: object) -> str:
    """A user's own listing may give numbers, and None or NaN for an empty cell."""
    return "" if cell is None or cell != cell else " ".join(as_text(cell).split())


def _spelt_alike(values: Sequence[str]) -> list[str]:
    """Values that differ only in case or spacing take the commonest spelling. `1 11` is not `11 1`."""
    counts = Counter(values)
    plain = {value: re.sub(r"(?<!\d) | (?!\d)", "", value.casefold()) for value in counts}
    commonest = {plain[value]: value for value in sorted(counts, key=lambda value: (counts[value], value))}
    return [commonest[plain[value]] for value in values]
