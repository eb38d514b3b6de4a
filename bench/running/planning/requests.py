"""Pair each job of a sweep with its ablations, and check every model before any data is read."""

import logging
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

from actionbench.baselines.pretrained import WeightsError
from actionbench.bench.config.nested import flatten
from actionbench.bench.config.settings import Settings
from actionbench.bench.config.sweep import Composer
from actionbench.bench.data.dataset import LIMB_LABELS, data_of
from actionbench.bench.data.readers import readers_of
from actionbench.bench.models.model import Model, without_about
from actionbench.bench.models.trainer_config import check_trainer, trainer_config
from actionbench.bench.running.fitting.conditions import corruption_conditions
from actionbench.bench.running.fitting.tuning import check_search
from actionbench.bench.running.tracking.tracker import make_tracker
from actionbench.bench.tasks.task import task_named
from actionbench.datamodules.errors import InputError, all_or_errors, suggest

log = logging.getLogger(__name__)

SIZES = {"max_epochs": "{} epochs", "frames": "{} frames", "size": "size {}"}


@dataclass(frozen=True)
class Request:
    settings: Settings
    ablation: str
    changes: dict[str, Any]
    base: Model
    model: Model
    reductions: list[str]


def checked_requests(composer: Composer, sweep: Sequence[Settings]) -> list[Request]:
    if len({settings.results_dir for settings in sweep}) > 1:
        raise InputError("All jobs of a sweep share one results_dir.")
    for settings in sweep:
        task_named(settings.task)
        corruption_conditions(settings.robustness, [])
    requests = possible(
        _with_ablations(composer, sweep), lambda request: [*map(data_of, request.model.readers), LIMB_LABELS]
    )
    all_or_errors(_check_model, {repr((r.model, r.settings.tune)): r for r in requests}.values())
    all_or_errors(make_tracker, {repr(settings.logger): settings for settings in sweep}.values())
    all_or_errors(check_trainer, {repr(settings.trainer): settings.trainer for settings in sweep}.values())
    for request in requests:
        _refuse_validation(request)
    return requests


def possible(
    requests: Sequence[Request], offered: Callable[[Request], Collection[str]], with_views: bool = False
) -> list[Request]:
    """Skip each model whose dataset does not offer what it needs. It is an error if none is left.

    Only the views of checked models can be asked what they need.
    """

    def needs(model: Model) -> set[str]:
        return model.needs.union(*(view.needs for view in model.views)) if with_views else model.needs

    kept, reasons = [], {}
    for request in requests:
        if lacking := sorted(needs(request.model).difference(offered(request))):
            settings = request.settings
            is_ablated = request.changes and lacking[0] not in needs(request.base)
            name = settings.model["name"] + f" with ablation={request.ablation}" * bool(is_ablated)
            reasons[f"{settings.dataset.name} has no {lacking[0]}, which {name} needs."] = 1
        else:
            kept.append(request)
    if not kept:
        raise InputError("\n".join(reasons))
    for reason in reasons:
        log.info("Skipped: %s", reason)
    return kept


