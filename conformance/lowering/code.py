"""Plans as Python source: for the worker to execute, and for users to paste."""

import inspect
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from textwrap import indent

from conformance.adapters.api import Api
from conformance.adapters.call import Arguments, Call, Symbol, literal
from conformance.adapters.framework import NUMPY_IDIOMS, Dialect, Framework
from conformance.adapters.operands import Loading
from conformance.adapters.parameters import Parameter
from conformance.core.dy import fitted
from conformance.core.operand import Operand
from conformance.lowering.plan import Plan, Routine
from conformance.operators.recipes.pieces import Glue

NO_GRADIENT = "the framework has no gradient for this call"
_PYTHON_IDIOMS = {"source": "{source}", "apply": "{name}({x})"}
_IN_NUMPY = NUMPY_IDIOMS | {"reshape": "{x}.reshape({shape})", "flip": "np.flip({x}, {axes}).copy()"}


def idioms_of(dialect: Dialect) -> dict[str, str]:
    return {**_PYTHON_IDIOMS, **NUMPY_IDIOMS, **dialect.idioms}


def prelude(dialect: Dialect) -> str:
    return f"import numpy as np\n{dialect.imports.strip()}\n{dialect.warm_up}"


def as_pasted(dialect: Dialect) -> Dialect:
    """Without what only the harness needs: environment variables, the warm-up and the choice of device."""
    return replace(dialect, environment={}, warm_up="", setup="")


@lru_cache(maxsize=1024)
def program(framework: Framework, dialect: Dialect, plan: Plan, dtype: str) -> str:
    """Defines `run(x)`, from a NumPy array to the values, the indices or None, and the values' own dtype.

    Further operands follow `x`. bfloat16 comes and goes as float32, which holds it exactly. For a gradient, the values
    are the gradient, and a fourth entry holds all three of the forward pass.
    """
    names = ("forward", "run_forward") if plan.gradient else ("operator", "run")
    functions = [_forward_pass(framework, dialect, replace(plan, gradient=False), dtype, *names)]
    if plan.gradient:
        functions += [dialect.gradient, inspect.getsource(fitted), _backward_pass(dialect, plan, dtype)]
    return own_imports(framework, plan) + "\n\n\n".join(source.strip() for source in functions) + "\n"


def needs_64_bits(source: str, *dtypes: str) -> bool:
    """Whether this code, on inputs of these dtypes, computes in 64 bits. A framework may have to be told so."""
    return "'float64'" in source or any(dtype.endswith("64") for dtype in dtypes)


def _forward_pass(framework: Framework, dialect: Dialect, plan: Plan, dtype: str, inner: str, outer: str) -> str:
    """The function `inner` on tensors, and `outer` on NumPy arrays."""
    before, after = numpy_glue(plan)
    on_tensors = _function_of_x(inner, returning(statements(framework, dialect, plan), _names(plan)), plan.operands)
    setup = "setup_64_bit" if needs_64_bits(on_tensors, dtype) else "setup_32_bit"
    lines = [
        *([dialect.idioms[setup]] if setup in dialect.idioms else []),
        *before,
        f"{_names(plan)} = {inner}({_as_tensors(dialect, plan, dtype)})",
        f"x, dtype = {as_array(dialect, 'x', dtype)}, x.dtype",
        *([f"indices = {dialect.to_numpy.format(x='indices')}"] if plan.has_indices else []),
        *after,
        f"return x, {'indices' if plan.has_indices else None}, dtype",
    ]
    return f"{dialect.decorator}\n{on_tensors}\n\n{_function_of_x(outer, lines, plan.operands)}"


