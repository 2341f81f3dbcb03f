"""Runs gpurr on the framework workloads, for check.py and the benchmarks."""

import importlib.util
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "support"))
from program import SKIPPED, Program
from program import run as run

MODELS = ["resnet50", "llama_prefill", "llama_one_token"]
FRAMEWORKS = ["torch", "torchvision", "transformers", "triton", "jax", "cupy"]


def python(script, *arguments):
    return ["python3", Path(__file__).resolve().parent / script, *arguments]


class Gpurr(Program):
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
        command = python("step.py", workload, "--steps", steps)
        return trace, self.run("record", "-o", trace, "--window", "profiler", *flags, "--", *command).stderr


def run_parts(*parts):
    """A benchmark's main: GPURR [PART...]."""
    named = {part.__name__: part for part in parts}
    gpurr = Gpurr(sys.argv[1])
    gpurr.skip_unless_usable()
    for name in sys.argv[2:] or named:
        named[name](gpurr)
