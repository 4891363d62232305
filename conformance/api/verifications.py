"""`conformance.verify`."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import Any, Literal, get_args

import click

from conformance.adapters.api import Api
from conformance.api import arguments
from conformance.core.dtypes import DTYPES, Shape
from conformance.core.errors import BadInput, suggestion
from conformance.operators import OPERATORS
from conformance.operators.causes import kind_of, read_causes
from conformance.programs import catalog
from conformance.programs.sampling import natural_rank
from conformance.report import explanation, screen, text, web, weights
from conformance.report.document import Block, Heading, quoted, together
from conformance.results.records import PASSING, Finding, Result
from conformance.results.store import Results
from conformance.results.tensors import input_of
from conformance.verifying import handover
from conformance.verifying.cases import cases_for
from conformance.verifying.checking import check
from conformance.verifying.declaration import Declared, declare, neutral_api
from conformance.verifying.scope import UNUSUAL, Scope
from conformance.verifying.tensors import takes_tensors


@dataclass(frozen=True, repr=False)
class Verification:
    """What `verify` found. Printing it shows each finding's smallest case, with its picture."""

    _api: Declared
    _op: str
    _records: Results
    _planned: int
    _scope: Scope

    @property
    def ok(self) -> bool:
        """Whether some values were compared, and every case that the function took up was right."""
        return not self.causes and any(result.output for result in self.results)

    @property
    def causes(self) -> set[str]:
        """The names of all that went wrong. A failure with no cause is `unexplained`, or has its verdict's name."""
        return {name for result in self._failures for name in _names(result)}

    @property
    def findings(self) -> list[Finding]:
        """The commonest first. Each has its smallest case as `example`."""
        return self._records.findings

    @property
    def results(self) -> list[Result]:
        """One for each case that was run."""
        return self._records.results

    def assert_ok(self) -> None:
        """Raises `AssertionError`, with the smallest cases and their pictures, unless `ok`."""
        __tracebackhide__ = True  # Tells pytest to point at the caller's line.
        if not self.ok:
            raise AssertionError(str(self))

    def __bool__(self) -> bool:
        """So that `assert verify(...)` cannot pass for a wrong function."""
        return self.ok

    def __repr__(self) -> str:
        causes = f": {text.listed(sorted(self.causes), 3)}" if self.causes else ""
        return f"<Verification: {self._headline}{causes}>"

    def __str__(self) -> str:
        return screen.as_text(list(self._document()))

    def _repr_html_(self) -> str:
        return web.for_notebook(list(self._document()))

    @property
    def _failures(self) -> list[Result]:
        return [result for result in self.results if result.verdict not in PASSING]

    @property
    def _headline(self) -> str:
        name, tried = self._api.name, sum(result.verdict != "unsupported" for result in self.results)
        if self._failures:
            return f"{name} fails {len(self._failures):,} of {text.counted(tried, 'case')} of {self._op}"
        if not self.ok:
            return f"{name} answered no case of {self._op}, so nothing was compared"
        return f"{name} passes {text.counted(tried, 'case')} of {self._op}"

    def _remarks(self) -> Iterator[str]:
        if left := self._planned - len(self.results):
            yield f"It was stopped early, with {text.counted(left, 'case')} still to run."
        if skipped := [result for result in self.results if result.verdict == "unsupported"]:
            reasons = dict.fromkeys(text.line(result.reason, 120) for result in skipped)
            yield f"Skipped {text.counted(len(skipped), 'case')}: {text.listed(reasons, 2)}."
        if self._api.untested:
            yield f"Left at the default, as its signature does not name them: {', '.join(self._api.untested)}."
        if self._api.ignored:
            yield f"Never passed, as they are no parameters of {self._op}: {', '.join(self._api.ignored)}."
        yield f"Not tried: {'; '.join(self._untried())}."

    def _untried(self) -> Iterator[str]:
        """By the cases that the function took up: it may have skipped some that were asked for."""
        tried = [self._records.cases[result.case] for result in self.results if result.verdict != "unsupported"]
        inputs = list(map(input_of, tried))
        if inputs:
            yield f"inputs of more than {max(math.prod(one.shape) for one in inputs):,} cells (shapes=)"
            dtypes = (dtype for dtype in self._scope.dtypes if any(one.dtype == dtype for one in inputs))
            yield f"dtypes other than {text.listed(dtypes)} (dtypes=)"
        if kinds := [kind for kind in UNUSUAL if kind not in self._scope.include]:
            yield f"{text.listed(kinds)} cases (include=)"
        if not any(case.is_gradient for case in tried):
            yield "the gradient (backward=)"

    def _document(self) -> Iterator[Block]:
        yield together(Heading(quoted(f"{self._headline}."), 3), *map(quoted, self._remarks()))
        for number, finding in enumerate(self.findings, 1):
            assert finding.example
            failure = "gives a wrong answer" if finding.verdict == "differs" else weights.sentence(finding.verdict, [])
            title = f"{number}. In {text.counted(finding.count, 'case')} it {failure}. The smallest:"
            yield from (Heading(quoted(title), 4), *explanation.example_blocks(finding.example, finding.causes))


