"""Runs gpurr on scenarios and measurements, for the simulator's benchmarks."""

import gzip
import json
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "support"))
from program import ROOT, Program

DATA = ROOT / "tests/data/h100"
SMS = 132
# Of each measured interval, this much is the gap before the kernel, which a scenario's durations leave out.
GAP_NS = 1250


def records(path):
    with gzip.open(path, "rt") as lines:
        return [json.loads(line) for line in lines]


class Gpurr(Program):
    def simulate(self, *words):
        return self.json("replay", *words, "--backend", "sim")

    def scenario(self, name, launches):
        (self.folder / f"{name}.json").write_text(json.dumps({"device": "h100", "launches": launches}))
        self.run("import", f"{name}.json", "-o", f"{name}.gpurr")
        return f"{name}.gpurr"

    def measured(self, name, workload, partition):
        """A trace of one of a workload's measured runs."""
        run = next(run for run in workload["runs"] if run["partition"] == partition)
        launches = [
            launch | {"duration_ns": max(1, interval - GAP_NS), "allowed_sms": run["allowed_sms"]}
            for launch, interval in zip(workload["launches"], run["interval_ns"], strict=True)
        ]
        return self.scenario(name, launches)
