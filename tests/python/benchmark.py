"""What the Python package costs, beside a peer in the same run. Run it with the Python that has gpurr installed.

Usage: benchmark.py [frames] [sources]
The second needs PyTorch, for which a build for CPUs will do.
"""

import os
import resource
import statistics
import sys
import tempfile
import time
from contextlib import nullcontext
from functools import partial
from importlib import import_module

import gpurr
from driving import BUILD, HERE, run

LAUNCHES = 1_000_000
ROUNDS = 3


def in_turn(ways):
    seconds = {name: [] for name in ways}
    for _ in range(ROUNDS):
        for name, way in ways.items():
            seconds[name].append(way())
    return {name: [statistics.median(clock) for clock in zip(*values, strict=True)] for name, values in seconds.items()}


def clocks():
    """The second counts the time on a CPU, of children too, and changes little if the machine is busy."""
    return time.perf_counter(), time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def timed(call):
    began = clocks()
    call()
    return [end - start for start, end in zip(began, clocks(), strict=True)]


def frames():
    def to_table(method):
        assert len(getattr(gpurr.open("many.gpurr").launches, method)()) == LAUNCHES

    import_module("pandas"), import_module("polars")
    run(BUILD / "test-programs/make-trace", LAUNCHES, 1, "many.gpurr")
    ways = {method: partial(timed, partial(to_table, method)) for method in ("to_pandas", "to_polars")}
    ways["gpurr info, which only reads it"] = lambda: timed(lambda: run(BUILD / "bin/gpurr", "info", "many.gpurr"))
    print(f"from the file to a table of {LAUNCHES:,} launches")
    for name, (seconds, on_cpu) in in_turn(ways).items():
        print(f"  {name:36}{seconds:6.2f} s, {on_cpu:6.2f} s on a CPU")


def sources():
    """The model is tiny and on the CPU, so all its time is the host's."""
    import torch

    sys.path.append(str(HERE / "programs"))
    import cuda

    torch.set_num_threads(1)
    layers, steps = 100, 30
    model = torch.nn.Sequential(*[torch.nn.Linear(4, 4) for _ in range(layers)]).requires_grad_(False)
    inputs = torch.ones(1, 4)

    def within(context):
        with context:
            cuda.mix()  # a window must have work
            return timed(lambda: [model(inputs) for _ in range(steps)])

    ways = {
        "no window": lambda: within(nullcontext()),
        "a window": lambda: within(gpurr.window("w.gpurr")),
        "a window with sources": lambda: within(gpurr.window("w.gpurr", sources=True)),
        "torch.profiler with stacks": lambda: within(torch.profiler.profile(with_stack=True)),
    }
    print("the host's time for one call of a Linear")
    for name, totals in in_turn(ways).items():
        each, on_cpu = (total / layers / steps * 1e6 for total in totals)
        print(f"  {name:36}{each:6.1f} us, {on_cpu:6.1f} us on a CPU")


def main():
    parts = sys.argv[1:] or ["frames", "sources"]
    if "sources" in parts:
        os.environ["GPURR_BUILD"] = str(BUILD)
        gpurr.enable_recording(virtual="h100")
    with tempfile.TemporaryDirectory(prefix="gpurr-test-") as folder:
        os.chdir(folder)
        for part in parts:
            {"frames": frames, "sources": sources}[part]()


if __name__ == "__main__":
    main()
