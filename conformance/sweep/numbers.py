"""The input of a drawn call. Its row chooses the kind of numbers, and chance the numbers."""

import random

import numpy as np

from conformance.casefile.case import CaseInput
from conformance.casefile.fills import materialise
from conformance.core.dtypes import FLOATS, Shape, finite_range, numpy_dtype
from conformance.sweep.pairs import Combination


def drawn_input(row: Combination, rng: random.Random, shape: Shape, dtype: str, *, weighted: bool) -> CaseInput:
    """With `weighted`, no huge floats: where products overflow, each order of summing has its own answer."""
    numbers = row.pick("numbers", ("random", "random", "negative", "ties", "specials", "nan", "-inf", "extreme"))
    seed = rng.randrange(1 << 16)
    if numbers == "extreme" and weighted and dtype in FLOATS:
        numbers = "random"
    if numbers in ("nan", "-inf") and dtype not in FLOATS:
        numbers = "extreme"
    if numbers not in ("nan", "-inf", "extreme"):
        return CaseInput(
            shape, dtype, fill="random" if numbers == "negative" and dtype == "uint8" else numbers, seed=seed
        )
    x = np.array(materialise(CaseInput(shape, dtype, seed=seed)))
    odd = float(numbers) if numbers != "extreme" else finite_range(dtype)[1] // 4 * 3
    chosen = np.array([rng.random() < (0.25 if numbers == "nan" else 0.85) for _ in range(min(x.size, 101))], bool)
    x[np.resize(chosen, shape)] = np.array(odd).astype(numpy_dtype(dtype))
    return CaseInput(shape, dtype, values=x)
