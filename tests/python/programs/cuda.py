"""Launches the test kernels through the driver's API, on a buffer that each `mix` changes."""

import os
from ctypes import CDLL, addressof, byref, c_uint32, c_uint64, c_void_p
from pathlib import Path

# Sources then leave out these lines, as they do those of a real launcher.
__name__ = "triton.stand_in"

COUNT = 256

driver = CDLL("libcuda.so.1")


def call(name, *arguments):
    status = getattr(driver, name)(*arguments)
    assert status == 0, f"{name} returned {status}"


def load(file):
    module = c_void_p()
    call("cuModuleLoadData", byref(module), Path(os.environ["GPURR_BUILD"], "test-programs", file).read_bytes())
    return module


def launch(kernel, *arguments, blocks=1, module=None):
    function = c_void_p()
    call("cuModuleGetFunction", byref(function), module or kernels, kernel.encode())
    pointers = (c_void_p * len(arguments))(*map(addressof, arguments))
    call("cuLaunchKernel", function, blocks, 1, 1, 256, 1, 1, 0, None, pointers, None)


def mix():
    launch("mix", buffer, buffer, c_uint32(7), c_uint32(COUNT))


def third():
    launch("third", thirds, buffer, c_uint32(COUNT))


def linger(microseconds, blocks=1):
    launch("linger", c_uint64(1000 * microseconds), blocks=blocks)


def synchronize():
    call("cuCtxSynchronize")


context, buffer, thirds = c_void_p(), c_uint64(), c_uint64()
call("cuInit", 0)
call("cuDevicePrimaryCtxRetain", byref(context), 0)
call("cuCtxSetCurrent", context)
kernels = load("kernels.ptx")
for pointer in (buffer, thirds):
    call("cuMemAlloc_v2", byref(pointer), c_uint64(4 * COUNT))
    call("cuMemsetD32_v2", pointer, 1, c_uint64(COUNT))
