"""Our own public functions as a framework, so that the CUDA kernels can be a target like any other."""

from pathlib import Path

from conformance.adapters import (
    Api,
    Bias,
    Choice,
    Dialect,
    Flag,
    Framework,
    Indices,
    Input,
    Number,
    Options,
    Parameter,
    PerAxis,
    Spelling,
    Weights,
    Widths,
)
from conformance.frameworks.convolving import GROUPS, steps
from conformance.frameworks.resizing import ASPECTS, COORDINATES, ROUNDINGS, Extent, words
from conformance.frameworks.spellings import FIRST, FORMAT_LAYOUTS, LAST, NUMPY_MODES

_KERNEL = PerAxis("kernel", forms=("spatial", "int", "full"))
_SPATIAL_PADDING = [Spelling("int"), Spelling("symmetric"), Spelling("pairs")]
_PADDING = [*_SPATIAL_PADDING, Spelling("pairs", "all")]
_WORDS = ("valid", "same", "same_lower")
_WINDOW = {
    "kernel": _KERNEL,
    "stride": PerAxis("stride", forms=_KERNEL.forms, default=None, none_means="kernel"),
    "dilation": PerAxis("dilation", forms=_KERNEL.forms, default=1),
    "padding": Widths("padding", _PADDING, words={word: word for word in _WORDS}, default="valid"),
    "ceil_mode": Flag("ceil_mode", default=False),
}
_NUMBERINGS = {name: name for name in ("plane", "image", "tensor", "tensor_transposed")}
_INDICES = Choice.of("indices", {False: None, **_NUMBERINGS, True: "plane"}, default=False)
_LAYOUT = Choice.of("layout", {FIRST: FIRST, LAST: LAST, **FORMAT_LAYOUTS}, default=FIRST)


def _function(op: str, **parameters: Parameter) -> Api:
    return Api(f"conformance.reference.{op}", op, {"x": Input(), **parameters, "layout": _LAYOUT})


_APIS = [
    _function("max_pool", **_WINDOW, indices=_INDICES),
    _function(
        "avg_pool",
        **_WINDOW,
        count_include_pad=Flag("count_include_pad", default=False),
        divisor=Number("divisor", default=None, unset=(None,)),
    ),
    _function("lp_pool", **_WINDOW, p=Number("p", default=2)),
    _function("adaptive_max_pool", output_size=PerAxis("output_size"), indices=_INDICES),
    _function("adaptive_avg_pool", output_size=PerAxis("output_size")),
    _function(
        "pad",
        pads=Widths("pads", [Spelling("pairs", "all")]),
        mode=Choice.of("mode", NUMPY_MODES, default="constant"),
        value=Number("value", default=0),
    ),
    _function(
        "conv",
        w=Weights("OIK"),
        bias=Bias(keyword_only=True),
        **steps("stride", "dilation"),
        padding=Widths(
            "padding", _SPATIAL_PADDING, words={word: word for word in (*_WORDS, "causal")}, default="valid"
        ),
        padding_mode=Choice.of("padding_mode", NUMPY_MODES, default="constant"),
        groups=GROUPS,
    ),
    _function(
        "conv_transpose",
        w=Weights("IOK"),
        bias=Bias(keyword_only=True),
        **steps("stride", "dilation"),
        padding=Widths("padding", _SPATIAL_PADDING, words={word: word for word in _WORDS}, default="valid"),
        **steps("output_padding"),
        groups=GROUPS,
    ),
    _function(
        "max_unpool",
        indices=Indices(),
        output_size=PerAxis("output_size"),
        numbering=Choice.of("numbering", _NUMBERINGS, default="plane"),
    ),
    _function(
        "resize",
        size=Extent("size", default=None),
        scale=Extent("scale", default=None, keyword_only=True),
        mode=words("mode", "nearest", "linear", "cubic"),
        coordinates=words("coordinates", *COORDINATES),
        rounding=words("rounding", *ROUNDINGS),
        cubic_a=Number("cubic_a", default=-0.75),
        exclude_outside=Flag("exclude_outside", default=False),
        antialias=Flag("antialias", default=False),
        aspect=words("aspect", *ASPECTS),
    ),
]
_GRADIENT = """
def gradient(function, x, dy):
    return conformance.reference.vjp(function, x, dy=dy)
"""


def _dialect(options: Options) -> Dialect:
    imports, to_bfloat16 = "import ml_dtypes\nimport conformance.reference", "{x}.astype(ml_dtypes.bfloat16)"
    if options.device == "cpu":
        return Dialect(imports, to_bfloat16=to_bfloat16, gradient=_GRADIENT)
    return Dialect(
        f"import cupy\n{imports}",
        setup=f"cupy.cuda.Device({int(options.device.partition(':')[2] or 0)}).use()",
        to_tensor="cupy.asarray({x})",
        to_numpy="cupy.asnumpy({x})",
        to_bfloat16="cupy.asarray(cupy.asnumpy({x}).astype(ml_dtypes.bfloat16))",
        to_float32="cupy.asarray(cupy.asnumpy({x}).astype('float32'))",
        gradient=_GRADIENT,
    )


FRAMEWORK = Framework(
    "reference",
    _APIS,
    _dialect,
    module="conformance",
    requires={"cupy": "'cupy-cuda13x[ctk]>=14'  # With a driver for CUDA 12: cupy-cuda12x"},
    devices=("cpu", "cuda"),
    driver=Path(__file__).with_name("driver.py"),
)
