"""Runs gpurr on the framework workloads, for check.py and benchmark.py."""

import importlib.util
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SKIPPED = 77
TORCH_STEPS = ["resnet50", "llama_prefill", "llama_one_token"]


class Gpurr:
    def __init__(self, executable, folder):
        self.executable = Path(executable).resolve()
        self.folder = Path(folder).resolve()

    def run(self, *arguments, status=0):
        command = [self.executable, *arguments]
        done = subprocess.run(
            command, cwd=Path(__file__).parent, capture_output=True, text=True, timeout=600, check=False
        )
        if status is not None and done.returncode != status:
            sys.exit(f"{command} exited with {done.returncode} instead of {status}:\n{done.stderr}")
        return done

    def json(self, *arguments, status=0):
        return json.loads(self.run(*arguments, "--json", status=status).stdout)

    def skip_unless_usable(self):
        device = self.run("device", status=None)
        missing = [name for name in ("torch", "torchvision", "transformers") if not importlib.util.find_spec(name)]
        if device.returncode != 0 or missing:
            print("skipped:", device.stderr.strip() or f"Python lacks {', '.join(missing)}")
            sys.exit(SKIPPED)

    def record(self, workload, *flags):
        trace = self.folder / f"{workload}.gpurr"
        self.run("record", "-o", trace, "--window", "profiler", *flags, "--", "python3", "torch_step.py", workload)
        return trace

    def record_together(self, workloads):
        """Faster than one by one, but the recordings' own times then include each other's work."""
        with ThreadPoolExecutor(len(workloads)) as pool:
            return dict(zip(workloads, pool.map(self.record, workloads), strict=True))
