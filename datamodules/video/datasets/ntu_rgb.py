"""The RGB videos of NTU RGB+D 60 and 120. Three cameras film each take, so the group is the performer."""

from collections.abc import Sequence
from pathlib import Path

from actionbench.datamodules import ntu
from actionbench.datamodules.catalog import Sample, Source
from actionbench.datamodules.errors import LayoutError
from actionbench.datamodules.video.datasets import folders


def list_samples(
    root: Path,
    version: int = 120,
    split: str = "cross_subject",
    actions: str | int | Sequence[int | str] = "all",
) -> list[Sample]:
    wanted = ntu.chosen_actions(version, actions)
    videos = [path for path in folders.find_videos(root) if not path.stem.endswith("_ir")]
    takes = {path: ntu.Take.parse(path.name) for path in videos}
    folders.refuse_misnamed([path for path, take in takes.items() if not take])
    samples = [
        Sample(take.id, take.label, {"video": Source(path)}, take.group, take.side(split))
        for path, take in takes.items()
        if take and take.action in wanted
    ]
    if not samples:
        raise LayoutError(f"{root} has no videos of dataset.actions={actions} in NTU {version}.")
    return samples
