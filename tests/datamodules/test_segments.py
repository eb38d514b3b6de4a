"""A segment gets the frames that a player shows at those times."""

from fractions import Fraction
from zlib import crc32

import av
import numpy as np
import pytest

from actionbench.datamodules.video import frames as decoding
from actionbench.datamodules.video import read_frames
from actionbench.datamodules.video.decoders import decode_with_pyav, on_screen
from actionbench.datamodules.video.timeline import read_timeline
from tests.videos import copy_video, numbered, numbers, write_video

COUNT = 90


def x264(settings):
    return "libx264", {"x264-params": f"keyint=12:scenecut=0:b-adapt=0:{settings}"}


def x265(settings):
    return "libx265", {"preset": "ultrafast", "x265-params": f"keyint=12:log-level=none:pools=none:{settings}"}


# Each encoding, and the containers that can hold it.
ENCODINGS = {
    "h264": (*x264("bframes=0"), "mp4 mkv ts avi flv h264"),
    "h264_pyramid": (*x264("bframes=5:b-pyramid=normal"), "mp4 mov mkv ts avi flv asf mpg h264"),
    "h264_open_gop": (*x264("bframes=3:open-gop=1"), "mp4 mkv ts avi h264"),
    "h264_intra_refresh": (*x264("bframes=0:intra-refresh=1"), "mp4 mkv ts avi"),
    "h264_interlaced": (*x264("bframes=2:tff=1"), "mp4 m2ts"),
    "hevc_open_gop": (*x265("bframes=4:open-gop=1"), "mp4 mkv ts hevc"),
    "hevc_closed_gop": (*x265("bframes=3:open-gop=0:radl=2:min-keyint=12:scenecut=0"), "mov ts hevc"),
    "hevc_intra_refresh": (*x265("bframes=0:intra-refresh=1"), "mp4"),
    "mpeg4_b_frames": ("mpeg4", {"bf": "2", "g": "10"}, "mp4 mkv ts avi asf m4v"),
    "mpeg2": ("mpeg2video", {"g": "10"}, "mpg ts mkv"),
    "mpeg2_b_frames": ("mpeg2video", {"bf": "2", "g": "10"}, "mpg vob ts mov avi m2v"),
    "mpeg1_b_frames": ("mpeg1video", {"bf": "2"}, "mpg"),
    "vp8": ("libvpx", {"g": "10"}, "webm ogv"),
    "vp9": ("libvpx-vp9", {"g": "20", "cpu-used": "8"}, "webm mp4"),
    "wmv": ("wmv2", {}, "wmv"),
    "sorenson": ("flv", {}, "flv"),
    "ffv1": ("ffv1", {}, "mkv avi"),
}
CASES = [(name, suffix) for name, (*_, suffixes) in ENCODINGS.items() for suffix in suffixes.split()]
VARIABLE = [(name, suffix) for name, suffix in CASES if suffix in ("mp4", "mkv", "webm", "ts") and "mpeg2" not in name]


def shown(path, timeline, spans):
    needs = sorted({(number, 0) for span in spans for number in span})
    return {need[0]: picture(None) for need, picture in on_screen(decode_with_pyav(path, timeline, spans), needs)}


def check_segments(path, times, expected=None):
    """The whole decode is the known frames at the known times, and random segments are slices of it."""
    rng = np.random.default_rng(crc32(path.name.encode()))
    timeline = read_timeline(path)
    assert timeline.times == pytest.approx(times, abs=1e-3)
    whole = shown(path, timeline, [range(len(times))])
    assert numbers(np.stack(list(whole.values()))) == (expected or list(range(len(times))))
    assert expected or np.array_equal(read_frames(path), list(whole.values()))
    edges = [*times, None]
    for count in [1] * 12 + [2, 3, 5, 8]:
        firsts = rng.integers(len(times), size=count)
        slices = [range(first, min(first + rng.integers(1, 9), len(times))) for first in firsts]
        assert [timeline.span(edges[s.start], edges[s.stop]) for s in slices] == slices
        found = shown(path, timeline, slices)
        assert [n for s in slices for n in s if not np.array_equal(found[n], whole[n])] == [], slices
    return timeline


def encode(path, name, frames, times=None):
    codec, options, _ = ENCODINGS[name]
    return write_video(path, frames, 25, codec, options, times)


