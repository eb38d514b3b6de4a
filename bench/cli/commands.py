"""What each command does. One that can fail in part returns the exit status.

Imports are local, so that only the commands that need torch wait for it.
"""

import shlex
import sys
from argparse import Namespace
from typing import TYPE_CHECKING

from actionbench.bench.console import log
from actionbench.bench.running.launching.supervisor import supervised
from actionbench.datamodules.errors import InputError, bullets, unreadable

if TYPE_CHECKING:
    from actionbench.bench.config.settings import Settings
    from actionbench.bench.config.sweep import Composer

DEFAULT_TRIALS = 20


def run_command(arguments: Namespace) -> int:
    with supervised():
        import yaml

        from actionbench.bench.config.sweep import Composer

        composer = Composer(arguments.config_dir)
        if arguments.cfg:
            print(yaml.safe_dump_all(map(composer.resolve, composer.expand(arguments.overrides)), sort_keys=False))
            return 0
        sweep = composer.sweep(arguments.overrides)

        from actionbench.bench.report.leaderboard import show
        from actionbench.bench.study import run_study

        study = run_study(composer, sweep)
    show(study.tables, study.results_dir)
    return _report(study.complaint)


def tune_command(arguments: Namespace) -> int:
    arguments.overrides.insert(0, f"tune.trials={DEFAULT_TRIALS}")
    return run_command(arguments)


def check_command(arguments: Namespace) -> int:
    from actionbench.bench.report.audit import audit
    from actionbench.bench.report.formats import print_grid

    found = audit(_settings(arguments))
    for grid in found.grids:
        print_grid(grid)
    if found.folder.exists():
        print(f"\nThe pictures and the duplicates are in {found.folder}")
    return _report(" ".join(found.faults))


def leaderboard_command(arguments: Namespace) -> None:
    from actionbench.bench.report.leaderboard import rebuild, show

    thumbnails = None
    if arguments.thumbnails is not None:
        from actionbench.bench.config.sweep import Composer
        from actionbench.bench.data.dataset import load_dataset
        from actionbench.bench.report.sheets import thumbnails_from

        sweep = Composer().sweep(arguments.thumbnails)
        thumbnails = thumbnails_from([load_dataset(s) for s in {repr(s.dataset): s for s in sweep}.values()])
    if not (tables := rebuild(arguments.results_dir, thumbnails, arguments.pdf, arguments.rank_by)):
        raise InputError(f"{arguments.results_dir} holds no records. Make some with: actionbench run")
    show(tables, arguments.results_dir)


def compare_command(arguments: Namespace) -> int:
    from actionbench.bench.report.gate_summary import gate_summary
    from actionbench.bench.statistics.gate import compare
    from actionbench.bench.statistics.tables import read_tables

    if not 0 <= arguments.tolerance < 1:
        raise InputError("The tolerance is a fraction of the score: 0.02 means two points.")
    baseline, candidate = (
        read_tables(folder, arguments.rank_by) for folder in (arguments.baseline, arguments.candidate)
    )
    comparisons = compare(baseline, candidate, arguments.tolerance)
    print(gate_summary(comparisons, arguments.tolerance))
    return int(any(comparison.fails for comparison in comparisons))


def fuse_command(arguments: Namespace) -> None:
    from actionbench.bench.report.leaderboard import rebuild, show
    from actionbench.bench.running.fitting.fusion import fuse_rows

    for final in fuse_rows(arguments.results_dir, arguments.rows, arguments.name):
        log.info("The final fusion is in %s", final)
    show(rebuild(arguments.results_dir), arguments.results_dir)


def remove_command(arguments: Namespace) -> None:
    from actionbench.bench.report.leaderboard import OPENINGS, rebuild, refuse_foreign_files, show
    from actionbench.bench.running.housekeeping import remove_rows

    refuse_foreign_files(folder := arguments.results_dir)
    number = remove_rows(folder, arguments.rows, arguments.table)
    try:
        for name in OPENINGS:  # One that is left with nothing to say would not be written again.
            (folder / name).unlink(missing_ok=True)
        show(rebuild(folder), folder)
    finally:
        undo = shlex.join(["actionbench", "restore", number, f"--results-dir={folder}"])
        print(f"\nRemoved {', '.join(arguments.rows)}. To undo that: {undo}")


def restore_command(arguments: Namespace) -> None:
    from actionbench.bench.report.leaderboard import rebuild, show
    from actionbench.bench.running.housekeeping import restore_rows

    if kept := restore_rows(arguments.results_dir, arguments.number):
        log.info("%d of the fits have been run again since. Their older copies stay in the trash.", kept)
    show(rebuild(arguments.results_dir), arguments.results_dir)


