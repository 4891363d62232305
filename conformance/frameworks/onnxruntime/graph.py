"""The source text with which a port builds one ONNX model from all its steps."""

from collections.abc import Mapping

_GRAPH = '''\
class Graph:
    """Collects ONNX nodes. A NumPy array among a node's inputs is stored in the model, and None leaves one out."""

    def __init__(self):
        self.proto = onnx.helper.make_graph([], "ported", [], [])

    def input(self, name, dtype, shape):
        kind = onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self.proto.input.append(onnx.helper.make_tensor_value_info(name, kind, shape))
        return Value(self, name)

    def node(self, op_type, *inputs, outputs=1, **attributes):
        results = [Value(self, f"{{op_type}}_{{len(self.proto.node)}}_{{i}}") for i in range(outputs)]
        names = [self.name_of(one) for one in inputs]
        self.proto.node.append(onnx.helper.make_node(op_type, names, [one.name for one in results], **attributes))
        return results[0] if outputs == 1 else results

    def name_of(self, value):
        if value is None or isinstance(value, Value):
            return value.name if value else ""
        self.proto.initializer.append(onnx.numpy_helper.from_array(value, f"constant_{{len(self.proto.initializer)}}"))
        return self.proto.initializer[-1].name

    def model(self, *outputs, opset={opset}):
        opsets = [onnx.helper.make_opsetid("", opset)]
        ir_version = max(onnx.helper.find_min_ir_version_for(opsets), 4)
        model = onnx.helper.make_model(self.proto, opset_imports=opsets, ir_version=ir_version)
        inferred = onnx.shape_inference.infer_shapes(model).graph
        types = {{one.name: one for one in (*inferred.input, *inferred.value_info)}}
        model.graph.output.extend(types[one.name] for one in outputs)
        return model


class Value:
    """A tensor in a graph, with the dtype and shape that ONNX infers for it."""

    def __init__(self, graph, name):
        self.graph, self.name = graph, name

    @property
    def dtype(self):
        return onnx.helper.tensor_dtype_to_np_dtype(self.graph.model(self).graph.output[0].type.tensor_type.elem_type)

    @property
    def shape(self):
        return tuple(axis.dim_value for axis in self.graph.model(self).graph.output[0].type.tensor_type.shape.dim)
'''
_INDEXED = '''\
def indexed(x, entries):
    """x[entries], as nodes."""
    for axis, entry in reversed(list(enumerate(entry for entry in entries if entry is not None))):
        if isinstance(entry, int):
            x = x.graph.node("Gather", x, np.array(entry, "int64"), axis=axis)
        elif entry != slice(None):
            bounds = entry.start or 0, entry.stop or 2**62, axis, entry.step or 1
            x = x.graph.node("Slice", x, *(np.array([bound], "int64") for bound in bounds))
    kept = [entry for entry in entries if not isinstance(entry, int)]
    new = [axis for axis, entry in enumerate(kept) if entry is None]
    return x.graph.node("Unsqueeze", x, {new_axes}) if new else x
'''
_RUN = """\
def run_model(model, **inputs):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
{settings}    session = onnxruntime.InferenceSession(model.SerializeToString(), options, [{provider}])
    outputs = session.run(None, inputs)
    return outputs[0] if len(outputs) == 1 else tuple(outputs)
"""


def graph_idioms(eager: Mapping[str, str], opset: int, settings: str, provider: str) -> dict[str, str]:
    """The idioms for building a graph: those of `eager`, with nodes in place of the ones that use NumPy."""
    backwards = "*(np.array([bound] * len({axes}), 'int64') for bound in (-1, -2**62)), np.array({axes}, 'int64')"
    return {name: text.replace("run_node(", "graph.node(") for name, text in eager.items()} | {
        "transpose": "graph.node('Transpose', {x}, perm={axes})",
        "index": "indexed({x}, np.index_exp[{index}])",
        "flip": f"graph.node('Slice', {{x}}, {backwards}, np.array([-1] * len({{axes}}), 'int64'))",
        "ones_like": "graph.node('Expand', np.ones(1, {x}.dtype), graph.node('Shape', {x}))",
        "nan_to_zero": "graph.node('Where', graph.node('IsNaN', {x}), np.zeros(1, {x}.dtype), {x})",
        "graph_start": "graph = Graph()",
        "graph_input": "graph.input('{name}', {dtype}, {shape})",
        "graph_end": "graph.model({outputs})",
        "graph_run": "run_model({model}, {inputs})",
        "define Graph": _GRAPH.format(opset=opset),
        "define indexed": _INDEXED.format(new_axes='np.array(new, "int64")' if opset >= 13 else "axes=new"),
        "define run_model": _RUN.format(settings=settings, provider=provider),
    }
