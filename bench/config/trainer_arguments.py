"""Which arguments of Lightning's Trainer a user may set."""

import inspect
from collections.abc import Iterable

from actionbench.datamodules.errors import InputError, suggest

UNSAFE_ARGUMENTS = {
    **dict.fromkeys(("limit_test_batches", "limit_predict_batches"), "every test sample gets a prediction"),
    "fast_dev_run": "it turns off what writes the record. Use trainer.max_steps=1",
    "barebones": "it turns off what writes the record",
    "overfit_batches": "validation data is never training data",
    "max_time": "the result would depend on the machine's speed. Use trainer.max_epochs or trainer.max_steps",
    **dict.fromkeys(("num_nodes", "plugins"), "a fit runs on one machine, in processes that actionbench starts"),
    "use_distributed_sampler": "the datamodule shares each batch out itself",
    "model_registry": "models are saved in their records",
}
# These only watch a fit, so they are no part of its record's name.
INCIDENTAL_ARGUMENTS = (
    *("default_root_dir", "detect_anomaly", "enable_autolog_hparams", "enable_checkpointing", "enable_model_summary"),
    *("enable_progress_bar", "log_every_n_steps", "logger", "num_sanity_val_steps", "profiler"),
)


def check_trainer_argument(key: str, other_keys: Iterable[str]) -> None:
    from pytorch_lightning import Trainer  # Slow to import.

    if key in UNSAFE_ARGUMENTS:
        raise InputError(f"trainer.{key} cannot be set: {UNSAFE_ARGUMENTS[key]}.")
    if key not in (known := inspect.signature(Trainer).parameters):
        choices = [f"trainer.{name}" for name in (*known, *other_keys) if name not in UNSAFE_ARGUMENTS]
        raise InputError(f"There is no setting trainer.{key}. {suggest(f'trainer.{key}', choices)}")
