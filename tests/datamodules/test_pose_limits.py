"""Small files that ask for much memory are refused, within far less than they ask for."""

import json
import pickle
import resource
from contextlib import contextmanager
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest
from numpy._core.multiarray import _reconstruct

from actionbench.datamodules.catalog import Source
from actionbench.datamodules.errors import InputError
from actionbench.datamodules.skeleton.formats import numbers, tracking  # noqa: F401  Numba needs room to load.
from actionbench.datamodules.skeleton.layout import read_layout
from actionbench.datamodules.skeleton.reader import PoseReader
from tests.datamodules.test_bodies import openpose_frame
from tests.datamodules.test_skeletons import NTU, listed, read, written
from tests.poses import acted, ntu_text

READER = PoseReader(read_layout("coco17"))


@contextmanager
def refused(cause):
    limits = resource.getrlimit(resource.RLIMIT_AS)
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + 300_000_000, limits[1]))
    try:
        with pytest.raises(InputError, match=cause):
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, limits)


class Call:
    def __init__(self, function, *arguments):
        self.call = function, arguments

    def __reduce__(self):
        return self.call


@pytest.mark.parametrize(
    ("shape", "limit"),
    [((10**7, 17, 2), "2,000,000"), ((999, 9999, 17, 2), "256"), ((9, 10**6, 17, 2), "200,000,000")],
)
def test_arrays_are_measured_before_they_are_unpacked(tmp_path, shape, limit):
    with (tmp_path / "a.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"shape": shape, "descr": "<f4", "fortran_order": False})
    with ZipFile(tmp_path / "a.npz", "w") as archive:
        archive.write(tmp_path / "a.npy", "joints.npy")
    repeated = 1.0
    for length in reversed(shape):
        repeated = [repeated] * min(length, 2_000_001)
    sources = [Source(tmp_path / "a.npy"), Source(tmp_path / "a.npz")]
    for number, joints in enumerate(
        [Call(np.ndarray, shape, "f4"), Call(_reconstruct, np.ndarray, shape, "f4"), repeated]
    ):
        sources.append(Source(tmp_path / f"{number}.pkl", part="a"))
        sources[-1].path.write_bytes(pickle.dumps([{"frame_dir": "a", "label": 0, "keypoint": joints}]))
    for source in sources:
        with refused(f"{source.path.name}: .*the limit is {limit}$"):
            read(READER, source)


def test_far_frames_many_ids_and_deep_json_are_refused(tmp_path):
    for number in (0, 10**9):
        written(tmp_path / "far" / f"a_{number}_keypoints.json", json.dumps(openpose_frame(acted("wave", 0)[0])))
    trial = json.dumps({"tracking": [{}], "sampling_rate": 1e-8})
    ids = ntu_text([[(name, np.ones((25, 3)))] for name in range(300)])
    for reader, source, cause in [
        (READER, Source(tmp_path / "far"), "1,000,000,001 frames, and the limit is 2,000,000"),
        (READER, written(tmp_path / "slow.json", trial), "frames, and the limit is 2,000,000"),
        (READER, written(tmp_path / "deep.json", "[" * 100_000), "nested too deeply"),
        (NTU, written(tmp_path / "a.skeleton", ids), "300 people .* the limit is 256"),
    ]:
        with refused(f"{source.path.name}: .*{cause}"):
            read(reader, source)


def test_windows_are_limited(tmp_path):
    written(tmp_path / "events.csv", "game,frame,player,label\nG0,5,Ann,kick\n")
    with pytest.raises(InputError, match=r"window.*10000"):
        listed(tmp_path, "dataset=poses", "dataset.window=[0,1000000000]")
    sources = [Source(tmp_path / "t.csv", part=tracking.window("G0", "Ann", n, n + 20_000)) for n in range(1000)]
    with refused(r"t\.csv: .*the limit is 20,000,000"):
        read(READER, *sources)


def test_a_layout_may_use_aliases_but_not_nest_or_multiply_without_end(tmp_path):
    plain = "joints: &all [left_hand, right_hand]\nbones: [*all]\ndimensions: 2\n"
    assert read_layout(str(written(tmp_path / "a.yaml", plain + "up: y").path)).links() == [(0, 1)]
    aliases = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))
    for text, limit in ("joints: " + "[" * 5000 + "]" * 5000, "10"), (aliases + plain + "up: *a12", "200,000"):
        with refused(rf"a\.yaml: .*the limit is {limit}$"):
            read_layout(str(written(tmp_path / "a.yaml", text).path))