@pytest.mark.parametrize(("name", "suffix"), CASES)
def test_segments_at_a_steady_rate(tmp_path, name, suffix):
    timeline = check_segments(encode(tmp_path / f"{name}.{suffix}", name, numbered(COUNT)), np.arange(COUNT) / 25)
    assert timeline.duration == pytest.approx(COUNT / 25)


@pytest.mark.parametrize(("name", "suffix"), VARIABLE)
def test_segments_at_a_variable_rate(tmp_path, name, suffix):
    times = np.cumsum(np.random.default_rng(0).choice([0.02, 0.04, 0.1, 0.7], COUNT, p=[0.3, 0.4, 0.25, 0.05]))
    times -= times[0]
    check_segments(encode(tmp_path / f"{name}.{suffix}", name, numbered(COUNT), times), times)


def rewrite(original, target, change):
    """Copy a video with other bytes in its packets."""
    with av.open(str(original)) as source, av.open(str(target), "w") as container:
        stream = container.add_stream_from_template(source.streams.video[0])
        packets = [packet for packet in source.demux(video=0) if packet.size]
        for old, data in zip(packets, change([bytes(packet) for packet in packets]), strict=True):
            new = av.Packet(data)
            new.stream, new.time_base, new.is_keyframe = stream, old.time_base, old.is_keyframe
            new.pts, new.dts = old.pts, old.dts
            container.mux(new)
    return target


VOP = b"\0\0\1\xb6"
NOT_CODED = VOP + bytes([0b01010000, 0b01001111])  # A P-frame's header at 25 fps, saying that it has no picture.


def pack_b_frames(packets):
    """As DivX does: the first B-frame joins the packet before it, and a placeholder follows the last."""
    packed = []
    for data in packets:
        if data[data.index(VOP) + 4] >> 6 != 2:
            packed.append(data.replace(b"\0\0\1\xb2Lavc", b"\0\0\1\xb2DivX503b1393p"))
        elif packed[-1] == NOT_CODED:
            packed.insert(-1, data)
        else:
            packed[-1:] = packed[-1] + data, NOT_CODED
    return packed


def test_packed_b_frames(tmp_path):
    plain = encode(tmp_path / "plain.avi", "mpeg4_b_frames", numbered(COUNT))
    check_segments(rewrite(plain, tmp_path / "packed.avi", pack_b_frames), np.arange(COUNT) / 25)


@pytest.mark.parametrize("suffix", ["avi", "mkv"])
def test_a_packet_without_a_picture_holds_the_frame_before(tmp_path, suffix):
    expected = [*range(15), 14, 14, *range(17, 40)]
    plain = write_video(tmp_path / "plain.avi", numbered(40)[expected], 25)
    path = rewrite(plain, tmp_path / f"dropped.{suffix}", lambda data: [*data[:15], *[NOT_CODED] * 2, *data[17:]])
    check_segments(path, np.arange(40) / 25, expected)


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
@pytest.mark.parametrize("name", ["h264_pyramid", "h264_open_gop", "hevc_open_gop"])
def test_b_frames_stamped_in_the_order_stored(tmp_path, name, suffix):
    def restamp(index, packet):
        packet.pts = packet.dts = index * packet.duration

    path = copy_video(encode(tmp_path / "a.mp4", name, numbered(COUNT)), tmp_path / f"copy.{suffix}", restamp)
    check_segments(path, np.arange(COUNT) / 25)


@pytest.mark.parametrize("name", ["vp9", "h264", "h264_pyramid", "h264_open_gop"])
@pytest.mark.parametrize("repeated", [8, 12, 13, 49])
def test_a_repeated_timestamp_moves_no_other_frame(tmp_path, name, repeated):
    times = np.concatenate([np.arange(25) * 0.04, 1 + np.arange(30) * 0.1])

    def repeat(index, packet):
        packet.dts = index - 100
        if packet.pts == round(1000 * times[repeated]):
            packet.pts = round(1000 * times[repeated - 1])

    path = copy_video(encode(tmp_path / "a.mkv", name, numbered(55), times), tmp_path / "webcam.mkv", repeat)
    assert check_segments(path, times).duration == pytest.approx(4)


