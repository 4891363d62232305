"""The glue of recipes, as Relax operators on NumPy arrays."""

IDIOMS = {
    "reshape": "run_op(tvm.relax.op.reshape, {x}, {shape})",
    "flip": "np.flip({x}, {axes}).copy()",
    "cast": "run_op(tvm.relax.op.astype, {x}, '{dtype}')",
    "constant": "np.array({values}, '{dtype}')",
    "scalar": "np.array({value}, '{dtype}')",
    "ones_like": "np.ones_like({x})",
    "scatter": "run_op(tvm.relax.op.scatter_elements, np.zeros({size}, '{dtype}'), {indices}, {x})",
    "take": "run_op(tvm.relax.op.take, {x}, {indices}, axis={axis}, mode='clip')",
    "nan_to_zero": "run_op(tvm.relax.op.where, run_op(tvm.relax.op.isnan, {x}), np.zeros_like({x}), {x})",
    "add_bias": "run_op(tvm.relax.op.add, {x}, run_op(tvm.relax.op.reshape, b, {shape}))",
    **{name: f"run_op(tvm.relax.op.{name}, {{x}})" for name in ("abs", "floor", "round")},
    "clip": "run_op(tvm.relax.op.clip, {x}, {low}, {high})",
    "remainder": "run_op(tvm.relax.op.floor_mod, {x}, {y})",
    **{name: f"run_op(tvm.relax.op.{name}, {{x}}, axis={{axis}})" for name in ("max", "sum", "argmax")},
    **{
        name: f"run_op(tvm.relax.op.{name}, {{x}}, {{y}})"
        for name in ("power", "add", "multiply", "divide", "floor_divide")
    },
}
