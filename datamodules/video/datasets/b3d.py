"""B3D, the Berkeley DeepDrive Drone dataset, with the user's own segments. The group is the video."""

from pathlib import Path

from actionbench.datamodules.catalog import Sample
from actionbench.datamodules.errors import InputError
from actionbench.datamodules.labels import listing
from actionbench.datamodules.labels.labelling import Labelling
from actionbench.datamodules.video.datasets import folders


def list_samples(root: Path, manifest: Path | None = None, labelling: Labelling | None = None) -> list[Sample]:
    videos = folders.find_videos(root)
    manifest = manifest or root / listing.MANIFEST
    if manifest == root / listing.MANIFEST and not manifest.is_file():
        first, last = (path.relative_to(root).as_posix() for path in (videos[0], videos[-1]))
        raise InputError(
            "B3D's public download has no action labels: it is aerial traffic video with vehicle boxes. "
            f"Label segments yourself, in {manifest} or the file given as dataset.manifest, with times in seconds:\n"
            f"path,label,start,end\n{first},merging,12.0,15.5\n{last},yielding,40.0,43.0"
        )
    files, search = listing.named_by(manifest), [root, root / "videos"]
    return listing.from_manifests(files, search, "video", folders.find_videos, labelling=labelling)
