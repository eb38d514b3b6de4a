"""The user's own sensor recordings, whole or cut into windows."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
from pydantic import PositiveFloat

from actionbench.datamodules.base.reader import Reader, segment
from actionbench.datamodules.base.sequences import Ticks
from actionbench.datamodules.catalog import Sample, Source
from actionbench.datamodules.errors import InputError, bullets
from actionbench.datamodules.files.finding import find_files
from actionbench.datamodules.imu.file_names import words_of
from actionbench.datamodules.imu.reader import ImuReader
from actionbench.datamodules.imu.signals import runs
from actionbench.datamodules.imu.survey import refuse_wrong_settings
from actionbench.datamodules.labels import listing
from actionbench.datamodules.labels.labelling import Labelling

log = logging.getLogger(__name__)

MOST_WINDOWS = 2_000_000
UNREAD_FORMATS = {".xlsx", ".xls", ".json", ".parquet", ".h5", ".npy", ".npz", ".gz", ".bin", ".cwa", ".gt3x", ".fit"}
BODY_PART = re.compile(
    r"\b(?:(?:left|right|upper|lower) )*"
    r"(?:arm|forearm|wrist|hand|leg|thigh|shank|shin|ankle|foot|chest|torso|waist|hip|pelvis|head)\b"
)


def list_samples(
    root: Path,
    readers: Mapping[str, Reader],
    manifest: Path | None = None,
    group_pattern: str | None = None,
    window: PositiveFloat | None = None,
    stride: PositiveFloat | None = None,
    labelling: Labelling | None = None,
) -> list[Sample]:
    if not isinstance(reader := readers.get("imu"), ImuReader):
        raise InputError("Name the sensors that the files hold, as in dataset.sensors=[arm,leg].")
    if stride and not window:
        raise InputError("dataset.stride is the step between windows, so it needs dataset.window.")
    listed = listing.list_user_samples(
        root, manifest, "imu", lambda folder: _find(folder, reader), needs_groups=not group_pattern, labelling=labelling
    )
    samples = listing.grouped(_one_per_recording(listed, reader), lambda _: "", group_pattern)
    paths = list(dict.fromkeys(sample.sources["imu"].path for sample in samples))
    suited = reader.suited_to(sample.sources["imu"] for sample in samples)
    refuse_wrong_settings(suited, paths)
    if reader.has_gyroscope and not suited.has_gyroscope:
        log.warning("No recording has a gyroscope's columns, such as gx, gy and gz, so acceleration alone is used.")
    if suited.rate != reader.rate:
        log.info("By their clocks the files have %g Hz. Pass dataset.rate to resample to another rate.", suited.rate)
    if len(reader.sensors) == 1:
        _point_out_sensors(paths)
    return _windows(samples, suited, window, stride or window / 2) if window else samples


def _one_per_recording(samples: list[Sample], reader: ImuReader) -> list[Sample]:
    """A manifest may name a recording by its folder, by any one of its files, or by each of them."""

    def first_file(path: Path) -> Path:
        inside = reader.find(path) if path.is_dir() else []
        if len(inside) > 1:
            raise InputError(f"{path} holds several recordings. List each by a file:{bullets([*map(str, inside)])}")
        return inside[0] if inside else reader.files(path)[0]

    firsts = {path: first_file(path) for path in dict.fromkeys(sample.sources["imu"].path for sample in samples)}
    if all(path == first for path, first in firsts.items()):
        return samples
    kept: dict[Source, Sample] = {}
    for sample in samples:
        given = sample.sources["imu"]
        source = replace(given, path=firsts[given.path])
        first = kept.setdefault(source, replace(sample, sources={"imu": source}))
        # Segments without a group have their file's name as one.
        compared = ["label", "split", "limbs", *["group"] * (not given.start and not given.end)]
        if differing := [name for name in compared if getattr(first, name) != getattr(sample, name)]:
            raise InputError(f"{first.id} and {sample.id} are files of one recording, but differ in {differing[0]}.")
    return list(kept.values())


def _point_out_sensors(paths: list[Path]) -> None:
    """Names alone cannot tell two sensors of one take from a take with each hand."""
    takes = defaultdict(set)
    for path in paths:
        if part := BODY_PART.search(name := words_of(path.stem)):
            takes[path.parent, BODY_PART.sub("", name, 1)].add(part[0].replace(" ", "_"))
    if parts := max((sorted(parts) for parts in takes.values() if len(parts) > 1), key=len, default=None):
        log.warning(
            "Some files' names differ only in a body part, and each is a sample. "
            "If they are sensors of one take, pass dataset.sensors=[%s].",
            ",".join(parts),
        )


def _find(root: Path, reader: ImuReader) -> list[Path]:
    """Names the files in class folders that are not read."""
    found = reader.recordings(root)
    if spare := sorted({path.name for recording in found for path in recording.unread}):
        log.info("These files were saved with a recording, and are not needed:%s", bullets(spare, 10))
    recordings = [recording.paths[0] for recording in found]
    names = {path.with_suffix("") for path in recordings}
    unread = [path for path in find_files(root, UNREAD_FORMATS) if path.with_suffix("") not in names]
    if left_out := [str(path) for path in unread if path.parent != root]:
        log.warning("These %d files are left out. Save any recording as CSV:%s", len(left_out), bullets(left_out))
    return recordings


def _windows(samples: list[Sample], reader: ImuReader, window: float, stride: float) -> list[Sample]:
    """Windows keep their recording's group, or are one group, so no split can part them. None spans a long gap."""
    groups = {sample.group for sample in samples}
    by_file = defaultdict(list)
    for sample in samples:
        by_file[sample.sources["imu"].path].append(sample)
    length, step = (max(1, round(seconds * reader.rate)) for seconds in (window, stride))
    windows, short = [], []
    for path, in_file in by_file.items():
        try:
            present = reader.open(path).is_present
            spans = [segment(sample.sources["imu"], Ticks(len(present), reader.rate)) for sample in in_file]
        except InputError:
            windows += in_file  # Reading it again reports it, with all the other broken files.
            continue
        for sample, span in zip(in_file, spans, strict=True):
            stretches = runs(present[span.start : span.stop]) + span.start
            ranges = [range(first, last - length + 1, step) for first, last in stretches]
            if len(windows) + sum(map(len, ranges)) > MOST_WINDOWS:
                raise InputError(f"{path} takes the windows past the limit of {MOST_WINDOWS:,}. Raise dataset.stride.")
            starts = [at for positions in ranges for at in positions]
            short += [sample] * (not starts)
            for start, end in (np.add.outer(starts, [0, length]) / reader.rate).tolist():
                source = replace(sample.sources["imu"], start=start, end=end)
                group = sample.group if len(groups) > 1 else sample.id
                windows.append(replace(sample, id=f"{sample.id}@{start:.10g}", sources={"imu": source}, group=group))
    if len(windows) > 1 == len({sample.group for sample in windows}):
        raise InputError("All windows come from one recording, so any split would put neighbours on both sides.")
    if short:
        _report_short(short, samples, window)
    return windows


def _report_short(short: list[Sample], samples: list[Sample], window: float) -> None:
    lost, totals = (Counter(sample.label for sample in rows) for rows in (short, samples))
    counts = ", ".join(f"{count} of {totals[label]} in {label}" for label, count in lost.items())
    names = bullets([sample.id for sample in short])
    log.warning("%d rows are shorter than a window of %g s and give none (%s):%s", len(short), window, counts, names)
