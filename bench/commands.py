"""What each command does with its arguments. Each returns the exit status."""

import sys
from argparse import Namespace

from actionbench.bench.console import take_over_output

DEFAULT_TRIALS = 20


def dispatch(arguments: Namespace) -> int:
    take_over_output()
    return globals()[f"{arguments.command}_command"](arguments) or 0


def run_command(arguments: Namespace) -> int:
    import yaml

    from actionbench.bench.config.sweep import Composer

    if arguments.cfg:
        composer = Composer(arguments.config_dir)
        print(yaml.safe_dump_all(map(composer.resolve, composer.expand(arguments.overrides)), sort_keys=False))
        return 0

    from actionbench.bench.report.leaderboard import show
    from actionbench.bench.running.study import SweepError, run_study

    study = run_study(arguments.overrides, arguments.config_dir)
    show(study.tables, study.results_dir)
    try:
        study.raise_failures()
    except SweepError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0


def tune_command(arguments: Namespace) -> int:
    arguments.overrides.insert(0, f"tune.trials={DEFAULT_TRIALS}")
    return run_command(arguments)
