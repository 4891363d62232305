"""Our own public functions as a framework, so that the CUDA kernels can be a target like any other."""

from pathlib import Path

from conformance.adapters import (
    Api,
    Choice,
    Dialect,
    Flag,
    Framework,
    Input,
    Number,
    Options,
    PerAxis,
    Spelling,
    Widths,
)
from conformance.adapters.parameters import Parameter
from conformance.core.operation import FIRST, LAYOUTS, NUMBERINGS, PAD_MODES, PADDINGS, PARAMETERS

_FORMS = ("spatial", "int", "full")
_PADDING = [Spelling("int"), Spelling("symmetric"), Spelling("pairs"), Spelling("pairs", "all")]
_KINDS: dict[str, Parameter] = {
    "kernel": PerAxis("kernel", forms=_FORMS),  # type: ignore[arg-type]
    "stride": PerAxis("stride", forms=_FORMS, default=None, none_means="kernel"),  # type: ignore[arg-type]
    "dilation": PerAxis("dilation", forms=_FORMS, default=1),  # type: ignore[arg-type]
    "padding": Widths("padding", _PADDING, words={word: word for word in PADDINGS}, default="valid"),
    "ceil_mode": Flag("ceil_mode", default=False),
    "indices": Choice.of("indices", {False: None, **{name: name for name in NUMBERINGS}, True: "plane"}, default=False),
    "count_include_pad": Flag("count_include_pad", default=False),
    "divisor": Number("divisor", default=None, unset=(None,)),
    "p": Number("p", default=2),
    "output_size": PerAxis("output_size"),
    "pads": Widths("pads", [Spelling("pairs", "all")]),
    "mode": Choice.of("mode", {mode: mode for mode in PAD_MODES}, default="constant"),
    "value": Number("value", default=0),
    "layout": Choice.of("layout", LAYOUTS, default=FIRST),
}


def _dialect(options: Options) -> Dialect:
    imports, to_bfloat16 = "import ml_dtypes\nimport conformance.reference", "{x}.astype(ml_dtypes.bfloat16)"
    if options.device == "cpu":
        return Dialect(imports, to_bfloat16=to_bfloat16)
    return Dialect(
        f"import cupy\n{imports}",
        setup=f"cupy.cuda.Device({int(options.device.partition(':')[2] or 0)}).use()",
        to_tensor="cupy.asarray({x})",
        to_numpy="cupy.asnumpy({x})",
        to_bfloat16="cupy.asarray(cupy.asnumpy({x}).astype(ml_dtypes.bfloat16))",
        to_float32="cupy.asarray(cupy.asnumpy({x}).astype('float32'))",
    )


FRAMEWORK = Framework(
    "reference",
    [
        Api(f"conformance.reference.{op}", op, {"x": Input(), **{name: _KINDS[name] for name in (*names, "layout")}})
        for op, names in PARAMETERS.items()
    ],
    _dialect,
    module="conformance",
    install="cupy-cuda13x",
    devices=("cpu", "cuda"),
    driver=Path(__file__).with_name("driver.py"),
)
