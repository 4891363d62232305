"""Each route on its real packages. The right answers follow from the definition; the wrong ones are known faults."""

import subprocess
import sys
from typing import NamedTuple

import pytest
from fakes.harness import records, run


class Call(NamedTuple):
    source: str
    x: list
    right: list
    dy: list | None = None


class Fault(NamedTuple):
    call: Call
    blame: str
    wrong: list | None
    """None for a refusal."""


def row(*cells):
    return [[[list(cells)]]]


def column(*cells):
    return [[[[cell] for cell in cells]]]


F = "torch.nn.functional"
TORCH_MAX = Call(f"{F}.max_pool2d(x, (1, 2), (1, 2), ceil_mode=True)", row(1, 2, 3), [2, 3])
DIVISOR = Call(f"{F}.avg_pool2d(x, 2, divisor_override=2)", [[[[1, 2], [3, 6]]]], [6])
OVERHANG = Call(f"{F}.avg_pool2d(x, (1, 3), (1, 2), (0, 1), True)", row(3, 6, 9, 12), [3, 9, 6])
MAX_GRADIENT = TORCH_MAX._replace(dy=row(5, 7), right=[0, 5, 7])
OVERHANG_GRADIENT = OVERHANG._replace(x=row(1, 2, 3, 4, 5, 6), dy=row(3, 6, 9, 12), right=[1, 3, 2, 5, 3, 9])
TF_MAX = Call("tf.nn.max_pool2d(x, (1, 2), (1, 2), 'SAME')", column(1, 2, 3), [2, 3])
TF_WIDTHS = Call("tf.nn.max_pool2d(x, (1, 2), 1, [[0, 0], [0, 0], [1, 0], [0, 0]])", column(1, 2), [1, 2])
TF_CHANNELS = Call("tf.nn.max_pool2d(x, [1, 1, 1, 2], [1, 1, 1, 2], 'VALID')", row(1, 2, 4, 3), [2, 4])
PADDLE_MAX = Call("paddle.nn.functional.max_pool2d(x, (1, 2), ceil_mode=True)", row(1, 2, 3), [2, 3])
PADDLE_ADAPTIVE = Call("paddle.nn.functional.adaptive_avg_pool2d(x, (1, 3))", row(1, 2, 3, 4, 5), [1.5, 3, 4.5])
MINDSPORE_MAX = Call("mindspore.nn.MaxPool2d((1, 2), (1, 2))(x)", row(1, 2, 3, 4), [2, 4])
MINDSPORE_FUNCTION = Call("mindspore.ops.max_pool2d(x, (1, 2), (1, 2))", row(1, 2, 3, 4), [2, 4])
MINDSPORE_PADDED = Call(
    "mindspore.nn.MaxPool3d((1, 1, 2), 1, pad_mode='pad', padding=(0, 0, 1))(x)", [row(1, 2)], [1, 2, 2]
)
ONNX_MAX = Call("onnx.MaxPool(x, kernel_shape=[2], strides=[2])", [[[1, 2, 3, 4]]], [2, 4])
SAME_LOWER = Call(
    "onnx.MaxPool(x, kernel_shape=[2], strides=[2], auto_pad='SAME_LOWER')", [[[1, 2, 3, 4, 5]]], [1, 3, 5]
)
ONNX_OVERHANG = Call(
    "onnx.AveragePool(x, kernel_shape=[3], strides=[2], pads=[1, 1], ceil_mode=1, count_include_pad=1)",
    [[[3, 6, 9, 12]]],
    [3, 9, 6],
)

