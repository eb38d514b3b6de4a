"""`actionbench extract`: a video dataset becomes player crops and poses, with a manifest for both."""

import json
from dataclasses import asdict, dataclass
from functools import cache, partial
from pathlib import Path
from typing import Literal, cast

import pandas as pd

from actionbench.baselines.pretrained import WeightsError, local_state
from actionbench.baselines.video import people
from actionbench.bench.config.settings import Settings
from actionbench.bench.console import log, progress
from actionbench.bench.data.dataset import load_dataset
from actionbench.bench.extract.footage import Footage
from actionbench.bench.extract.tracking import follow, shooter
from actionbench.bench.machine import available_cores, set_up_process
from actionbench.datamodules.errors import InputError
from actionbench.datamodules.files.digests import digest
from actionbench.datamodules.files.finding import is_visible
from actionbench.datamodules.files.names import slug
from actionbench.datamodules.files.outputs import OutputFolder, refuse_to_replace
from actionbench.datamodules.files.writing import as_csv, write_text
from actionbench.datamodules.labels.listing import MANIFEST
from actionbench.datamodules.video.modality import Video
from actionbench.datamodules.video.reader import VideoReader

SETTINGS = "extraction.json"
LONGEST_SECONDS = 120


@dataclass(frozen=True)
class Extraction:
    detector: str
    pose: str | None
    keep: Literal["shooter", "all"]
    every: float  # Seconds between the frames that are searched.
    threshold: float


def extract(folder: Path, settings: Settings, how: Extraction, annotate: int) -> list[str]:
    """Returns the ids of the samples in which nobody was found."""
    if not (how.every > 0 and 0 < how.threshold < 1):
        raise InputError("--every is seconds above 0, and --threshold lies between 0 and 1.")
    output = OutputFolder(folder)
    if not _holds_an_extraction(folder) and any(is_visible(path.name) for path in folder.glob("*")):
        raise InputError(f"{folder} holds other files. Choose a new folder.")
    if output.written and not output.is_replaceable(MANIFEST):
        refuse_to_replace([folder / MANIFEST])
    set_up_process(settings.threads, available_cores())
    estimator = _pose_estimator(how.pose) if how.pose else None
    detector = cache(partial(people.Detector, how.detector))
    dataset = load_dataset(settings)
    if Video.name not in dataset.catalog.modalities:
        raise InputError(f"{dataset.settings.name} has no video data.")
    if (longest := dataset.summary(Video.name)["seconds"].max()) > LONGEST_SECONDS:
        raise InputError(
            f"A sample lasts {longest:.0f} s, and the limit is {LONGEST_SECONDS}. "
            "List its actions' start and end in a manifest."
        )

    write_text(folder / SETTINGS, json.dumps(asdict(how), indent=1) + "\n")
    samples = [sample for sample in dataset.catalog.listed if not sample.is_copy]
    annotated = {sample.id for sample in samples[:: -(-len(samples) // annotate)]} if annotate > 0 else set()
    search = digest(how.detector, local_state(how.detector), how.every, how.threshold, people.VERSION)
    reader = cast(VideoReader, dataset.readers[Video.name])
    search = digest(search, reader.fps) if reader.fps else search
    rows, empty = [], []
    with progress("Extracting") as advance:
        for done, sample in enumerate(samples, 1):
            footage = Footage(sample.sources[Video.name], reader)
            memo = settings.cache_dir / "file_memos" / "sightings" / f"{digest(footage.source.key, search)}.json"
            sightings, width = footage.search(detector, how.threshold, how.every, memo)
            if tracks := follow(sightings):
                chosen = tracks if how.keep == "all" else [shooter(tracks, sightings, width)]
                ends = [f"#{number}" for number in range(len(chosen))] if how.keep == "all" else [""]
                name = f"{slug(Path(sample.id).stem)}-{digest(sample.id, asdict(how))[:8]}"
                paths = [Path("clips", slug(sample.label), f"{name}{end.replace('#', '-')}.mp4") for end in ends]
                shown = folder / "annotated" / f"{name}.mp4" if sample.id in annotated else None
                kept = {folder / path: track for path, track in zip(paths, chosen, strict=True)}
                footage.cut(kept, [track for track in tracks if track not in chosen], estimator, shown)
                about = {"label": sample.label, "group": sample.group, "split": sample.split}
                rows += [
                    {"path": p.as_posix(), "id": sample.id + end} | about for p, end in zip(paths, ends, strict=True)
                ]
            else:
                empty.append(sample.id)
            advance(done, len(samples))
    if rows:
        table = pd.DataFrame(rows)
        # Unknown groups stay unknown, unless players of one clip or copies of it must be kept together.
        is_ungrouped = not dataset.grouping.has_groups and table["group"].is_unique
        unknown = ["group"] * is_ungrouped + ["split"] * ("" in set(table["split"]))
        output.write({MANIFEST: as_csv(table.drop(columns=unknown))})
        log.info("Wrote %d clips%s to %s.", len(rows), " with their poses" * bool(estimator), folder)
    return empty


def _holds_an_extraction(folder: Path) -> bool:
    try:
        return bool(Extraction(**json.loads((folder / SETTINGS).read_bytes())))
    except OSError, ValueError, TypeError:
        return False


def _pose_estimator(name: str) -> people.PoseEstimator:
    try:
        return people.PoseEstimator(name)
    except WeightsError as error:
        raise InputError(
            f"{error}\nName another pose model with --pose, or pass --pose none for crops alone."
        ) from error
