import numpy as np
import pytest
from scipy.io import savemat

from actionbench.datamodules.files.matlab import read_variable


def test_only_the_named_variable_is_unpacked_and_only_within_the_limit(tmp_path):
    small, file = np.arange(12.0).reshape(2, 6), tmp_path / "a.mat"
    variables = {"huge": np.zeros((11_000_000, 6), np.uint8, "F"), "small": small, "nested": {"inside": small}}
    savemat(file, variables, do_compression=True)
    assert np.array_equal(read_variable(file, "small"), small)
    with pytest.raises(ValueError, match="nested is a struct array"):
        read_variable(file, "nested")
    with pytest.raises(ValueError, match="holds no d_skel, but huge, small, nested"):
        read_variable(file, "d_skel")
    with pytest.raises(ValueError, match="66,000,000 numbers, and the limit is 60,000,000"):
        read_variable(file, "huge")
