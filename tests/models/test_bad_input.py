"""Each mistake is named, with its side, before more work is done than it takes to see it."""

import numpy as np
import pytest
from models.comparisons import PROGRAMS, compare

import conformance

NET = f"{PROGRAMS}/odd_nets.py:Added"


@pytest.mark.parametrize(
    ("arguments", "options", "words"),
    [
        (["cases.yaml"], {}, "is a case file"),
        (["net.py"], {}, "net.py:build"),
        (["weights.pth"], {}, "write a function that builds the model"),
        ([f"{PROGRAMS}/odd_net.py:Added"], {}, 'Did you mean "odd_nets.py"'),
        ([NET], {}, "-t torch:route=onnx\\+onnxruntime"),
        ([NET], {"targets": "onnxruntime"}, "Write -t torch:route=onnx\\+onnxruntime"),
        ([NET, NET], {"shape": (1, 0)}, "shape: "),
        ([NET, NET], {"sizes": "large"}, "sizes: "),
        ([NET, NET], {"shape": (1, 4), "inputs": np.ones(2)}, "not both"),
        ([NET, NET], {"inputs": np.array(["a"])}, "real numbers"),
        ([3], {}, "is no model"),
    ],
)
def test_a_wrong_argument(arguments, options, words):
    with pytest.raises(conformance.BadInput, match=words):
        conformance.compare(*arguments, **options)


def test_a_pickle_among_the_inputs_is_never_loaded(tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    np.savez(tmp_path / "inputs.npz", x=np.array([Trap()]))
    with pytest.raises(conformance.BadInput, match="never loaded"):
        conformance.compare(NET, NET, inputs=tmp_path / "inputs.npz")
    assert not (tmp_path / "ran").exists()


def test_a_damaged_file_is_named(tmp_path):
    (tmp_path / "net.onnx").write_bytes(b"not a model")
    with pytest.raises(conformance.BadInput, match=r"net\.onnx \(\w+\) could not be opened"):
        conformance.compare(tmp_path / "net.onnx")


def test_a_failed_build_shows_the_users_traceback_and_none_of_ours_and_fails_in_ci(tmp_path):
    (tmp_path / "out").mkdir()
    done = compare("odd_nets.py:Added", "odd_nets.py:broken", "--shape=1,4,8,8", "--out", tmp_path / "out")
    assert done.returncode == 2
    assert "odd_nets.py:broken (torch) could not be built" in done.stderr
    assert [line.split('"')[1] for line in done.stderr.splitlines() if 'File "' in line] == [f"{PROGRAMS}/odd_nets.py"]
    assert 'errors="1"' in (tmp_path / "out/junit.xml").read_text()


def test_a_page_that_is_not_ours_is_kept(tmp_path):
    (tmp_path / "index.html").write_text("mine")
    done = compare(NET, NET, "--out", tmp_path)
    assert (done.returncode, (tmp_path / "index.html").read_text()) == (2, "mine")
