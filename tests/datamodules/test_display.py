"""Frames look as they do in a player: colours, fields and shape."""

from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from actionbench.datamodules.errors import InputError
from actionbench.datamodules.video import read_frames
from actionbench.datamodules.video.decoders import decode_with_pyav, on_screen
from actionbench.datamodules.video.timeline import read_timeline
from tests.datamodules.test_decoding import needs_decord
from tests.videos import write_video

COLOURS = np.array([(200, 90, 30), (40, 160, 60), (30, 60, 190), (128, 128, 128), (240, 240, 240)])
BARS = np.broadcast_to(COLOURS.astype(np.uint8).repeat(32, axis=0), (3, 32, 160, 3)).copy()
BT709_TO_BT2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])
PQ, HLG = 16, 18


def picture(path, number, short_edge):
    decoded = decode_with_pyav(path, read_timeline(path), [range(number, number + 1)])
    return next(on_screen(decoded, [(number, short_edge)]))[1](short_edge)


def hdr_signal(nits, transfer):
    if transfer == PQ:
        power = (nits / 10_000) ** 0.1593017578125
        return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375
    scene = (nits / 1000) ** (1 / 1.2)
    return np.where(scene < 1 / 12, (3 * scene) ** 0.5, 0.17883 * np.log(np.abs(12 * scene - 0.28467)) + 0.55991)


