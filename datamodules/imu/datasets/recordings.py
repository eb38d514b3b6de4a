"""The user's own sensor recordings, whole or cut into windows."""

import logging
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
from pydantic import PositiveFloat

from actionbench.datamodules import listing
from actionbench.datamodules.catalog import Sample
from actionbench.datamodules.errors import InputError
from actionbench.datamodules.imu.reader import ImuReader
from actionbench.datamodules.imu.signals import runs
from actionbench.datamodules.reader import Reader, segment
from actionbench.datamodules.sequences import Ticks

log = logging.getLogger(__name__)


def list_samples(
    root: Path,
    readers: Mapping[str, Reader],
    manifest: Path | None = None,
    group_pattern: str | None = None,
    window: PositiveFloat | None = None,
    stride: PositiveFloat | None = None,
) -> list[Sample]:
    if not isinstance(reader := readers.get("imu"), ImuReader):
        raise InputError("Name the sensors that the files hold, as in dataset.sensors=[arm,leg].")
    samples = listing.grouped(listing.own_samples(root, manifest, "imu", reader.find), lambda _: "", group_pattern)
    return _windows(samples, reader, window, stride or window / 2) if window else samples


def _windows(samples: list[Sample], reader: ImuReader, window: float, stride: float) -> list[Sample]:
    """Windows keep their recording's group, or are one group, so no split can part them. None spans a long gap."""
    groups = {sample.group for sample in samples}
    by_file = defaultdict(list)
    for sample in samples:
        by_file[sample.sources["imu"].path].append(sample)
    length, step = (max(1, round(seconds * reader.rate)) for seconds in (window, stride))
    windows, short = [], []
    for path, own in by_file.items():
        try:
            present = reader.open(path).is_present
            spans = [segment(sample.sources["imu"], Ticks(len(present), reader.rate)) for sample in own]
        except InputError:
            windows += own  # Reading it again reports it, with all the other broken files.
            continue
        for sample, span in zip(own, spans, strict=True):
            stretches = runs(present[span.start : span.stop]) + span.start
            starts = [at for first, last in stretches for at in range(first, last - length + 1, step)]
            short += [sample.id] * (not starts)
            for start, end in (np.add.outer(starts, [0, length]) / reader.rate).tolist():
                source = replace(sample.sources["imu"], start=start, end=end)
                group = sample.group if len(groups) > 1 else sample.id
                windows.append(replace(sample, id=f"{sample.id}@{start:.10g}", sources={"imu": source}, group=group))
    if len(windows) > 1 == len({sample.group for sample in windows}):
        raise InputError("All windows come from one recording, so any split would put neighbours on both sides.")
    if short:
        log.warning("%d rows, such as %s, are shorter than a window and give none.", len(short), short[0])
    return windows
