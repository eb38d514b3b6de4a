"""The most that one video may ask for."""

from pathlib import Path

from actionbench.datamodules.errors import InputError

MAX_HOURS = 48
MAX_FRAMES = 5_000_000
MAX_PIXELS = 8192 * 8192
MAX_ARRAY_GIGABYTES = 16


def check_limit(path: Path, amount: float, limit: int, unit: str) -> None:
    """Refuse a file that has more of something than the limit allows."""
    if amount > limit:
        shown = f"{amount:,.1f}".removesuffix(".0")
        raise InputError(f"{path}: it has {shown} {unit}, and the limit is {limit:,}")


def check_frame_size(path: Path, width: int, height: int) -> None:
    check_limit(path, width * height, MAX_PIXELS, f"pixels in a frame ({width}x{height})")
