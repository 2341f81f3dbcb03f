"""Runs gpurr on scenarios and measurements, for the simulator's benchmarks."""

import json
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2] / "support"))
from h100_data import DATA as DATA
from h100_data import GAP_NS
from h100_data import SMS as SMS
from h100_data import records as records
from program import Program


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
