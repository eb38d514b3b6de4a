import os
import signal
from pathlib import Path

# Test processes run side by side, so each takes one core.
os.environ["OMP_NUM_THREADS"] = "1"
os.environ["WANDB_ERROR_REPORTING"] = "false"

import pytest
from hypothesis import settings

from tests.commands import Project
from tests.videos import write_class_folders

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

# A shell starts background jobs with SIGINT ignored, and the commands that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_addoption(parser):
    parser.addoption("--update-golden", action="store_true", help="store the outputs of models whose identity changed")


@pytest.fixture(scope="session")
def real_data():
    if not (folder := os.environ.get("ACTIONBENCH_TEST_DATA")):
        pytest.skip("ACTIONBENCH_TEST_DATA does not name the folder of real test data")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def clips(tmp_path_factory):
    """36 clips of a square that moves down, grows or moves up, from six people. Do not change them."""
    return write_class_folders(tmp_path_factory.mktemp("clips"))


@pytest.fixture
def project(tmp_path, clips):
    return Project(tmp_path / "project", clips)