def rename_command(arguments: Namespace) -> None:
    from actionbench.bench.report.leaderboard import rebuild, show
    from actionbench.bench.running.housekeeping import rename_row

    rename_row(arguments.results_dir, arguments.row, arguments.name, arguments.table)
    show(rebuild(arguments.results_dir), arguments.results_dir)


def list_command(arguments: Namespace) -> None:
    from actionbench.bench.config.sweep import Composer
    from actionbench.bench.report.formats import print_grid
    from actionbench.bench.report.inventory import inventory

    for grid in inventory(Composer(arguments.config_dir)):
        print_grid(grid)


def predict_command(arguments: Namespace) -> int:
    from actionbench.bench.models.loading import open_model
    from actionbench.bench.report.formats import print_grid
    from actionbench.bench.report.labels import LABELS_HEADER, draw_key_frames, labels_grid, write_labels
    from actionbench.datamodules.files.outputs import refuse_unless_opening

    a = arguments
    if a.output:
        refuse_unless_opening({a.output: LABELS_HEADER})
    predictor = open_model(a.model, a.trust, a.classes, a.descriptions)
    labels = predictor.label(a.files, a.window, a.start, a.end)
    if a.output:
        write_labels(a.output, labels.table)
    print_grid(labels_grid(labels.table))
    if draw_key_frames(predictor, labels.table, a.pictures):
        print(f"\nEach key frame is drawn in {a.pictures}")
    return _report(unreadable(labels.broken))


def extract_command(arguments: Namespace) -> int:
    from actionbench.bench.extract.extraction import Extraction, extract

    a = arguments
    how = Extraction(a.detector, None if a.pose == "none" else a.pose, a.keep, a.every, a.threshold)
    empty = extract(a.folder, _settings(a), how, a.annotate)
    return _report(f"Nobody was found in these, so they are left out:{bullets(empty, most=None)}" if empty else "")


def export_command(arguments: Namespace) -> None:
    from actionbench.bench.models.onnx_export import export_onnx, is_exported
    from actionbench.datamodules.files.outputs import is_vacant, refuse_to_replace

    folder = arguments.model.parent if arguments.model.is_file() else arguments.model
    output = arguments.output or folder / "model.onnx"
    if not is_vacant(output) and not (output.is_file() and is_exported(output)):
        refuse_to_replace([output])
    gap = export_onnx(arguments.model, output, arguments.trust)
    print(f"Wrote {output}. Its probabilities are within {gap:.1e} of PyTorch's.")


def folds_command(arguments: Namespace) -> None:
    from actionbench.bench.data.dataset import load_dataset
    from actionbench.bench.running.exchange import export_folds

    settings = _settings(arguments)
    count = export_folds(arguments.folder, load_dataset(settings), settings)
    print(f"Wrote {count} folds to {arguments.folder}.")


def import_command(arguments: Namespace) -> None:
    from actionbench.bench.data.dataset import load_dataset
    from actionbench.bench.report.leaderboard import rebuild, show
    from actionbench.bench.running.exchange import import_predictions
    from actionbench.datamodules.files.names import as_text

    if len({one.seed for one in _composer(arguments).sweep(arguments.overrides)}) > 1:
        raise InputError("Import each seed's file on its own, or give the file a seed column.")
    settings = _settings(arguments)
    name = as_text(arguments.name or arguments.file.stem)
    import_predictions(arguments.file, name, arguments.pretraining, load_dataset(settings), settings)
    show(rebuild(settings.results_dir, rank_by=settings.rank_by), settings.results_dir)


def cache_command(arguments: Namespace) -> None:
    from actionbench.bench.report.formats import print_grid
    from actionbench.bench.report.inventory import cache_contents
    from actionbench.datamodules.caching.store import clear_cache

    folder = _settings(arguments).cache_dir
    print_grid(cache_contents(folder))
    if arguments.clear:
        clear_cache(folder)
        log.info("Cleared.")


def _composer(arguments: Namespace) -> Composer:
    from actionbench.bench.config.sweep import Composer

    return Composer(arguments.config_dir)


def _settings(arguments: Namespace) -> Settings:
    return _composer(arguments).single(arguments.overrides)


def _report(complaint: str) -> int:
    if complaint:
        print(f"error: {complaint}", file=sys.stderr)
    return 1 if complaint else 0