def _backward_pass(dialect: Dialect, plan: Plan, dtype: str) -> str:
    """`dy` goes backwards through the glue after the call, and the gradient through the glue before it."""
    arguments = ", ".join(plan.inputs[:-1])
    call = f"forward({arguments}){'[0]' if plan.has_indices else ''}"
    on_tensors = [f"return gradient({'forward' if call == 'forward(x)' else f'lambda x: {call}'}, x, dy)"]
    before, after = gradient_glue(plan)
    lines = [
        f"output = run_forward({arguments})",
        "dy = fitted(dy, np.shape(output[0]))",
        *before,
        f"x = operator({_as_tensors(dialect, plan, dtype)})",
        "if x is None:",
        f"    raise NotImplementedError({NO_GRADIENT!r})",
        f"x, dtype = {as_array(dialect, 'x', dtype)}, x.dtype",
        *after,
        "return x, None, dtype, output",
    ]
    return f"{_function_of_x('operator', on_tensors, plan.operands)}\n\n{_function_of_x('run', lines, plan.operands)}"


def _undoing(steps: Sequence[Glue], name: str) -> Iterator[Glue]:
    """The glue that undoes these steps on `name`. Each is a transpose, or an index that adds or drops axes of 1."""
    fields: dict[str, object]
    for glue in reversed(steps):
        if glue.idiom == "transpose":
            axes = glue.fields["axes"]
            fields = {"axes": tuple(map(axes.index, range(len(axes))))}
        else:
            entries = glue.fields["index"].split(", ")
            fields = {"index": ", ".join({"None": "0", "0": "None"}.get(entry, entry) for entry in entries)}
        yield Glue(glue.idiom, fields, into=name, of=name)


def _as_tensors(dialect: Dialect, plan: Plan, dtype: str) -> str:
    dtypes = {"x": dtype} | {operand.name: operand.dtype or dtype for operand in plan.operands}
    return ", ".join(as_tensor(dialect, name, own) for name, own in dtypes.items())


def as_array(dialect: Dialect, tensor: str, dtype: str) -> str:
    """The NumPy array for one of the framework's tensors."""
    return dialect.to_numpy.format(x=dialect.to_float32.format(x=tensor) if dtype == "bfloat16" else tensor)


def numpy_glue(plan: Plan) -> tuple[list[str], list[str]]:
    """The statements that a run executes in NumPy: before the plan's calls, and after them."""
    return _glued((*plan.arranging, *plan.before), _IN_NUMPY), _glued(_after_on_each_output(plan), NUMPY_IDIOMS)


def gradient_glue(plan: Plan) -> tuple[list[str], list[str]]:
    """The statements that a run executes in NumPy before the backward pass, and after it."""
    before = _glued((*plan.arranging, *plan.before, *_undoing(plan.after, "dy")), _IN_NUMPY)
    return before, _glued(_undoing(plan.before, "x"), NUMPY_IDIOMS)


def as_tensor(dialect: Dialect, array: str, dtype: str) -> str:
    """The framework's tensor for a NumPy array, which holds bfloat16 as float32."""
    tensor = dialect.to_tensor.format(x=array)
    return dialect.to_bfloat16.format(x=tensor) if dtype == "bfloat16" else tensor


def ported(framework: Framework, dialect: Dialect, plan: Plan) -> str:
    """Defines `ported(x)` on the framework's own tensors, transposes included. It needs the prelude."""
    lines = returning(statements(framework, dialect, inlined(plan)), _names(plan))
    return own_imports(framework, plan) + _function_of_x("ported", lines, plan.operands)


def inlined(plan: Plan) -> Plan:
    """The plan with its transposes and reshapes done by the framework, as they are in a port."""
    first = (*plan.arranging, *plan.before)
    indexed = None if plan.indexed_step is None else plan.indexed_step + len(first)
    steps = (*first, *plan.steps, *_after_on_each_output(plan))
    return replace(plan, steps=steps, before=(), after=(), arranging=(), indexed_step=indexed)


def script(dialect: Dialect, definitions: str, ending: str) -> str:
    """A file that stands alone: the environment, the prelude and the set-up, then the given source."""
    settings = "".join(f"os.environ[{name!r}] = {value!r}\n" for name, value in dialect.environment.items())
    head = "\n".join(filter(None, [settings and f"import os\n\n{settings}", prelude(dialect), dialect.setup]))
    return f"{head.rstrip()}\n\n\n{definitions.rstrip()}\n\n\n{ending.rstrip()}\n"


