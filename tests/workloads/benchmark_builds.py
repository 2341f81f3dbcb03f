"""The wall time of recording, replaying and sweeping on a GPU, for two builds of gpurr that take turns.

Usage: benchmark_builds.py BASE_GPURR NEW_GPURR [TRACE [SECOND_TRACE]]

Without a trace it records resnet50 twice with the base. A second trace, recorded at other addresses than the first,
adds a search for a split.
"""

import statistics
import sys
import time
from pathlib import Path

from driving import Gpurr

ROUNDS = 3
LAUNCHES = 100_000


def seconds(gpurr, arguments):
    began = time.perf_counter()
    gpurr.run(*arguments)
    return time.perf_counter() - began


def record_twice(gpurr):
    gpurr.skip_unless_usable()
    moved = gpurr.record("resnet50", "--address-offset", "512GiB")[0].rename(gpurr.folder / "moved.gpurr")
    return [gpurr.record("resnet50")[0], moved]


def main():
    base, new = Gpurr(sys.argv[1]), Gpurr(sys.argv[2])
    traces = [Path(trace).resolve() for trace in sys.argv[3:]] or record_twice(base)
    loop = ["env", f"LAUNCHES={LAUNCHES}", new.test_programs / "scenarios", "launch-loop"]
    sweep = ["sweep", "--backend", "hw", "--repeat", 3]
    cases = {
        "record a loop": ["record", "-o", "loop.gpurr", "--", *loop],
        "replay the loop": ["replay", "loop.gpurr", "--backend", "hw", "--repeat", 1],
        "replay": ["replay", traces[0], "--backend", "hw"],
        "sweep": [*sweep, traces[0]],
        "with a target": [*sweep, traces[0], "--target", "1.5x"],
    }
    if len(traces) > 1:
        cases["a split"] = [*sweep, *traces, "--sizes", "32,48,64,80,96"]
    for name, arguments in cases.items():
        rounds = [(seconds(base, arguments), seconds(new, arguments)) for _ in range(ROUNDS)]
        before, after = (statistics.median(times) for times in zip(*rounds, strict=True))
        print(f"{name:>15}  base {before:6.2f} s  new {after:6.2f} s  ({after / before:.2f}x)", flush=True)


if __name__ == "__main__":
    main()
