"""Runs one warm step of a workload between cuProfilerStart and cuProfilerStop, for `gpurr record --window profiler`.

Weights are seeded and random, so nothing is downloaded. The recorded step gets inputs that no warm-up step saw: after
identical steps, a replay that did nothing would leave identical memory too.
"""

import argparse
import ctypes
import importlib
import os
import statistics
import time

WARM_UP_STEPS = 5

# Each function of these modules gives two: one that draws new inputs, and one that runs a step.
MODULES = {
    "models": ["resnet50", "llama_prefill", "llama_one_token", "bert_train", "llama_decode", "large_weights"],
    "torch_features": ["numerics", "compiled_graph", "triton_kernel", "two_threads", "expandable", "async_pool"],
    "other_frameworks": ["jax_step", "cupy_program", "cupy_textures"],
}
MODULE_OF = {name: module for module, names in MODULES.items() for name in names}
ALLOCATORS = {"expandable": "expandable_segments:True", "async_pool": "backend:cudaMallocAsync"}


def warm(name):
    if name in ALLOCATORS:
        os.environ["PYTORCH_CUDA_ALLOC_CONF"] = ALLOCATORS[name]
    draw_inputs, step = getattr(importlib.import_module(MODULE_OF[name]), name)()
    for _ in range(WARM_UP_STEPS):
        draw_inputs()
        step()
    draw_inputs()
    return step


def median_time(name, steps):
    draw_inputs, step = getattr(importlib.import_module(MODULE_OF[name]), name)()
    times = []
    for _ in range(steps):
        draw_inputs()
        began = time.perf_counter_ns()
        step()
        times.append(time.perf_counter_ns() - began)
    return statistics.median(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", choices=MODULE_OF)
    parser.add_argument("--steps", type=int, default=1)
    parser.add_argument(
        "--time", action="store_true", help="print the median nanoseconds of a step that ends in a wait"
    )
    arguments = parser.parse_args()
    if arguments.time:
        print(median_time(arguments.workload, arguments.steps))
        return
    step = warm(arguments.workload)
    if MODULE_OF[arguments.workload] == "other_frameworks":
        driver = ctypes.CDLL("libcuda.so.1")
        context = ctypes.c_void_p()
        driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
        driver.cuCtxSetCurrent(context)
        start, stop = driver.cuProfilerStart, driver.cuProfilerStop
    else:
        profiler = importlib.import_module("torch.cuda.profiler")
        start, stop = profiler.start, profiler.stop
    start()
    for _ in range(arguments.steps):
        step()
    stop()


if __name__ == "__main__":
    main()
