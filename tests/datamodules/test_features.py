import os
import zipfile

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from actionbench.bench.config.sweep import Composer
from actionbench.bench.data.dataset import list_dataset, read_dataset
from actionbench.datamodules.caching.cache import compute_now
from actionbench.datamodules.catalog import Source
from actionbench.datamodules.errors import InputError
from actionbench.datamodules.features.reader import FeatureReader
from actionbench.datamodules.features.views import Pooled, Stretched

COMPOSER = Composer()
WRITERS = {
    "a.npy": np.save,
    "fortran.npy": lambda path, array: np.save(path, np.asfortranarray(array.astype(">f8"))),
    "a.npz": np.savez_compressed,
    "named.npz": lambda path, array: np.savez(path, fps=25, features=array.astype(np.int16)),
    "a.safetensors": lambda path, array: save_file({"hidden": torch.tensor(array).bfloat16()}, path),
    "a.pt": lambda path, array: torch.save(torch.tensor(array, requires_grad=True), path),
    "dict.pth": lambda path, array: torch.save({"name": "a", "x": torch.tensor(array).half()}, path),
}


def read(path, **settings):
    [(_, found)] = FeatureReader(**settings).read([Source(path)], [None])
    if isinstance(found, InputError):
        raise found
    return found[0]


def opened(root, *overrides):
    settings = COMPOSER.single(["dataset=features", f"dataset.root={root}", f"cache_dir={root}/.cache", *overrides])
    return read_dataset(list_dataset(settings), [])


def save(path, array):
    path.parent.mkdir(parents=True, exist_ok=True)
    np.save(path, array)


def means(dataset):
    reader = dataset.readers["features"]
    return compute_now(reader, [Pooled(reader=reader)], dataset.catalog.sources("features"))[0]


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_and_shape_gives_the_same_steps(tmp_path, name):
    rng = np.random.default_rng(0)
    for case in range(12):
        steps = rng.integers(-99, 99, (rng.choice([1, 2, 7]), rng.integers(2, 9))).astype(np.float32)
        stored = steps.T.copy() if case % 2 else steps
        forms = [stored, stored[None], stored[..., None, None], stored[:, None, None], *[steps[0]] * (len(steps) == 1)]
        WRITERS[name](tmp_path / name, forms[rng.integers(len(forms))])
        found = read(tmp_path / name, dimensions=steps.shape[1], time_axis=case % 2)
        assert found.dtype == np.float32 and np.array_equal(found, steps)


def test_views_do_not_depend_on_the_number_of_steps():
    reader = FeatureReader(dimensions=2)
    for count in (5, 16, 500):
        ramp = (np.arange(count, dtype=np.float32)[:, None] + 0.5) / count * np.float32([6, -6])
        assert Pooled(reader=reader).compute(ramp) == pytest.approx([3, -3])
        assert Pooled(reader=reader, pooling="trend").compute(ramp) == pytest.approx([1, -1], abs=0.05)
        view = Stretched(reader=reader, frames=4)
        [[rising, falling]] = view.prepare(torch.tensor(view.compute(ramp)[None])).tolist()
        assert rising == pytest.approx([0.6, 2.2, 3.8, 5.4], abs=0.45) and falling == [-value for value in rising]


class Payload:
    def __init__(self, folder):
        self.folder = folder

    def __reduce__(self):
        return os.mkdir, (str(self.folder),)


def test_bad_files_are_named_and_run_no_code(tmp_path):
    payload = Payload(tmp_path / "ran")
    np.save(tmp_path / "pickled.npy", np.array([payload]))
    np.savez(tmp_path / "pickled.npz", np.array([payload]))
    torch.save({"features": payload}, tmp_path / "pickled.pt")
    torch.save([torch.ones(4)], tmp_path / "list.pt")
    torch.save(torch.ones(1, 4).expand(10**9, 4), tmp_path / "expanded.pt")
    with zipfile.ZipFile(tmp_path / "huge.npz", "w") as archive, archive.open("a.npy", "w") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": (10**10, 4)})
    arrays = {"nan": [[0] * 4, [np.nan] * 4], "wide": np.ones(5), "crops": np.ones((3, 10, 4)), "text": list("abcd")}
    for name, array in {**arrays, "empty": np.ones((0, 4))}.items():
        np.save(tmp_path / name, array)
    (tmp_path / "cut.safetensors").write_bytes(b"\x10" + bytes(9))
    for name, cause in {
        **dict.fromkeys(["pickled.npy", "pickled.npz"], "pickled objects"),
        "pickled.pt": "more than tensors",
        "list.pt": "holds a list",
        "expanded.pt": "the limits are",
        "huge.npz": "160.0 GB, and the limit is 8",
        "nan.npy": "step 1 holds NaN",
        "wide.npy": "5 dimensions, where 4",
        "crops.npy": "Average over any crops",
        "text.npy": "not real numbers",
        "empty.npy": r"its shape is \(0, 4\)",
        "cut.safetensors": "header",
        "absent.npy": "No such file",
    }.items():
        with pytest.raises(InputError, match=f"{name}: .*{cause}"):
            read(tmp_path / name, dimensions=4)
    assert not payload.folder.exists()


