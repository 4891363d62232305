# Compiles max_pool.cc against the installed TensorFlow, and calls it. This text heads every program in `cpp` mode.
import ctypes
import fcntl
import hashlib
import os
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf


class Integers(ctypes.Structure):
    _fields_ = (("data", ctypes.POINTER(ctypes.c_int64)), ("size", ctypes.c_int64))


def cpp_library(source: str) -> ctypes.CDLL:
    """Compiles the source once for each installation of TensorFlow."""
    wheel = tf.sysconfig.get_lib()
    flags = [
        *("-std=c++17", "-shared", "-fPIC", "-w", "-DNDEBUG", "-DEIGEN_MAX_ALIGN_BYTES=64"),
        *tf.sysconfig.get_compile_flags(),
        *tf.sysconfig.get_link_flags(),
        *("-l:libtensorflow_cc.so.2", f"-Wl,-rpath,{wheel}"),
    ]
    digest = hashlib.sha256(repr((source, flags, tf.version.GIT_VERSION)).encode()).hexdigest()[:16]
    library = cpp_cache() / f"tensorflow-{tf.__version__}-{digest}.so"
    if not library.exists():
        with library.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not library.exists():
                cpp_compile(source, flags, library)
    return ctypes.CDLL(str(library))


def cpp_cache() -> Path:
    try:
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "conformance")
        folder.mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            return folder
    except (OSError, RuntimeError):
        pass
    return Path(tempfile.mkdtemp())


def cpp_compile(source: str, flags: list[str], library: Path) -> None:
    compiler = shlex.split(os.environ.get("CXX", "")) or ["c++"]
    if shutil.which(compiler[0]) is None:
        raise RuntimeError(
            f'mode=cpp needs a C++17 compiler, and "{compiler[0]}" was not found. Install g++ or set CXX'
        )
    # Readers take no lock, so the library gets its name only once it is whole.
    partial = library.with_suffix(".partial")
    command = [*compiler, "-x", "c++", "-", "-o", str(partial), *flags]
    built = subprocess.run(command, input=source, capture_output=True, text=True, errors="replace")
    if built.returncode != 0:
        raise RuntimeError(f"{compiler[0]} could not compile the C++ driver:\n{built.stderr[-1500:]}")
    partial.replace(library)


def cpp_max_pool(
    scope: ctypes.CDLL,
    input: Any,
    ksize: list[int],
    strides: list[int],
    padding: str,
    *,
    explicit_paddings: Any = None,
    data_format: Any = None,
) -> Any:
    """`tensorflow::ops::MaxPool` on the CPU. Attributes that are not given are not set."""
    outputs = []

    def integers(values: Any) -> Integers:
        return Integers((ctypes.c_int64 * len(values))(*values), len(values))

    def receive(shape: Integers, data: int, size: int) -> None:
        values = np.frombuffer(ctypes.string_at(data, size), input.dtype.as_numpy_dtype)
        outputs.append(values.reshape(shape.data[: shape.size]))

    scope.max_pool.restype = ctypes.c_char_p
    error = scope.max_pool(
        input.dtype.as_datatype_enum,
        integers(input.shape),
        input.numpy().tobytes(),
        integers(ksize),
        integers(strides),
        padding.encode(),
        integers(explicit_paddings or ()),
        None if data_format is None else data_format.encode(),
        ctypes.CFUNCTYPE(None, Integers, ctypes.c_void_p, ctypes.c_int64)(receive),
    )
    if error is not None:
        raise RuntimeError(error.decode(errors="replace"))
    return tf.constant(outputs[0])
