"""What the checks and the benchmark of reports share. Their one argument is the program."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "support"))
from program import ROOT, Program, run
from program import SKIPPED as SKIPPED

RESNET = ROOT / "traces/samples/resnet50.gpurr"


class Workbench(Program):
    def make_trace(self, kind, seed=1):
        name = f"{kind}{seed}.gpurr"
        run(self.test_programs / "make-trace", kind, seed, self.folder / name)
        return name
