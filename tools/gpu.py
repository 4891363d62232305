"""`make gpu`: all that needs a GPU, on the frameworks that this interpreter has.

What the checks need and this interpreter lacks goes into `.venv-gpu`, which sees its packages and never changes them.
"""

import importlib.util
import re
import shlex
import shutil
import site
import subprocess
import sys
import sysconfig
import tomllib
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT, REPORTS = ROOT / ".venv-gpu", ROOT / "reports/latest/gpu"
FRAMEWORKS = ("tensorflow", "mindspore", "paddle", "tvm", "torch", "jax", "onnxruntime")
"""Each is also the name of its module."""
PEERS = {"torch": "torch:", "jax": "jax:mode=jit,"}
REFERENCE = "gpu=reference:device=cuda"


def cupy_extra() -> str:
    """The one for the newest CUDA that the driver runs."""
    if not shutil.which("nvidia-smi"):
        sys.exit("make gpu needs an NVIDIA GPU and its driver, but there is no nvidia-smi")
    printed = subprocess.run(["nvidia-smi"], capture_output=True, text=True).stdout
    newest = re.search(r"CUDA (?:UMD )?Version: *(\d+)", printed)
    if not newest:
        sys.exit(f"nvidia-smi names no CUDA version. It says:\n{printed}")
    if int(newest[1]) < 12:
        sys.exit(f"NVIDIA's driver is too old: it runs CUDA up to {newest[1]}, and CuPy needs 12")
    return "cuda12" if newest[1] == "12" else "cuda"


def requirements(extra: str) -> list[str]:
    """pip passes over those that are met. It would not know a CuPy of another name, so that is looked for here."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    pytest = next(wanted for wanted in extras["dev"] if wanted.startswith("pytest>"))
    return [*project["dependencies"], pytest, *([] if importlib.util.find_spec("cupy") else extras[extra])]


def create_environment() -> str:
    """Its interpreter. `--system-site-packages` would not do, as it passes over a virtual environment's packages."""
    venv.create(ENVIRONMENT, symlinks=True, with_pip=not (ENVIRONMENT / "bin/pip").exists())
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(ENVIRONMENT)}))
    folders = [*([site.getusersitepackages()] if site.ENABLE_USER_SITE else []), *site.getsitepackages()]
    lines = [str(ROOT), *(f"import site; site.addsitedir({one!r})" for one in folders if Path(one) != packages)]
    (packages / "conformance-gpu.pth").write_text("\n".join(lines) + "\n")
    return str(ENVIRONMENT / "bin/python")


def succeeds(*command: str) -> bool:
    print(f"\n$ {shlex.join(command)}", flush=True)
    return subprocess.run(command, cwd=ROOT).returncode == 0


def check(python: str) -> dict[str, str]:
    """How each step went. One that fails does not stop the rest, as time on a GPU is dear."""
    conformance, own = (python, "-m", "conformance"), f"python={sys.executable}"
    outcomes = {}

    def step(name: str, *command: str) -> None:
        outcomes[name] = "passed" if succeeds(*command) else "FAILED"

    def cases(name: str, target: str, *more: str) -> None:
        out = str(REPORTS / name)
        step(f"cases on {name}", *conformance, "run", "cases", "--gradients", "-t", target, "--out", out, *more)

    step("kernel tests", python, "-m", "pytest", "-m", "gpu", "tests/kernels/test_cuda.py")
    cases("reference", REFERENCE, "--strict")
    peers = []
    for name in FRAMEWORKS:
        target = f"{name}:device=cuda,{own}"
        if not importlib.util.find_spec(name):
            outcomes[f"cases on {name}"] = "left out: it is not installed"
        elif not succeeds(*conformance, "doctor", "-t", target):
            outcomes[f"cases on {name}"] = "left out: it cannot use the GPU, for the reason above"
        else:
            cases(name, target)
            peers += ["-t", PEERS[name] + own] if name in PEERS else []
    # With no peer named, it would take any that is installed, and stop at one that cannot use the GPU.
    step("bench", *conformance, "bench", "--device", "cuda", *(peers or ["-t", "reference"]))
    return outcomes


def main() -> None:
    wanted, python = requirements(cupy_extra()), create_environment()
    if not succeeds(python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *wanted):
        sys.exit("pip could not install what the checks need")
    outcomes = check(python)
    print("", *(f"{name:<22}{outcome}" for name, outcome in outcomes.items()), f"Reports: {REPORTS}", sep="\n")
    sys.exit(1 if "FAILED" in outcomes.values() else 0)


if __name__ == "__main__":
    main()
