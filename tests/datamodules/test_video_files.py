"""Which files count as videos, how they are keyed, and the limits on them."""

import os
import resource
from pathlib import Path

import av
import cv2
import numpy as np
import pytest

from actionbench.datamodules.errors import InputError
from actionbench.datamodules.files.digests import file_digests
from actionbench.datamodules.video import colours, read_frames, timeline
from tests.commands import PROCESSES
from tests.videos import numbered, numbers, write_video


def write_with_cover(path, frames):
    with av.open(str(path), "w") as container:
        sound = container.add_stream("aac", 8000)
        cover = container.add_stream("mjpeg", width=640, height=640, pix_fmt="yuvj420p")
        cover.disposition = av.stream.Disposition.attached_pic
        video = container.add_stream("mpeg4", 25, width=96, height=32) if len(frames) else None
        silence = av.AudioFrame.from_ndarray(np.zeros((2, 8000), np.float32), format="fltp")
        silence.sample_rate = 8000
        container.mux([*sound.encode(silence), *sound.encode()])
        for stream, pictures in ((cover, np.zeros((1, 640, 640, 3), np.uint8)), (video, frames)):
            for pixels in pictures:
                container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, format="rgb24")))
    return path


def test_cover_art_is_no_video(tmp_path):
    with pytest.raises(InputError, match=r"song.mp4: it has no video stream"):
        read_frames(write_with_cover(tmp_path / "song.mp4", []))
    assert numbers(read_frames(write_with_cover(tmp_path / "film.mp4", numbered(5)))) == [0, 1, 2, 3, 4]


def write_pictures(pattern, frames, first=1):
    pattern.parent.mkdir(exist_ok=True)
    for number, pixels in enumerate(frames, first):
        cv2.imwrite(str(pattern) % number, pixels)
    return pattern


@pytest.mark.parametrize(("name", "first"), [("img_%05d.jpg", 1), ("%d.png", 0), ("[100%%] %03d.jpg", 998)])
def test_numbered_pictures_are_a_clip_keyed_by_their_content(tmp_path, name, first):
    def keys():
        return list(file_digests([one, same, other], tmp_path / "memo.json").values())

    one, same, other = (write_pictures(tmp_path / folder / name, numbered(12), first) for folder in "abc")
    write_pictures(other, numbered(13)[12:], first + 11)
    assert numbers(read_frames(one)) == list(range(12))
    before = keys()
    assert before[0] == before[1] != before[2]
    write_pictures(one, numbered(1), first + 12)
    assert [old == new for old, new in zip(before, keys(), strict=True)] == [False, True, True]


def test_a_missing_picture_is_named(tmp_path):
    pattern = write_pictures(tmp_path / "img_%02d.jpg", numbered(9))
    (tmp_path / "img_04.jpg").unlink()
    with pytest.raises(InputError, match=r"img_%02d.jpg: picture 4 is missing"):
        read_frames(pattern)


def test_a_file_named_like_a_pattern_is_read_itself(tmp_path):
    pattern = write_pictures(tmp_path / "%d.jpg", numbered(9))
    (tmp_path / "6.jpg").rename(pattern)
    assert numbers(read_frames(pattern)) == [5]


def test_paths_with_nothing_to_read_share_no_key(tmp_path):
    paths = [tmp_path / name for name in ("a.mp4", "b.mp4", "a_%d.jpg", "b_%d.jpg", "a", "b")]
    for folder in paths[-2:]:
        folder.mkdir()
    assert len(set(file_digests(paths, tmp_path / "memo.json").values())) == 6


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.mp4", "ffconcat version 1.0\nfile part.ts\n"),
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\npart.ts\n#EXT-X-ENDLIST\n"),
    ],
)
def test_a_playlist_is_refused(tmp_path, name, text):
    write_video(tmp_path / "part.ts", numbered(25), 25, "libx264")
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=f"{name}: it is a playlist"):
        read_frames(tmp_path / name)


