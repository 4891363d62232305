"""`conformance.compare`."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from conformance.api import arguments
from conformance.core.errors import BadInput
from conformance.models import comparing, report, samples
from conformance.models.records import ComparisonRecord
from conformance.report import screen, text, web


@dataclass(frozen=True, repr=False)
class Comparisons:
    comparisons: list[ComparisonRecord]
    """One for each target, with the fields of the JSON form: `agrees`, `shapes`, `first`, ..."""

    @property
    def ok(self) -> bool:
        """Whether every target agrees. One that could not be compared does not."""
        return all(one.agrees for one in self.comparisons)

    def assert_ok(self) -> None:
        __tracebackhide__ = True
        if not self.ok:
            raise AssertionError(str(self))

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        agreeing = sum(bool(one.agrees) for one in self.comparisons)
        return f"<Comparisons: {agreeing} of {text.counted(len(self.comparisons), 'target')} agree>"

    def __str__(self) -> str:
        return screen.as_text(report.brief(self.comparisons))

    def _repr_html_(self) -> str:
        return web.for_notebook(report.document(self.comparisons))


def compare(
    source: object,
    other: object = None,
    *,
    targets: str | Sequence[str] = (),
    shape: Sequence[int] | Sequence[Sequence[int]] | None = None,
    inputs: object = None,
    sizes: range | str | None = None,
    gradients: bool = False,
    timeout: float = comparing.DEFAULT_TIMEOUT,
) -> Comparisons:
    """Runs a model beside another, or beside itself on other targets, and says where and why they part.

    A model is a file, `"FILE.py:NAME"`, `"MODULE:NAME"`, or a live one, which is copied and left as it is. `shape` is
    the input's, or a list of one for each input. `inputs` is an array, several in order or by name, or the paths of
    `.npz` files. `sizes` is a range of heights and widths, or `"fixed"`. A difference is no error: see `ok`.
    """
    if source is None:
        raise BadInput("source is None, and not a model")
    is_nested = (
        isinstance(shape, Sequence) and any(isinstance(one, Sequence) for one in shape) and not isinstance(shape, str)
    )
    shapes = [
        arguments.converted("shape", one, arguments.SHAPE)
        for one in (shape if is_nested and shape else [shape])
        if one is not None
    ]
    wanted = arguments.converted("sizes", sizes, arguments.SIZES_OR_FIXED)
    with arguments.as_a_library(timeout) as seconds:
        wishes = comparing.Wishes(arguments.words(targets), shapes, _samples(inputs), wanted, bool(gradients), seconds)
        return Comparisons(comparing.compare(source, other, wishes))


def _samples(inputs: object) -> list[samples.Sample]:
    parts = list(inputs) if isinstance(inputs, list | tuple) else [] if inputs is None else [inputs]
    if all(isinstance(part, str | os.PathLike) for part in parts):
        return [samples.from_file(arguments.path(part)) for part in parts]
    if all(isinstance(part, Mapping) for part in parts):
        return list(map(samples.from_arrays, parts))
    return [samples.from_arrays(parts)]
