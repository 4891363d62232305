"""Files that stand alone. Every script, example and port that a user is shown is put together here."""

import re
from collections.abc import Iterable

from conformance.adapters.call import literal
from conformance.adapters.framework import Dialect
from conformance.core.dtypes import Array

SPELT_CELLS = 4096
"""The numbers of a larger array are not written out."""
_IMPORT = re.compile(r"import [\w. ]+|from [\w.]+ import [\w, ]+")


def prelude(dialect: Dialect) -> str:
    """What a worker executes once, before any program."""
    return f"import numpy as np\n{dialect.imports.strip()}\n{dialect.warm_up}"


def head(dialect: Dialect, imports: Iterable[str] = ()) -> str:
    """How a script starts: the environment, the prelude with any further imports, and the set-up."""
    parts = [_environment(dialect), "\n".join([prelude(dialect).rstrip(), *imports, ""])]
    return "\n".join(filter(None, [*parts, dialect.setup]))


def with_preparations(dialect: Dialect, imports: str) -> str:
    """The imports between the environment and the warm-up, for code that fails without those."""
    return "\n".join(filter(None, (_environment(dialect), imports.strip(), dialect.warm_up)))


def _environment(dialect: Dialect) -> str:
    settings = "".join(f"os.environ[{name!r}] = {value!r}\n" for name, value in dialect.environment.items())
    return settings and f"import os\n\n{settings}"


def script(*parts: str) -> str:
    """The parts with two blank lines between them, and without any import that repeats an earlier one."""
    seen, lines = set[str](), []
    for line in paragraphs(parts).splitlines():
        if line not in seen:
            lines.append(line)
        if _IMPORT.fullmatch(line):
            seen.add(line)
    return re.sub(r"\n{4,}", "\n\n\n", "\n".join(lines)) + "\n"


def paragraphs(parts: Iterable[str]) -> str:
    return "\n\n\n".join(part.strip("\n") for part in parts if part.strip()) + "\n"


def array_source(array: Array) -> str:
    """An expression for the array, with bfloat16 as float32."""
    dtype = numpy_name(array)
    if not array.size:
        return f"np.zeros({array.shape}, {dtype!r})"
    return f"np.array({literal(array.astype(dtype).tolist())}, {dtype!r})"


def can_be_spelt(arrays: Iterable[Array]) -> bool:
    """Whether a script holds their own numbers."""
    return all(array.size <= SPELT_CELLS for array in arrays)


def assigned(name: str, array: Array) -> list[str]:
    """Lines that give the name this array. One that is too large to write out gets other numbers."""
    if array.size <= SPELT_CELLS:
        return [f"{name} = {array_source(array)}"]
    # Indices must stay in range.
    low, high = (-100, 100) if name == "x" else (literal(float(array.min())), literal(float(array.max())))
    return [
        "# The case's own numbers are too many to write out.",
        f"{name} = (np.random.RandomState(0).uniform({low}, {high}, {array.shape})).astype({numpy_name(array)!r})",
    ]


def numpy_name(array: Array) -> str:
    """The dtype that a script holds it in."""
    return "float32" if array.dtype.name == "bfloat16" else array.dtype.name
