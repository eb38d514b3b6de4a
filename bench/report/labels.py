"""Show the labels that a saved model gave new files."""

from pathlib import Path

import pandas as pd
from PIL import Image

from actionbench.bench.grids import Grid, decimal, grid, text
from actionbench.bench.models.predictor import Predictor
from actionbench.bench.report.formats import spreadsheet_csv
from actionbench.datamodules.base.modality import write_caption
from actionbench.datamodules.caching.cache import compute_now
from actionbench.datamodules.catalog import Source
from actionbench.datamodules.files.digests import digest
from actionbench.datamodules.files.names import slug, valid_text
from actionbench.datamodules.files.writing import atomic, write_text
from actionbench.datamodules.modalities import MODALITIES

# A further column means that someone has worked on the file.
LABELS_HEADER = r"""path,start,end,predicted,confidence(,p_[^,\n]*|,"p_([^"]|"")*")+\n"""


def write_labels(file: Path, labels: pd.DataFrame) -> None:
    write_text(file, spreadsheet_csv(labels.assign(path=labels["path"].map(valid_text))))


def labels_grid(labels: pd.DataFrame) -> Grid:
    columns = {
        "File": text("path"),
        "Start": lambda row: f"{row['start']:.2f}",
        "End": lambda row: f"{row['end']:.2f}",
        "Label": text("predicted"),
        "Probability": decimal("confidence", digits=3),
        "Hit probability": decimal("p_made", digits=3),
    }
    return grid("", labels.to_dict("records"), columns)


def draw_key_frames(predictor: Predictor, labels: pd.DataFrame, folder: Path) -> bool:
    """False unless the model judges a moment, such as a shot's release."""
    modality = predictor.views[0].modality
    if not len(labels) or not (view := MODALITIES[modality].key_frame(predictor.views[0])):
        return False
    for row in labels.to_dict("records"):
        path = Path(row["path"])
        [[picture]] = compute_now(predictor.readers[modality], [view], [Source(path, row["start"], row["end"])])
        name = "made" if "p_made" in row else row["predicted"]
        write_caption(picture, f"{name}: {row[f'p_{name}']:.0%}", (len(picture), 25))  # Right of the square figure.
        with atomic(folder / f"{slug(path.stem)}-{digest(str(path.absolute()), row['start'])[:6]}.png") as draft:
            Image.fromarray(picture).save(draft, "PNG")
    return True