@lru_cache(maxsize=1024)
def shown(framework: Framework, dialect: Dialect, plan: Plan) -> str:
    """One line for a result: the call, or the statements of a recipe."""
    return str(plan.calls[0]) if plan.via == "direct" else "; ".join(statements(framework, dialect, plan))


def statements(framework: Framework, dialect: Dialect, plan: Plan) -> list[str]:
    lines = []
    for number, step in enumerate(plan.steps):
        if isinstance(step, Glue):
            lines += _glued([step], idioms_of(dialect))
        elif isinstance(step, Routine):
            inner = Plan(step.name, step.steps, plan.meaning)
            lines.append(_function_of_x(step.name, returning(statements(framework, dialect, inner), _names(inner))))
        elif plan.meaning and (api := framework.by_name[step.api]).loading:
            lines += _loaded(api, api.loading, dialect, _wrapped(framework, step))
        else:
            names = "x, indices" if number == plan.indexed_step else "x"
            lines.append(f"{names} = {expression(framework, dialect, step)}")
    return lines


def _loaded(api: Api, loading: Loading, dialect: Dialect, call: Call) -> list[str]:
    """Builds a layer, gives it the weights, and calls it."""
    zeroing = loading.bias.splitlines() if api.has_bias(call) else []
    return [
        f"layer = {dialect.statement(replace(call, applied=None))}",
        *loading.weights.splitlines(),
        *zeroing,
        f"x = layer({call.applied})",
    ]


def api_imports(framework: Framework, plan: Plan) -> list[str]:
    """What the plan's calls need beyond the dialect's imports."""
    return sorted({framework.by_name[call.api].imports for call in plan.calls} - {""})


def expression(framework: Framework, dialect: Dialect, call: Call) -> str:
    """The source that performs a call, or that builds a layer if the call lacks its second brackets."""
    return dialect.statement(_wrapped(framework, call))


def own_imports(framework: Framework, plan: Plan) -> str:
    lines = list(filter(None, [*api_imports(framework, plan), plan.preamble.rstrip()]))
    return "\n".join([*lines, "\n\n"]) if lines else ""


def _wrapped(framework: Framework, call: Call) -> Call:
    api = framework.by_name[call.api]

    def wrap(kind: Parameter | None, value: object) -> object:
        return value if kind is None or kind.wrap == "{}" or value is None else Symbol(kind.wrap.format(literal(value)))

    def arguments(given: Arguments, declared: Mapping[str, Parameter]) -> Arguments:
        kinds = iter(declared.values())
        return Arguments(
            tuple(wrap(next(kinds, None), value) for value in given.positional),
            tuple((name, wrap(declared.get(name), value)) for name, value in given.keywords),
        )

    applied = call.applied and arguments(call.applied, api.applied or {})
    return replace(call, arguments=arguments(call.arguments, api.parameters), applied=applied)


def _names(plan: Plan) -> str:
    return "x, indices" if plan.has_indices else "x"


def _after_on_each_output(plan: Plan) -> list[Glue]:
    names = _names(plan).split(", ")
    return [replace(glue, into=name, of=name) for glue in plan.after for name in names]


def _glued(steps: Iterable[Glue], idioms: Mapping[str, str]) -> list[str]:
    def spelt(part: object) -> object:
        if not isinstance(part, Glue):
            return part
        fields = {name: spelt(value) for name, value in part.fields.items()}
        return idioms[part.idiom].format(x=spelt(part.of), **fields)

    return [f"{step.into} = {spelt(step)}" for step in steps]


def returning(lines: list[str], results: str) -> list[str]:
    """The lines, ending in a `return` of the results. It takes the place of a last assignment to them."""
    last = f"{results} = "
    if lines and lines[-1].startswith(last):
        return [*lines[:-1], f"return {lines[-1].removeprefix(last)}"]
    return [*lines, f"return {results}"]


def function(name: str, parameters: str, lines: list[str]) -> str:
    return f"def {name}({parameters}):\n" + indent("\n".join(lines), "    ")


def _function_of_x(name: str, lines: list[str], operands: Sequence[Operand] = ()) -> str:
    return function(name, ", ".join(["x", *(operand.name for operand in operands)]), lines) + "\n"
