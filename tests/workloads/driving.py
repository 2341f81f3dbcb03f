"""Runs gpurr on the framework workloads, for check.py and the benchmarks."""

import importlib.util
import json
import subprocess
import sys
from pathlib import Path

SKIPPED = 77
MODELS = ["resnet50", "llama_prefill", "llama_one_token"]
FRAMEWORKS = ["torch", "torchvision", "transformers", "triton", "jax", "cupy"]


def run(*command, status=0):
    done = subprocess.run(command, cwd=Path(__file__).parent, capture_output=True, text=True, timeout=600, check=False)
    assert status in (None, done.returncode), f"{command[1:]} exited with {done.returncode}:\n{done.stderr[-1500:]}"
    return done


class Gpurr:
    def __init__(self, executable, folder):
        self.executable = Path(executable).resolve()
        self.folder = Path(folder).resolve()

    def run(self, *arguments, status=0):
        return run(self.executable, *arguments, status=status)

    def json(self, *arguments, status=0):
        return json.loads(self.run(*arguments, "--json", status=status).stdout)

    def hardware(self, *arguments):
        return self.json("replay", *arguments, "--backend", "hw")

    def recorded(self, workload, *flags):
        """Records it the first time."""
        trace = self.folder / f"{workload}.gpurr"
        return trace if trace.exists() else self.record(workload, *flags)[0]

    def skip_unless_usable(self):
        device = self.run("device", status=None)
        missing = [name for name in FRAMEWORKS if not importlib.util.find_spec(name)]
        if device.returncode != 0 or missing:
            print("skipped:", device.stderr.strip() or f"Python lacks {', '.join(missing)}")
            sys.exit(SKIPPED)
        print(device.stdout.splitlines()[0])

    def record(self, workload, *flags, steps=1):
        """Returns the trace, and what gpurr said."""
        trace = self.folder / f"{workload}.gpurr"
        command = ["python3", "step.py", workload, "--steps", str(steps)]
        return trace, self.run("record", "-o", trace, "--window", "profiler", *flags, "--", *command).stderr
