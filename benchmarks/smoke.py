"""Check that the smoke benchmark in `runs` can fail: each model beats chance, and the gate sees a broken one.

python -m benchmarks.smoke
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

import actionbench
from actionbench.baselines.estimators import LeastSquaresSvm
from actionbench.bench.statistics.gate import compare
from actionbench.bench.statistics.tables import read_tables

MODEL, TOLERANCE = "optical_flow", 0.02


class Broken(LeastSquaresSvm):
    """Gives one sample in seventeen the scores of the wrong classes, which costs about 5 points."""

    def decision_function(self, features: np.ndarray) -> np.ndarray:
        scores = super().decision_function(features)
        spoilt = np.arange(len(scores)) // 2 % 17 == 0  # In batches of one, each sample's mirror image follows it.
        scores[spoilt] = np.roll(scores[spoilt], 1, axis=1)
        return scores


def main() -> None:
    models = actionbench.leaderboard("runs").query("dataset == 'court' and model != 'chance'")
    if weak := models["model"][~models["beats_chance"].astype(bool)].tolist():
        sys.exit(f"These do not beat chance: {', '.join(weak)}")
    with tempfile.TemporaryDirectory() as folder:
        broken = "model.estimator._target_=benchmarks.smoke.Broken", "trainer.batch_size=1"
        actionbench.run("experiment=smoke", f"model={MODEL}", "ablation=none", *broken, f"results_dir={folder}")
        comparisons = compare(read_tables(Path("runs")), read_tables(Path(folder)), TOLERANCE)
    [(outcome, change)] = [(one.outcome, one.change.value) for one in comparisons if one.change]
    print(f"Broken on purpose, {MODEL} moves by {100 * change:+.1f} points. The gate says: {outcome}.")
    sys.exit(outcome != "regressed")


if __name__ == "__main__":
    main()
