"""Run the real command line, each time in a fresh process that has the slow imports behind it."""

import json
import multiprocessing
import os
import shutil
import subprocess
import sys
import tempfile
from glob import glob
from pathlib import Path

import matplotlib
import pandas as pd

REPOSITORY = Path(__file__).parents[1]
TINY = ("video.frames=4", "video.size=16", "trainer.max_epochs=2", "trainer.batch_size=8")
SHARED_FONT_CACHE = {"MPLCONFIGDIR": matplotlib.get_cachedir()}

PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(
    [
        *("actionbench.bench.api", "actionbench.bench.cli", "actionbench.baselines.training.trainer"),
        *("actionbench.datamodules.module", "torch._dynamo", "skops.io", "matplotlib.backends.backend_svg"),
        *("timm", "transformers.models.dinov2.modeling_dinov2", "transformers.models.auto.image_processing_auto"),
        *("optuna", "onnxscript", "tests.warm_start"),
    ]
)


def _main(arguments, folder, log, prepare, draws):
    from actionbench.bench.cli import main
    from actionbench.bench.report import figures

    os.chdir(folder)
    os.environ["XDG_CACHE_HOME"] = str(folder / "cache")
    with log.open("w") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    if not draws:
        figures.table_plots = figures.row_plots = lambda _: []
    if prepare:
        prepare()
    sys.exit(main(arguments))


class Project:
    """A user's working folder."""

    draws = False  # Plots take longer than a tiny run, so they are made only where a test looks at them.

    def __init__(self, folder, clips):
        self.folder, self.clips, self.runs = folder, clips, folder / "runs"
        self.cache = folder / "cache" / "actionbench"
        folder.mkdir(parents=True)

    @property
    def data(self):
        return "dataset=clips", f"dataset.root={self.clips}"

    def own_clips(self):
        self.clips = shutil.copytree(self.clips, self.folder / "clips")
        return self.clips

    def with_example(self):
        shutil.copytree(REPOSITORY / "examples" / "own_model", self.folder, dirs_exist_ok=True)
        return self

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    def start(self, *arguments, prepare=None):
        log = Path(tempfile.mkdtemp(dir=self.folder.parent)) / "output"
        log.touch()
        process = PROCESSES.Process(
            target=_main, args=(list(map(str, arguments)), self.folder, log, prepare, self.draws)
        )
        process.start()
        return process, log

    def call(self, *arguments, status=0, prepare=None):
        process, log = self.start(*arguments, prepare=prepare)
        process.join(900)
        process.kill()
        return _checked(process.exitcode, log.read_text(), status)

    def shell(self, *arguments, status=0, program=(sys.executable, "-m", "actionbench.bench"), **environment):
        """The slow way, for commands that start processes of their own."""
        done = subprocess.run(
            [*program, *map(str, arguments)],
            cwd=self.folder,
            env={**os.environ, "XDG_CACHE_HOME": str(self.folder / "cache"), **SHARED_FONT_CACHE, **environment},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=900,
            check=False,
        )
        return _checked(done.returncode, done.stdout, status)

    def sweep(self, *overrides):
        return *self.data, *TINY, "protocol.folds=3", "protocol.refit=false", "model=frame_difference", *overrides

    def run(self, *overrides, **options):
        return self.call("run", *self.sweep(*overrides), **options)

    def leaderboard(self, results="runs"):
        return pd.read_csv(self.folder / results / "leaderboard.csv", keep_default_na=False, na_values=[""])

    def row(self, model, results="runs"):
        [(_, row)] = self.leaderboard(results).query("model == @model and ablation == 'none'").iterrows()
        return row

    def records(self, results="runs", model=""):
        return sorted(path.parent for path in (self.folder / results).glob(f"records/*{model}*/record.json"))

    def record(self, folder):
        return json.loads((folder / "record.json").read_text())

    def predictions(self, results="runs", model=""):
        files = [folder / "predictions.csv" for folder in self.records(results, model)]
        text = dict.fromkeys(("sample_id", "group", "label", "predicted"), str)
        return pd.concat([pd.read_csv(file, dtype=text, keep_default_na=False) for file in files], ignore_index=True)

    def prediction_files(self, results="runs"):
        return {folder.name: (folder / "predictions.csv").read_text() for folder in self.records(results)}

    def working(self, pattern):
        """Path.glob would raise when a folder vanishes under it."""
        return glob(pattern, root_dir=self.runs / ".work")  # noqa: PTH207

    def cached_rows(self, view):
        return sum(keys.stat().st_size // 32 for keys in self.cache.glob(f"views/{view}-*/keys.bin"))


def _checked(found, output, status):
    assert found == status, output
    assert "Traceback" not in output, output
    return output
