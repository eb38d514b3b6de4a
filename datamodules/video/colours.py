"""Convert a frame's colours to the RGB of an ordinary screen, with tone mapping for HDR."""

from functools import cache

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

# Transfer functions, primaries and matrices go by their numbers in ITU-T H.273.
PQ, HLG = 16, 18
BT709, UNSPECIFIED, BT2020, DISPLAY_P3 = 1, 2, 9, 12
# FFmpeg converts neither reserved nor constant-luminance matrices. Players take the nearest ordinary one.
NEAREST_MATRIX = {3: UNSPECIFIED, 10: BT2020, 12: BT2020, 13: BT2020}
CONVERTIBLE_MATRICES = {0, 1, 2, 4, 5, 6, 7, 9}

TO_BT709 = {
    BT709: np.eye(3),
    BT2020: np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]),
    DISPLAY_P3: np.array([[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0983]]),
}
WHITE_NITS, HLG_PEAK_NITS, HLG_GAMMA, SCREEN_GAMMA = 203, 1000, 1.2, 2.4
# Light up to this share of white is kept as it is. All that is brighter shares the rest of the range.
KNEE = 0.8


def to_rgb(reformatter: VideoReformatter, frame: av.VideoFrame, size: tuple[int, int]) -> np.ndarray:
    """The frame as uint8 RGB of that width and height."""
    transfer, primaries = frame.color_trc, frame.color_primaries
    is_hdr = transfer in (PQ, HLG)
    matrix = NEAREST_MATRIX.get(frame.colorspace, frame.colorspace)
    if matrix not in CONVERTIBLE_MATRICES:
        raise ValueError(f"its colour matrix (number {matrix} of H.273) cannot be converted to RGB")
    frame.colorspace = BT2020 if is_hdr and matrix == UNSPECIFIED else matrix
    rgb = reformatter.reformat(frame, *size, "rgb48le" if is_hdr else "rgb24", interpolation="AREA", threads=1)
    return _tone_mapped(rgb.to_ndarray(), transfer, primaries) if is_hdr else rgb.to_ndarray()


def _tone_mapped(signal: np.ndarray, transfer: int, primaries: int) -> np.ndarray:
    light = cv2.transform(_light(transfer)[signal], TO_BT709.get(primaries, TO_BT709[BT2020])).clip(0)
    # One gain for the three channels keeps the hue of highlights.
    peak = np.maximum(np.maximum(light[..., 0], light[..., 1]), light[..., 2]).clip(KNEE)
    excess = peak - KNEE
    light *= ((KNEE + excess / (1 + excess / (1 - KNEE))) / peak)[..., None]
    return (255 * light ** (1 / SCREEN_GAMMA) + 0.5).astype(np.uint8)


@cache
def _light(transfer: int) -> np.ndarray:
    """Linear light for each 16-bit value, as a multiple of white, by ITU-R BT.2100."""
    signal = np.linspace(0, 1, 2**16)
    if transfer == HLG:
        scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
        # The system gamma goes on each channel, as in zimg, which keeps the saturation of ordinary video.
        light = HLG_PEAK_NITS / WHITE_NITS * scene**HLG_GAMMA
    else:
        root = signal ** (1 / 78.84375)
        light = 10_000 / WHITE_NITS * ((root - 0.8359375).clip(0) / (18.8515625 - 18.6875 * root)) ** (16384 / 2610)
    return light.astype(np.float32)