@pytest.mark.parametrize("name", ["h264", "h264_pyramid", "hevc_open_gop", "mpeg2_b_frames"])
@pytest.mark.parametrize("second_start", [0, 100, 100.4, 700, 90_000])
def test_joined_transport_streams_play_on(tmp_path, name, second_start):
    def piece(frames, start):
        def shift(_, packet):
            packet.pts, packet.dts = (stamp + round(start / packet.time_base) for stamp in (packet.pts, packet.dts))

        return copy_video(encode(tmp_path / "a.ts", name, frames), tmp_path / "b.ts", shift).read_bytes()

    path = tmp_path / "camera.ts"
    path.write_bytes(piece(numbered(50)[:25], 100) + piece(numbered(50)[25:], second_start))
    assert check_segments(path, np.arange(50) / 25).duration == pytest.approx(2)


@pytest.mark.parametrize(("suffix", "jump", "kept"), [("ts", 600, 0), ("mpg", 600, 0), ("ts", 3, 3), ("mkv", 600, 600)])
def test_only_a_long_step_in_a_broadcast_is_a_jump(tmp_path, suffix, jump, kept):
    later = np.arange(50) >= 17
    # MPEG-PS stamps only the first frame of each 2 KB, so each frame must fill that.
    noisy = np.concatenate([numbered(50), np.random.default_rng(0).integers(0, 256, (50, 224, 96, 3), np.uint8)], 1)

    def shift(index, packet):
        packet.pts = packet.dts = round((1 + index / 25 + jump * later[index]) / packet.time_base)

    path = copy_video(encode(tmp_path / "a.ts", "h264", noisy), tmp_path / f"camera.{suffix}", shift)
    check_segments(path, np.arange(50) / 25 + kept * later)


def held_seconds(path, codec, options, durations):
    """The duration that is read from a file whose frames last these hundredths of a second."""
    starts = np.cumsum([0, *durations]).tolist()
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, 10, options, width=96, height=32)
        stream.codec_context.pix_fmt = "rgb8" if codec == "gif" else "yuv420p"
        stream.codec_context.time_base = Fraction(1, 100)
        frames = [av.VideoFrame.from_ndarray(pixels, format="rgb24") for pixels in numbered(len(durations))]
        for frame, start in zip(frames, starts, strict=False):
            frame.pts = start
        for packet in [packet for frame in [*frames, None] for packet in stream.encode(frame)]:
            packet.duration = durations[starts.index(packet.pts)]
            container.mux(packet)
    return check_segments(path, np.array(starts[:-1]) / 100).duration


@pytest.mark.parametrize(
    ("suffix", "codec", "options"),
    [("gif", "gif", {}), ("mp4", *x264("bframes=0")), ("mkv", *x264("bframes=2")), ("mov", "mpeg4", {})],
)
@pytest.mark.parametrize("durations", [[10, 10, 10, 10, 160], [10, 10, 10, 160, 10], [10, 10, 10, 10, 20], [200]])
def test_the_last_frame_lasts_as_long_as_the_file_says(tmp_path, suffix, codec, options, durations):
    assert held_seconds(tmp_path / f"held.{suffix}", codec, options, durations) == pytest.approx(sum(durations) / 100)


def test_a_short_last_frame_is_believed_only_in_an_animation(tmp_path):
    assert held_seconds(tmp_path / "a.gif", "gif", {}, [10, 10, 30, 30, 10]) == pytest.approx(0.9)
    assert held_seconds(tmp_path / "a.mp4", *x264("bframes=0"), [10, 10, 30, 30, 1]) == pytest.approx(1.1)


@pytest.mark.parametrize(
    "name", ["h264_open_gop.mp4", "hevc_open_gop.mkv", "mpeg2_b_frames.mpg", "mpeg2.ts", "vp9.webm", "wmv.wmv"]
)
def test_what_lies_between_segments_is_not_decoded(tmp_path, monkeypatch, name):
    path = encode(tmp_path / name, name.partition(".")[0], numbered(400))
    decoded, original = [], decoding._decode_run
    monkeypatch.setattr(decoding, "_decode_run", lambda *a: (decoded.append(1) or f for f in original(*a)))
    found = shown(path, read_timeline(path), [range(200, 202), range(390, 392)])
    assert numbers(np.stack(list(found.values()))) == [200, 201, 390, 391]
    assert len(decoded) < 100
