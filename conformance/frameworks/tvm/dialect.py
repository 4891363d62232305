"""The source text that compiles a call such as `tvm.relax.op.nn.pad(x, ...)` and runs it."""

from textwrap import indent

from conformance.adapters import Arguments, Call, Dialect, Options, Symbol
from conformance.frameworks.spellings import operands_by_position
from conformance.frameworks.tvm.idioms import IDIOMS

# LLVM's optimiser and the kernel's checks of its own arguments are two thirds of a compile, and a case runs too briefly
# to win that back. `optimized` compiles with TVM's defaults.
MODES = ("unoptimized", "optimized")

_IMPORTS = '''\
import tvm
import tvm.relax
import tvm.topi
import tvm_ffi

compiled, machines = {{}}, {{}}


def run_op(op, *args, **kwargs):
    """Compiles one Relax or TOPI operator and runs it. The arrays and tensors among `args` are its inputs."""
    arrays = {{i: arg for i, arg in enumerate(args) if isinstance(arg, (np.ndarray, tvm.runtime.Tensor))}}
    device = {device}
    call = op, repr([(arg.shape, str(arg.dtype)) if i in arrays else arg for i, arg in enumerate(args)]), repr(kwargs)
    if call not in machines:
        machines[call] = compile_op(op, args, kwargs, arrays, device)
    tensors = [tvm.runtime.tensor(a, device) if isinstance(a, np.ndarray) else a for a in arrays.values()]
    return machines[call]["main"](*tensors).numpy()


def compile_op(op, args, kwargs, arrays, device):
    inputs = {{i: tvm.relax.Var(f"x{{i}}", tvm.relax.TensorType(a.shape, str(a.dtype))) for i, a in arrays.items()}}
    args = [inputs.get(i, arg) for i, arg in enumerate(args)]
    builder = tvm.relax.BlockBuilder()
    with builder.function("main", list(inputs.values())):
        is_topi = op.__module__.startswith("tvm.topi")
        builder.emit_func_output(builder.call_te(op, *args, **kwargs) if is_topi else op(*args, **kwargs))
    module = tvm.relax.transform.LegalizeOps()(builder.get())
    # Calls that lower to the same kernel with the same types share one compile.
    parts = [f.ty if isinstance(f, tvm.relax.Function) else f for f in module.functions.values()]
    key = frozenset(map(tvm_ffi.StructuralKey, parts))
    if key not in compiled:
        {compile}
        compiled[key] = tvm.relax.VirtualMachine(executable, device)
    return compiled[key]
'''
_GRADIENT = '''
def gradient(function, x, dy):
    """Traces the function into one Relax module, whose loss is the sum of y * dy, and differentiates that."""
    from unittest import mock

    builder, relax = tvm.relax.BlockBuilder(), tvm.relax
    inputs = [relax.Var(name, relax.TensorType(a.shape, str(a.dtype))) for name, a in (("x", x), ("dy", dy))]

    def emit(op, *args, **kwargs):
        is_tensor = [isinstance(arg, (np.ndarray, tvm.runtime.Tensor)) for arg in args]
        args = [relax.const(arg) if tensor else arg for arg, tensor in zip(args, is_tensor)]
        call = None if op.__module__.startswith("tvm.topi") else op(*args, **kwargs)
        if call is None or call.op.get_attr("FPrimalGradient") is None:
            raise NotImplementedError
        return builder.emit(call)

    lacking = False
    with builder.function("main", inputs):
        with builder.dataflow(), mock.patch.dict(globals(), run_op=emit):
            try:
                y = function(inputs[0])
            except NotImplementedError:
                lacking, y = True, inputs[1]
            loss = builder.emit_output(relax.op.sum(relax.op.multiply(y, inputs[1])))
        builder.emit_func_output(loss)
    if lacking:
        return None
    module, device = relax.transform.Gradient("main", [inputs[0]])(builder.get()), {device}
    del module["main"]
    {compile}
    tensors = [tvm.runtime.tensor(a, device) if isinstance(a, np.ndarray) else a for a in (x, dy)]
    return relax.VirtualMachine(executable, device)["main_adjoint"](*tensors)[1][0].numpy()
'''
_UNOPTIMIZED = """\
with tvm.transform.PassContext(config={"tirx.disable_assert": True}):
    executable = tvm.compile(module, tvm.target.Target({"kind": "llvm", "opt-level": 0}))"""


def dialect(options: Options) -> Dialect:
    device, compiling = "tvm.cpu()", _UNOPTIMIZED
    if options.device != "cpu":
        device = f"tvm.cuda({int(options.device.partition(':')[2] or 0)})"
        compiling = "executable = tvm.compile(module, tvm.target.Target.from_device(device))"
    elif options.mode == "optimized":
        compiling = 'executable = tvm.compile(module, "llvm")'
    return Dialect(
        _IMPORTS.format(device=device, compile=indent(compiling, " " * 8).lstrip()),
        to_shared_tensor="tvm.runtime.from_dlpack({x})",
        statement=_statement,
        gradient=_GRADIENT.format(device=device, compile=indent(compiling, " " * 4).lstrip()),
        idioms=IDIOMS,
    )


def _statement(call: Call) -> str:
    positional, keywords = operands_by_position(call)
    return f"run_op({Arguments((Symbol(call.api), *positional), tuple(keywords.items()))})"
