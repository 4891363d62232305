"""The glue of recipes, as ONNX operators on NumPy arrays."""

# Indices are never negative where they are divided, so truncation is floor division.
_BINARY = {"power": "Pow", "add": "Add", "multiply": "Mul", "divide": "Div", "floor_divide": "Div", "remainder": "Mod"}


def idioms(opset: int) -> dict[str, str]:
    def reduction(op_type: str, axes_are_input_from: int) -> str:
        axes = "np.array([{axis}], 'int64')" if opset >= axes_are_input_from else "axes=[{axis}]"
        return f"run_node({op_type!r}, {{x}}, {axes}, keepdims=0)"

    return {
        "reshape": "run_node('Reshape', {x}, np.array({shape}, 'int64'))",
        "flip": "np.flip({x}, {axes}).copy()",
        "cast": "run_node('Cast', {x}, to=onnx.helper.np_dtype_to_tensor_dtype(np.dtype('{dtype}')))",
        "constant": "np.array({values}, '{dtype}')",
        "scalar": "np.array({value}, '{dtype}')",
        "ones_like": "np.ones_like({x})",
        "scatter": "run_node('ScatterElements', np.zeros({size}, '{dtype}'), {indices}, {x})",
        "take": "run_node('Gather', {x}, {indices}, axis={axis})",
        "max": reduction("ReduceMax", 18),
        "sum": reduction("ReduceSum", 13),
        "argmax": "run_node('ArgMax', {x}, axis={axis}, keepdims=0)",
        "nan_to_zero": "run_node('Where', run_node('IsNaN', {x}), np.zeros_like({x}), {x})",
        "add_bias": "run_node('Add', {x}, run_node('Reshape', b, np.array({shape}, 'int64')))",
        **{name: f"run_node({name.title()!r}, {{x}})" for name in ("abs", "floor", "round")},
        "clip": "run_node('Clip', {x}, np.array({low}, x.dtype), np.array({high}, x.dtype))",
        **{name: f"run_node({op_type!r}, {{x}}, {{y}})" for name, op_type in _BINARY.items()},
    }