def test_any_error_of_a_library_names_the_file(tmp_path, monkeypatch):
    path = write_video(tmp_path / "a.mp4", numbered(3))
    monkeypatch.setattr(colours, "NEAREST_MATRIX", {2: 10})
    monkeypatch.setattr(colours, "CONVERTIBLE_MATRICES", {10})
    with pytest.raises(InputError, match=r"a.mp4: Operation not supported"):
        read_frames(path)


@pytest.mark.parametrize(
    ("suffix", "codec"), [("mp4", "libx264"), ("avi", "mpeg4"), ("webm", "libvpx"), ("ts", "libx264")]
)
def test_a_damaged_file_is_read_or_named(tmp_path, suffix, codec):
    path = write_video(tmp_path / f"damaged.{suffix}", numbered(12), 25, codec)
    rng, whole, causes = np.random.default_rng(0), np.fromfile(path, np.uint8), []
    for _ in range(40):
        data = whole.copy()
        data[rng.integers(len(data), size=12)] = rng.integers(256, size=12)
        data.tofile(path)
        try:
            read_frames(path)
        except InputError as error:
            causes.append(str(error))
    assert causes and all(cause.startswith(f"{path}: ") for cause in causes)


def cap_memory():
    used = int(Path("/proc/self/statm").read_text().split()[0]) * os.sysconf("SC_PAGE_SIZE")
    resource.setrlimit(resource.RLIMIT_DATA, (used + 2**30, resource.RLIM_INFINITY))


def write_weeks(path):
    return write_video(path, numbered(4), 16, "libx264", times=[0, 0.1, 0.2, 2_000_000])


def write_huge_frames(path):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("mjpeg", 25, width=8208, height=8208, pix_fmt="yuvj420p")
        packet = av.Packet(cv2.imencode(".jpg", np.zeros((8208, 8208), np.uint8))[1].tobytes())
        packet.stream, packet.pts, packet.dts = stream, 0, 0
        container.mux(packet)
    return path


def write_stretched(path):
    return write_video(
        path,
        np.zeros((1, 1024, 1024, 3), np.uint8),
        prepare=lambda stream: setattr(stream.codec_context, "sample_aspect_ratio", 200),
    )


def write_many_pixels(path):
    one = write_video(path.with_stem("one"), np.zeros((2, 2048, 2048, 3), np.uint8))
    with av.open(str(one)) as source, av.open(str(path), "w") as container:
        stream = container.add_stream_from_template(source.streams.video[0])
        key, still, _ = source.demux()
        for number in range(1500):
            packet = av.Packet(bytes(still if number else key))
            packet.stream, packet.time_base, packet.is_keyframe = stream, key.time_base, not number
            packet.pts = packet.dts = number * key.duration
            container.mux(packet)
    return path


def read_under_cap(path, cause):
    cap_memory()
    with pytest.raises(InputError, match=f"{path.name}: .*{cause}"):
        read_frames(path)


@pytest.mark.parametrize(
    ("write", "name", "cause"),
    [
        (write_weeks, "long.mkv", "555.6 hours .* the limit is 48"),
        (write_huge_frames, "huge.mjpeg", "limit .. 67,108,864"),
        (write_huge_frames, "huge.avi", "limit .. 67,108,864"),
        (write_stretched, "stretched.mp4", "204800x1024.* the limit is 67,108,864"),
        (write_many_pixels, "big.mp4", "18.9 GB .* the limit is 16"),
    ],
)
def test_limits_are_checked_before_memory_is_taken(tmp_path, write, name, cause):
    process = PROCESSES.Process(target=read_under_cap, args=(write(tmp_path / name), cause))
    process.start()
    process.join()
    assert process.exitcode == 0


@pytest.mark.parametrize("name", ["indexed.mp4", "unindexed.ts"])
def test_the_frame_count_is_limited(tmp_path, monkeypatch, name):
    monkeypatch.setattr(timeline, "MAX_FRAMES", 20)
    assert len(read_frames(write_video(tmp_path / name, numbered(20), 25))) == 20
    with pytest.raises(InputError, match=f"{name}: it has 21 frames.* the limit is 20"):
        read_frames(write_video(tmp_path / name, numbered(21), 25))
