"""Runs a built gpurr in a folder of its own, for the checks and benchmarks that are written in Python."""

import json
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SKIPPED = 77


def run(*command, status=0, cwd=None):
    """Fails unless it exits with the status; None allows any."""
    words = [str(word) for word in command]
    done = subprocess.run(words, cwd=cwd, capture_output=True, text=True, timeout=600, check=False)
    assert status in (None, done.returncode), f"{words} exited with {done.returncode}:\n{done.stderr[-1500:]}"
    return done


class Program:
    def __init__(self, executable):
        self.executable = Path(executable).resolve()
        self.test_programs = self.executable.parents[1] / "test-programs"
        self._folder = tempfile.TemporaryDirectory(prefix="gpurr-test-")
        self.folder = Path(self._folder.name)

    def run(self, *arguments, status=0):
        return run(self.executable, *arguments, status=status, cwd=self.folder)

    def json(self, *arguments, status=0):
        return json.loads(self.run(*arguments, "--json", status=status).stdout)
