"""`conformance.verify`, on kernels that are right and on kernels with one mistake each."""

import ctypes
import os
import signal
import subprocess
import sys
import textwrap
import threading
import time

import numpy as np
import psutil
import pytest
from api import kernels
from fakes.harness import ROOT

import conformance
from conformance import reference
from conformance.casefile.fills import problem_of
from conformance.operators import CONVENTIONS, OPERATORS
from conformance.verifying.cases import cases_for
from conformance.verifying.declaration import declare, neutral_api
from conformance.verifying.scope import Scope

AT_THE_START = ("negative_index_wraps", "window_moved_inside")
SLIPS = [
    (op, maker, slip)
    for op, maker, slips in [
        ("max_pool", kernels.max_pool, ("ceil_overhang_is_zero", "max_starts_at_zero", "max_starts_at_flt_min")),
        ("max_pool", kernels.max_pool, AT_THE_START),
        ("max_pool", kernels.argmax_pool, ("last_tied_index", "index_in_window", "index_in_padded_input")),
        ("avg_pool", kernels.avg_pool, ("average_divides_by_kernel", "padding_repeats_edge", *AT_THE_START)),
        ("adaptive_avg_pool", kernels.adaptive_avg_pool, ("adaptive_ends_round_down", "adaptive_fixed_stride")),
        ("adaptive_avg_pool", kernels.adaptive_avg_pool, ("adaptive_drops_remainder",)),
        ("conv", kernels.conv, ("kernel_mirrored",)),
    ]
    for slip in slips
]
ALWAYS_RUN = ("average_divides_by_kernel", "kernel_mirrored")


def planned(function, op, rank=4, count=60):
    scope = Scope(op, rank, ("float32",), frozenset())
    return cases_for(declare(function, neutral_api(op), scope, is_neutral=True), scope, count, seed=0)


def script(source, **options):
    return subprocess.run([sys.executable, "-c", textwrap.dedent(source)], capture_output=True, text=True, **options)


def test_every_slip_has_a_kernel_that_makes_it():
    assert {slip for _, _, slip in SLIPS} == {name for name, known in CONVENTIONS.items() if known.is_slip}


@pytest.mark.parametrize(("op", "maker", "slip"), SLIPS)
def test_a_slip_predicts_the_kernel_that_makes_it(op, maker, slip):
    shown = 0
    for case, program in planned(maker(slip), op):
        problem, arguments = problem_of(case), dict(program.calls[0].arguments.keywords)
        try:
            actual = maker(slip)(*problem.operands.values(), **arguments)
        except NotImplementedError:
            continue
        actual = actual[1] if arguments.get("indices") else actual
        predicted, right = (one.answer()[bool(arguments.get("indices"))] for one in (problem.under([slip]), problem))
        np.testing.assert_allclose(actual, predicted, rtol=1e-5, atol=1e-3 if op == "conv" else 1e-6)
        shown += not np.allclose(actual, right, atol=1e-3)
    assert shown


@pytest.mark.parametrize(
    ("op", "maker", "slip"),
    [pytest.param(*one, marks=() if one[2] in ALWAYS_RUN else pytest.mark.accept) for one in SLIPS],
)
def test_a_kernel_passes_without_its_slip_and_with_it_gets_just_that_name(op, maker, slip):
    conformance.verify(maker(), op=op, cases=40).assert_ok()
    report = conformance.verify(maker(slip), op=op)
    assert (report.ok, bool(report), report.causes) == (False, False, {slip})
    (finding,) = report.findings
    assert np.prod(finding.example.input.shape) <= 8
    *operands, call = finding.example.script.splitlines()
    scope = {"np": np, maker().__name__: maker(slip)}
    exec("\n".join(operands), scope)
    again = eval(call, scope)
    assert (again[0] if isinstance(again, tuple) else again).ravel().tolist() == pytest.approx(
        finding.example.actual.values
    )


