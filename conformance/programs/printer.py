"""The one printer of programs. Its source is both what a worker runs and what a user copies."""

import inspect
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from textwrap import indent
from typing import NamedTuple

from conformance.adapters.call import Arguments, Call, Symbol, literal
from conformance.adapters.framework import NUMPY_IDIOMS, Dialect, Framework
from conformance.adapters.parameters import Parameter
from conformance.core.dy import DY, fitted
from conformance.operators.recipes.pieces import Glue, let
from conformance.programs.program import LAYER, Program, Routine, onto, undone

NO_GRADIENT = "the framework has no gradient for this call"
_PYTHON_IDIOMS = {"source": "{source}", "apply": "{name}({x})"}
_IN_NUMPY = _PYTHON_IDIOMS | NUMPY_IDIOMS | {"reshape": "{x}.reshape({shape})", "flip": "np.flip({x}, {axes}).copy()"}


class Statement(NamedTuple):
    """An assignment of `source` to the names `into`. Without names, the source stands as it is."""

    into: str
    source: str

    def __str__(self) -> str:
        return f"{self.into} = {self.source}" if self.into else self.source


@dataclass(frozen=True)
class Printer:
    framework: Framework
    dialect: Dialect

    def statements(self, program: Program) -> list[Statement]:
        """For its steps alone. `Program.inlined` makes steps of the glue around them."""
        found: list[Statement] = []
        for number, step in enumerate(program.steps):
            if isinstance(step, Glue):
                found += glued([step], idioms_of(self.dialect))
            elif isinstance(step, Routine):
                inner = Program(step.name, step.steps, program.meaning)
                found.append(Statement("", function(step.name, ["x"], self.body(inner)) + "\n"))
            elif program.meaning and self.framework.by_name[step.api].loading:
                found += [
                    *self.building(step, traced=program.wrt != "x"),
                    Statement("x", f"{LAYER}({self._wrapped(step).applied})"),
                ]
            else:
                found.append(Statement("x, indices" if number == program.indexed_step else "x", self.expression(step)))
        return found

    def between_grids(self, program: Program, statements: Sequence[Statement]) -> list[Statement]:
        """The program's statements, with those that quantise its input and its output."""
        if (quantized := program.quantized) is None:
            return list(statements)
        ending = [onto("requantize", quantized.output), onto("dequantize", quantized.output)]
        before, after = (
            glued(steps, idioms_of(self.dialect)) for steps in ([onto("quantize", quantized.input)], ending)
        )
        return [one for one in (*before, *statements, *after) if one != ("x", "x")]

    def lines(self, program: Program) -> list[str]:
        return list(map(str, self.between_grids(program, self.statements(program))))

    def body(self, program: Program) -> list[str]:
        """Its statements, ending in a `return` of its outputs."""
        return returning(self.between_grids(program, self.statements(program)), program.outputs)

    def expression(self, call: Call) -> str:
        """The source that performs a call, or that builds a layer if the call lacks its second brackets."""
        return self.dialect.statement(self._wrapped(call))

    def building(self, call: Call, *, traced: bool = False) -> list[Statement]:
        """Builds the call's layer, and gives it any weights."""
        api, layer = self.framework.by_name[call.api], self.expression(replace(call, applied=None))
        if (loading := api.loading and (api.loading.traced if traced else api.loading)) is None:
            return [Statement(LAYER, layer)]
        built = Statement(LAYER, loading.building.format(layer))
        lines = [*loading.weights.splitlines(), *(loading.bias.splitlines() if api.has_bias(call) else [])]
        return [built, *(Statement("", line) for line in lines)]

    def can_differentiate(self, program: Program) -> bool:
        """A layer hides its weights from a gradient, unless it can be given them in a way that is traced."""
        loadings = (self.framework.by_name[call.api].loading for call in program.calls)
        return bool(self.dialect.gradient) and (program.wrt == "x" or all(one.traced for one in loadings if one))

    def api_imports(self, program: Program) -> list[str]:
        """What the program's calls need beyond the dialect's imports."""
        return sorted({self.framework.by_name[call.api].imports for call in program.calls} - {""})

    def preamble(self, program: Program) -> str:
        """The imports and definitions that come before the program's function."""
        lines = list(filter(None, [*self.api_imports(program), program.preamble.rstrip()]))
        return "\n".join([*lines, "\n\n"]) if lines else ""

    @lru_cache(maxsize=1024)  # noqa: B019 (a printer holds only declarations)
    def one_line(self, program: Program) -> str:
        """For a result: the call, those of a chain, or the statements of a recipe."""
        if program.quantized:
            return f"{self.one_line(program.on_grids(None))}  # {program.quantized}"
        if program.links and not program.between:
            return "; ".join(map(self.one_line, program.links))
        return (
            str(program.calls[0])
            if program.via == "direct" and len(program.steps) == len(program.calls) == 1
            else "; ".join(self.lines(program))
        )

    def ported(self, program: Program, decorator: str = "") -> str:
        """Defines `ported(x)` on the framework's own tensors, transposes included. It needs the dialect's imports."""
        definition = function(
            "ported", _signature(program), _with_any_bias(program, self.body(program.inlined()), self.dialect)
        )
        return self.preamble(program) + "\n".join(filter(None, (decorator, definition))) + "\n"

    @lru_cache(maxsize=1024)  # noqa: B019
    def runnable(self, program: Program, dtype: str) -> str:
        """Defines `run(x)`, from a NumPy array to the values, the indices or None, and the values' own dtype.

        Further inputs follow `x`. bfloat16 comes and goes as float32, which holds it exactly. For a gradient, the
        values are the gradient, and a fourth entry holds all three of the forward pass.
        """
        names = ("forward", "run_forward") if program.gradient else ("operator", "run")
        functions = [self._forward_pass(replace(program, gradient=False), dtype, *names)]
        if program.gradient:
            functions += [self.dialect.gradient, inspect.getsource(fitted), self._backward_pass(program, dtype)]
        return self.preamble(program) + "\n\n\n".join(source.strip() for source in functions) + "\n"

    @lru_cache(maxsize=64)  # noqa: B019
    def conversions(self, dtype: str) -> str:
        """Defines `to_array` and `to_shared_tensor`, between the framework's tensors and NumPy's."""
        tensor = (self.dialect.to_shared_tensor or self.dialect.to_tensor).format(x="x")
        returned = {"to_array": self._as_array("x", dtype), "to_shared_tensor": tensor}
        return "\n\n\n".join(function(name, ["x"], [f"return {value}"]) for name, value in returned.items()) + "\n"

    def _forward_pass(self, program: Program, dtype: str, inner: str, outer: str) -> str:
        """The function `inner` on tensors, and `outer` on NumPy arrays."""
        dialect, (before, after) = self.dialect, numpy_glue(program)
        is_one_graph = (program.links or program.quantized) and dialect.graph
        on_tensors = (
            self._as_graph(program, inner) if is_one_graph else function(inner, program.inputs, self.body(program))
        )
        setup = "setup_64_bit" if needs_64_bits(on_tensors, dtype) else "setup_32_bit"
        lines = [
            *([dialect.idioms[setup]] if setup in dialect.idioms else []),
            *before,
            f"{', '.join(program.outputs)} = {inner}({self._as_tensors(program, dtype)})",
            f"x, dtype = {self._as_array('x', dtype)}, x.dtype",
            *(f"{name} = {dialect.to_numpy.format(x=name)}" for name in program.outputs[1:]),
            *after,
            f"return x, {'indices' if program.has_indices else None}, dtype",
        ]
        return f"{dialect.decorator}\n{on_tensors}\n\n\n{function(outer, program.inputs, lines)}"

    def _as_graph(self, program: Program, name: str) -> str:
        """A function that runs all the steps as one model, with its weights in it, so that they can be fused."""
        assert self.dialect.graph
        idioms, opset = self.dialect.graph.idioms, next((call.opset for call in program.calls if call.opset), None)
        declared = idioms["graph_input"].format(name="x", dtype="array.dtype", shape="array.shape")
        model = idioms["graph_end"].format(outputs=", ".join(program.outputs) + (f", opset={opset}" if opset else ""))
        lines = [
            idioms["graph_start"],
            "array = x",
            f"x = {declared}",
            *Printer(self.framework, self.dialect.graph).lines(program),
            f"return {idioms['graph_run'].format(model=model, inputs='x=array')}",
        ]
        return "\n\n".join([*definitions_for(idioms, lines), function(name, program.inputs, lines)])

    def _backward_pass(self, program: Program, dtype: str) -> str:
        arguments = ", ".join(program.forward.inputs)
        call = f"forward({arguments}){'[0]' if program.has_indices else ''}"
        differentiated = "forward" if call == "forward(x)" else f"lambda {program.wrt}: {call}"
        on_tensors = [f"return gradient({differentiated}, {program.wrt}, dy)"]
        before, after = numpy_glue(program)
        lines = [
            f"output = run_forward({arguments})",
            "dy = fitted(dy, np.shape(output[0]))",
            *before,
            f"x = operator({self._as_tensors(program, dtype)})",
            "if x is None:",
            f"    raise NotImplementedError({NO_GRADIENT!r})",
            f"x, dtype = {self._as_array('x', dtype)}, x.dtype",
            *after,
            "return x, None, dtype, output",
        ]
        return f"{function('operator', program.inputs, on_tensors)}\n\n\n{function('run', program.inputs, lines)}"

    def _as_tensors(self, program: Program, dtype: str) -> str:
        """The framework's tensors for the program's NumPy inputs, which hold bfloat16 as float32."""
        dtypes = {"x": dtype} | {operand.name: operand.dtype or dtype for operand in program.operands}
        tensors = ((as_tensor(self.dialect, program, name), own) for name, own in dtypes.items())
        return ", ".join(self.dialect.to_bfloat16.format(x=one) if own == "bfloat16" else one for one, own in tensors)

    def _as_array(self, tensor: str, dtype: str) -> str:
        widened = self.dialect.to_float32.format(x=tensor) if dtype == "bfloat16" else tensor
        return self.dialect.to_numpy.format(x=widened)

    def _wrapped(self, call: Call) -> Call:
        """With each literal inside whatever the framework needs around it."""
        api = self.framework.by_name[call.api]

        def wrap(kind: Parameter | None, value: object) -> object:
            if kind is None or kind.wrap == "{}" or value is None:
                return value
            return Symbol(kind.wrap.format(literal(value)))

        def arguments(given: Arguments, declared: Mapping[str, Parameter]) -> Arguments:
            kinds = iter(declared.values())
            return Arguments(
                tuple(wrap(next(kinds, None), value) for value in given.positional),
                tuple((name, wrap(declared.get(name), value)) for name, value in given.keywords),
            )

        applied = call.applied and arguments(call.applied, api.applied or {})
        return replace(call, arguments=arguments(call.arguments, api.parameters), applied=applied)


