import shutil
from types import SimpleNamespace

import numpy as np
import pytest

from actionbench.datamodules.caching.cache import ViewCache, compute_now
from actionbench.datamodules.catalog import Catalog
from actionbench.datamodules.errors import InputError
from actionbench.datamodules.video.datasets.clips import list_samples
from actionbench.datamodules.video.reader import VideoReader
from actionbench.datamodules.video.views import Flow, Frames

READER, VIEW = VideoReader(), Frames(4, 16)


@pytest.fixture
def sources(clips, tmp_path):
    return Catalog(list_samples(clips)).hashed(tmp_path).sources("video")


def computed(cache, sources, views=(VIEW,)):
    steps = []
    assert not cache.fill(READER, views, sources, lambda done, total: steps.append(done))
    return len(steps)


def stored(cache, sources, view=VIEW):
    return cache.rows(READER, view, sources)(np.arange(len(sources)))


def test_adding_ten_clips_computes_ten(tmp_path, sources):
    cache = ViewCache(tmp_path)
    assert [computed(cache, sources[10:]), computed(cache, sources), computed(cache, sources)] == [26, 10, 0]
    assert np.array_equal(stored(cache, sources), compute_now(READER, [VIEW], sources)[0])


def test_a_view_does_not_depend_on_those_built_with_it(tmp_path, sources):
    cache = ViewCache(tmp_path)
    computed(cache, sources, [Flow(8, 32), VIEW, Frames(2, 300)])
    assert np.array_equal(stored(cache, sources), compute_now(READER, [VIEW], sources)[0])


@pytest.mark.parametrize("file", ["rows.bin", "keys.bin"])
@pytest.mark.parametrize("kept", [0, 0.47])
def test_a_truncated_file_is_repaired(tmp_path, sources, file, kept):
    cache = ViewCache(tmp_path)
    computed(cache, sources)
    before = stored(cache, sources)
    [path] = tmp_path.glob(f"views/Frames-*/{file}")
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    assert computed(cache, sources[::-1]) == 36 - int(36 * kept)
    assert np.array_equal(stored(cache, sources), before)


def test_a_cache_that_would_not_fit_is_refused_first(tmp_path, sources, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    with pytest.raises(InputError, match="cache_views=false"):
        computed(ViewCache(tmp_path), sources)
    assert not list(tmp_path.glob("views/*/rows.bin"))
