"""The source text that compiles a call such as `tvm.relax.op.nn.pad(x, ...)` and runs it."""

from conformance.adapters import Dialect, Options
from conformance.adapters.call import Arguments, Call, Symbol, X

# LLVM's optimiser takes most of a compile, and a case runs too briefly to win that back.
MODES = ("unoptimized", "optimized")

_IMPORTS = '''\
import tvm
import tvm.relax
import tvm.topi

compiled = {{}}


def run_op(op, *args, **kwargs):
    """Compiles one Relax or TOPI operator, once, and runs it. NumPy arrays among `args` are its inputs."""
    arrays = {{i: arg for i, arg in enumerate(args) if isinstance(arg, np.ndarray)}}
    key = op, repr([(arg.shape, arg.dtype) if i in arrays else arg for i, arg in enumerate(args)]), repr(kwargs)
    device = {device}
    if key not in compiled:
        inputs = {{i: tvm.relax.Var(f"x{{i}}", tvm.relax.TensorType(a.shape, a.dtype.name)) for i, a in arrays.items()}}
        args = [inputs.get(i, arg) for i, arg in enumerate(args)]
        builder = tvm.relax.BlockBuilder()
        with builder.function("main", list(inputs.values())):
            is_topi = op.__module__.startswith("tvm.topi")
            builder.emit_func_output(builder.call_te(op, *args, **kwargs) if is_topi else op(*args, **kwargs))
        target = {target}
        compiled[key] = tvm.relax.VirtualMachine(tvm.compile(builder.get(), target), device)
    return compiled[key]["main"](*(tvm.runtime.tensor(array, device) for array in arrays.values())).numpy()
'''


def dialect(options: Options) -> Dialect:
    if options.device != "cpu":
        device = f"tvm.cuda({int(options.device.partition(':')[2] or 0)})"
        target = "tvm.target.Target.from_device(device)"
    else:
        settings = '"llvm"' if options.mode == "optimized" else '{"kind": "llvm", "opt-level": 0}'
        device, target = "tvm.cpu()", f"tvm.target.Target({settings})"
    return Dialect(_IMPORTS.format(device=device, target=target), statement=_statement)


def _statement(call: Call) -> str:
    keywords = tuple((name, value) for name, value in call.arguments.keywords if value != X)
    return f"run_op({Arguments((Symbol(call.api), *(call.arguments.positional or [X])), keywords)})"
