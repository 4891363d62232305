import signal
import threading

import pytest

from conformance.core import interruption
from conformance.core.errors import RunError
from conformance.core.interruption import TooSlow, checkpoint, limited, uninterrupted


def test_a_computation_ends_once_its_time_is_over(monkeypatch):
    clock = iter([100.0, 104.9, 105.1])
    with limited(5), monkeypatch.context() as patch:
        patch.setattr(interruption.time, "monotonic", lambda: next(clock))
        check = checkpoint()
        check()
        with pytest.raises(TooSlow, match="no answer in 5 s"):
            check()


def test_a_computation_ends_once_it_is_told_to():
    with limited(60, stop := threading.Event()):
        check = checkpoint()
    stop.set()
    with pytest.raises(RunError, match="interrupted"):
        check()


def test_ctrl_c_waits_for_the_end_of_an_uninterrupted_block():
    finished = []
    with pytest.raises(KeyboardInterrupt), uninterrupted():
        signal.raise_signal(signal.SIGINT)
        finished.append(True)
    assert finished