def as_tensor(dialect: Dialect, program: Program, name: str) -> str:
    """The expression that makes one of the program's inputs of the NumPy array with that name."""
    tensor = dialect.to_tensor.format(x=name)
    return dialect.idioms.get(program.memory_format, "{x}").format(x=tensor) if name == "x" else tensor


def _signature(program: Program) -> list[str]:
    """An operand that a call may lack can be left out."""
    return ["x", *(f"{operand.name}=None" if operand.flag else operand.name for operand in program.operands)]


def _with_any_bias(program: Program, body: list[str], dialect: Dialect) -> list[str]:
    """Where none is given, the bias is zero."""
    channels = getattr(program.meaning, "out_channels", 0)
    zeros = dialect.idioms.get("zeros", "np.zeros({size}, {like}.dtype)").format(size=channels, like="w")
    return [
        *(f"{one.name} = {zeros} if {one.name} is None else {one.name}" for one in program.operands if one.flag),
        *body,
    ]


def definitions_for(idioms: Mapping[str, str], lines: Sequence[str]) -> list[str]:
    """Those of a graph's dialect that the lines use."""
    defined = {key.removeprefix("define "): text for key, text in idioms.items() if key.startswith("define ")}
    return [text for name, text in defined.items() if any(f"{name}(" in line for line in lines)]


