"""What the Python package costs, beside a peer in the same run. Run it with the Python that has gpurr installed.

Usage: benchmark.py [frames] [sources]
The second needs PyTorch, for which a build for CPUs will do.
"""

import os
import statistics
import sys
import tempfile
import time
from contextlib import nullcontext
from pathlib import Path

import gpurr
from driving import BUILD, HERE, run

LAUNCHES = 1_000_000
ROUNDS = 5


def in_turn(ways):
    seconds = {name: [] for name in ways}
    for _ in range(ROUNDS):
        for name, way in ways.items():
            seconds[name].append(way())
    return {name: statistics.median(values) for name, values in seconds.items()}


def timed(call):
    began = time.perf_counter()
    call()
    return time.perf_counter() - began


def frames():
    import pandas as pd

    def to_table(make):
        def checked():
            assert len(make()) == LAUNCHES

        return lambda: timed(checked)

    def by_way_of_csv():
        run(Path(sys.executable).with_name("gpurr"), "export", "many.gpurr", "-o", "many.csv")
        return pd.read_csv("many.csv")

    run(BUILD / "test-programs/make-trace", LAUNCHES, 1, "many.gpurr")
    ways = {
        "to_pandas": lambda: gpurr.open("many.gpurr").launches.to_pandas(),
        "to_polars": lambda: gpurr.open("many.gpurr").launches.to_polars(),
        "to_numpy": lambda: gpurr.open("many.gpurr").launches.to_numpy(),
        "gpurr export and pandas.read_csv": by_way_of_csv,
    }
    print(f"from the file to a table of {LAUNCHES:,} launches")
    for name, seconds in in_turn({name: to_table(make) for name, make in ways.items()}).items():
        print(f"  {name:36}{seconds:6.2f} s")


def sources():
    """The model is tiny and on the CPU, so all its time is the host's."""
    import torch

    sys.path.append(str(HERE / "programs"))
    import cuda

    torch.set_num_threads(1)
    layers, steps = 100, 100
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
    for name, seconds in in_turn(ways).items():
        print(f"  {name:36}{seconds / layers / steps * 1e6:6.1f} us")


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
