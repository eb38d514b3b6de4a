"""Draw the key frame of each shot that was labelled."""

from pathlib import Path

from PIL import Image

from actionbench.bench.deploy.predict import Labels
from actionbench.bench.report.previews.key_frame import KeyFrame, write
from actionbench.bench.results.records import slug
from actionbench.datamodules.cache import compute_now
from actionbench.datamodules.catalog import Source
from actionbench.datamodules.digests import digest
from actionbench.datamodules.files import atomic


def draw_key_frames(labels: Labels, folder: Path) -> None:
    assert labels.shot_reader
    view = KeyFrame(reader=labels.shot_reader)
    for row in labels.table.to_dict("records"):
        path = Path(row["path"])
        [[picture]] = compute_now(view.reader, [view], [Source(path, row["start"], row["end"])])
        name = "made" if "p_made" in row else row["predicted"]
        write(picture, f"{name}: {row[f'p_{name}']:.0%}")
        with atomic(folder / f"{slug(path.stem)}-{digest(str(path.absolute()), row['start'])[:6]}.png") as draft:
            Image.fromarray(picture).save(draft, "PNG")
