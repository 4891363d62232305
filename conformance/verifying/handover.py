"""Bringing a function to a worker: in a copy of this process, or pickled where a copy would not work."""

import contextlib
import json
import pickle
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

from conformance.adapters.api import Api
from conformance.adapters.framework import Dialect, Framework, Options
from conformance.core.errors import BadInput, RunError
from conformance.programs import catalog
from conformance.verifying.forked import fork
from conformance.workers import pickling
from conformance.workers.direct import DirectSession
from conformance.workers.process import Launcher, spawn
from conformance.workers.session import Session
from conformance.workers.supervisor import Supervisor
from conformance.workers.targets import Target

Start = Literal["auto", "fork", "spawn"]

_SURVIVE_A_FORK = ("conformance", "torch")
_OTHERS_WITH_THREADS = ("cupy", "pycuda", "numba.cuda", "numba.np.ufunc.omppool")

_GRADIENT = """
def gradient(function, x, dy):
    function(x)
    return backward_of_last_call(dy)
"""
_CONVERSIONS = """\
{imports}

def to_tensor(x):
    if x.dtype.name == "bfloat16" and {is_converted}:
        x = x.astype("float32")
        return {to_bfloat16}
    return {to_tensor}

def to_array(x):
    if isinstance(x, np.ndarray) or not hasattr(x, "dtype"):
        return np.asarray(x)
    if "bfloat16" in str(x.dtype).lower() and {is_converted}:
        return {from_bfloat16}.astype(ml_dtypes.bfloat16)
    return {to_numpy}
"""


class Functions(NamedTuple):
    forward: Callable[..., Any]
    backward: Callable[..., Any] | None


inherited: list[Functions] = []
"""In a copy of the caller's process. The driver takes them from here."""


@contextlib.contextmanager
def started_session(
    functions: Functions, api: Api, start: Start, timeout: float, tensors_of: Framework | None = None
) -> Iterator[Session]:
    """A started session, whose one API is the function. It is given NumPy's arrays, or that framework's tensors."""
    given = {"conversions": _conversions(tensors_of)}
    with contextlib.ExitStack() as stack:
        session = None
        if start == "spawn" or (start == "auto" and _fork_may_hang()):
            try:
                session = stack.enter_context(_spawned(functions, api, timeout, given))
            except (pickle.PicklingError, RunError) as error:
                if start == "spawn":
                    reason = str(error).strip().splitlines()[-1]
                    raise BadInput(f'{api.name} cannot be sent to a new process: {reason}. Use start="fork"') from None
        if session is None:
            in_a_copy = partial(fork, in_copy=partial(inherited.append, functions))
            session = stack.enter_context(_session(api, timeout, in_a_copy, given))
        yield session


def _conversions(framework: Framework | None) -> str:
    dialect = framework.dialect(Options(mode=framework.modes[0])) if framework else Dialect("")
    tensor = dialect.to_tensor.format(x="x")
    return _CONVERSIONS.format(
        imports=f"{dialect.imports}\n{dialect.warm_up}",
        is_converted=framework is not None,
        to_tensor=tensor,
        to_bfloat16=dialect.to_bfloat16.format(x=tensor),
        to_numpy=dialect.to_numpy.format(x="x"),
        from_bfloat16=dialect.to_numpy.format(x=dialect.to_float32.format(x="x")),
    )


def _with_threads() -> list[str]:
    """The loaded libraries whose threads or devices a copy of this process would lack."""
    frameworks = (known.module for known in catalog.frameworks().values() if known.module not in _SURVIVE_A_FORK)
    return [name for name in (*frameworks, *_OTHERS_WITH_THREADS) if name in sys.modules]


def _fork_may_hang() -> bool:
    return bool(_with_threads()) or ("torch" in sys.modules and sys.modules["torch"].cuda.is_initialized())


@contextlib.contextmanager
def _spawned(functions: Functions, api: Api, timeout: float, given: dict[str, Any]) -> Iterator[Session]:
    pickled = pickling.pickled(tuple(functions), home_of=functions.forward)
    # Importing these takes seconds, so it is done once and not in each child.
    heavy = [known.module for known in catalog.frameworks().values() if known.module in sys.modules]
    imports = [name for name in heavy if name.encode() in pickled or f"import {name}" in given["conversions"]]
    with tempfile.NamedTemporaryFile(prefix="conformance-", suffix=".pickle") as file:
        file.write(pickled)
        file.flush()
        with _session(api, timeout, spawn, {**given, "pickle": file.name, "imports": imports}) as session:
            yield session


def _session(api: Api, timeout: float, launcher: Launcher, source: dict[str, Any]) -> Session:
    search_path = [str(Path(entry).absolute()) for entry in sys.path]
    asking = [name for name, kind in api.parameters.items() if "indices" in kind.means]
    given = {"name": api.name, "directory": str(Path.cwd()), "path": search_path, "asking": asking, **source}
    dialect = Dialect("", gradient=_GRADIENT)
    framework = Framework(
        api.name,
        [api],
        lambda options: dialect,
        module="numpy",
        environment={"CONFORMANCE_FUNCTION": json.dumps(given)},
        driver=Path(__file__).with_name("driver.py"),
        no_kernel="^NotImplementedError.*",
    )
    return DirectSession(Supervisor(Target(api.name, framework, Options(mode=framework.modes[0])), timeout, launcher))