def write_hdr(path, codec, transfer, nits):
    """One bar for each row of BT.2020 light, in 10 bits."""
    red, green, blue = hdr_signal(nits, transfer).repeat(32, axis=0).T
    luma = 0.2627 * red + 0.678 * green + 0.0593 * blue
    rows = [64 + 876 * luma, (512 + 896 * (blue - luma) / 1.8814)[::2], (512 + 896 * (red - luma) / 1.4746)[::2]]
    frame = av.VideoFrame(len(luma), 32, "yuv420p10le")
    for plane, row in zip(frame.planes, rows, strict=True):
        plane.update(np.tile(np.resize(row.round().astype("<u2"), plane.line_size // 2), plane.height).tobytes())
    with av.open(str(path), "w") as container:
        options = {"crf": "8", "bf": "0"} if codec == "libx265" else {}  # With B-frames, a lone frame can fail to mux.
        stream = container.add_stream(codec, 25, options, width=len(luma), height=32)
        stream.codec_context.pix_fmt = "yuv420p10le"
        for tagged in (stream.codec_context, frame):
            tagged.colorspace, tagged.color_primaries, tagged.color_trc, tagged.color_range = 9, 9, transfer, 1
        container.mux([*stream.encode(frame), *stream.encode()])
    return path


@pytest.mark.parametrize("transfer", [HLG, PQ])
@pytest.mark.parametrize(("name", "codec"), [("phone.mov", "libx265"), ("download.mkv", "ffv1")])
def test_hdr_gets_the_colours_of_ordinary_video(tmp_path, name, codec, transfer):
    path = write_hdr(tmp_path / name, codec, transfer, 203 * (COLOURS / 255) ** 2.4 @ BT709_TO_BT2020.T)
    assert np.abs(read_frames(path)[0, 16, 16::32] - COLOURS).max() <= 5
    assert np.abs(picture(path, 0, 16)[8, 8::16] - COLOURS).max() <= 5


@pytest.mark.parametrize("transfer", [HLG, PQ])
def test_hdr_highlights_stay_apart(tmp_path, transfer):
    path = write_hdr(tmp_path / "sun.mkv", "ffv1", transfer, np.outer([150, 203, 300, 1000], [1, 1, 1]))
    greys = read_frames(path)[0, 16, 16::32, 1].astype(int)
    assert (np.diff(greys) > 2).all() and greys[-1] > 250


def tagged(path, **tags):
    def prepare(stream):
        for name, value in tags.items():
            setattr(stream.codec_context, name, value)

    return write_video(path, BARS, codec="libx264", options={"qp": "4"}, prepare=prepare)


def with_matrix(path, matrix):
    """The same pixels under another tag."""
    with av.open(str(tagged(path.with_stem("plain")))) as source, av.open(str(path), "w") as container:
        stream = container.add_stream_from_template(source.streams.video[0])
        retag = av.BitStreamFilterContext(f"h264_metadata=matrix_coefficients={matrix}", source.streams[0], stream)
        for packet in [new for old in source.demux() if old.size for new in retag.filter(old)]:
            packet.stream = stream
            container.mux(packet)
    return path


@pytest.mark.parametrize(("matrix", "nearest"), [(3, 2), (10, 9), (12, 9), (13, 9)])
def test_a_rare_colour_matrix_is_read_as_the_nearest_common_one(tmp_path, matrix, nearest):
    found = read_frames(with_matrix(tmp_path / "rare.mp4", matrix))
    assert np.array_equal(found, read_frames(with_matrix(tmp_path / "common.mp4", nearest)))
    assert np.abs(found[0, 16, 16::32] - COLOURS).max() < 25


@pytest.mark.parametrize("matrix", [8, 11, 14])
def test_a_colour_matrix_that_cannot_be_converted_is_named(tmp_path, matrix):
    with pytest.raises(InputError, match=rf"odd.mp4: its colour matrix \(number {matrix} "):
        read_frames(with_matrix(tmp_path / "odd.mp4", matrix))


@pytest.mark.parametrize("tags", [{"color_trc": 9}, {"color_trc": 3}, {"color_primaries": 3}, {"color_primaries": 10}])
def test_other_odd_colour_tags_change_nothing(tmp_path, tags):
    assert np.abs(read_frames(tagged(tmp_path / "odd.mp4", **tags))[0, 16, 16::32] - COLOURS).max() <= 4


def write_interlaced(path, codec, options, first_field):
    """A bar that moves 8 pixels between fields."""
    frames = np.zeros((4, 64, 128, 3), np.uint8)
    for field in range(8):
        frames[field // 2, (field + (first_field == "bff")) % 2 :: 2, 8 * field : 8 * field + 32] = 255
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, 25, options, width=128, height=64, bit_rate=4_000_000)
        graph = av.filter.Graph()
        source = graph.add_buffer(width=128, height=64, format="rgb24", time_base=Fraction(1, 25))
        graph.link_nodes(source, graph.add("setfield", first_field), graph.add("buffersink")).configure()
        for number, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(pixels, format="rgb24")
            frame.pts = number
            graph.push(frame)
            container.mux(stream.encode(graph.pull()))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize("first_field", ["tff", "bff"])
@pytest.mark.parametrize(("name", "codec"), [("camcorder.mts", "libx264"), ("dvd.vob", "mpeg2video")])
def test_interlaced_frames_show_their_first_field(tmp_path, name, codec, first_field):
    path = write_interlaced(tmp_path / name, codec, {"flags": "+ildct+ilme"}, first_field)
    edges = (read_frames(path)[:, 4:-4, :, 0] > 128).argmax(axis=2)
    assert [set(lines) for lines in edges.tolist()] == [{0}, {16}, {32}, {48}]


def write_discs(path, codec, shapes):
    """Pieces of five frames, each with its own width, height and pixel aspect."""
    packets = []
    for width, height, aspect in shapes:
        encoder = av.CodecContext.create(codec, "w")
        encoder.width, encoder.height, encoder.pix_fmt, encoder.time_base = width, height, "yuv420p", Fraction(1, 25)
        encoder.sample_aspect_ratio = Fraction(aspect)
        radius, disc = min(width * aspect, height) // 3, np.full((height, width, 3), 60, np.uint8)
        cv2.ellipse(disc, (width // 2, height // 2), (radius // aspect, radius), 0, 0, 360, (255, 255, 255), -1)
        frames = [av.VideoFrame.from_ndarray(disc, format="rgb24") for _ in range(5)]
        for number, frame in enumerate(frames, len(packets)):
            frame.pts = number
        packets += [packet for frame in [*frames, None] for packet in encoder.encode(frame)]
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, 25, width=shapes[0][0], height=shapes[0][1])
        for packet in packets:
            packet.stream = stream
            container.mux(packet)
    return path


def disc_size(frame):
    disc = frame[..., 0] > 150
    return disc.any(axis=0).sum(), disc.any(axis=1).sum()


@pytest.mark.parametrize(
    ("name", "codec", "last"),
    [("call.webm", "libvpx", (72, 128, 1)), ("call.ts", "libx264", (72, 128, 1)), ("wide.ts", "libx264", (128, 72, 2))],
)
def test_frames_of_another_shape_are_fitted_into_the_first(tmp_path, name, codec, last):
    path = write_discs(tmp_path / name, codec, [(128, 72, 1), (64, 36, 1), last])
    frames = read_frames(path)
    assert frames.shape == (15, 72, 128, 3)
    sizes = np.array([disc_size(frame) for frame in frames])
    assert np.abs(sizes - np.repeat([49, 49, 26], 5)[:, None]).max() <= 2
    assert frames[7, 0, 0].min() > 50 and frames[12, 0, 0].max() == 0
    assert np.array_equal(picture(path, 12, 72), frames[12])
    assert picture(path, 12, 36).shape == (36, 64, 3)


@needs_decord
def test_decord_refuses_what_it_would_show_wrongly(tmp_path):
    for path in (
        write_discs(tmp_path / "call.webm", "libvpx", [(128, 72, 1), (72, 128, 1), (128, 72, 1)]),
        write_interlaced(tmp_path / "camcorder.mp4", "libx264", {"flags": "+ildct"}, "tff"),
        write_hdr(tmp_path / "phone.mov", "libx265", HLG, 203 * (COLOURS / 255) ** 2.4),
    ):
        with pytest.raises(InputError, match=f"{path.name}: decord"):
            read_frames(path, "decord")
