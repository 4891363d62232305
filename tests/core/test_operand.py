import numpy as np

from conformance.core.dy import fitted
from conformance.core.operand import Move, moved


def test_moves_are_made_in_order():
    moves = [Move("transpose", (1, 0)), Move("flip", (1,)), Move("reshape", (6,))]
    assert moved(np.array([[1, 2, 3], [4, 5, 6]]), moves).tolist() == [4, 1, 5, 2, 6, 3]


def test_dy_is_cropped_or_extended_with_zeros_at_the_end_of_each_axis():
    assert fitted(np.array([[1, 2, 3]]), (2, 2)).tolist() == [[1, 2], [0, 0]]
