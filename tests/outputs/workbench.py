"""A temporary folder in which the checks and benchmarks run gpurr. Their one argument is the build folder."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

SKIPPED = 77
RESNET = Path(__file__).resolve().parents[2] / "traces/samples/resnet50.gpurr"


class Workbench:
    def __init__(self):
        self.build = Path(sys.argv[1]).resolve()
        self._folder = tempfile.TemporaryDirectory(prefix="gpurr-test-")
        self.folder = Path(self._folder.name)

    def run(self, program, *arguments, status=0):
        command = [self.build / program, *map(str, arguments)]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        assert status in (None, done.returncode), f"{arguments} exited with {done.returncode}:\n{done.stderr}"
        return done.stdout

    def gpurr(self, *arguments, status=0):
        return self.run("bin/gpurr", *arguments, status=status)

    def json(self, *arguments, status=0):
        return json.loads(self.gpurr(*arguments, "--json", status=status))

    def make_trace(self, kind, seed=1):
        name = f"{kind}{seed}.gpurr"
        self.run("test-programs/make-trace", kind, seed, name)
        return name
