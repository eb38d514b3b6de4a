"""The embedded dataset: simulated takes, written once as ordinary video, pose and sensor files."""

import logging
from itertools import product
from pathlib import Path

import numpy as np
from pydantic import NonNegativeInt, PositiveInt

from actionbench.datamodules.catalog import Sample, Source
from actionbench.datamodules.court.free_throws import free_throw
from actionbench.datamodules.court.motion import ACTIONS, Motion, Style, perform
from actionbench.datamodules.court.render import Venue, render
from actionbench.datamodules.court.sensors import COLUMNS, sense
from actionbench.datamodules.errors import InputError
from actionbench.datamodules.files.digests import digest
from actionbench.datamodules.files.writing import atomic, write_array
from actionbench.datamodules.video.timeline import read_timeline
from actionbench.datamodules.video.writing import video_writer

log = logging.getLogger(__name__)

# Simulated data is known by this and its settings. Raise it whenever the motion or the picture changes.
VERSION = 2
FPS, FRAMES = 16, 24
# Joints and sensors are sampled this many times per frame.
FINER = 3
SUFFIXES = {"skeleton": ".npy", "imu": ".csv", "video": ".mp4"}
FREE_THROW_FPS, FREE_THROW_FRAMES = 60, 180
MOST_TAKES = 200_000


def list_samples(cache_dir: Path, players: PositiveInt, takes: PositiveInt, seed: NonNegativeInt) -> list[Sample]:
    """Each player, who is a group, performs each action `takes` times."""
    _refuse_too_many(players * takes * len(ACTIONS))
    samples, missing = [], []
    for player, action, take in product(range(players), ACTIONS, range(takes)):
        name = f"{action}/player{player:02}_take{take:02}"
        sources = {modality: _source(cache_dir, seed, name + suffix) for modality, suffix in SUFFIXES.items()}
        upper, lowers = ACTIONS[action]
        limbs = upper, lowers[(player + take) % len(lowers)]
        samples.append(Sample(f"{name}.mp4", action, sources, group=f"player{player:02}", limbs=limbs))
        if not (all(source.path.exists() for source in sources.values()) and _is_whole(sources["video"].path)):
            missing.append((samples[-1], player, take))
    if missing:
        log.info("Simulating %d court takes.", len(missing))
    for sample, player, take in missing:
        _simulate(sample, seed, player, take)
    return samples


def list_free_throws(cache_dir: Path, players: PositiveInt, takes: PositiveInt, seed: NonNegativeInt) -> list[Sample]:
    _refuse_too_many(players * takes)
    samples = []
    for player, take in product(range(players), range(takes)):
        style, rng = Style.draw(np.random.default_rng([seed, player])), np.random.default_rng([seed, player, 99, take])
        joints, made = free_throw(style, rng, np.arange(FREE_THROW_FRAMES) / FREE_THROW_FPS)
        name = f"player{player:02}_take{take:03}"
        if not (source := _source(cache_dir, seed, f"free_throws/{name}.npy")).path.exists():
            write_array(source.path, joints.astype(np.float32))
        samples.append(Sample(name, "made" if made else "missed", {"skeleton": source}, group=f"player{player:02}"))
    return samples


def _refuse_too_many(takes: int) -> None:
    if takes > MOST_TAKES:
        raise InputError(f"court simulates at most {MOST_TAKES:,} takes. Lower dataset.players or dataset.takes.")


def _source(cache_dir: Path, seed: int, name: str) -> Source:
    return Source(cache_dir / "court" / f"v{VERSION}-seed{seed}" / name, content=digest("court", VERSION, seed, name))


def _is_whole(path: Path) -> bool:
    try:
        read_timeline(path)
    except InputError:
        return False
    return True


def _simulate(sample: Sample, seed: int, player: int, take: int) -> None:
    personal = np.random.default_rng([seed, player])
    style, venue = Style.draw(personal), Venue.draw(personal)
    rng = np.random.default_rng([seed, player, list(ACTIONS).index(sample.label) + 1, take])
    seconds = np.arange(FRAMES * FINER) / (FPS * FINER)
    motion = perform(sample.limbs[0], sample.limbs[1], style, rng, seconds)
    write_array(sample.sources["skeleton"].path, motion.joints.astype(np.float32))
    readings = sense(motion.joints, "left" if style.left_handed else "right", FPS * FINER, personal, rng)
    with atomic(sample.sources["imu"].path) as draft:
        np.savetxt(draft, readings, "%.4f", ",", header=",".join(COLUMNS), comments="")
    frames = render(Motion(motion.joints[::FINER], motion.ball[::FINER]), venue, rng)
    with video_writer(sample.sources["video"].path, FPS) as write:
        for frame in frames:
            write(frame)
