"""Made-up inputs of any size. Each function writes one, and returns the overrides that read it."""

from collections.abc import Iterator
from pathlib import Path

import av
import cv2
import numpy as np
import pandas as pd

from actionbench.bench.data.info import DatasetInfo, SplitInfo
from actionbench.bench.records.record import PREDICTIONS, RECORD
from actionbench.bench.records.schema import FitMetadata, RunSpec
from actionbench.bench.tasks.clip.predictions import with_probabilities
from actionbench.datamodules.court.free_throws import free_throw
from actionbench.datamodules.court.motion import Style
from actionbench.datamodules.files.writing import as_csv
from actionbench.datamodules.video.writing import video_writer

CLASSES, GROUPS, FOLDS = 10, 20, 5
FPS, LOOP_SECONDS = 25, 2


def _files(root: Path, count: int, suffix: str) -> Iterator[tuple[Path, np.random.Generator]]:
    for number in range(count):
        path = root / f"class{number % CLASSES}" / f"group{number // CLASSES % GROUPS}" / f"{number}{suffix}"
        path.parent.mkdir(parents=True, exist_ok=True)
        yield path, np.random.default_rng(number)


def _film(path: Path, rng: np.random.Generator, size: tuple[int, int], frames: int, fps: int) -> None:
    """A figure crosses a backdrop of its own."""
    backdrop = cv2.resize(rng.integers(0, 256, (9, 9, 3), dtype=np.uint8), size)
    with video_writer(path, fps) as write:
        for centre in np.linspace(*rng.uniform(0.2, 0.8, (2, 2)) * size, frames).astype(int).tolist():
            write(cv2.circle(backdrop.copy(), centre, min(size) // 6, (250, 250, 250), -1))


def small_clips(root: Path, count: int) -> list[str]:
    """Of SpaceJam's size."""
    for path, rng in _files(root, count, ".mp4"):
        _film(path, rng, (128, 176), 16, 10)
    return ["dataset=clips", f"dataset.root={root}", "model=cnn3d_lstm"]


def full_hd_clips(root: Path, count: int) -> list[str]:
    for path, rng in _files(root, count, ".mp4"):
        _film(path, rng, (1920, 1080), FPS, FPS)
    return ["dataset=clips", f"dataset.root={root}", "model=cnn3d_lstm"]


def game(root: Path, minutes: int) -> list[str]:
    """One 720p file that loops a short take, with a labelled segment every 7.2 seconds."""
    root.mkdir(parents=True)
    _film(take := root.with_suffix(".mp4"), np.random.default_rng(0), (1280, 720), LOOP_SECONDS * FPS, FPS)
    with av.open(str(take)) as source, av.open(str(root / "game.mp4"), "w") as film:
        stream = film.add_stream_from_template(source.streams.video[0])
        for loop in range(60 * minutes // LOOP_SECONDS):
            source.seek(0)
            for packet in filter(lambda packet: packet.size, source.demux()):
                shift = round(loop * LOOP_SECONDS / packet.time_base)
                packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
                film.mux(packet)
    starts = np.arange(0, 60 * minutes - 2, 7.2)
    rows = {"path": "game.mp4", "label": np.arange(len(starts)) % 2, "group": starts // (3 * minutes)}
    pd.DataFrame(rows | {"start": starts, "end": starts + 2}).to_csv(root / "manifest.csv", index=False)
    return ["dataset=clips", f"dataset.root={root}", "dataset.merge_duplicates=false", "model=cnn3d_lstm"]


def poses(root: Path, count: int) -> list[str]:
    for path, rng in _files(root, count, ".npy"):
        np.save(path, rng.normal(0, 0.01, (70, 20, 3)).cumsum(axis=0) + rng.normal(0, 0.4, (20, 3)))
    return ["dataset=poses", "dataset.layout=kinect20", f"dataset.root={root}", "model=pose_transformer"]


def recordings(root: Path, count: int) -> list[str]:
    for path, rng in _files(root, count, ".csv"):
        np.savetxt(
            path, rng.normal([0, 0, 9.8, 0, 0, 0], 1, (150, 6)), "%.4f", ",", header="ax,ay,az,gx,gy,gz", comments=""
        )
    units = ["dataset.rate=50", "dataset.acceleration_unit=m/s2", "dataset.rotation_unit=rad/s"]
    return ["dataset=imu", *units, f"dataset.root={root}", "model=imu_cnn"]


def shots(root: Path, count: int) -> list[str]:
    for number in range(count):
        style = Style.draw(np.random.default_rng(number % GROUPS))
        joints, made = free_throw(style, np.random.default_rng([1, number]), np.arange(90) / 30)
        (folder := root / ("made" if made else "missed") / f"group{number % GROUPS}").mkdir(parents=True, exist_ok=True)
        np.save(folder / f"{number}.npy", joints)
    return ["dataset=shots", "dataset.layout=court17", f"dataset.root={root}", "model=shot_svm"]


def records(root: Path, count: int, samples: int = 20_000) -> None:
    rng, classes = np.random.default_rng(0), [f"class{number}" for number in range(CLASSES)]
    truth, group = rng.integers(CLASSES, size=samples), np.arange(samples) // 10
    table = pd.DataFrame({"sample_id": range(samples), "group": group, "fold": group % FOLDS})
    table["label"] = np.array(classes)[truth]
    sizes = {"samples": samples, "groups": samples // 10, "classes": classes, "has_groups": True, "excluded": 0}
    data = DatasetInfo(name="made_up", digest="0", content={}, simulated=True, credit="", **sizes)
    split = SplitInfo(protocol="kfold", digest="0", folds=FOLDS, is_shuffled=False, shared_groups=0)
    for row in range(count // FOLDS):
        spec = RunSpec(data=data, split=split, model=f"model{row}", config={}, source="0")
        odds = np.exp(rng.normal(size=(samples, CLASSES)) + rng.uniform(1, 2) * np.eye(CLASSES)[truth])
        predictions = with_probabilities(table, classes, odds / odds.sum(axis=1, keepdims=True))
        for fold, rows in predictions.groupby("fold"):
            (place := root / "records" / spec.name(fold)).mkdir(parents=True)
            (place / PREDICTIONS).write_text(as_csv(rows))
            (place / RECORD).write_text(FitMetadata(spec=spec, fold=fold, tested=len(rows), prior=classes[0]).text())
