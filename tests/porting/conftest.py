import contextlib
import functools

import pytest

from conformance.runner.session import Session
from conformance.runner.targets import parse_target


@pytest.fixture(scope="package")
def sessions():
    with contextlib.ExitStack() as stack:
        yield functools.cache(lambda name: stack.enter_context(Session(parse_target(name))))
