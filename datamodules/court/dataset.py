"""The embedded dataset: simulated takes, written once as ordinary video files."""

import logging
from itertools import product
from pathlib import Path

import av
import numpy as np
from pydantic import NonNegativeInt, PositiveInt

from actionbench.datamodules.catalog import Sample, Source
from actionbench.datamodules.court.motion import ACTIONS, Style, perform
from actionbench.datamodules.court.render import Venue, render
from actionbench.datamodules.digests import digest
from actionbench.datamodules.errors import InputError
from actionbench.datamodules.files import atomic
from actionbench.datamodules.video.timeline import read_timeline

log = logging.getLogger(__name__)

# Simulated data is known by this and its settings. Raise it whenever the motion or the picture changes.
VERSION = 1
FPS, FRAMES = 16, 24
# A fixed quantiser on one thread: rate control gives other pixels from run to run.
ENCODING = {"qp": "22", "preset": "veryfast", "threads": "1"}
MOST_TAKES = 200_000


def list_samples(cache_dir: Path, players: PositiveInt, takes: PositiveInt, seed: NonNegativeInt) -> list[Sample]:
    """Each player, who is a group, performs each action `takes` times."""
    if players * takes * len(ACTIONS) > MOST_TAKES:
        raise InputError(f"court simulates at most {MOST_TAKES:,} clips. Lower dataset.players or dataset.takes.")
    folder = cache_dir / "court" / f"v{VERSION}-seed{seed}"
    samples, missing = [], []
    for player, action, take in product(range(players), ACTIONS, range(takes)):
        name = f"{action}/player{player:02}_take{take:02}.mp4"
        source = Source(folder / name, content=digest("court", VERSION, seed, name))
        samples.append(Sample(name, action, {"video": source}, group=f"player{player:02}"))
        if not _is_whole(source.path):
            missing.append((source.path, player, action, take))
    if missing:
        log.info("Simulating %d court clips.", len(missing))
    for path, player, action, take in missing:
        write_video(path, simulate(seed, player, action, take), FPS)
    return samples


def _is_whole(path: Path) -> bool:
    try:
        read_timeline(path)
    except InputError:
        return False
    return True


def simulate(seed: int, player: int, action: str, take: int) -> np.ndarray:
    personal = np.random.default_rng([seed, player])
    style, venue = Style.draw(personal), Venue.draw(personal)
    rng = np.random.default_rng([seed, player, ACTIONS.index(action) + 1, take])
    return render(perform(action, style, rng, np.arange(FRAMES) / FPS), venue, rng)


def write_video(path: Path, frames: np.ndarray, fps: int) -> None:
    with atomic(path) as draft, av.open(str(draft), "w", format="mp4") as container:
        stream = container.add_stream("libx264", fps, ENCODING)
        stream.height, stream.width = frames.shape[1:3]
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="rgb24")))
        container.mux(stream.encode())
