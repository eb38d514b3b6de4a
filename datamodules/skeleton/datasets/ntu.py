"""The skeleton files of NTU RGB+D 60 and 120, less those that its authors list as missing or incomplete."""

import logging
from collections.abc import Sequence
from pathlib import Path

from actionbench.datamodules.catalog import Sample
from actionbench.datamodules.files.finding import find_samples
from actionbench.datamodules.multimodal import ntu

log = logging.getLogger(__name__)

# NTU 120's list (Liu et al. 2020), of which 302 names are NTU 60's.
IGNORED = frozenset(Path(__file__).with_name("ntu_ignored.txt").read_text(encoding="utf-8").split())


def list_samples(
    root: Path, version: int = 120, split: str = "cross_subject", actions: str | int | Sequence[int | str] = "all"
) -> list[Sample]:
    listed = ntu.samples(root, find_samples(root, {".skeleton"}, ".skeleton"), "skeleton", version, split, actions)
    kept = [sample for sample in listed if sample.id not in IGNORED]
    log.info(
        "The official list of incomplete skeletons removes %d of %d samples.", len(listed) - len(kept), len(listed)
    )
    return kept
