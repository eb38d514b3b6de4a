import csv
import tracemalloc
from dataclasses import dataclass
from importlib.util import find_spec

import av
import numpy as np
import pytest

from actionbench.datamodules.caching.cache import compute, compute_now
from actionbench.datamodules.catalog import Source
from actionbench.datamodules.errors import InputError
from actionbench.datamodules.video import frames as decoding
from actionbench.datamodules.video import read_frames
from actionbench.datamodules.video.clip import VideoView
from actionbench.datamodules.video.container import ANY_TAGS
from actionbench.datamodules.video.reader import VideoReader
from tests.videos import numbered, numbers, write_video

needs_decord = pytest.mark.skipif(not find_spec("decord"), reason="decord has no wheel for this machine")
DECODERS = ["pyav", pytest.param("decord", marks=needs_decord)]
OPEN_GOP = {"x264-params": "keyint=12:open-gop=1:bframes=3:b-adapt=0:scenecut=0"}


@dataclass(frozen=True)
class Numbers(VideoView):
    frames: int = 3

    def blank(self):
        return None

    def compute(self, clip):
        return np.array(numbers(clip.frames) if clip else [0] * self.sampled_frames)


def sampled(path, segments, frames=3, decoder="pyav"):
    sources = [Source(path, *segment) for segment in segments]
    return compute_now(VideoReader(decoder), [Numbers(frames)], sources)[0].tolist()


@pytest.mark.parametrize("decoder", DECODERS)
def test_awkward_videos_give_their_expected_result(real_data, decoder):
    folder = real_data / "awkward_videos"
    cases = list(csv.DictReader((folder / "expected.csv").open(encoding="utf-8")))
    causes = {"empty.mp4": "empty", "lfs_pointer.mp4": "Git LFS", "interrupted_download.mp4": "stops early"}
    assert len(cases) == 23
    for case in cases:
        path = folder / case["file"]
        refused = decoder == "decord" and path.name in ("av1.mkv", "broadcast.ts", "trimmed.mp4")
        if case["result"] == "error" or refused:
            with pytest.raises(InputError, match=f"{path.name}.*{causes.get(path.name, 'decoder=pyav')}"):
                read_frames(path, decoder)
            continue
        frames, first = read_frames(path, decoder).astype(int), int(case["first_frame"])
        shown = ((frames[:, 64, 16::32, 1] > 127) << np.arange(6)).sum(axis=1)
        assert shown.tolist() == list(range(first, first + int(case["frames"]))), path
        assert frames.shape[2] / frames.shape[1] == pytest.approx(1.5, abs=0.01), path
        assert np.abs(frames[:, 12, [16, -16]] - [[200, 40, 40], [40, 180, 60]]).max() <= 7, path


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("open_gop.mp4", "libx264", OPEN_GOP),
        ("open_gop.mkv", "libx264", OPEN_GOP),
        ("broadcast.ts", "libx264", OPEN_GOP),
        ("b_frames.avi", "libx264", {"bf": "3"}),
        ("b_frames_mpeg4.avi", "mpeg4", {"bf": "2"}),
        ("program.mpg", "mpeg2video", {"bf": "2"}),
        ("raw.h264", "libx264", {}),
        ("no_count.webm", "libvpx", {"g": "10"}),
    ],
)
def test_segments_are_half_open_and_exact_in_every_container(tmp_path, name, codec, options):
    path = write_video(tmp_path / name, numbered(150), 25, codec, options)
    assert numbers(read_frames(path)) == list(range(150))
    firsts = [140, 0, 11, 12, 47, 48, 95, 147]
    found = sampled(path, [(first / 25, (first + 3) / 25) for first in firsts])
    assert found == [[first, first + 1, first + 2] for first in firsts]


def test_frames_are_sampled_by_time_from_the_first_frame(tmp_path):
    times = 100 + np.concatenate([np.arange(40) / 40, 1 + np.arange(10) / 5])
    path = write_video(tmp_path / "variable.mkv", numbered(50), 25, "libx264", times=times)
    assert sampled(path, [(None, None)]) == [[20, 42, 47]]