def idioms_of(dialect: Dialect) -> dict[str, str]:
    grids = {name: getattr(dialect.quantizing, name, "") or "{x}" for name in ("quantize", "requantize", "dequantize")}
    return {**_PYTHON_IDIOMS, **NUMPY_IDIOMS, **grids, **dialect.idioms}


def needs_64_bits(source: str, *dtypes: str) -> bool:
    """Whether this code, on inputs of these dtypes, computes in 64 bits. A framework may have to be told so."""
    return "'float64'" in source or any(dtype.endswith("64") for dtype in dtypes)


def numpy_glue(program: Program) -> tuple[list[str], list[str]]:
    """The lines that a run executes in NumPy: before the program's steps, and after them.

    For a gradient, `dy` goes backwards through the glue after the call, and the gradient through its operand's glue.
    """
    before, after = [*program.arranging, *program.before], program.after_each_output
    if program.gradient:
        forwards, before, after = before, [], []
        for number, glue in enumerate(forwards):
            if glue.into == program.wrt and glue.idiom == "reshape":
                before.append(let(f"shape{number}", f"{glue.into}.shape"))
                after.insert(0, Glue("reshape", {"shape": f"shape{number}"}))
            elif glue.into == program.wrt:
                after.insert(0, replace(undone(glue), into="x", of="x"))
            before.append(glue)
        before += [replace(undone(glue), into=DY.name, of=DY.name) for glue in reversed(program.after)]
    return list(map(str, glued(before, _IN_NUMPY))), list(map(str, glued(after, _IN_NUMPY)))


def glued(steps: Iterable[Glue], idioms: Mapping[str, str]) -> list[Statement]:
    def spelt(part: object) -> object:
        if not isinstance(part, Glue):
            return part
        fields = {name: spelt(value) for name, value in part.fields.items()}
        return idioms[part.idiom].format(x=spelt(part.of), **fields)

    return [Statement(step.into, str(spelt(step))) for step in steps]


def returning(statements: Sequence[Statement], results: Sequence[str]) -> list[str]:
    """Lines that end in a `return` of the results. It takes the place of a last assignment to them."""
    names = ", ".join(results)
    if statements and statements[-1].into == names:
        return [*map(str, statements[:-1]), f"return {statements[-1].source}"]
    return [*map(str, statements), f"return {names}"]


def function(name: str, parameters: Iterable[str], lines: Iterable[str]) -> str:
    return f"def {name}({', '.join(parameters)}):\n{block(lines)}"


def block(lines: Iterable[str]) -> str:
    return indent("\n".join(lines), "    ")
