"""Check a whole sweep and turn it into jobs, before anything trains."""

import logging
import shlex
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from hydra.errors import InstantiationException

from actionbench.bench.config.datasets import Dataset, list_dataset, read_dataset, refuse_unusable
from actionbench.bench.config.models import Model
from actionbench.bench.config.settings import Settings
from actionbench.bench.config.sweep import LITERAL, Composer
from actionbench.bench.results.records import Data, Entry, Fold, Split
from actionbench.bench.running.job import Job
from actionbench.bench.running.machine import available_cores, set_up_process
from actionbench.bench.running.tracking import make_tracker
from actionbench.bench.running.tuning import check_search
from actionbench.bench.splits.folds import Folds
from actionbench.bench.splits.making import describe_data, make_folds
from actionbench.datamodules.digests import digest, source_digest
from actionbench.datamodules.errors import InputError, bullets, suggest

log = logging.getLogger(__name__)

# Overrides that say where and how fast a job runs. They are no part of the command that reproduces it.
INCIDENTAL = ("hydra", "logger", "fold", "threads", "cache_", "results_dir", "ablation", "model=")


@dataclass(frozen=True)
class Request:
    settings: Settings
    ablation: str
    changes: dict[str, Any]
    base: Model
    model: Model


def plan(composer: Composer, sweep: Sequence[Settings]) -> list[Job]:
    requests = _requests(composer, sweep)
    if len({request.settings.results_dir for request in requests}) > 1:
        raise InputError("All jobs of a sweep share one results_dir.")
    _check_models(requests)
    threads = requests[0].settings.threads
    set_up_process(available_cores() if threads == "auto" else threads)

    by_dataset = defaultdict(list)
    for request in requests:
        s = request.settings
        by_dataset[repr((s.dataset, s.data_dir, s.cache_dir, s.cache_views))].append(request)
    listed = _all_or_errors([lambda own=own: list_dataset(own[0].settings) for own in by_dataset.values()])
    read = _all_or_errors(
        [lambda d=dataset, own=own: _read(d, own) for dataset, own in zip(listed, by_dataset.values(), strict=True)]
    )

    jobs: dict[str, Job] = {}
    for dataset, own in zip(read, by_dataset.values(), strict=True):
        splits: dict[str, tuple[Folds, Split]] = {}
        describe = cache(lambda modalities, d=dataset: describe_data(d, modalities))
        for request in own:
            key = repr(request.settings.protocol)
            folds, split = splits[key] = splits.get(key) or make_folds(dataset, request.settings)
            data = describe(frozenset(view.modality for view in request.model.views))
            entry = _entry(request, dataset, data, split)
            job = Job(
                request.settings,
                entry,
                request.model,
                dataset,
                folds,
                _chosen_folds(request.settings, folds),
                request.model.source,
            )
            # A setting that one model ignores, such as epochs for an SVM, does not make a second job of it.
            jobs.setdefault(f"{entry.name(job.wanted[0])}{job.wanted}", job)
    return list(jobs.values())


def _requests(composer: Composer, sweep: Sequence[Settings]) -> list[Request]:
    """Pair each model with its ablations. A pair that does not apply is skipped, and a typo is refused."""
    requests, skipped = [], {}
    for settings in sweep:
        declared = {"none": {}} | {str(k): v for k, v in (settings.model.get("ablations") or {}).items()}
        base = Model.of(settings.model)
        for name in declared if settings.ablation == "all" else [settings.ablation]:
            if name not in declared:
                skipped[f"{settings.model['name']} has no ablation {name}. It has: {', '.join(declared)}."] = name
            elif not isinstance(declared[name], dict):
                raise InputError(f"The ablation {name} of {settings.model['name']} must hold settings to change.")
            else:
                requests.append(Request(settings, name, declared[name], base, base.changed(declared[name])))
    if unused := set(skipped.values()) - {request.ablation for request in requests}:
        known = {"none", "all"}.union(*(model.get("ablations") or {} for model in composer.sections("model").values()))
        known.update(*(settings.model.get("ablations") or {} for settings in sweep))
        if typos := sorted(unused - known):
            raise InputError(f"There is no ablation {typos[0]}. {suggest(typos[0], known)}")
    if not requests:
        raise InputError("\n".join(skipped))
    for reason in skipped:
        log.info("Skipped: %s", reason)
    return requests


