"""Score a trained fold again, without retraining: on corrupted frames, and on another dataset."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from actionbench.bench.config.nested import targets
from actionbench.bench.console import progress
from actionbench.bench.models.loading import load_model
from actionbench.bench.records.record import write_condition
from actionbench.bench.records.schema import Condition
from actionbench.bench.running.fitting.job import Job
from actionbench.datamodules.base.identity import code_identity
from actionbench.datamodules.base.view import View
from actionbench.datamodules.caching.cache import refuse_broken
from actionbench.datamodules.catalog import Catalog
from actionbench.datamodules.errors import InputError, suggest
from actionbench.datamodules.modalities import MODALITIES


def corruption_conditions(wanted: bool | str | Sequence[str], views: Sequence[View]) -> list[Condition]:
    """Those of the wanted corruptions that the views' modalities have, at each level."""
    known = [name for modality in MODALITIES.values() for name in modality.corruptions]
    names = known * wanted if isinstance(wanted, bool) else [wanted] if isinstance(wanted, str) else wanted
    if unknown := [name for name in names if name not in known]:
        raise InputError(f"robustness has no corruption {unknown[0]}. {suggest(unknown[0], known)}")
    view_of = {name: view for view in views for name in MODALITIES[view.modality].corruptions}
    return [
        Condition(name=name, level=level, source=code_identity([type(_corrupted(view, name, level))]))
        for name in names
        if (view := view_of.get(name))
        for level in range(1, MODALITIES[view.modality].corruptions[name] + 1)
    ]


def score_conditions(job: Job, fold: int, conditions: Sequence[Condition]) -> None:
    """The caller holds the record's lock."""
    place = job.results.place(job.spec, fold)
    # The job's own config names this code, so running the job has trusted it already.
    trusted = {"sklearn", "numpy", "scipy", *(name.partition(".")[0] for name in targets(job.model.config))}
    predictor = load_model(place, trusted - {"actionbench"}, job.trainer)
    catalog = job.dataset.catalog
    tested = replace(job.dataset, catalog=Catalog(catalog.samples[i] for i in job.folds.roles(fold)["test"]))
    views_under = [
        predictor.views if one.target else [_corrupted(view, one.name, one.level) for view in predictor.views]
        for one in conditions
    ]
    with progress(f"{job.spec.title}, fold {fold}: test conditions") as advance:
        # All corruptions at once, so that each file is decoded once.
        corrupted = [view for views in views_under for view in views if view not in predictor.views]
        for modality in sorted({view.modality for view in corrupted}):
            wanted, sources = [v for v in corrupted if v.modality == modality], tested.catalog.sources(modality)
            refuse_broken(tested.cache.fill(tested.readers[modality], wanted, sources, advance))
        for done, (condition, views) in enumerate(zip(conditions, views_under, strict=True), 1):
            dataset = job.transfer.dataset if condition.target and job.transfer else tested
            samples, nothing = dataset.catalog.samples, np.arange(0)
            roles = {"train": nothing, "val": nothing, "test": np.arange(len(samples))}
            data = job.task.datamodule(dataset, views, roles, job.settings.trainer.batch_size, seed=0, balance=False)
            outputs = predictor.outputs(data.stored("test"))
            table = job.task.tabulate(samples, fold, outputs, predictor.classes, catalog.classes)
            write_condition(place, condition, table, len(samples))
            advance(done, len(conditions))


def _corrupted(view: View, corruption: str, level: int) -> View:
    modality = MODALITIES[view.modality]
    return modality.corrupted(view, corruption, level) if corruption in modality.corruptions else view
