"""A PyTorch loop that is bound by launching. Prints microseconds per launch, once or for each line of input.

Usage: launch_loop.py [profiler] [on-request]; one run under torch.profiler also prints how many kernels that saw.
"""

import os
import statistics
import sys
import time

import torch

LAUNCHES = 2000
counter = torch.zeros(1024, device="cuda")


def microseconds_per_launch():
    began = time.perf_counter()
    for _ in range(LAUNCHES):
        counter.add_(1)
    torch.cuda.synchronize()
    return (time.perf_counter() - began) / LAUNCHES * 1e6


def median_of(rounds):
    return f"{statistics.median(microseconds_per_launch() for _ in range(rounds)):.3f}"


profile = torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA])
if "profiler" in sys.argv:
    profile.start()

if "on-request" in sys.argv:
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # processes that take turns then get the same core
    for _ in sys.stdin:
        microseconds_per_launch()  # the caches hold another process
        print(median_of(1), flush=True)
    os._exit(0)  # the profiler would spend a minute on its events
elif "profiler" in sys.argv:
    median = median_of(5)
    profile.stop()
    print(median, sum(event.device_type.name == "CUDA" for event in profile.events()))
else:
    print(median_of(15))