def test_folders_a_manifest_and_a_matrix_give_one_dataset(tmp_path):
    vectors = np.random.default_rng(0).normal(size=(12, 5)).astype(np.float32)
    vectors[11] = vectors[0]
    rows = [(f"c{i % 2}/p{i // 3}/{i:02}", f"c{i % 2}", f"p{i // 3}") for i in range(12)]
    for (name, *_), vector in zip(rows, vectors, strict=True):
        save(tmp_path / f"{name}.npy", vector)
    save(tmp_path / "c0/p0/00_fps.npy", 25.0)
    found = [opened(tmp_path)]
    (tmp_path / "labels.csv").write_text(
        "path,label,subject\n" + "".join("{}.mp4,{},{}\n".format(*row) for row in rows)
    )
    found.append(opened(tmp_path, "dataset.manifest=labels.csv"))
    np.savez(tmp_path / "all.npz", features=vectors, labels=np.arange(12))
    found.append(opened(tmp_path, "dataset.manifest=labels.csv", "dataset.matrix_file=all.npz"))
    order = np.argsort([name for name, *_ in rows])
    for dataset in found:
        assert dataset.catalog.labels == [rows[i][1] for i in order]
        assert dataset.catalog.groups == [rows[i][2].replace("p3", "p0") for i in order]  # Joined by the duplicate.
        assert np.array_equal(means(dataset), vectors[order])
    np.savez(tmp_path / "all.npz", vectors[1:])
    with pytest.raises(InputError, match=r"\(11, 5\), and it needs a row for each of the manifest's 12"):
        opened(tmp_path, "dataset.manifest=labels.csv", "dataset.matrix_file=all.npz")


def test_what_is_unclear_is_settled_by_the_override_that_the_message_gives(tmp_path):
    for steps in range(3, 7):
        (tmp_path / f"c{steps}").mkdir()
        np.savez(tmp_path / f"c{steps}/a.npz", rgb=np.tile(np.arange(steps), (8, 1)), flow=np.ones((8, steps)))
    with pytest.raises(InputError, match=r"several arrays: flow, rgb\. .* dataset\.array=flow"):
        opened(tmp_path)
    with pytest.raises(InputError, match=r"pass dataset\.time_axis=1"):
        opened(tmp_path, "dataset.array=rgb")
    settled = "dataset.array=rgb", "dataset.time_axis=1"
    assert means(opened(tmp_path, *settled)).tolist() == [[mean] * 8 for mean in (1, 1.5, 2, 2.5)]

    (tmp_path / "manifest.csv").write_text("path,label,start,end\nc6/a.npz,a,0,1\nc6/a.npz,b,1,3\n")
    with pytest.raises(InputError, match=r"steps a second as dataset\.fps"):
        opened(tmp_path, *settled)
    assert means(opened(tmp_path, *settled, "dataset.fps=2"))[:, 0].tolist() == [0.5, 3.5]


def test_a_sample_of_other_dimensions_is_broken_and_names_give_groups(tmp_path):
    for number, width in enumerate([3, 4, 4, 4]):
        save(tmp_path / "Run" / f"v_Run_g0{number}_c01.avi.npy", np.full(width, number))
    dataset = opened(tmp_path)
    assert list(dataset.broken) == ["Run/v_Run_g00_c01.avi.npy"]
    assert dataset.catalog.groups == ["Run_g01", "Run_g02", "Run_g03"]
