"""Score a trained fold again, without retraining: on corrupted frames, and on another dataset."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from actionbench.bench.config.nested import targets
from actionbench.bench.console import progress
from actionbench.bench.deploy.loading import load_model
from actionbench.bench.results.folder import write_condition
from actionbench.bench.results.predictions import tabulate, widen
from actionbench.bench.results.records import Condition
from actionbench.bench.running.job import Job
from actionbench.datamodules.cache import refuse_broken
from actionbench.datamodules.catalog import Catalog
from actionbench.datamodules.digests import source_digest
from actionbench.datamodules.errors import InputError, suggest
from actionbench.datamodules.video import corruptions
from actionbench.datamodules.video.clip import VideoView
from actionbench.datamodules.video.corruptions import CORRUPTIONS, Corrupted
from actionbench.datamodules.view import View


def corruption_conditions(wanted: bool | str | Sequence[str]) -> list[Condition]:
    if isinstance(wanted, bool):
        wanted = list(CORRUPTIONS) if wanted else []
    names = [wanted] if isinstance(wanted, str) else wanted
    if unknown := [name for name in names if name not in CORRUPTIONS]:
        raise InputError(f"robustness has no corruption {unknown[0]}. {suggest(unknown[0], CORRUPTIONS)}")
    source = source_digest([corruptions.__name__])
    return [
        Condition(name=name, level=level, source=source)
        for name in names
        for level in range(1, len(CORRUPTIONS[name][1]) + 1)
    ]


def score_conditions(job: Job, fold: int, conditions: Sequence[Condition]) -> None:
    """The caller holds the record's lock."""
    place = job.results.place(job.entry, fold)
    # The job's own config names this code, so running the job has trusted it already.
    trusted = {"sklearn", "numpy", "scipy", *(name.partition(".")[0] for name in targets(job.model.config))}
    saved, predictor = load_model(place, trusted - {"actionbench"}, job.budget)
    catalog = job.dataset.catalog
    tested = Catalog(catalog.samples[i] for i in job.folds.roles(fold)["test"])

    def views_under(condition: Condition) -> list[View]:
        if condition.target:
            return predictor.views
        return [
            Corrupted(view=view, corruption=condition.name, level=condition.level)
            if isinstance(view, VideoView)
            else view
            for view in predictor.views
        ]

    views = [views_under(condition) for condition in conditions]
    with progress(f"{job.entry.title}, fold {fold}: test conditions") as advance:
        # All corruptions at once, so that each clip is decoded once.
        corrupted = [view for own in views for view in own if isinstance(view, Corrupted)]
        if corrupted:
            refuse_broken(
                job.dataset.cache.fill(job.dataset.readers["video"], corrupted, tested.sources("video"), advance)
            )
        for done, (condition, own) in enumerate(zip(conditions, views, strict=True), 1):
            dataset = (
                job.transfer.dataset if condition.target and job.transfer else replace(job.dataset, catalog=tested)
            )
            everything, nothing = np.arange(len(dataset.catalog)), np.arange(0)
            data = dataset.datamodule(
                own, {"train": nothing, "val": nothing, "test": everything}, job.settings.trainer.batch_size
            )
            probabilities = widen(predictor.probabilities(data.stored("test")), saved.classes, catalog.classes)
            write_condition(place, condition, tabulate(dataset.catalog.samples, fold, catalog.classes, probabilities))
            advance(done, len(conditions))
