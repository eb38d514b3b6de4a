"""Names and official splits of NTU RGB+D 60 and 120 (Shahroudy et al. 2016, Liu et al. 2020)."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from actionbench.datamodules.catalog import Sample, Source
from actionbench.datamodules.errors import InputError, LayoutError, suggest
from actionbench.datamodules.files.finding import refuse_misnamed

ACTIONS = (
    files("actionbench.datamodules.multimodal").joinpath("ntu_actions.txt").read_text(encoding="utf-8").splitlines()
)
BASKETBALL_ACTIONS = (63, 64)
# NTU 60 has performers 1 to 40, and NTU 120 keeps their sides.
TRAINING_PERFORMERS = {
    *(1, 2, 4, 5, 8, 9, 13, 14, 15, 16, 17, 18, 19, 25, 27, 28, 31, 34, 35, 38),
    *(45, 46, 47, 49, 50, 52, 53, 54, 55, 56, 57, 58, 59, 70, 74, 78, 80, 81, 82, 83, 84, 85, 86),
    *(89, 91, 92, 93, 94, 95, 97, 98, 100, 103),
}
NAME = re.compile(r"S(\d{3})C(\d{3})P(\d{3})R\d{3}A(\d{3})", re.IGNORECASE)


@dataclass(frozen=True)
class Take:
    id: str
    setup: int
    camera: int
    performer: int
    action: int

    @staticmethod
    def parse(name: str) -> Take | None:
        match = NAME.match(name)
        if not match or not 1 <= int(match[4]) <= len(ACTIONS):
            return None
        return Take(match[0].upper(), *map(int, match.groups()))

    @property
    def label(self) -> str:
        return ACTIONS[self.action - 1]

    @property
    def group(self) -> str:
        return f"P{self.performer:03}"

    def side(self, split: str) -> str:
        trains = {
            "cross_subject": self.performer in TRAINING_PERFORMERS,
            "cross_view": self.camera != 1,
            "cross_setup": self.setup % 2 == 0,
        }
        if split not in trains:
            raise InputError(f"NTU RGB+D has no dataset.split={split}. {suggest(str(split), trains)}")
        if split == "cross_view" and self.action > 60:
            raise InputError("cross_view is a split of NTU 60. Pass dataset.version=60, or use cross_setup.")
        return "train" if trains[split] else "test"


def samples(
    root: Path, paths: Sequence[Path], modality: str, version: int, split: str, actions: str | int | Sequence[int | str]
) -> list[Sample]:
    """Three cameras film each take, so the group is the performer."""
    wanted = _chosen_actions(version, actions)
    takes = {path: Take.parse(path.name) for path in paths}
    refuse_misnamed([path for path, take in takes.items() if not take])
    found = [
        Sample(take.id, take.label, {modality: Source(path)}, take.group, take.side(split))
        for path, take in takes.items()
        if take and take.action in wanted
    ]
    if not found:
        raise LayoutError(f"{root} has no {modality} files of dataset.actions={actions} in NTU {version}.")
    return found


def _chosen_actions(version: int, actions: str | int | Sequence[int | str]) -> set[int]:
    """`actions` is `all`, `basketball`, or a list such as [63, A064]."""
    if version not in (60, 120):
        raise InputError(f"dataset.version is 60 or 120, not {version}.")
    available = range(1, version + 1)
    subsets: dict[str, Sequence[int | str]] = {"all": available, "basketball": BASKETBALL_ACTIONS}
    wanted = subsets.get(str(actions), [actions]) if isinstance(actions, str | int) else actions
    numbers = {str(action).lstrip("Aa0") for action in wanted}
    if not numbers <= set(map(str, available)):
        raise InputError(
            f"dataset.actions={actions} is not in NTU {version}. Give all, numbers from 1 to {version}, "
            "or basketball (63 and 64, which only NTU 120 has)."
        )
    return set(map(int, numbers))
