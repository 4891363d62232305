import math

import numpy as np
import pytest

from conformance.core.tiling import contiguous_tiles, tiles


def test_the_last_tile_ends_with_its_axis():
    assert list(tiles((2, 5), (2, 3))) == [(slice(0, 2), slice(0, 3)), (slice(0, 2), slice(3, 5))]


@pytest.mark.parametrize("shape", [(), (7,), (3, 0, 2), (4, 3, 5)])
@pytest.mark.parametrize("most_cells", [1, 4, 11, 31, 100])
def test_contiguous_tiles_give_every_cell_once_and_in_order(shape, most_cells):
    cells = np.arange(math.prod(shape)).reshape(shape)
    blocks = [cells[block].ravel().tolist() for block in contiguous_tiles(shape, most_cells)]
    assert [cell for block in blocks for cell in block] == list(range(cells.size))
    assert all(0 < len(block) <= most_cells for block in blocks)
