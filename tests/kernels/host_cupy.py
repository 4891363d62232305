"""As much of CuPy as the reference uses, with the kernels' own source built by g++ and run thread by thread."""

import contextlib
import ctypes
import functools
import subprocess
import tempfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from kernels.drawing import fenced

# Threads run from last to first, so a lane finds what the lanes above it offered to the same shuffle.
_BEFORE = """
#define __device__
#define __global__
#define __forceinline__ inline
#define __launch_bounds__(threads)
extern "C" { double fabs(double), sqrt(double), pow(double, double), rint(double), trunc(double), floor(double); }
static struct { unsigned x; } blockIdx, threadIdx;
static int offered[32][64], shuffles;
static int __shfl_down_sync(unsigned, int word, int distance) {
    unsigned lane = threadIdx.x % 32;
    offered[lane][shuffles] = word;
    return offered[lane + distance < 32 ? lane + distance : lane][shuffles++];
}
"""
_AFTER = """
using Kernel = void(void*, void*, void*, void*, void*);
extern "C" void launch(Kernel kernel, unsigned blocks, unsigned threads, void** given) {
    for (blockIdx.x = blocks; blockIdx.x--;)
        for (threadIdx.x = threads; threadIdx.x--;)
            shuffles = 0, kernel(given[0], given[1], given[2], given[3], given[4]);
}
"""
# A misaligned vector, an overflow or a register index out of range ends the process, as it might on a GPU.
_FLAGS = ["-std=c++17", "-shared", "-fPIC", "-pipe", "-ffp-contract=off"]
_FLAGS += ["-fsanitize=alignment,bounds,signed-integer-overflow,shift-exponent", "-fsanitize-undefined-trap-on-error"]

launched = []


class ndarray(np.lib.mixins.NDArrayOperatorsMixin):
    device = contextlib.nullcontext()

    def __init__(self, host):
        self.host, self.shape, self.dtype, self.ndim, self.size = host, host.shape, host.dtype, host.ndim, host.size
        self.data = SimpleNamespace(ptr=host.ctypes.data)

    def __array_ufunc__(self, ufunc, method, *operands):
        return _on_device(getattr(ufunc, method)(*map(_operand, operands)))

    def __getitem__(self, index):
        return _on_device(self.host[_on_host(index)])

    def __setitem__(self, index, value):
        self.host[_on_host(index)] = _operand(value)

    def __len__(self):
        return len(self.host)

    def __bool__(self):
        return bool(self.host)

    def __getattr__(self, name):
        if name not in (
            "all",
            "any",
            "argmax",
            "max",
            "min",
            "ravel",
            "reshape",
            "sum",
            "swapaxes",
            "transpose",
            "view",
        ):
            raise AttributeError(name)
        return _through_numpy(getattr(self.host, name))

    def astype(self, dtype, **options):
        same = self.dtype == dtype
        return ndarray(self.host.astype(dtype, **options) if same else _flushed(_flushed(self.host).astype(dtype)))


def _flushed(host):
    """CuPy compiles its own casts with -ftz=true."""
    is_subnormal = host.dtype.name in ("float32", "bfloat16") and abs(host) < np.finfo("float32").tiny
    return np.where(is_subnormal, host.dtype.type(0), host)


def _operand(value):
    """As with CuPy, a NumPy array is none."""
    if isinstance(value, np.ndarray):
        raise TypeError("a NumPy array among CuPy's")
    return _on_host(value)


def _on_host(value):
    if isinstance(value, tuple):
        return tuple(map(_on_host, value))
    return value.host if isinstance(value, ndarray) else value


def _on_device(value):
    if isinstance(value, tuple):
        return tuple(map(_on_device, value))
    return ndarray(value) if isinstance(value, np.ndarray) else value


def _through_numpy(function):
    return lambda *args, **kwargs: _on_device(function(*map(_operand, args), **kwargs))


arange, moveaxis, nan_to_num, ones, ravel_multi_index, unique, unravel_index = map(
    _through_numpy, (np.arange, np.moveaxis, np.nan_to_num, np.ones, np.ravel_multi_index, np.unique, np.unravel_index)
)


def empty(shape, dtype, offset=0):
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    block = fenced(-(-(size + offset) // 16) * 16, at_end=True)
    block[:] = 0xA5
    return ndarray(block[offset : offset + size].view(dtype).reshape(shape))


def asarray(x, offset=0):
    if isinstance(x, ndarray):
        return x
    array = empty(x.shape, x.dtype, offset)
    array.host[...] = x
    return array


def zeros(shape, dtype):
    return asarray(np.zeros(shape, dtype))


def ascontiguousarray(x):
    return x if x.host.flags.c_contiguous else asarray(x.host)


def asnumpy(x):
    return x.host


@functools.cache
def _library(source):
    with tempfile.TemporaryDirectory() as folder:
        library, text = str(Path(folder, f"{abs(hash(source))}.so")), _BEFORE + source + _AFTER
        subprocess.run(["g++", *_FLAGS, "-x", "c++", "-", "-o", library], input=text, text=True, check=True)
        return ctypes.CDLL(library)


class RawKernel:
    def __init__(self, source, name, options):
        self.name, self.library = name, _library(source)

    def __call__(self, grid, block, arguments):
        launched.append(self.name)
        pointers = (ctypes.c_void_p * 5)(*(array.data.ptr for array in arguments))
        self.library.launch(getattr(self.library, self.name), *grid, *block, pointers)