def _check_models(requests: list[Request]) -> None:
    def check(request: Request) -> None:
        settings = request.settings
        try:
            request.model.check()
            if settings.tune.trials:
                check_search(request.model, settings.model.get("search"))
        except Exception as error:
            cause = error if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
            raise InputError(f"model={settings.model['name']} ablation={request.ablation}: {cause}") from error

    distinct = {repr((r.model, r.settings.tune)): r for r in requests}
    _all_or_errors([lambda request=request: check(request) for request in distinct.values()])
    for logger in {repr(request.settings.logger): request.settings for request in requests}.values():
        try:
            make_tracker(logger)
        except InstantiationException as error:
            raise InputError(str(error.__cause__ or error)) from error


def _read(dataset: Dataset, requests: list[Request]) -> Dataset:
    views = list(dict.fromkeys(view for request in requests for view in request.model.views))
    if lacking := {view.modality for view in views} - dataset.catalog.modalities:
        raise InputError(f"{dataset.settings.name} has no {', '.join(lacking)} data.")
    dataset = read_dataset(dataset, views)
    refuse_unusable(dataset, requests[0].settings.results_dir)
    catalog = dataset.catalog
    grouping = f"{len(set(catalog.groups))} groups" if dataset.has_groups else "no known groups, so split by sample"
    log.info("%s: %d samples, %d classes, %s.", dataset.settings.name, len(catalog), len(catalog.classes), grouping)
    return dataset


def _all_or_errors(steps: list[Callable[..., Any]]) -> list[Any]:
    """Run every step, so that one attempt shows all the mistakes."""
    results, errors = [], []
    for step in steps:
        try:
            results.append(step())
        except InputError as error:
            errors.append(str(error))
    if errors:
        errors = list(dict.fromkeys(errors))
        raise InputError(errors[0] if len(errors) == 1 else f"{len(errors)} problems:{bullets(errors)}")
    return results


def _chosen_folds(settings: Settings, folds: Folds) -> list[Fold]:
    if settings.fold == "all":
        return list(range(len(folds)))
    if settings.fold != "final" and settings.fold >= len(folds):
        raise InputError(f"There is no fold {settings.fold}. They are numbered from 0 to {len(folds) - 1}.")
    return [settings.fold]


def _entry(request: Request, dataset: Dataset, data: Data, split: Split) -> Entry:
    settings = request.settings
    config: dict[str, Any] = {"model": request.base.config, "dataset": {"decoder": settings.dataset.decoder}}
    if request.base.is_neural or request.model.is_neural:
        config["trainer"] = settings.trainer.model_dump(exclude={"accelerator", "strategy"})
        config["dataset"]["mirror"] = settings.dataset.mirror
    if settings.tune.trials:
        config["tune"] = {"trials": settings.tune.trials, "search": settings.model["search"]}
    readers = source_digest(type(dataset.readers[modality]).__module__ for modality in data.content)
    return Entry(
        data=data,
        split=split,
        model=settings.model["name"],
        config=config,
        source=digest(request.base.source, readers),
        ablation=request.ablation,
        changes=request.changes,
        ablation_source=request.model.source if request.changes else "",
        seed=settings.seed,
        pretraining=str(settings.model.get("pretraining") or "none"),
        command=_command(request),
    )


def _command(request: Request) -> str:
    """Paths become placeholders, so that records can be published and data can move."""
    words = ["actionbench", "run"]
    for override in request.settings.overrides:
        key = override.partition("=")[0]
        if LITERAL.fullmatch(key) and not key.endswith("_pattern"):
            override = f"{key}={key.rpartition('.')[2].upper()}"
        if not override.lstrip("+").startswith(INCIDENTAL):
            words.append(override)
    return shlex.join([*words, f"model={request.settings.model['name']}", f"ablation={request.ablation}"])
