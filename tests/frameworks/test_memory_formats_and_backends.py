"""The modes that put other kernels under the same calls."""

import pytest
from fakes.harness import records, run

from conformance.workers.starting import session_for
from conformance.workers.targets import parse_target

CASES = """
defaults: {input: {shape: [2, 3, 5, 6]}}
cases:
  - {id: max, op: max_pool, params: {kernel: 2}}
  - {id: pad, op: pad, params: {pads: [[0, 0], [0, 0], [1, 2], [2, 0]]}}
  - {id: conv, op: conv, weights: {shape: [4, 3, 2, 2]}, params: {stride: 2}}
  - {id: backward, op: avg_pool, params: {kernel: 2, stride: 1}, dy: true}
"""


def test_channels_last_hands_pytorch_tensors_in_that_memory_format():
    with session_for(parse_target("torch:mode=channels_last")) as session:
        main = "def main(shapes): return [to_shared_tensor(np.ones(shape, 'float32')).stride() for shape in shapes]"
        shapes = [(2, 3, 4), (2, 3, 4, 5), (2, 3, 4, 5, 6)]
        strides = session.evaluate(f"{session.printer.conversions('float32')}\n{main}", shapes=shapes)
    assert list(map(tuple, strides)) == [(12, 4, 1), (60, 1, 15, 3), (360, 1, 90, 18, 3)]


@pytest.mark.parametrize(
    ("target", "version"),
    [
        ("torch:mode=channels_last", "2."),
        ("tensorflow:mode=keras-torch", " on torch "),
        pytest.param("tensorflow:mode=keras-jax", " on jax ", marks=pytest.mark.accept),
    ],
)
def test_ordinary_calls_and_their_gradients_match(tmp_path, target, version):
    done, results = run(tmp_path, CASES, f"-tmode={target}", "--strict")
    assert done.returncode == 0, done.stdout + done.stderr
    assert {result["verdict"] for result in results.values()} == {"match"}
    assert {case for case, name in results if name == "mode"} == {"max", "pad", "conv", "backward"}
    assert version in records(tmp_path / "out", "target")[-1]["version"]


def test_keras_on_jax_is_given_64_bit_inputs_in_64_bits(tmp_path):
    cases = """
    cases:
      - {id: max, call: "tf.keras.ops.max_pool(x, 2, 2)", input: {shape: [1, 4, 4, 1], dtype: float64}}
      - {id: pad, call: "tf.keras.ops.pad(x, [[0, 0], [1, 1]])", input: {shape: [1, 4], dtype: int64}}
    """
    _, results = run(tmp_path, cases, "-tmode=tensorflow:mode=keras-jax")
    assert [results[case, "mode"]["verdict"] for case in ("max", "pad")] == ["match", "match"]
