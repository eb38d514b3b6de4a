"""The user's own clips."""

from pathlib import Path

from actionbench.datamodules.catalog import Sample
from actionbench.datamodules.labels import listing
from actionbench.datamodules.labels.labelling import Labelling
from actionbench.datamodules.multimodal import ntu
from actionbench.datamodules.video.datasets import folders, hmdb, ucf


def list_samples(
    root: Path, manifest: Path | None = None, group_pattern: str | None = None, labelling: Labelling | None = None
) -> list[Sample]:
    samples = listing.list_user_samples(root, manifest, "video", folders.find_videos, not group_pattern, labelling)
    return listing.grouped(samples, group_in_name, group_pattern)


def group_in_name(path: Path) -> str:
    """Files taken from HMDB, UCF or NTU carry their groups in their names."""
    if take := ntu.Take.parse(path.name):
        return take.group
    # Whatever folder it is in now.
    found = ucf.class_and_group(Path(path.name))
    return found[1] if found else hmdb.source_and_class(path)[0]