def _with_ablations(composer: Composer, sweep: Sequence[Settings]) -> list[Request]:
    """Pair each model with its ablations. A pair that does not apply is skipped, and a typo is refused."""
    requests = []
    lacking: dict[tuple[str, str], dict[str, None]] = {}
    models: dict[str, Model] = {}

    def shared(model: Model) -> Model:
        """So that each is built, and its weights are read, once for all seeds and datasets."""
        return models.setdefault(repr(model), model)

    @cache
    def defaults(model: str) -> dict[str, Any]:
        with suppress(InputError):  # It may need a setting that only the command line gives.
            return flatten(composer.resolve([f"model={model}"]))
        return {}

    for settings in sweep:
        declared: dict[str, Any] = {"none": {}, **(settings.model.get("ablations") or {})}
        _refuse_added_nulls(settings)
        trainer = trainer_config(settings.trainer)
        base = shared(Model.of(settings.model, readers_of(settings.dataset)).on(trainer))
        reductions = _reductions(settings, defaults(settings.model["name"]), base)
        for name in declared if settings.ablation == "all" else [settings.ablation]:
            if name not in declared:
                lacking.setdefault((settings.model["name"], ", ".join(declared)), {})[name] = None
            elif not isinstance(declared[name], dict):
                raise InputError(f"The ablation {name} of {settings.model['name']} must hold settings to change.")
            else:
                with _named(settings, name):
                    model = shared(base.changed(declared[name]).on(trainer))
                requests.append(Request(settings, name, without_about(declared[name]), base, model, reductions))
    skipped = [f"{model} has no ablation {', '.join(names)}. It has: {has}." for (model, has), names in lacking.items()]
    if unused := set().union(*lacking.values()) - {request.ablation for request in requests}:
        known = {"none", "all"}.union(*(model.get("ablations") or {} for model in composer.sections("model").values()))
        known.update(*(settings.model.get("ablations") or {} for settings in sweep))
        if typos := sorted(unused - known):
            raise InputError(f"There is no ablation {typos[0]}. {suggest(typos[0], known)}")
    if not requests:
        raise InputError("\n".join(skipped))
    for reason in skipped:
        log.info("Skipped: %s", reason)
    return requests


def _reductions(settings: Settings, defaults: Mapping[str, Any], model: Model) -> list[str]:
    """Where a job has fewer epochs or a smaller input than its model does by default."""
    is_trained = bool(model.config.get("network") or model.config.get("recognizer"))
    trainer = settings.trainer.model_dump() if is_trained else {}
    found = [f"{key}={trainer[key]}" for key in ("max_steps", "limit_train_batches") if trainer.get(key, -1) != -1]
    for key, value in flatten({"model": {"views": model.config.get("views")}, "trainer": trainer}).items():
        name, usual = key.rpartition(".")[2], defaults.get(key)
        if name in SIZES and isinstance(value, int) and isinstance(usual, int) and value < usual:
            found.append(f"{SIZES[name].format(value)} in place of {usual}")
    return list(dict.fromkeys(found))


def _refuse_added_nulls(settings: Settings) -> None:
    """Hydra's + adds a key that is not there, so such an override removes nothing."""
    for override in settings.overrides:
        if match := re.fullmatch(r"\+model\.(views|steps)\.(\w+)=(?i:null|false|0)", override):
            parts = [name for name, part in settings.model[match[1]].items() if part]
            raise InputError(f"{override}: there is nothing of that name to remove. {suggest(match[2], parts)}")


def _check_model(request: Request) -> None:
    settings = request.settings
    with _named(settings, request.ablation):
        request.model.check()
        request.base.weights, request.model.weights  # noqa: B018 (A failed download shows now.)
        if settings.tune.trials and not request.model.adapter.uses_labels:
            raise InputError("It uses no labels, and tuning would choose by them. Run it without tune.trials.")
        if settings.tune.trials:
            check_search(request.model, settings.model.get("search"))


def _refuse_validation(request: Request) -> None:
    settings, adapter = request.settings, request.model.adapter
    if not (settings.protocol.per_class and adapter.uses_labels):
        return
    steered = ["tuning"] if settings.tune.trials else adapter.steered_by_validation(trainer_config(settings.trainer))
    if steered:
        raise InputError(
            f"model={settings.model['name']}: {steered[0]} needs validation data, and protocol.per_class leaves no "
            "labels for that. Drop one of the two."
        )


@contextmanager
def _named(settings: Settings, ablation: str) -> Iterator[None]:
    """Say which model an error is about."""
    try:
        yield
    except Exception as error:
        cause = error if isinstance(error, InputError | WeightsError) else f"{type(error).__name__}: {error}"
        raise InputError(f"model={settings.model['name']} ablation={ablation}: {cause}") from error
