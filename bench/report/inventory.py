"""What there is to run, and what the cache holds."""

from pathlib import Path

from rich.filesize import decimal

from actionbench.bench.config.sweep import Composer
from actionbench.bench.grids import Grid
from actionbench.datamodules.caching.store import cache_entries


def inventory(composer: Composer) -> list[Grid]:
    def about(section: dict) -> str:
        return str(section.get("about", "")).strip().partition("\n")[0]

    datasets, models = composer.sections("dataset"), composer.sections("model")
    model_rows = [
        [name, ", ".join(map(str, model.get("ablations") or {})), ", ".join(model.get("search") or {}), about(model)]
        for name, model in models.items()
    ]
    others = [
        [group, ", ".join(composer.options(group))] for group in ("protocol", "experiment", "logger", "hydra/launcher")
    ]
    return [
        Grid("Datasets", ["dataset=", "About"], [[name, about(dataset)] for name, dataset in datasets.items()]),
        Grid(
            "Models",
            ["model=", "ablation=", "Tunes", "About"],
            model_rows,
            "A model runs on every dataset that has its modality. An ablation goes with the model that lists it.",
        ),
        Grid("Other choices", ["Group", "Options"], others),
    ]


def cache_contents(folder: Path) -> Grid:
    sizes = {entry: sum(file.stat().st_size for file in files) for entry, files in cache_entries(folder).items()}
    rows = [[entry.relative_to(folder).as_posix(), decimal(size)] for entry, size in sizes.items()]
    return Grid(f"Cache in {folder}", ["Entry", "Size"], [*rows, ["Total", decimal(sum(sizes.values()))]])
