"""A quantised case, as it is read and as the reference computes it."""

import numpy as np
import onnx.parser
import onnx.reference
import pytest

from conformance import reference
from conformance.casefile.fills import problem_of
from conformance.casefile.load import load_cases
from conformance.casefile.recorded import recorded_problem
from conformance.casefile.spelling import case_record, dump_cases
from conformance.core.errors import BadInput

AVERAGE = "id: a\nop: avg_pool\nparams: {kernel: 2}\n"
ROW = "input: {values: [[[10, 21, 30, 63]]]}\n"
GRID = "quantized: {dtype: uint8, scale: 1, zero_point: 3}\n"


@pytest.fixture
def read(tmp_path):
    def read(source):
        (tmp_path / "cases.yaml").write_text(source)
        [case] = load_cases([tmp_path / "cases.yaml"])
        return case

    return read


@pytest.mark.parametrize("seed", range(8))
def test_the_reference_gives_what_onnxs_evaluator_gives_for_a_qdq_graph(seed):
    rng, dtype = np.random.default_rng(seed), ("int8", "uint8")[seed % 2]
    # Powers of two keep the evaluator's float32 exact, halves included.
    scale, output_scale = 2.0 ** rng.integers(-6, -2, 2)
    zero, output_zero = map(int, rng.integers(0, 128, 2))
    model = onnx.parser.parse_model(f"""<ir_version: 9, opset_import: ["" : 19]>
    g (float[2,3,6,8] x) => (y)
    <float s = {{{scale}}}, {dtype} z = {{{zero}}}, float t = {{{output_scale}}}, {dtype} u = {{{output_zero}}}> {{
        a = QuantizeLinear(x, s, z) b = DequantizeLinear(a, s, z)
        c = AveragePool <kernel_shape = [2, 2], strides = [2, 2], pads = [1, 1, 1, 1]> (b)
        d = QuantizeLinear(c, t, u) y = DequantizeLinear(d, t, u) }}""")
    x = 4 * rng.standard_normal((2, 3, 6, 8), "float32")
    grids = {"dtype": dtype, "scale": scale, "zero_point": zero}
    grids |= {"output_scale": output_scale, "output_zero_point": output_zero}
    [expected] = onnx.reference.ReferenceEvaluator(model).run(None, {"x": x})
    np.testing.assert_array_equal(reference.quantized(reference.avg_pool, x, grids, kernel=2, padding=1), expected)


def test_a_fill_and_an_infinity_saturate():
    grids = {"dtype": "int8", "scale": 0.5, "zero_point": -100}
    padded = reference.quantized(reference.pad, [np.inf, 1.3], grids, pads=[[1, 0]], value=-3e38)
    assert padded.tolist() == [-14, 113.5, 1.5]


def test_a_chain_hands_on_the_inputs_grid_and_ends_on_the_outputs(read):
    calls = "id: a\ncalls: ['torch.nn.AvgPool1d(2)(x)', 'torch.nn.AvgPool1d(2)(x)']\n"
    case = read(calls + "input: {values: [[[10, 21, 30, 64]]]}\n" + GRID.replace("}", ", output_scale: 0.25}"))
    assert problem_of(case).answer().values.tolist() == [[[31.5]]]  # Of 16 and 47. Without grids it is 31.25.


def test_a_case_keeps_its_grids_in_a_file_and_in_a_record(read):
    case = read(AVERAGE + ROW + GRID)
    assert case_record(read(dump_cases([case]))).digest == case_record(case).digest
    assert case_record(read(AVERAGE + ROW)).digest != case_record(case).digest
    assert recorded_problem(case_record(case))[0].answer().values.tolist() == [[[16, 46]]]


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (AVERAGE + ROW + "quantized: {dtype: uint8}", "needs a dtype and a scale"),
        (AVERAGE + ROW + "quantized: {dtype: uint8, scale: 0}", "scale must be a positive number"),
        (AVERAGE + ROW + "quantized: {dtype: uint8, scale: .nan}", "scale must be a positive number"),
        (AVERAGE + ROW + "quantized: {dtype: int8, scale: 1, output_zero_point: 128}", "from -128 to 127, not 128"),
        (AVERAGE + ROW + "quantized: {dtype: int32, scale: 1}", "int8"),
        (AVERAGE + ROW + GRID + "dy: true", "has no gradient"),
        (AVERAGE + GRID + "input: {shape: [1, 1, 4], dtype: uint8}", "its input must be float32"),
        (AVERAGE + GRID + "input: {shape: [1, 1, 4], fill: specials}", "NaN cannot be quantised"),
        ("id: a\nop: conv\nweights: {shape: [1, 1, 1]}\n" + ROW + GRID, "but not conv"),
    ],
)
def test_what_cannot_be_quantised_is_refused_at_its_line(read, source, words):
    with pytest.raises(BadInput, match=rf"cases.yaml:\d+:\d+: .*{words}"):
        read(source)