# torch:route=onnx+onnxruntime is also the manual's example, which every run of the tests goes through.
QUICK = {
    "torch:route=onnx-legacy+evaluator": (
        TORCH_MAX,
        Fault(DIVISOR, "export", [3]),
        Fault(OVERHANG, "runtime", [3, 9, 4]),
    ),
    "onnx:route=evaluator": (ONNX_MAX, Fault(ONNX_OVERHANG, "runtime", [3, 9, 4])),
    "onnx:route=openvino,opset=19": (ONNX_MAX, Fault(ONNX_OVERHANG, "runtime", [3, 9, 4])),
}
SLOW = {
    "torch:route=onnx+onnxruntime": (TORCH_MAX, Fault(DIVISOR, "export", [3])),
    "torch:route=onnx+openvino": (TORCH_MAX, Fault(OVERHANG, "runtime", [3, 9, 4])),
    "torch:route=onnx-legacy+tvm": (TORCH_MAX, Fault(DIVISOR, "export", [3])),
    "torch:route=compile": (MAX_GRADIENT, Fault(OVERHANG_GRADIENT, "export", [1, 3, 2, 5, 3, 7])),
    "torch:route=tvm": (TORCH_MAX, Fault(DIVISOR, "export", [3])),
    "torch:route=openvino": (TORCH_MAX, Fault(OVERHANG, "export", [3, 9, 4])),
    "tensorflow:route=onnx+onnxruntime": (TF_MAX, Fault(TF_CHANNELS, "export", None)),
    "tensorflow:route=litert": (TF_MAX, Fault(TF_WIDTHS, "export", None)),
    "paddle:route=onnx+onnxruntime": (PADDLE_MAX, Fault(PADDLE_ADAPTIVE, "export", [2, 3, 4])),
    "mindspore:route=onnx+onnxruntime": (
        MINDSPORE_MAX,
        Fault(MINDSPORE_FUNCTION, "export", None),
        Fault(MINDSPORE_PADDED, "export", [2, 2]),
    ),
    "onnx:route=tvm,opset=19": (ONNX_MAX, Fault(SAME_LOWER, "runtime", [2, 4])),
    "onnx:route=onnxruntime": (ONNX_OVERHANG,),
}


def case(number, call):
    dy = f", dy: {{values: {call.dy}}}" if call.dy else ""
    return f'  - {{id: c{number}, call: "{call.source}", input: {{values: {call.x}}}{dy}}}\n'


@pytest.mark.parametrize("route", [*QUICK, *(pytest.param(route, marks=pytest.mark.accept) for route in SLOW)])
def test_a_route_keeps_one_call_and_its_known_faults_are_blamed(tmp_path, route):
    kept, *faults = (QUICK | SLOW)[route]
    calls, home = [kept, *(fault.call for fault in faults)], tmp_path / "home"
    home.mkdir()
    cases = "cases:\n" + "".join(case(number, call) for number, call in enumerate(calls))
    done, results = run(tmp_path, cases, f"-troute={route}", HOME=str(home))
    assert done.returncode == 0, done.stderr

    def seen(number, target):
        result = results[f"c{number}", target]
        return result["verdict"], result.get("blame"), result.get("output", {}).get("values")

    assert [seen(number, "reference")[2] for number in range(len(calls))] == [call.right for call in calls]
    assert seen(0, "route") == ("match", None, kept.right)
    for number, fault in enumerate(faults, 1):
        assert seen(number, "route") == ("differs" if fault.wrong else "rejected", fault.blame, fault.wrong)
    assert {path.name for path in tmp_path.iterdir()} == {"cases.yaml", "home", "out"}
    assert [path for path in home.rglob("*") if path.is_file()] == []
    findings = records(tmp_path / "out", "finding")
    assert len(findings) == len(faults)
    for finding in findings if route in SLOW or route.startswith("onnx:") else ():
        assert_its_script_shows_it(finding["example"], tmp_path)


def assert_its_script_shows_it(example, folder):
    assert "conformance" not in example["script"]
    (folder / "script.py").write_text(example["script"])
    done = subprocess.run([sys.executable, "script.py"], cwd=folder, capture_output=True, text=True)
    if "actual" not in example:
        assert done.returncode != 0 and "expected:" in done.stdout
        return
    assert done.returncode == 0, done.stderr
    numbers = done.stdout.strip().splitlines()[-1].partition(") ")[2].replace("[", "").replace("]", "").split(",")
    assert list(map(float, filter(str.strip, numbers))) == pytest.approx(example["actual"]["values"])
