"""Why a target cannot start, and what to do about it."""

import re
from collections.abc import Sequence

from conformance.workers.targets import Target

_NEEDS_NUMPY_1 = re.compile(
    r"compiled using NumPy 1|_ARRAY_API not found|numpy\.dtype size changed|numpy\.core\.\w+ failed to import"
    r"|removed in the NumPy 2\.0 release"
)
"""What NumPy 2 says to a module that was built for NumPy 1, often on standard error and not in the exception."""
_OLD_DRIVER = re.compile(r"driver version is insufficient|InsufficientDriver|driver on your system is too old")
_MISSING_MODULE = re.compile(r"ModuleNotFoundError: No module named '(\w+)")


def cannot_start(target: Target, fault: str, printed: str = "") -> str:
    """The message for the user, from the worker's exception or its end, and the last of what it printed."""
    framework, start = target.framework, f"{target.name} cannot start:"
    if _NEEDS_NUMPY_1.search(f"{fault}\n{printed}"):
        return (
            f"{start} this {framework.label} was built for NumPy 1, but {target.python} has NumPy 2. Installing "
            "conformance beside it upgrades NumPy.\n"
            f"Keep {framework.label} and 'numpy<2' in an environment of their own, and name its interpreter: "
            f"-t {framework.name}:python=ENV/bin/python\n"
            f"Or upgrade the build of {framework.label} that you have."
        )
    if (missing := _MISSING_MODULE.match(fault)) and (packages := _packages_for(target, missing[1])):
        return f"{start} {fault}\nInstall it with: {target.python} -m pip install {packages}"
    is_bare = re.fullmatch(r"\w+: *", fault)
    return f"{start} {fault}\n{printed[-1500:]}".strip() if is_bare else f"{start} {fault}"


def _packages_for(target: Target, module: str) -> str:
    """Never a framework that is there already: its CPU build would overwrite the files of a GPU build."""
    framework = target.framework
    if module in framework.requires:
        return framework.requires[module]
    if module != framework.module:
        return ""
    return framework.install if target.options.device == "cpu" else framework.install_gpu or framework.install


def cannot_use_gpu(target: Target, devices: Sequence[str], words: str, built_for: str | None, newest_cuda: int) -> str:
    """The arguments are what `worker.without_gpu` found. A driver runs any CUDA of its own major version or below."""
    framework, (major, minor) = target.framework, divmod(newest_cuda // 10, 100)
    needed = int(built_for.partition(".")[0]) if built_for else 0
    said = [words.strip()] if words else []
    if 0 < major < needed or _OLD_DRIVER.search(words):
        state = f"is too old: it runs CUDA up to {major}.{minor}" if major else "is missing or too old"
        build = f", and this build is for CUDA {built_for}" if built_for else ""
        remedy = "Update the driver" + (f", or install a build for CUDA {major}." if major else ".")
        return "\n".join([f"{target.name} cannot use the GPU. NVIDIA's driver {state}{build}.", *said, remedy])
    lines = [f"{target.name} finds no GPU for device={target.options.device}. It has: {', '.join(devices)}", *said]
    if len(devices) > 1:
        return "\n".join(lines)
    if not major:
        lines.append("There is no NVIDIA driver here: libcuda.so.1 cannot be loaded.")
    elif built_for:
        lines.append(f"This build needs the libraries of CUDA {needed}. Check them, and CUDA_VISIBLE_DEVICES.")
    elif framework.install_gpu:
        lines.append(f"For a GPU, replace the build that you have: pip install {framework.install_gpu}")
    return "\n".join(lines)
