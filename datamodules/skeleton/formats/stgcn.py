"""ST-GCN's arrays of (samples, channels, frames, joints, people), each beside a file of names and labels."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from actionbench.datamodules.catalog import MOST_SAMPLES
from actionbench.datamodules.skeleton.formats.pickles import load_plain
from actionbench.datamodules.skeleton.formats.pyskl import label_of, name_of
from actionbench.datamodules.skeleton.formats.recording import Recording
from actionbench.datamodules.skeleton.limits import check_limit, check_shape

DATA = re.compile(r"(.*_)?data(_joint)?\.npy")
DERIVED = ("bone", "joint_motion", "bone_motion")  # What 2s-AGCN computes from the joints.


def label_file(data: Path) -> Path | None:
    if not (match := DATA.fullmatch(data.name)):
        return None
    names = (f"{match[1] or ''}{end}" for end in ("label.pkl", "labels.pkl", "label.npy", "labels.npy"))
    return next((file for file in map(data.with_name, names) if file.is_file()), None)


def arrays_in(folder: Path) -> list[Path]:
    """One for each file of labels."""
    by_labels = {label_file(data): data for data in sorted(folder.glob("*data*.npy"), reverse=True)}
    return sorted(data for labels, data in by_labels.items() if labels)


def companions(files: Iterable[Path]) -> set[Path]:
    """The files beside the arrays of joints that hold no joints themselves."""
    labelled = [(data, labels) for data in files if (labels := label_file(data))]
    derived = (data.with_stem(f"{data.stem.removesuffix('_joint')}_{end}") for data, _ in labelled for end in DERIVED)
    return {*(labels for _, labels in labelled), *derived}


def holds_many(path: Path) -> bool:
    if path.suffix.lower() != ".npy":
        return False
    try:
        return np.load(path, mmap_mode="r").ndim == 5
    except ValueError, EOFError:  # It holds objects, or its reader will say what is wrong.
        return False


def clips(data: Path) -> list[tuple[str, str]]:
    """Each row's part and label. A part is the row's number and name, as in 17/S001C001P003R001A001."""
    count = len(_mapped(data))
    if not (file := label_file(data)):
        return [(str(row), "") for row in range(count)]
    with file.open("rb") as opened:
        saved = np.load(opened) if file.suffix == ".npy" else load_plain(opened)
    has_names = len(saved) == 2 and not np.isscalar(saved[0])
    names, labels = saved if has_names else (range(len(saved)), saved)
    if not len(names) == len(labels) == count:
        raise ValueError(
            f"it has {count:,} samples, and {file.name} has {len(names):,} names and {len(labels):,} labels"
        )
    return [(f"{row}/{name_of(names[row])}", label_of({"label": labels[row]})) for row in range(count)]


def reader(path: Path) -> Callable[[str], Recording]:
    samples = _mapped(path)

    def recording(part: str) -> Recording:
        sample = np.array(samples[int(part.partition("/")[0])]).transpose(3, 1, 2, 0)
        # Zeros pad each clip to the longest one's length.
        length = np.flatnonzero(sample.any(axis=(0, 2, 3))).max(initial=-1) + 1
        return Recording(sample[:, :length], "ST-GCN's array")

    return recording


def _mapped(path: Path) -> np.ndarray:
    samples = np.load(path, mmap_mode="r")
    if samples.ndim != 5 or samples.dtype.kind not in "fiu":
        raise ValueError(f"it holds {samples.dtype} {samples.shape}, not (samples, channels, frames, joints, people)")
    check_limit(len(samples), MOST_SAMPLES, "samples")
    check_shape([samples.shape[axis] for axis in (4, 2, 3, 1)])
    return samples
