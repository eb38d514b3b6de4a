"""A model that is a fusion: its members run as jobs of their own, and their records are then fused."""

from collections.abc import Sequence

from actionbench.bench.config.settings import Settings
from actionbench.bench.config.sweep import Composer
from actionbench.bench.console import log
from actionbench.bench.records.record import Record
from actionbench.bench.running.fitting.fusion import Fusion
from actionbench.bench.running.fitting.job import Job
from actionbench.bench.running.planning.plan import command
from actionbench.datamodules.errors import InputError, suggest

SETTINGS = ("name", "about", "members", "multi_view")


def members(composer: Composer, fusion: Settings) -> list[Settings]:
    name, models = fusion.model["name"], fusion.model["members"]
    if not isinstance(models, list) or len(set(map(str, models))) < max(2, len(models)):
        raise InputError(f"model={name}: members lists two or more different models, as in [dinov2,optical_flow].")
    if unknown := [key for key in fusion.model if key not in SETTINGS]:
        raise InputError(f"model={name} is a fusion, and has no setting {unknown[0]}. {suggest(unknown[0], SETTINGS)}")
    if fusion.ablation not in ("none", "all"):
        raise InputError(f"model={name} is a fusion, and has no ablation {fusion.ablation}.")
    shared = [override for override in fusion.overrides if not override.lstrip("+~").startswith(("model", "ablation"))]
    shared += [override for override in fusion.overrides if override.startswith("model.multi_view=")]
    found = [composer.settings([*shared, f"model={model}", "ablation=none"]) for model in models]
    if nested := [member.model["name"] for member in found if "members" in member.model]:
        raise InputError(f"model={name}: {nested[0]} is a fusion itself. List its members instead.")
    return found


def fuse_jobs(settings: Settings, jobs: Sequence[Job]) -> None:
    """A fold that a member failed is left out, so the fusion's row shows as incomplete."""
    results, name, about = jobs[0].results, settings.model["name"], str(settings.model.get("about") or "").strip()
    fusion = Fusion(results, name, [job.spec for job in jobs], command(settings, "none"), about)
    for fold in jobs[0].wanted:
        if fold != "final" and all(results.has(job.spec, fold) for job in jobs):
            fusion.write_fold([Record.read(results.place(job.spec, fold)) for job in jobs])
    if "final" in jobs[0].wanted and (final := fusion.write_final()):
        log.info("The final fusion is in %s", final)
