import contextlib
import functools

import pytest

from conformance.workers.starting import session_for
from conformance.workers.targets import parse_target


@pytest.fixture(scope="package")
def sessions():
    with contextlib.ExitStack() as stack:
        yield functools.cache(lambda name: stack.enter_context(session_for(parse_target(name))))