@pytest.mark.parametrize("count", [1, 2, 7])
def test_short_clips_repeat_their_frames_evenly(tmp_path, count):
    [found] = sampled(write_video(tmp_path / "short.mp4", numbered(count)), [(None, None)], frames=12)
    assert found == [int((i + 0.5) * count / 15) for i in range(15)]


@pytest.mark.parametrize(("degrees", "mirrored"), [(90, False), (180, False), (270, False), (0, True)])
def test_display_matrix_is_applied(tmp_path, degrees, mirrored):
    stored = numbered(6)
    stored[:, :8, :, 0] = 255
    path = write_video(
        tmp_path / "phone.mov", stored, prepare=lambda stream: stream.set_display_rotation(degrees, hflip=mirrored)
    )
    expected = stored[:, :, ::-1] if mirrored else np.rot90(stored, degrees // 90, axes=(1, 2))
    assert np.abs(read_frames(path).astype(int) - expected).mean() < 8


@pytest.mark.parametrize("pixel_format", ["gray", "yuv444p10le"])
def test_grey_and_10_bit_at_an_odd_size(tmp_path, pixel_format):
    stored = numbered(5)[:, :31, :95].copy()
    path = write_video(
        tmp_path / "a.mkv", stored, codec="ffv1", prepare=lambda s: setattr(s.codec_context, "pix_fmt", pixel_format)
    )
    assert np.abs(read_frames(path).astype(int) - stored).max() <= 2


def test_a_wrong_frame_count_and_foreign_tags_are_no_fault(tmp_path):
    path = write_video(tmp_path / "old.avi", numbered(20), prepare=lambda s: s.metadata.update(title="CAFE"))
    data = bytearray(path.read_bytes().replace(b"CAFE", b"CAF\xe9"))
    data[data.index(b"strh") + 40] += 8
    path.write_bytes(data)
    with av.open(str(path), **ANY_TAGS) as container:
        assert container.streams.video[0].frames == 28
    assert numbers(read_frames(path)) == list(range(20))


@pytest.mark.parametrize("name", ["cut.mp4", "cut.avi", "cut.mkv"])
@pytest.mark.parametrize("kept", [0.35, 0.6, 0.8])
def test_a_cut_file_is_refused(tmp_path, name, kept):
    frames = np.random.default_rng(0).integers(0, 256, (40, 32, 32, 3), dtype=np.uint8)
    path = write_video(tmp_path / name, frames)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(InputError, match=f"{name}.*(stops early|cut short)"):
        read_frames(path)


def test_only_the_segments_outside_the_video_fail(tmp_path):
    path = write_video(tmp_path / "game.mp4", numbered(32))
    sources = [Source(path, 0, 1), Source(path, 1, 2.4), Source(path, 12, 30), Source(path, 0.01, 0.02)]
    results = dict(compute(VideoReader(), {source: [Numbers()] for source in sources}))
    assert [isinstance(results[source], InputError) for source in sources] == [False, False, True, True]
    assert "past the recording's end at 2.00 s" in str(results[sources[2]])


def test_500_segments_cost_one_pass_and_flat_memory(tmp_path, monkeypatch):
    path = write_video(tmp_path / "game.mp4", numbered(4000), 25, "libx264", {"g": "4", "preset": "ultrafast"})
    decoded, original = [], decoding._decode_run
    monkeypatch.setattr(decoding, "_decode_run", lambda *a: (decoded.append(1) or f for f in original(*a)))
    tracemalloc.start()
    found = sampled(path, [(8 * i / 25, (8 * i + 3) / 25) for i in range(500)])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found == [[8 * i, 8 * i + 1, 8 * i + 2] for i in range(500)]
    assert len(decoded) < 2000
    assert peak < 1500 * 32 * 96 * 3 / 4  # A quarter of the sampled frames.


@needs_decord
def test_decord_cuts_the_same_segments(tmp_path):
    path = write_video(tmp_path / "game.mp4", numbered(100), 25, "libx264", OPEN_GOP)
    segments = [(3.0, 3.5), (0.4, 1.0)]
    assert sampled(path, segments, decoder="decord") == sampled(path, segments)
