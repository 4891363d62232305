"""ONNX's calls on a runtime other than ONNX Runtime."""

from dataclasses import replace
from pathlib import Path

from conformance.adapters import Dialect, Framework, Options, Runtime
from conformance.frameworks.onnxruntime.dialect import BUILDING, PORTABLE_OPSET, dialect

_RUNNING = """\
    if x.dtype.name == "bfloat16":  # Few runtimes can be handed it, so the model casts it from float32 and back.
        node, wide = model.graph.node.pop(), onnx.TensorProto.FLOAT
        node.input[0], node.output[0], model.graph.input[0].type.tensor_type.elem_type = "x16", "y16", wide
        narrow = onnx.helper.make_node("Cast", ["x"], ["x16"], to=onnx.TensorProto.BFLOAT16)
        model.graph.node.extend([narrow, node, onnx.helper.make_node("Cast", ["y16"], ["y0"], to=wide)])
        y, *rest = load(onnx.shape_inference.infer_shapes(model).SerializeToString())(x.astype("float32"))
        arrays = [y.astype(x.dtype), *rest]
    else:
        arrays = load(onnx.shape_inference.infer_shapes(model).SerializeToString())(x)
    return arrays[0] if outputs == 1 else tuple(arrays)
"""
_RUNNING_A_GRAPH = """\
def run_model(model, **inputs):
    model = onnx.load_from_string(model.SerializeToString())
    for declared in model.graph.input:  # Some runtimes compile for one shape.
        for axis, size in zip(declared.type.tensor_type.shape.dim, inputs[declared.name].shape):
            axis.dim_value = size
    outputs = load(onnx.shape_inference.infer_shapes(model).SerializeToString())(*inputs.values())
    return outputs[0] if len(outputs) == 1 else tuple(outputs)
"""


def on_runtime(framework: Framework, runtime: Runtime, source: str) -> Framework:
    """`source` defines the runtime's `load`."""

    def with_runtime(options: Options) -> Dialect:
        building = BUILDING.format(opset=options.opset or PORTABLE_OPSET)
        own = dialect(options)
        assert own.graph
        idioms = {**own.graph.idioms, "define run_model": _RUNNING_A_GRAPH}
        return replace(
            own,
            graph=replace(own.graph, imports=f"import onnx\n{source}", idioms=idioms),
            imports=f"import onnx\n{source}\n\n{building}{_RUNNING}",
            environment=runtime.environment,
            warm_up=runtime.warm_up,
            declaring="",
        )

    return replace(
        framework,
        dialect=with_runtime,
        module=next(iter(runtime.packages), "onnx"),
        title=f"ONNX on {runtime.title}",
        install=" ".join(runtime.packages.values()),
        requires=runtime.packages,
        modes=("default",),
        driver=Path(__file__).with_name("elsewhere_driver.py"),
    )