def test_the_example_shows_its_mistake_with_a_picture_and_then_passes():
    done = subprocess.run([sys.executable, ROOT / "examples/own_kernel.py"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "(ceil_overhang_is_zero)" in done.stdout
    assert "[-1][ ~]" in done.stdout
    assert "my_pool passes" in done.stdout


def test_two_mistakes_are_two_findings_and_assert_ok_shows_both():
    report = conformance.verify(kernels.max_pool("zeros_all_round"), op="max_pool", spatial=1, cases=60)
    assert report.causes == {"max_pads_with_zero", "ceil_overhang_is_zero"}
    assert sorted(finding.causes for finding in report.findings) == [["ceil_overhang_is_zero"], ["max_pads_with_zero"]]
    with pytest.raises(AssertionError, match=r"(?s)my_pool\(x, kernel=\(.*expected.*actual.*2\. In"):
        report.assert_ok()
    assert len(repr(report)) < 120
    assert "&lt;-1&gt;" in report._repr_html_()


def test_a_function_gets_just_what_it_names_in_the_promised_form_on_ordinary_cases():
    cases = planned(lambda x, kernel, padding, dilation=1, **more: None, "max_pool", count=200)
    for case, program in cases:
        arguments, problem = dict(program.calls[0].arguments.keywords), problem_of(case)
        assert list(arguments) == ["kernel", "dilation", "padding"]
        assert all(type(value) is tuple and len(value) == 2 for value in arguments.values())
        assert all(type(pair) is tuple and len(pair) == 2 for pair in arguments["padding"])
        assert problem.x.dtype == "float32" and np.isfinite(problem.x).all()
        # With the stride at its default, and no window without an input cell.
        expected = reference.max_pool(problem.x, **arguments)
        assert expected.size and np.isfinite(expected).all()
        np.testing.assert_array_equal(expected, problem.answer().values)
    assert {case.id.partition("-")[0] for case, _ in cases} > {"sample", "random"}


@pytest.mark.parametrize("op", OPERATORS)
def test_the_reference_passes_on_every_kind_of_case(op):
    kinds = ["empty", "negative_widths", "non_finite", "invalid"]
    report = conformance.verify(getattr(reference, op), op=op, spatial=1, cases=20, include=kinds)
    report.assert_ok()
    assert not report.causes


def test_unusual_cases_come_when_they_are_asked_for():
    def skips_nan(x, kernel):
        return reference.max_pool(x, kernel=kernel, conventions=["nan_ignored"])

    assert conformance.verify(skips_nan, op="max_pool", spatial=1, cases=20).ok
    assert conformance.verify(skips_nan, op="max_pool", spatial=1, cases=20, include="non_finite").causes == {
        "nan_ignored"
    }


@pytest.mark.parametrize(
    ("mistake", "cause", "words"),
    [
        (lambda x, y: ctypes.string_at(0), "crash", "SIGSEGV"),
        (lambda x, y: time.sleep(60), "timeout", "no answer in 0.5 s"),
        (lambda x, y: sys.exit(3), "rejected", r"sys.exit\(3\)"),
        (lambda x, y: y[99], "rejected", r"IndexError.*test_verify.py:\d+"),
        (lambda x, y: None, "rejected", "returned None"),
        (lambda x, y: (y, y), "rejected", "the output alone"),
        (lambda x, y: y.astype("float64"), "other_dtype", "float64"),
        (lambda x, y: (x.fill(0), y)[1], "modifies_input", "overwrites its input"),
    ],
)
def test_a_kernel_that_misbehaves_is_reported_and_the_caller_lives(mistake, cause, words):
    def pool(x, kernel):
        y = reference.max_pool(x, kernel=kernel)
        return mistake(x, y) if kernel[0] > 1 else y

    children = set(psutil.Process().children())
    report = conformance.verify(pool, op="max_pool", spatial=1, cases=0, timeout=0.5 if cause == "timeout" else 20)
    assert report.causes == {cause}
    with pytest.raises(AssertionError, match=f"(?is){words}"):
        report.assert_ok()
    assert set(psutil.Process().children()) <= children


def test_skipping_every_case_is_no_pass():
    def pool(x, kernel):
        raise NotImplementedError("some other day")

    report = conformance.verify(pool, op="max_pool", cases=0)
    assert (report.ok, report.causes) == (False, set())
    with pytest.raises(AssertionError, match=r"(?s)nothing was compared.*some other day"):
        report.assert_ok()


def test_a_c_kernel_behind_ctypes_is_seen_to_read_past_its_input(tmp_path):
    (tmp_path / "k.cc").write_text(
        'extern "C" void pool(float *x, float *y, int rows, int n, int m, int k) {'
        " for (int r = 0; r < rows; r++) for (int i = 0; i < m; i++) { float best = x[r * n + i * k];"
        " for (int j = 1; j < k; j++) if (x[r * n + i * k + j] > best) best = x[r * n + i * k + j];"
        " y[r * m + i] = best; } }"
    )
    subprocess.run(["g++", "-shared", "-fPIC", "-o", tmp_path / "k.so", tmp_path / "k.cc"], check=True)
    library = ctypes.CDLL(tmp_path / "k.so")

    def pool(x, kernel, ceil_mode):
        (k,), n = kernel, x.shape[-1]
        y = np.empty((*x.shape[:2], -(-n // k) if ceil_mode else n // k), "float32")
        library.pool(*(ctypes.c_void_p(a.ctypes.data) for a in (x, y)), x.size // n, n, y.shape[-1], k)
        return y

    assert "reads_outside_input" in conformance.verify(pool, op="max_pool", spatial=1, cases=0).causes


@pytest.mark.accept
def test_a_wrapper_of_pytorch_passes_like_its_api_after_the_caller_has_used_threads():
    done = script("""
        import torch, conformance
        torch.set_num_threads(2)
        busy = lambda: torch.nn.functional.max_pool2d(torch.ones(8, 8, 64, 64), 2).sum()
        busy()

        def pool(input, kernel_size, stride=None, padding=0, *, ceil_mode):
            busy()
            return torch.nn.functional.max_pool2d(torch.from_numpy(input), kernel_size, stride, padding, 1, ceil_mode)

        report = conformance.verify(pool, like="torch.nn.functional.max_pool2d", cases=40)
        report.assert_ok()
        print(report)
    """)
    assert done.returncode == 0, done.stderr
    assert "max_pool2d gives no answer either" in done.stdout
    assert "does not name them: dilation, return_indices" in done.stdout


def test_a_closure_in_a_cell_reaches_a_new_process():
    cell = {"__name__": "__main__", "reference": reference}
    exec("def make(scale):\n    return lambda x, kernel: reference.avg_pool(x, kernel=kernel) * scale", cell)
    assert conformance.verify(cell["make"](1), op="avg_pool", spatial=1, cases=0, start="spawn").ok


@pytest.mark.parametrize("held", [threading.Lock(), ctypes.CDLL(None)], ids=["no pickling", "no unpickling"])
def test_a_closure_that_cannot_reach_a_new_process_is_told_to_fork(held):
    with pytest.raises(conformance.BadInput, match='start="fork"'):
        conformance.verify(lambda x, kernel: held, op="avg_pool", cases=0, start="spawn")


@pytest.mark.accept
def test_a_kernel_in_jax_passes_after_the_caller_has_started_jax():
    done = script("""
        import jax, conformance
        floor = jax.numpy.array(-float("inf"))

        def pool(x, kernel):
            return jax.lax.reduce_window(x, floor, jax.lax.max, (1, 1, *kernel), (1, 1, *kernel), "VALID")

        conformance.verify(pool, op="max_pool", cases=10).assert_ok()
    """)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL])
def test_a_hanging_kernel_does_not_outlive_its_caller(tmp_path, sent):
    source = """
        import os, time, conformance
        def pool(x, kernel):
            with open("started", "w") as file:
                print(os.getpid(), file=file)
            os.rename("started", "pid")
            time.sleep(100)
        conformance.verify(pool, op="max_pool", cases=0, timeout=100)
    """
    caller = subprocess.Popen([sys.executable, "-c", textwrap.dedent(source)], cwd=tmp_path, stderr=subprocess.DEVNULL)
    while not (tmp_path / "pid").exists():
        assert caller.poll() is None
        time.sleep(0.05)
    kernel = psutil.Process(int((tmp_path / "pid").read_text()))
    os.kill(caller.pid, sent)
    assert caller.wait(30) != 0
    assert psutil.wait_procs([kernel], timeout=30)[1] == []


@pytest.mark.parametrize(
    ("function", "options", "words"),
    [
        (lambda x, kernel: x, {}, "give either op"),
        (lambda x, kernel: x, {"op": "maxpool"}, 'Did you mean "max_pool"'),
        (lambda x, kernel, strides: x, {"op": "max_pool"}, 'Did you mean "stride"'),
        (lambda x, stride: x, {"op": "max_pool"}, "must name kernel"),
        (lambda x, stride: x, {"op": "conv"}, "must take x and w first"),
        (lambda x, kernel, /: x, {"op": "max_pool"}, "as a keyword"),
        (max, {"op": "max_pool"}, "no signature"),
        ("pool", {"op": "max_pool"}, "must be callable"),
        (lambda x, kernel: x, {"op": "max_pool", "spatial": 4}, "spatial: 4 is not in the range 1<=x<=3"),
        (lambda x, kernel: x, {"op": "max_pool", "dtypes": "float"}, "unknown dtype"),
        (lambda x, kernel: x, {"op": "max_pool", "include": "nan"}, "non_finite"),
        (lambda x, kernel: x, {"op": "max_pool", "start": "thread"}, "unknown start"),
        (lambda x, kernel: x, {"like": "torch.nn.functional.max_pool2d"}, 'Did you mean "kernel_size"'),
        (lambda x, kernel_size: x, {"like": "torch.nn.functional.max_pool2d", "spatial": 1}, "1 spatial"),
        (lambda x: x, {"like": "torch.nn.Conv2d"}, "objects of its own framework"),
    ],
)
def test_bad_input_is_refused_before_anything_runs(function, options, words):
    with pytest.raises(conformance.BadInput, match=words):
        conformance.verify(function, **options)


def test_an_error_in_a_new_process_names_the_kernels_file():
    def pool(x, kernel):
        return x[99]

    report = conformance.verify(pool, op="max_pool", spatial=1, cases=0, start="spawn")
    with pytest.raises(AssertionError, match=r"IndexError.*test_verify.py:\d+"):
        report.assert_ok()
