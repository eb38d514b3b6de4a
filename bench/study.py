"""A whole sweep: plan it, run what is missing, and rebuild the leaderboard."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from actionbench.bench.config.settings import Settings
from actionbench.bench.config.sweep import Composer
from actionbench.bench.console import log
from actionbench.bench.records.schema import Failure
from actionbench.bench.records.slices import refresh_slices
from actionbench.bench.report.frames import leaderboard_frame
from actionbench.bench.report.leaderboard import rebuild, refuse_foreign_files
from actionbench.bench.running.launching.launch import launch
from actionbench.bench.running.planning.members import fuse_jobs, members
from actionbench.bench.running.planning.plan import distinct, plan
from actionbench.bench.running.tracking.tracker import make_tracker
from actionbench.bench.statistics.tables import Table, checked_rank_by
from actionbench.datamodules.errors import InputError, bullets


@dataclass(frozen=True)
class Study:
    results_dir: Path
    tables: list[Table]
    failures: list[Failure]

    @property
    def complaint(self) -> str:
        if not self.failures:
            return ""
        causes = [f"{failure.spec.title}, fold {failure.fold}: {failure.cause}" for failure in self.failures]
        return (
            f"{len(causes)} of the fits failed:{bullets(causes, most=None)}\n"
            f"Their tracebacks are in {self.results_dir / 'failures'}. A rerun does only what is missing."
        )


def run_study(composer: Composer, sweep: Sequence[Settings]) -> Study:
    refuse_foreign_files(sweep[0].results_dir)
    if len({settings.rank_by for settings in sweep}) > 1:
        raise InputError("All jobs of a sweep share one rank_by.")
    checked_rank_by(sweep[0].rank_by or "auto")
    fusions = [(settings, members(composer, settings)) for settings in sweep if "members" in settings.model]
    singles = [settings for settings in sweep if "members" not in settings.model]
    planned = plan(composer, [*singles, *(member for _, parts in fusions for member in parts)])
    jobs = distinct(planned)
    missing = [job.missing() for job in jobs]
    if done := sum(len(job.wanted) for job in jobs) - sum(map(len, missing)):
        log.info("%d of %d fits are done already.", done, sum(len(job.wanted) for job in jobs))
    pending = [job for job, folds in zip(jobs, missing, strict=True) if folds]
    failures = launch(composer, pending) if pending else []

    for job in jobs:
        if "final" in job.wanted and job.is_done("final"):
            log.info("The final model is in %s", job.results.place(job.spec, "final"))

    job_of = {id(job.settings): job for job in planned}
    for settings, parts in fusions:
        if all(id(member) in job_of for member in parts):
            fuse_jobs(settings, [job_of[id(member)] for member in parts])
        else:
            skipped = next(member.model["name"] for member in parts if id(member) not in job_of)
            log.info("Skipped: %s on %s, as its member %s is.", settings.model["name"], settings.dataset.name, skipped)

    for job in {(id(job.dataset), job.results): job for job in jobs}.values():
        refresh_slices(job.results.root, job.spec.data, job.dataset.catalog)

    settings = jobs[0].settings
    tables = rebuild(settings.results_dir, rank_by=settings.rank_by)
    if pending and tables:
        make_tracker(settings).leaderboard(settings.results_dir, leaderboard_frame(tables))
    return Study(settings.results_dir, tables, failures)
