"""Search a model's settings inside one training fold, with Optuna."""

import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from actionbench.baselines.recognizer import Epoch, OnEpoch
from actionbench.bench.config.settings import Section, explained
from actionbench.bench.console import log
from actionbench.bench.models.model import Model
from actionbench.datamodules.errors import InputError, import_extra
from actionbench.datamodules.files.digests import digest

# Trains with the given changes, and returns the task's validation loss.
Validate = Callable[[dict[str, Any], OnEpoch], float]


class Range(Section):
    """`choices`, or numbers from `low` to `high`, which are whole if both ends are."""

    choices: tuple[Any, ...] = ()
    low: int | float = 0
    high: int | float = 0
    log: bool = False

    def draw(self, trial: Any, name: str) -> Any:
        if self.choices:
            # By position, since Optuna stores no lists.
            return self.choices[trial.suggest_categorical(name, list(range(len(self.choices))))]
        whole = isinstance(self.low, int) and isinstance(self.high, int)
        return (trial.suggest_int if whole else trial.suggest_float)(name, self.low, self.high, log=self.log)


def check_search(model: Model, search: Mapping[str, Any] | None) -> None:
    import_extra("optuna", "tune")
    if not search:
        raise InputError("It has no search space to tune. Add `search:` to its YAML.")
    for name, allowed in _ranges(search).items():
        if not allowed.choices and (allowed.low >= allowed.high or (allowed.log and allowed.low <= 0)):
            raise InputError(f"search.{name} needs choices, or a low below its high (and above 0 with log).")
        for value in allowed.choices or (allowed.low, allowed.high):
            model.changed({name: value}).check()


def tune(
    file: Path, search: Mapping[str, Any], trials: int, seed: str, validation_size: int, validate: Validate
) -> dict[str, Any]:
    """The changes with the lowest validation loss.

    Each trial's sampler is seeded by the number of finished trials, so a resumed study equals an unbroken one.
    """
    if not validation_size:
        raise InputError("Tuning needs validation data, and this fold has no training group to spare.")
    optuna = import_extra("optuna", "tune")
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    states = optuna.trial.TrialState
    file.parent.mkdir(exist_ok=True)
    study = optuna.create_study(
        storage=f"sqlite:///{file.as_posix().replace('%', '%25').replace('?', '%3F')}",
        study_name="study",
        pruner=optuna.pruners.MedianPruner(n_startup_trials=3, n_warmup_steps=3),
        load_if_exists=True,
    )
    for interrupted in study.get_trials(states=[states.RUNNING]):
        study.tell(interrupted.number, state=states.FAIL)

    while len(finished := study.get_trials(states=[states.COMPLETE, states.PRUNED])) < trials:
        study.sampler = optuna.samplers.TPESampler(n_startup_trials=5, seed=int(digest(seed, len(finished))[:7], 16))
        trial = study.ask()
        changes = {name: allowed.draw(trial, name) for name, allowed in _ranges(search).items()}
        trial.set_user_attr("changes", changes)

        def prune(epoch: Epoch, trial: Any = trial) -> None:
            if not math.isnan(loss := epoch.get("val_loss", math.nan)):
                trial.report(loss, int(epoch["epoch"]))
                if trial.should_prune():
                    raise optuna.TrialPruned

        try:
            loss = validate(changes, prune)
        except optuna.TrialPruned, FloatingPointError:
            study.tell(trial, state=states.PRUNED)
            outcome = "pruned"
        else:
            study.tell(trial, loss)
            outcome = f"validation loss {loss:.3f}"
        log.info("  trial %d of %d: %s", len(finished) + 1, trials, outcome)

    if not (complete := [trial for trial in finished[:trials] if trial.state == states.COMPLETE]):
        raise InputError("Every trial diverged. Narrow the search space.")
    return min(complete, key=lambda trial: trial.value).user_attrs["changes"]


def _ranges(search: Mapping[str, Any]) -> dict[str, Range]:
    with explained("model", "search"):
        return TypeAdapter(dict[str, Range]).validate_python(search)
