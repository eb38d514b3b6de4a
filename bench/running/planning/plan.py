"""Check a whole sweep and turn it into jobs, before anything trains."""

import logging
import re
import shlex
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

from actionbench.bench.config.hydra_adapter import literal
from actionbench.bench.config.settings import Settings
from actionbench.bench.config.sweep import LITERAL, Composer
from actionbench.bench.data.dataset import LIMB_LABELS, Dataset, list_dataset, read_dataset, refuse_broken_samples
from actionbench.bench.data.info import DatasetInfo, SplitInfo
from actionbench.bench.data.readers import described
from actionbench.bench.data.splits.folds import Folds
from actionbench.bench.data.splits.making import describe_data, refits
from actionbench.bench.data.transfer import read_transfer
from actionbench.bench.machine import available_cores, set_up_process
from actionbench.bench.models.model import code_of
from actionbench.bench.records.earlier_folds import extension_advice
from actionbench.bench.records.schema import Condition, Fold, RunSpec
from actionbench.bench.running.fitting.conditions import corruption_conditions
from actionbench.bench.running.fitting.draws import Draws
from actionbench.bench.running.fitting.job import Job
from actionbench.bench.running.launching.gpus import check_gpus
from actionbench.bench.running.launching.launch import LOCAL_LAUNCHERS, chosen_launcher
from actionbench.bench.running.planning.requests import Request, checked_requests, possible
from actionbench.bench.tasks.task import task_named
from actionbench.datamodules.base.view import View
from actionbench.datamodules.errors import InputError, all_or_errors
from actionbench.datamodules.files.digests import digest

log = logging.getLogger(__name__)

# Overrides that say where and how fast a job runs. They are no part of the command that reproduces it.
INCIDENTAL = ("hydra", "logger", "fold", "threads", "cache_dir", "cache_views", "results_dir", "rank_by")


def plan(composer: Composer, sweep: Sequence[Settings]) -> list[Job]:
    if chosen_launcher(composer, sweep[0])[0] in LOCAL_LAUNCHERS:
        check_gpus([settings.trainer for settings in sweep])
    requests = checked_requests(composer, sweep)
    set_up_process(sweep[0].threads, available_cores())

    def data_key(request: Request) -> str:
        s = request.settings
        return repr((s.dataset, s.transfer, s.data_dir, s.cache_dir, s.cache_views))

    def listed(settings: Settings) -> tuple[Dataset, Dataset | None]:
        target = list_dataset(composer.transfer_target(settings)) if settings.transfer.dataset else None
        return list_dataset(settings), target

    # Every dataset is listed before any is decoded, so that a wrong folder shows at once.
    distinct_data = {data_key(request): request.settings for request in requests}
    datasets = dict(zip(distinct_data, all_or_errors(listed, distinct_data.values()), strict=True))
    by_data = defaultdict(list)
    for request in possible(requests, lambda request: datasets[data_key(request)][0].offers, with_views=True):
        by_data[data_key(request)].append(request)
    planned = all_or_errors(lambda data: _jobs(by_data[data], *datasets[data]), by_data)
    return [job for jobs in planned for job in jobs]


def distinct(jobs: Sequence[Job]) -> list[Job]:
    """A setting that one model ignores, such as epochs for an SVM, does not make a second job of it."""
    return list({repr((job.spec.name(0), job.wanted, job.conditions)): job for job in jobs}.values())


def _jobs(requests: list[Request], dataset: Dataset, target: Dataset | None) -> list[Job]:
    requests = _with_readers(requests, dataset)
    views = list(dict.fromkeys(view for request in requests for view in request.model.views))
    dataset = _read(dataset, views, requests[0].settings)
    transfer = read_transfer(dataset, target, views, requests[0].settings) if target else None
    splits: dict[str, tuple[Folds, SplitInfo]] = {}
    describe = cache(partial(describe_data, dataset))
    jobs = []
    for request in requests:
        settings, model = request.settings, request.model
        key = repr((settings.task, settings.protocol.model_dump(exclude={"per_class"})))
        if key not in splits:
            splits[key] = task_named(settings.task).folds(dataset, settings)
            if advice := extension_advice(dataset.catalog, settings, splits[key][0]):
                log.warning("%s", advice)
        folds, split = splits[key]
        spec = _spec(request, dataset, describe(model.modalities), split, refits(dataset, settings, folds))
        wanted = _chosen_folds(settings, folds)
        conditions = corruption_conditions(settings.robustness, model.views)
        conditions += [Condition(name=transfer.info.name, target=transfer.info)] if transfer else []
        draws = Draws.of(dataset.catalog, folds, settings) if spec.per_class else None
        jobs.append(Job(settings, spec, model, dataset, folds, wanted, model.code, conditions, transfer, draws))
    return jobs


def _with_readers(requests: list[Request], dataset: Dataset) -> list[Request]:
    """Give views the dataset's readers, where the settings left something to the files."""
    if all(reader.is_settled for reader in requests[0].model.readers.values()):
        return requests
    models = {id(request.model): replace(request.model, readers=dataset.readers) for request in requests}
    return [replace(request, model=models[id(request.model)]) for request in requests]


