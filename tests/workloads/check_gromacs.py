"""Checks on a GPU that windows of GROMACS replay verified, and that leaving out one force kernel is caught.

Usage: check_gromacs.py GPURR TRIALS GMX MDRUN-ARGUMENT...

Each trial is a recording of its own, with and without graphs, whose window starts at another launch.
"""

import collections
import sys
from concurrent.futures import ThreadPoolExecutor

from driving import Gpurr

FORCE_KERNELS = ("nbnxn_kernel_Elec", "pme_gather_kernel")


def record(gpurr, mdrun, number, with_graphs):
    """Gives the trace, or None if the other recordings kept the GPU too busy for its times to be true."""
    name = f"md-{number}-{with_graphs}"
    trace = gpurr.folder / f"{name}.gpurr"
    trace.unlink(missing_ok=True)
    environment = ["env", "GMX_CUDA_GRAPH=1"] if with_graphs else []
    window = f"launches:{1000 + 53 * number}+400"
    gpurr.run("record", "-o", trace, "--window", window, "--", *environment, *mdrun, "-deffnm", name)
    info = gpurr.json("info", trace)
    assert (info["graph_launches"] > 0) == with_graphs
    assert all("kept the GPU busy" in gap for gap in info["missing"]), info["missing"]
    return trace if info["complete"] else None


def judge(gpurr, trace, number, with_graphs):
    """Says of each replay whether it had the right exit status."""

    def replay(*flags):
        return gpurr.run("replay", trace, "--backend", "hw", "--repeat", 2, "--no-search", *flags, status=None)

    launches = gpurr.json("replay", trace, "--backend", "sim")["launches"]
    forces = [one["index"] for one in launches if FORCE_KERNELS[number % 2] in one["kernel"]]
    # From the first step to the last but one, since the window may end before anything uses the last one's forces.
    skipped = forces[number * 7 % (len(forces) - 1)]
    replays = {
        "whole": (replay("--strict"), 0),
        "50%": (replay("--strict", "--partition", "50%"), 0),
        "one force kernel skipped": (replay("--skip-launch", skipped), 1),
    }
    trace.unlink()
    for what, (done, wanted) in replays.items():
        if done.returncode != wanted:
            print(f"{trace.stem}, {what}: exit status {done.returncode}\n{done.stderr}", flush=True)
    return {(with_graphs, what): done.returncode == wanted for what, (done, wanted) in replays.items()}


def main():
    gpurr, trials = Gpurr(sys.argv[1]), int(sys.argv[2])
    mdrun = [sys.argv[3], "mdrun", *sys.argv[4:]]
    print(gpurr.run("device").stdout.splitlines()[0])
    passed = collections.Counter()
    cases = [(number, with_graphs) for number in range(trials) for with_graphs in (False, True)]
    with ThreadPoolExecutor(6) as pool:
        traces = list(pool.map(lambda case: record(gpurr, mdrun, *case), cases))
        print(f"{traces.count(None)} of {len(cases)} are recorded again, alone", flush=True)
        traces = [trace or record(gpurr, mdrun, *case) for trace, case in zip(traces, cases, strict=True)]
        for job in [pool.submit(judge, gpurr, trace, *case) for trace, case in zip(traces, cases, strict=True)]:
            passed.update(job.result())
    for (with_graphs, what), count in passed.items():
        print(f"{'with' if with_graphs else 'without'} graphs, {what}: as expected {count:d} times of {trials}")
    sys.exit(0 if all(count == trials for count in passed.values()) else 1)


if __name__ == "__main__":
    main()
