"""Slowdown under partitions: hardware replays and the simulator, beside the programs masked live on an H100.

Usage: benchmark_partitions.py GPURR
"""

import statistics
import sys

from driving import MODELS, Gpurr
from h100_data import DATA, records

PARTITIONS = ["96/packed", "66/packed", "32/packed", "16/packed"]


def live_slowdowns():
    slowdowns = {}
    for workload in records(DATA / "scaling.jsonl.gz"):
        totals = {run["partition"]: sum(run["interval_ns"]) for run in workload["runs"]}
        slowdowns[workload["workload"]] = {partition: total / totals["all"] for partition, total in totals.items()}
    return slowdowns


def replayed(gpurr, trace, backend):
    def total(partition):
        return gpurr.json("replay", trace, "--backend", backend, "--partition", partition)["total_ns"]

    whole = total("all")
    return whole, {partition: total(partition) / whole for partition in PARTITIONS}


def main():
    live = live_slowdowns()
    errors = []
    gpurr = Gpurr(sys.argv[1])
    gpurr.skip_unless_usable()
    for name in MODELS:
        trace, _ = gpurr.record(name)
        (hw_whole, hw), (sim_whole, sim) = (replayed(gpurr, trace, backend) for backend in ("hw", "sim"))
        print(f"{name}: {hw_whole / 1e6:.3f} ms on the whole GPU, {sim_whole / 1e6:.3f} ms simulated")
        for partition in PARTITIONS:
            errors.append(abs(sim[partition] / hw[partition] - 1))
            print(
                f"  {partition:>10}  live {live[name][partition]:.3f}x"
                f"  hw {hw[partition]:.3f}x ({hw[partition] / live[name][partition] - 1:+.1%} of live)"
                f"  sim {sim[partition]:.3f}x ({sim[partition] / hw[partition] - 1:+.1%} of hw)"
            )
    print(f"simulated slowdowns are {statistics.mean(errors):.1%} off on average, and {max(errors):.1%} at worst")


if __name__ == "__main__":
    main()
