import numpy as np
import pytest

from azasync.support.instructions.simd import floats, load, relu, store, total, widened
from azasync.support.jit import compiled


def every_operation(whole, weights, out):
    lanes = load(whole, 1, 8)
    lanes += load(whole, 3, 8)
    product = relu(floats(lanes)) * load(weights, 0, 8)
    store(out, 2, product + weights[1] * product)
    return total(product)


@pytest.mark.parametrize("function", [every_operation, compiled(every_operation)], ids=["plain", "compiled"])
def test_lanes_are_worked_on_one_by_one(function):
    out = np.zeros(11, np.float32)
    assert function(np.arange(-5, 6, dtype=np.int16), np.arange(8, dtype=np.float32), out) == 120
    assert out.tolist() == [0, 0, 0, 0, 0, 0, 16, 40, 72, 112, 0]


def widen(whole, out):
    store(out, 0, widened(load(whole, 0, 8)))


@pytest.mark.parametrize("function", [widen, compiled(widen)], ids=["plain", "compiled"])
def test_widened_lanes_keep_their_signs_and_the_even_ones_come_first(function):
    out = np.zeros(8, np.int32)
    function(np.array([-32768, 32767, -1, 1, 4, -5, 6, -7], np.int16), out)
    assert out.tolist() == [-32768, -1, 4, 6, 32767, 1, -5, -7]


def test_the_check_of_bounds_covers_the_last_lane():
    with pytest.raises(IndexError):
        compiled(every_operation, boundscheck=True)(np.zeros(10, np.int16), np.zeros(8, "f"), np.zeros(11, "f"))
