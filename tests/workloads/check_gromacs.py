"""Checks on a GPU that windows of GROMACS replay verified, and that leaving out one force kernel is caught.

Usage: check_gromacs.py GPURR TRIALS GMX MDRUN-ARGUMENT...

Each trial is a recording of its own, with and without graphs, whose window starts at another launch.
"""

import collections
import sys
from concurrent.futures import ThreadPoolExecutor

from driving import Gpurr

FORCE_KERNELS = ("nbnxn_kernel_Elec", "pme_gather_kernel")


def trial(gpurr, mdrun, number, with_graphs):
    """Gives the exit status of each replay."""
    name = f"md-{number}-{with_graphs}"
    trace = gpurr.folder / f"{name}.gpurr"
    environment = ["env", "GMX_CUDA_GRAPH=1"] if with_graphs else []
    window = f"launches:{1000 + 53 * number}+400"
    gpurr.run("record", "-o", trace, "--window", window, "--strict", "--", *environment, *mdrun, "-deffnm", name)
    assert (gpurr.json("info", trace)["graph_launches"] > 0) == with_graphs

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
            print(f"{name}, {what}: exit status {done.returncode}\n{done.stderr}", flush=True)
    return {(with_graphs, what): done.returncode == wanted for what, (done, wanted) in replays.items()}


def main():
    gpurr, trials = Gpurr(sys.argv[1]), int(sys.argv[2])
    mdrun = [sys.argv[3], "mdrun", *sys.argv[4:]]
    print(gpurr.run("device").stdout.splitlines()[0])
    passed = collections.Counter()
    with ThreadPoolExecutor(6) as pool:
        jobs = [pool.submit(trial, gpurr, mdrun, n, graphs) for n in range(trials) for graphs in (False, True)]
        for job in jobs:
            passed.update(job.result())
    for (with_graphs, what), count in passed.items():
        print(f"{'with' if with_graphs else 'without'} graphs, {what}: as expected {count:d} times of {trials}")
    sys.exit(0 if all(count == trials for count in passed.values()) else 1)


if __name__ == "__main__":
    main()
