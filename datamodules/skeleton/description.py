"""How a pose file was read, in words."""

from actionbench.datamodules.skeleton.formats.recording import Recording
from actionbench.datamodules.skeleton.layout import Layout, shipped_name


def described(recording: Recording, layout: Layout, fps: float) -> list[tuple[str, str]]:
    """Each trait or column of the file, and what it was taken for. `fps` is the dataset's."""
    rate = f"{recording.fps or fps:.4g} frames a second, {'as the file states' if recording.fps else 'by dataset.fps'}"
    return [
        ("(format)", recording.format),
        ("(layout)", f"{shipped_name(layout) or 'your own'}: {len(layout.joints)} joints, with {layout.up} up"),
        ("(each joint)", recording.axes or _axes(recording, layout)),
        ("(rate)", rate),
        *recording.columns,
    ]


def _axes(recording: Recording, layout: Layout) -> str:
    """Of an array that does not name them."""
    shape = recording.joints.shape
    width = shape[-1] // (len(layout.joints) if len(shape) == 2 else 1)
    return ", ".join(["x", "y", *["z"] * (layout.dimensions == 3), *["confidence"] * (width > layout.dimensions)])
