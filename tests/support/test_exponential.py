import numpy as np
import pytest

from azasync.support.instructions.exponential import exp_of_negative


@pytest.mark.parametrize("function", [exp_of_negative, exp_of_negative.py_func], ids=["compiled", "plain"])
def test_it_is_as_exact_as_its_argument(function):
    for x in np.linspace(-80, 0, 4001, dtype=np.float32):
        assert function(x) == pytest.approx(np.exp(float(x)), rel=2e-7 * (1 - float(x)), abs=0)
    assert function(np.float32(0)) == 1
    assert 0 < function(np.float32(-1e30)) < 1e-34
