"""The free throws of MLSE's Sport Performance Lab, in either release's folders, grouped by shooter."""

import re
from pathlib import Path

from actionbench.datamodules.catalog import Sample, Source
from actionbench.datamodules.errors import LayoutError, all_or_errors, readable
from actionbench.datamodules.files.finding import find_samples, refuse_misnamed
from actionbench.datamodules.skeleton.limits import load_json

NAME = re.compile(r"BB_FT_(P\d+)_T\d+")
DATE = re.compile(r"\d{4}-\d\d-\d\d")


def list_samples(root: Path) -> list[Sample]:
    """In the order in which they were shot."""
    trials = [path for path in find_samples(root, {".json"}, "JSON") if "bb_ft" in path.stem.casefold()]
    refuse_misnamed([path for path in trials if not NAME.fullmatch(path.stem)])
    if not trials:
        raise LayoutError(f"{root} holds no files named like BB_FT_P0001_T0001.json.")
    return all_or_errors(_sample, trials)


def _sample(path: Path) -> Sample:
    with readable(path):
        if (result := load_json(path).get("result")) not in ("made", "missed"):
            raise ValueError(f"its result is {result!r}, not made or missed")
    # Trial numbers start again on each date.
    name = "/".join([*filter(DATE.fullmatch, path.parts[-3:-2]), path.stem])
    return Sample(name, result, {"skeleton": Source(path)}, group=path.stem.split("_")[2])
