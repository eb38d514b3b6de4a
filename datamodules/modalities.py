"""The modalities, by name. Code outside this package asks them, and never tests a name."""

from collections.abc import Collection

from actionbench.datamodules.base.modality import Modality
from actionbench.datamodules.features.modality import Features
from actionbench.datamodules.imu.modality import Imu
from actionbench.datamodules.skeleton.modality import Skeleton
from actionbench.datamodules.video.modality import Video

MODALITIES: dict[str, Modality] = {modality.name: modality for modality in (Video(), Skeleton(), Imu(), Features())}


def leading(names: Collection[str]) -> str:
    """The one that stands for a sample of several: video if there is any, else joints."""
    return next(name for name in MODALITIES if name in names)
