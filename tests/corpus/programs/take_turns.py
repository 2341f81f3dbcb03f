"""Runs one of the corpus's Python programs, and uses the GPU only when a line on stdin says so.

Usage: take_turns.py MODULE PROGRAM. Each answer is a line that starts with "@".
"""

import ctypes
import importlib
import sys
import time

WARM_UP_STEPS = 3
TIMED_STEPS = 7
# The window ends with this kernel, which collect.py cuts off.
MARKER = b".version 7.0\n.target sm_75\n.address_size 64\n.visible .entry mark() { ret; }"


def answer(*words):
    print("@", *words, flush=True)


def main():
    make = getattr(importlib.import_module(sys.argv[1]), sys.argv[2])
    answer("imported")
    input()

    driver, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
    if torch := sys.modules.get("torch"):
        torch.manual_seed(0)
        # Not set_default_device, which would slow every later call on the host.
        with torch.device("cuda"):
            work = make()
    else:
        work = make()
    driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
    driver.cuCtxSetCurrent(context)
    module, marker = ctypes.c_void_p(), ctypes.c_void_p()
    assert driver.cuModuleLoadData(ctypes.byref(module), MARKER) == 0
    assert driver.cuModuleGetFunction(ctypes.byref(marker), module, b"mark") == 0

    def step():
        began = time.perf_counter_ns()
        work()
        assert driver.cuCtxSynchronize() == 0
        return time.perf_counter_ns() - began

    for _ in range(WARM_UP_STEPS):
        step()
    answer("warm")
    for line in sys.stdin:
        times = [step() for _ in range(TIMED_STEPS if line == "time\n" else 2)]
        if line.startswith("record "):
            driver.cuProfilerStart()
            for _ in range(int(line.split()[1])):
                step()
            assert driver.cuLaunchKernel(marker, 1, 1, 1, 1, 1, 1, 0, None, None, None) == 0
            driver.cuProfilerStop()
        answer(*times)


if __name__ == "__main__":
    main()
