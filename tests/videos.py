"""Videos for tests, made on the spot."""

from fractions import Fraction
from zlib import crc32

import av
import cv2
import numpy as np

ACTIONS = ("down", "grow", "up")


def write_video(path, frames, fps=16, codec="mpeg4", options=None, times=None, prepare=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, fps, options or {})
        stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
        stream.codec_context.bit_rate = 0 if codec == "libx264" else 2_000_000
        if times is not None:
            stream.time_base = stream.codec_context.time_base = Fraction(1, 1000)
        if prepare:
            prepare(stream)
        for number, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(pixels, format="rgb24")
            if times is not None:
                frame.pts, frame.time_base = round(1000 * times[number]), Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def acted(action, name, count=12):
    """A bright square on a backdrop. All but the action depends on `name` alone."""
    rng = np.random.default_rng(crc32(str(name).encode()))
    backdrop = cv2.resize(rng.integers(0, 110, (6, 6, 3), dtype=np.uint8), (48, 48))
    x, frames = rng.uniform(14, 34), []
    for t in np.linspace(0, 1, count):
        y, half = {"down": (10 + 28 * t, 5), "up": (38 - 28 * t, 5), "grow": (24, 2 + 10 * t)}[action]
        centre = np.array([x, y]) + rng.normal(0, 1.5, 2)
        corners = [(centre + side * half).astype(int).tolist() for side in (-1, 1)]
        frames.append(cv2.rectangle(backdrop.copy(), *corners, (250, 250, 250), -1))
    return np.stack(frames)


def write_action(path, action, count=12):
    return write_video(path, acted(action, f"{action}/{path.parent.name}/{path.name}", count))


def write_lossless_action(path, action):
    """Its pixels do not depend on the encoder's version or the processor."""
    frames = acted(action, f"{action}/{path.parent.name}/{path.name}")
    write_video(
        path.with_suffix(".avi"),
        frames,
        codec="png",
        prepare=lambda stream: setattr(stream.codec_context, "pix_fmt", "rgb24"),
    )


def write_class_folders(root, people=6, takes=2, write=write_action):
    for action in ACTIONS:
        for person in range(people):
            for take in range(takes):
                write(root / action / f"person{person}" / f"{take}.mp4", action)
    return root


def numbered(count):
    """Frames that spell their own number in twelve black or white bars."""
    bits = (np.arange(count)[:, None] >> np.arange(12)) & 1
    return np.broadcast_to((255 * bits).astype(np.uint8).repeat(8, axis=1)[:, None, :, None], (count, 32, 96, 3)).copy()


def numbers(frames):
    return ((frames[:, 16, 4::8, 1] > 127) << np.arange(12)).sum(axis=1).tolist()


def copy_video(original, target, change=lambda index, packet: None):
    """Copy the packets of one video into another container, calling `change` on each first."""
    with av.open(str(original)) as source, av.open(str(target), "w") as container:
        stream = container.add_stream_from_template(source.streams.video[0])
        for index, packet in enumerate(packet for packet in source.demux(video=0) if packet.size):
            change(index, packet)
            packet.stream = stream
            container.mux(packet)
    return target
