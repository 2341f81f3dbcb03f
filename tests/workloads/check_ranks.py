"""Checks on a GPU that each rank of a job replays alone, and measures what recording costs its steps.

Usage: check_ranks.py GPURR [replays] [overhead]

Two ranks share the GPU, so they are time-sliced. That proves the bytes, and not the times of a real job.
"""

import json
from concurrent.futures import ThreadPoolExecutor

from driving import python, run_parts

JOBS = ["ddp", "fsdp", "graph", "assorted"]
TIMED_STEPS = 60


def record(gpurr, job, steps):
    """Gives the median times of its steps."""
    port = 29610 + JOBS.index(job) + 10 * (steps > 1)
    torchrun = ["torchrun", "--master-addr", "127.0.0.1", "--master-port", port, "--nproc-per-node", 2]
    command = [*torchrun, *python("ranks.py", job, "--steps", steps)[1:]]
    done = gpurr.run("record", "-o", f"{job}-{steps}.gpurr", "--window", "profiler", "--", *command)
    assert "no stand-in" not in done.stderr, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def replay(gpurr, job, rank):
    def run(*flags):
        trace = f"{job}-1.rank{rank}.gpurr"
        done = gpurr.run(
            "replay", trace, "--backend", "hw", "--repeat", 2, "--no-search", "--json", *flags, status=None
        )
        assert done.stdout, done.stderr
        return done, json.loads(done.stdout)

    (_, whole), (_, half) = run(), run("--partition", "50%")
    kinds = [launch.get("stand_in", False) for launch in whole["launches"]]
    # The kernel just before the last collective that follows one.
    before = max(index for index in range(len(kinds) - 1) if kinds[index + 1] and not kinds[index])
    skipped, _ = run("--skip-launch", before)
    is_caught = skipped.returncode == 1 and "the input of" in skipped.stderr
    print(f"{job}, rank {rank}: {len(kinds)} launches, {sum(kinds)} stood in;", end=" ")
    print(
        f"verified whole {whole['verified']}, on 50% {half['verified']}; launch {before} left out is caught {is_caught}"
    )
    for one in (whole, half):
        if not one["verified"]:
            print(*one["notes"], sep="\n")
    return whole["verified"] and half["verified"] and is_caught


def replays(gpurr):
    with ThreadPoolExecutor(len(JOBS)) as pool:
        list(pool.map(lambda job: record(gpurr, job, 1), JOBS))
        passed = list(pool.map(lambda case: replay(gpurr, *case), [(job, rank) for job in JOBS for rank in (0, 1)]))
    for job in JOBS:
        print(gpurr.run("info", f"{job}-1.rank*.gpurr").stdout)
        gpurr.run("replay", f"{job}-1.rank*.gpurr", "--rank-partition", "1=50%")
    assert all(passed)


def overhead(gpurr):
    for job in JOBS[:3]:
        times = record(gpurr, job, TIMED_STEPS)
        usual = (times["before"] + times["after"]) / 2
        missing = gpurr.json("info", f"{job}-{TIMED_STEPS}.rank0.gpurr")["missing"]
        print(f"{job}: median step in ms", {when: round(1e3 * time, 2) for when, time in times.items()}, end=", ")
        print(f"{times['within'] / usual - 1:+.1%} within the window; missing: {missing}")


if __name__ == "__main__":
    run_parts(replays, overhead)
