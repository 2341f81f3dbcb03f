"""Times whole commands, in turn with their floors."""

import hashlib
import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass

ROUNDS = 3


@dataclass
class Timing:
    seconds: float
    mebibytes: float = 0
    repeats_itself: bool = True


def time_once(command, folder, environment):
    """Memory is the peak of the largest process. GNU time gives it, since a child of Python starts with Python's."""
    with tempfile.TemporaryFile() as output, tempfile.NamedTemporaryFile("r") as peak:
        words = ["/usr/bin/time", "--format=%M", f"--output={peak.name}", *map(str, command)]
        began = time.perf_counter()
        done = subprocess.run(words, cwd=folder, env=os.environ | environment, stdout=output, stderr=subprocess.PIPE)
        seconds = time.perf_counter() - began
        assert done.returncode == 0, f"{command} exited with {done.returncode}:\n{done.stderr.decode()}"
        output.seek(0)
        return seconds, int(peak.read()) / 1024, hashlib.file_digest(output, "sha256").digest()


def time_in_turn(*commands, folder, environment=None):
    rounds = [[time_once(command, folder, environment or {}) for command in commands] for _ in range(ROUNDS)]
    timings = []
    for its_rounds in zip(*rounds, strict=True):
        seconds, mebibytes, outputs = zip(*its_rounds, strict=True)
        timings.append(Timing(statistics.median(seconds), max(mebibytes), len(set(outputs)) == 1))
    return timings
