"""A PyTorch loop that is bound by launching. Prints microseconds per launch; with 'profiler', under torch.profiler,
followed by the number of kernels that it saw.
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


if "profiler" in sys.argv:
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        median = median_of(5)
    print(median, sum(event.device_type.name == "CUDA" for event in profile.events()))
elif "on-request" in sys.argv:
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # processes that take turns then get the same core
    for _ in sys.stdin:
        microseconds_per_launch()  # the caches hold another process
        print(median_of(1), flush=True)
else:
    print(median_of(15))
