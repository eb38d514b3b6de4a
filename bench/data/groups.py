"""Which samples must stay on one side of every split."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from actionbench.datamodules.base.reader import Reader
from actionbench.datamodules.catalog import Catalog, Sample
from actionbench.datamodules.labels.spelling import group_spelling

log = logging.getLogger(__name__)

NAMED_IN_MESSAGES = 5


@dataclass(frozen=True)
class Grouping:
    """What a dataset says about where its samples come from."""

    has_groups: bool  # Most samples have one. The others are each a group, together with their copies.
    lone_group: str = ""  # The group that all samples came from, if there was just one.
    ungrouped: tuple[str, ...] = ()  # The ids of those others, where most have a group.

    def describe(self, catalog: Catalog) -> str:
        if not self.has_groups:
            return f"{'one group' if self.lone_group else 'no known groups'}, so split by sample"
        groups = f"{len(set(catalog.groups)):,} groups"
        if not self.ungrouped:
            return groups
        names = ", ".join(self.ungrouped[:NAMED_IN_MESSAGES]) + ", ..." * (len(self.ungrouped) > NAMED_IN_MESSAGES)
        return f"{groups}, counting one for each sample that is in none ({names})"

    @property
    def caveat(self) -> str:
        return f"{len(self.ungrouped):,} of the samples are in no group, and are split singly." * bool(self.ungrouped)


def named_groups(samples: Sequence[Sample]) -> tuple[list[Sample], Grouping]:
    """Give each group one spelling, and each sample a group: its own id where there is none to tell it from others."""
    spellings = defaultdict(list)
    for name in sorted({sample.group for sample in samples} - {""}):
        spellings[group_spelling(name)].append(name)
    if alike := [names for names in spellings.values() if len(names) > 1]:
        log.info("Groups that are spelt alike count as one, such as %s.", " and ".join(map(repr, alike[0])))
    spelling = {name: names[0] for names in spellings.values() for name in names}
    ungrouped = tuple(sorted(sample.id for sample in samples if not sample.group))

    if len(spellings) == 1 and not ungrouped:
        return [replace(sample, group=sample.id) for sample in samples], Grouping(False, spelling[samples[0].group])
    has_groups = len(spellings) > 1 and 2 * len(ungrouped) <= len(samples)
    named = [replace(sample, group=spelling.get(sample.group, sample.id)) for sample in samples]
    return named, Grouping(has_groups, ungrouped=ungrouped if has_groups else ())


def overlapping(catalog: Catalog, readers: Mapping[str, Reader], by_content: bool) -> list[tuple[int, int]]:
    """Pairs of positions that link all samples which share a moment of one recording.

    With `by_content`, copies of a file are one recording.
    """
    pairs = []
    for modality in sorted(catalog.modalities):
        recordings = defaultdict(list)
        for position, source in enumerate(catalog.sources(modality)):
            part, start, end = readers[modality].extent(source)
            recordings[source.content if by_content else source.path.resolve(), part].append((start, end, position))
        for segments in recordings.values():
            (_, reached, furthest), *others = sorted(segments)
            for start, end, position in others:
                if start < reached:
                    pairs.append((furthest, position))
                if end > reached:
                    reached, furthest = end, position
    return pairs