def _names(result: Result) -> tuple[str, ...]:
    if result.verdict == "differs":
        return kind_of(read_causes(result.causes)) or (weights.UNEXPLAINED,)
    return (result.verdict, *kind_of(read_causes(result.causes)))


def verify(
    function: Callable[..., Any],
    op: str | None = None,
    *,
    like: str | None = None,
    spatial: int | None = None,
    dtypes: str | Sequence[str] = "float32",
    include: str | Sequence[str] = (),
    shapes: Sequence[Sequence[int]] = (),
    backward: Callable[..., Any] | None = None,
    cases: int = 200,
    seed: int = 0,
    timeout: float = 10.0,
    start: Literal["auto", "fork", "spawn"] = "auto",
) -> Verification:
    """Holds your own kernel to the reference, in another process, and names what it does wrong.

    With `op`, such as `"max_pool"`, the function gets a NumPy array, channels first, then a convolution's weights, then
    those of the operator's parameters that its signature names. Per-axis values are tuples, and `padding` is a
    `(begin, end)` pair per axis. With `like`, such as `"torch.nn.functional.max_pool2d"`, it gets that API's arguments,
    and that framework's tensors unless it is written for NumPy. It returns the output, or raises
    `NotImplementedError` to skip a case. `backward` takes `dy`, then the same arguments, and returns the input's
    gradient.

    `spatial` is the number of spatial axes: by default 2, or that of `like`. `include` adds any of `"empty"`,
    `"negative_widths"`, `"non_finite"` and `"invalid"`. `cases` random ones, drawn from `seed`, run beside the built-in
    ones and beside the usual calls on each of `shapes`. One call may take `timeout` seconds. `start` chooses between a
    copy of this process and a new one.
    """
    for name, given in {"function": function, "backward": function if backward is None else backward}.items():
        if not callable(given):
            raise BadInput(f"{name} must be callable, not {repr(given)[:200]}")
    if (op is None) == (like is None):
        raise BadInput('give either op, such as op="max_pool", or like, such as like="torch.nn.functional.max_pool2d"')
    _chosen("start", str(start), get_args(handover.Start))
    if like is None:
        origin, model = None, neutral_api(*_chosen("op", str(op), list(OPERATORS)))
    else:
        origin = catalog.find_api(str(like))
        model = origin[1]
    if len(model.ops) > 1:
        raise BadInput(f"{model.name} computes {text.listed(model.ops)}. Give `like` an API for one of them")
    if not (chosen_dtypes := _chosen("dtype", dtypes, DTYPES)):
        raise BadInput("dtypes is empty")
    if backward and model.applied is not None:
        raise BadInput(f"backward needs a function, and {model.name} is a layer")
    own_shapes = _shapes(shapes)
    rank = (
        len(own_shapes[0])
        if own_shapes and spatial is None and like is None and model.has_channels
        else _rank(model, spatial)
    )
    scope = Scope(
        model.ops[0], rank, chosen_dtypes, frozenset(_chosen("kind", include, UNUSUAL)), own_shapes, bool(backward)
    )
    with arguments.as_a_library(timeout) as seconds:
        api = declare(function, model, scope, is_neutral=like is None)
        planned = cases_for(
            api,
            scope,
            arguments.converted("cases", str(cases), arguments.COUNT_FROM_0),
            arguments.converted("seed", str(seed), arguments.COUNT_FROM_0),
        )
        if not planned:
            raise BadInput(f"{api.name} can be given no case of {scope.op} in {', '.join(scope.dtypes)}")
        started = partial(handover.started_session, handover.Functions(function, backward), api, start, seconds)
        with started(origin[0] if origin and takes_tensors(function, origin[0], planned, started) else None) as session:
            return Verification(api, like or scope.op, check(session, planned, origin), len(planned), scope)


def _shapes(given: Sequence[Any]) -> tuple[Shape, ...]:
    """One shape stands for a list of it."""
    is_one = (
        not isinstance(given, Sequence) or isinstance(given, str) or any(isinstance(size, Integral) for size in given)
    )
    return tuple(arguments.converted("shapes", shape, arguments.SHAPE) for shape in ([given] if is_one else given))


def _chosen(name: str, given: object, known: Sequence[str]) -> tuple[str, ...]:
    chosen = arguments.words(given)
    for word in chosen:
        if word not in known:
            raise BadInput(f'unknown {name} "{word}".{suggestion(word, known)} Known: {", ".join(known)}')
    return tuple(dict.fromkeys(chosen))


def _rank(model: Api, spatial: int | None) -> int:
    if spatial is None:
        return natural_rank(model)
    spatial = int(arguments.converted("spatial", spatial, click.IntRange(1, 3)))
    if not model.serves_rank(spatial + 2):
        raise BadInput(f"{model.name} does not take an input of {spatial} spatial axes. Leave `spatial` out")
    return spatial + 2
