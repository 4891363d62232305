"""Why a target cannot start, and what to do about it."""

import re

from conformance.runner.targets import Target

_NEEDS_NUMPY_1 = re.compile(
    r"compiled using NumPy 1|_ARRAY_API not found|numpy\.dtype size changed|numpy\.core\.\w+ failed to import"
    r"|removed in the NumPy 2\.0 release"
)
"""What NumPy 2 says to a module that was built for NumPy 1, often on standard error and not in the exception."""


def cannot_start(target: Target, fault: str, printed: str = "") -> str:
    """The message for the user, from the worker's exception or its end, and the last of what it printed."""
    framework, start = target.framework, f"{target.name} cannot start:"
    if _NEEDS_NUMPY_1.search(f"{fault}\n{printed}"):
        return (
            f"{start} this {framework.label} was built for NumPy 1, but {target.python} has NumPy 2. Installing "
            "conformance beside it upgrades NumPy.\n"
            f"Keep {framework.label} and 'numpy<2' in an environment of their own, and name its interpreter: "
            f"-t {framework.name}:python=ENV/bin/python\n"
            f"Or upgrade it: {target.python} -m pip install --upgrade {framework.install or framework.module}"
        )
    if fault.startswith("ModuleNotFoundError") and framework.install:
        return f"{start} {fault}\nInstall it with: {target.python} -m pip install {framework.install}"
    is_bare = re.fullmatch(r"\w+: *", fault)
    return f"{start} {fault}\n{printed[-1500:]}".strip() if is_bare else f"{start} {fault}"