def _read(dataset: Dataset, views: list[View], settings: Settings) -> Dataset:
    listed_groups = len({s.group for s in dataset.catalog.samples})
    dataset = read_dataset(dataset, views)
    refuse_broken_samples(dataset, settings.results_dir)
    catalog, groups = dataset.catalog, len(set(dataset.catalog.groups))
    sizes = f"{len(catalog)} samples, {len(catalog.classes)} classes"
    log.info("%s: %s, %s.", dataset.settings.name, sizes, dataset.grouping.describe(catalog))
    for remark in dict.fromkeys(filter(None, (view.remark for view in views))):
        log.info("%s", remark)
    for repair in dataset.repairs():
        log.info("Repaired: %s.", repair)
    if not dataset.broken and groups < listed_groups:
        log.info(
            "Duplicates and overlaps are kept together, which leaves %d of %d groups. See: actionbench check",
            groups,
            listed_groups,
        )
    if settings.protocol.name == "kfold" and any(sample.split for sample in catalog.samples):
        log.info("k-fold pools this dataset's own train and test sides. To keep them, pass protocol=official.")
    return dataset


def _chosen_folds(settings: Settings, folds: Folds) -> list[Fold]:
    if settings.fold == "all":
        return list(range(len(folds)))
    if settings.fold != "final" and settings.fold >= len(folds):
        raise InputError(f"There is no fold {settings.fold}. They are numbered from 0 to {len(folds) - 1}.")
    return [settings.fold]


def _spec(request: Request, dataset: Dataset, data: DatasetInfo, split: SplitInfo, refit: bool) -> RunSpec:
    settings = request.settings
    reading = described(dataset.readers, request.model.modalities)
    config: dict[str, Any] = {"model": request.base.config, "dataset": {"mirror": settings.dataset.mirror}}
    for key, value in (item for options in reading.values() for item in options.items()):
        # A null is left out, so that a new setting renames no record.
        config["dataset"] |= {} if value is None else {key: digest(value)[:8] if isinstance(value, dict) else value}
    if LIMB_LABELS in request.model.needs:
        config["dataset"]["limbs"] = digest([sample.limbs for sample in dataset.catalog.samples])[:8]
    if not request.model.adapter.uses_labels:
        config["protocol"] = {"per_class": 0}
        others = [one for one in settings.overrides if not one.lstrip("+").startswith("protocol.per_class=")]
        settings = settings.model_copy(update={"overrides": others})
    elif settings.protocol.per_class:
        config["protocol"] = {"per_class": settings.protocol.per_class}
    elif refit:
        config["protocol"] = {"refit": True}
    if request.base.adapter.uses_trainer or request.model.adapter.uses_trainer:
        config["trainer"] = settings.trainer.decisive
    if settings.tune.trials:
        config["tune"] = {"trials": settings.tune.trials, "search": settings.model["search"]}
    runner = runner_code(settings, dataset, data.content, config)
    return RunSpec(
        task=settings.task,
        data=data,
        split=split,
        model=settings.model["name"],
        config=config,
        source=digest(request.base.code, request.base.weights, runner),
        ablation=request.ablation,
        changes=request.changes,
        ablation_source=digest(request.model.code, request.model.weights) if request.changes else "",
        seed=settings.seed,
        pretraining=str(settings.model.get("pretraining") or " + ".join(request.model.weights) or "none"),
        command=command(settings, request.ablation),
        about=str(settings.model.get("about") or "").strip(),
        ablation_about=str((settings.model.get("ablations") or {}).get(request.ablation, {}).get("about") or ""),
        reductions=request.reductions,
    )


def runner_code(settings: Settings, dataset: Dataset, modalities: Iterable[str], config: Mapping[str, Any]) -> str:
    """The identity of the code around a model: the runner, the task, the readers and the trainer's callbacks."""
    readers = (type(dataset.readers[modality]) for modality in modalities)
    return code_of(config.get("trainer"), Job, type(task_named(settings.task)), *readers)


def command(settings: Settings, ablation: str) -> str:
    """Paths become placeholders, so that records can be published and data can move."""
    words = ["actionbench", "run", *(["--config-dir", "CONFIG_DIR"] if settings.has_config_dir else [])]
    for override in settings.overrides:
        key, _, value = override.partition("=")
        name = key.lstrip("+~")
        is_path = LITERAL.fullmatch(key) and value not in ("", "null") and not key.endswith("_pattern")
        if is_path and not re.fullmatch(r".*layout='\w+'", override):
            # The dataset's are short, and the others say whose they are: ROOT and TRANSFER_ROOT.
            override = f"{key}={name.removeprefix('dataset.').replace('.', '_').upper()}"
        if re.split(r"[./@]", name)[0] not in (*INCIDENTAL, "ablation"):
            words.append(override)
    is_plain = re.fullmatch(r"[A-Za-z_][\w+.-]*", ablation, re.ASCII)
    return shlex.join([*words, f"ablation={ablation if is_plain else literal(ablation)}"])
