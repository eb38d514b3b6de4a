"""Each shipped model's outputs on fixed data, beside the identity that names its records.

After a change that is meant to move either: pytest tests/baselines/test_contract.py --update-golden
"""

import json
import re
from pathlib import Path

import numpy as np

from actionbench.bench.running.planning.plan import runner_code
from actionbench.datamodules.files.digests import digest

FILE = Path(__file__).with_name("golden.json")
# As a share of the outputs' spread. Processors round differently, and a few steps of training enlarge that.
TOLERANCE = 0.02


def identity(job):
    """All that names the job's records and cache entries, other than its data, weights and folders."""
    config = re.sub(r'"/[^"]*"', '"PATH"', json.dumps(job.spec.config))
    return digest(
        config, job.model.code, runner_code(job.settings, job.dataset, job.model.modalities, job.spec.config)
    )[:16]


def have_moved(probabilities, stored):
    found, expected = (np.log(np.array(values) + 1e-4) for values in (probabilities, stored))
    if found.shape != expected.shape:
        return True
    spread = np.linalg.norm(expected - expected.mean(axis=1, keepdims=True))
    return np.linalg.norm(found - expected) > TOLERANCE * spread + 1e-5


def check_golden(name, job, probabilities, update):
    golden = json.loads(FILE.read_text())
    stored = golden.get(name, {"identity": "", "probabilities": [[0]]})
    moved, renamed = have_moved(probabilities, stored["probabilities"]), identity(job) != stored["identity"]
    assert renamed or not moved, f"{name}'s outputs moved. Raise behaviour_version on the class that changed."
    if renamed and update:
        golden[name] = {"identity": identity(job), "probabilities": np.round(probabilities, 6).tolist()}
        lines = [f"{json.dumps(key)}: {json.dumps(golden[key])}" for key in sorted(golden)]
        FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    else:
        assert not renamed, f"{name} would be trained again{'' if moved else ', though no number moved'}. {__doc__}"
