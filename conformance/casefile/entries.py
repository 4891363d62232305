"""From the settings of one case to the case itself, or to a few where its shape is symbolic."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from conformance.casefile import arrays, limits, symbols
from conformance.casefile.build import native_case, written_case
from conformance.casefile.case import Case, Expect, Input, Tolerance
from conformance.casefile.document import Mistakes, Node, mistake
from conformance.casefile.model import CASE, CASE_OF_OP
from conformance.core.dtypes import DTYPES, Array, Shape
from conformance.core.errors import BadInput, InvalidCase
from conformance.core.operation import FIRST
from conformance.core.param import REQUIRED
from conformance.lowering import catalog
from conformance.lowering.translation import lift
from conformance.operators import OPERATORS, resolve


@dataclass(frozen=True)
class FileContext:
    """What the cases of one file share."""

    folder: Path | None
    """Where `input.file` may look. None for a stored record, whose path is taken as it is."""
    tensors: dict[tuple[int, str], tuple[Node, Array]] = field(default_factory=dict)

    def tensor(self, node: Node, dtype: str, name: str) -> Array:
        """Read once, however many cases of a matrix use it."""
        key = id(node.value), dtype
        if key not in self.tensors:
            self.tensors[key] = node, arrays.read_nested(node, dtype, name)
        return self.tensors[key][1]


def read_cases(node: Node, source: FileContext, suffix: str = "", origin: str = "") -> list[Case]:
    """Raises `Mistakes`. A `suffix` marks a case from a matrix, which may be invalid without saying so."""
    op = _child(node, "op").value
    settings = CASE_OF_OP.get(op.strip().lower() if isinstance(op, str) else "", CASE).read(node, "a case")
    _check_keys(node, settings)
    dimensions = settings["input"].get("shape", ())
    names = symbols.symbols_of(dimensions)
    cases = []
    for sizes in symbols.trials(names, lambda sizes: _output_at(settings, sizes)) if names else [{}]:
        case_id = settings["id"] + suffix + (f"[{symbols.spelt(sizes)}]" if sizes else "")
        case = _case(node, settings, case_id, _input(node, settings["input"], sizes, source), origin)
        if "expect" in settings:
            case = replace(case, expect=_expect(node, settings["expect"], case, sizes, source))
        if case.expect and case.expect.error and (outdated := _why_no_longer_invalid(case)):
            warning = f'"{case.id}" expects an error, but is valid: {outdated}. Remove its expect'
            case = replace(case, expect=None, warning=warning)
        if case.invalid and not suffix and not (case.expect and case.expect.error):
            reason = case.invalid if case.invalid.endswith((".", "?")) else f"{case.invalid}."
            hint = "" if reason.endswith("?") else " If it is invalid on purpose, add expect: {error: true}"
            raise mistake(_culprit(node, case.invalid), reason + hint)
        cases.append(case)
    return cases


def _why_no_longer_invalid(case: Case) -> str | None:
    """Files that were written for an earlier release must keep passing."""
    if case.invalid or case.operation is None:
        return case.unsupported
    for name, param in case.operation.parameters.items():
        if (value := getattr(case.operation, name)) in param.once_invalid:
            return f"{name}={value} is now defined"
    return None


def _child(node: Node, *keys: str) -> Node:
    """The node at these keys, or the nearest one above it."""
    for key in keys:
        if not isinstance(node.value, dict) or key not in node.value:
            break
        node = node.value[key]
    return node


def _culprit(node: Node, message: str) -> Node:
    """The parameter that a message names first."""
    if "call" in node.value:
        return _child(node, "call")
    params = _child(node, "params")
    given = params.value if isinstance(params.value, dict) and params is not node else {}
    return next((given[word] for word in message.split() if word in given), params)


@contextmanager
def _blaming(node: Node, *keys: str) -> Iterator[None]:
    try:
        yield
    except BadInput as error:
        raise mistake(_child(node, *keys), str(error)) from None


def _check_keys(node: Node, settings: Mapping[str, Any]) -> None:
    found = []

    def refuse(message: str, *keys: str) -> None:
        found.append((_child(node, *keys).at, message))

    if "id" not in settings:
        refuse("a case needs an id")
    if "call" in settings:
        if "op" in settings or "params" in settings:
            refuse("a case has either a call, or op and params, but not both", "call")
    elif "op" not in settings:
        refuse(f"a case needs a call, or an op: one of {', '.join(OPERATORS)}")
    else:
        for name, param in OPERATORS[settings["op"]].parameters.parameters.items():
            if param.default is REQUIRED and name not in settings.get("params", {}):
                refuse(f"{settings['op']} needs params.{name}", "params")
    given = settings.get("input", {})
    if not {"shape", "values", "file"} & set(given):
        refuse("a case needs an input with a shape, values or a file", "input")
    if len(sources := [key for key in ("values", "file", "fill") if key in given]) > 1:
        refuse(f"an input has either {sources[0]} or {sources[1]}, but not both", "input", sources[1])
    if {"values", "file"} & set(given) and symbols.symbols_of(given.get("shape", ())):
        refuse("a symbolic shape needs a fill, since values and files have one size", "input", "shape")
    expect = settings.get("expect", {})
    if expect.get("error") and len(expect) > 1:
        refuse("a case that expects an error cannot also expect an output", "expect", "error")
    if found:
        raise Mistakes(*found)


def _output_at(settings: Mapping[str, Any], sizes: symbols.Sizes) -> Shape | None:
    given, call = settings["input"], settings.get("call")
    if settings.get("expect", {}).get("error"):
        return None
    try:
        shape = symbols.concrete(given["shape"], sizes)
        if call:
            operation = lift(catalog.find_api(call.api)[1], call, shape, given.get("dtype", "float32"))
        else:
            operation = resolve(settings["op"], settings.get("params", {}), len(shape), given.get("layout", FIRST))
        return operation.output_shape(shape, frozenset(settings.get("conventions", ()))) if min(shape) >= 0 else None
    except (BadInput, InvalidCase):
        return None


def _input(node: Node, given: Mapping[str, Any], sizes: symbols.Sizes, source: FileContext) -> Input:
    dtype, fill, values, file = given.get("dtype", "float32"), given.get("fill", "random"), None, None
    with _blaming(node, "input", "shape"):
        shape = symbols.concrete(given.get("shape", ()), sizes)
        if min(shape, default=0) < 0:
            raise BadInput(f"the shape is {list(shape)} at {symbols.spelt(sizes)}, but a size cannot be negative")
        limits.check_tensor("input", shape, dtype)
    if "values" in given:
        values = source.tensor(given["values"], dtype, "values")
        with _blaming(node, "input", "values"):
            values = arrays.shaped(values, shape, "values") if "shape" in given else values
        shape = values.shape
    elif "file" in given:
        with _blaming(node, "input", "file"):
            file = _beside(given["file"], source.folder)
            shape, dtype = _stored(file, shape if "shape" in given else None, given.get("dtype"))
    elif (fill == "negative" and dtype == "uint8") or not (isinstance(fill, str) or arrays.holds(dtype, fill)):
        raise mistake(_child(node, "input", "fill"), f"{dtype} cannot hold the fill {fill}")
    axes = {axis for axis, size in enumerate(given.get("shape", ())) if not isinstance(size, int)}
    axes.update(given.get("symbolic_axes", ()))
    if axes and max(axes) >= len(shape):
        raise mistake(_child(node, "input", "symbolic_axes"), f"the input has no axis {max(axes)}")
    layout, seed = given.get("layout", FIRST), given.get("seed", 0)
    return Input(
        shape, dtype, layout, fill=fill, seed=seed, values=values, file=file, symbolic_axes=tuple(sorted(axes))
    )


def _beside(name: str, folder: Path | None) -> Path:
    if folder is None:
        return Path(name)
    path = folder / name.replace("\\", "/")
    try:
        inside = path.resolve().is_relative_to(folder.resolve())
    except (OSError, RuntimeError, ValueError):
        inside = False
    if not inside:
        raise BadInput("input.file must be in the case file's folder, or below it")
    return path


def _stored(file: Path, shape: Shape | None, dtype: str | None) -> tuple[Shape, str]:
    array = arrays.read_npy(file)
    dtype = dtype or array.dtype.name
    if dtype not in DTYPES:
        raise BadInput(f"{file.name} holds {dtype}. Give input.dtype to convert it to one of {', '.join(DTYPES)}")
    limits.check_tensor("input", array.shape, dtype)
    arrays.check_cast(array, dtype, file.name)
    return (array if shape is None else arrays.shaped(array, shape, file.name)).shape, dtype


def _case(node: Node, settings: Mapping[str, Any], case_id: str, input: Input, origin: str) -> Case:
    fields = {
        "conventions": frozenset(settings.get("conventions", ())),
        "tolerance": Tolerance(**{key: float(bound) for key, bound in settings["tolerance"].items()})
        if settings.get("tolerance")
        else None,
        "tags": tuple(settings.get("tags", ())),
        "note": settings.get("note", ""),
        "origin": origin,
        "opset": settings.get("opset"),
        "places": tuple(settings.get("origin", ())),
    }
    try:
        if "call" in settings:
            case = native_case(case_id, settings["call"], input, **fields)
        else:
            case = written_case(case_id, settings["op"], settings.get("params", {}), input, **fields)
    except BadInput as error:
        raise mistake(_culprit(node, str(error)), str(error)) from None
    has_channels = OPERATORS[case.op].parameters.has_channels
    if has_channels and settings["input"].get("layout", case.input.layout) != case.input.layout:
        message = f"the layout is {input.layout}, but the call reads its input as {case.input.layout}"
        raise mistake(_child(node, "input", "layout"), message)
    return case


def _expect(node: Node, given: Mapping[str, Any], case: Case, sizes: symbols.Sizes, source: FileContext) -> Expect:
    with _blaming(node, "expect", "shape"):
        shape = symbols.concrete(given["shape"], sizes) if "shape" in given else None
    tensors = {}
    for name, dtype in (("values", case.input.dtype), ("indices", "int64")):
        if name in given:
            tensors[name] = array = source.tensor(given[name], dtype, f"expect.{name}")
            with _blaming(node, "expect", name):
                tensors[name] = _unflattened(array, case) if shape is None else arrays.shaped(array, shape, name)
    if "indices" in given and case.operation and "indices" not in case.operation.outputs:
        raise mistake(given["indices"], "expect has indices, but the case does not ask for them")
    return Expect(shape, tensors.get("values"), tensors.get("indices"), given.get("error", False))


def _unflattened(array: Array, case: Case) -> Array:
    """A flat list says nothing about the shape, so it takes the output's. Nor can nested lists spell `[0, 3]`."""
    if case.operation is None or case.invalid:
        return array
    shape = case.operation.output_shape(case.input.shape, case.conventions)
    try:
        fits = array.ndim == 1 or (not array.size and shape[: array.ndim] == array.shape)
        return arrays.shaped(array, shape, "") if fits else array
    except BadInput:
        return array
