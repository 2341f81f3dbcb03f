"""Time and memory of whole gpurr commands on llama_prefill, repeated with jittered grids and durations.

Usage: benchmark_speed.py GPURR [LAUNCHES...]
"""

import hashlib
import itertools
import json
import os
import random
import subprocess
import sys
import tempfile
import time

from driving import DATA, GAP_NS, SMS, Gpurr, records


def write_scenario(path, count):
    """Returns its blocks and its nanoseconds on the card."""
    workload = next(one for one in records(DATA / "scaling.jsonl.gz") if one["workload"] == "llama_prefill")
    step = list(zip(workload["launches"], workload["runs"][0]["interval_ns"], strict=True))
    jitter = random.Random(1)
    blocks = nanoseconds = 0
    with path.open("w") as file:
        file.write('{"device": "h100", "launches": [\n')
        for index, (launch, interval) in enumerate(itertools.islice(itertools.cycle(step), count)):
            scale = jitter.uniform(0.9, 1.1)
            grid = round(launch["blocks"] * scale) if launch["blocks"] > SMS else launch["blocks"]
            duration = round((interval - GAP_NS) * scale)
            file.write(("," if index else "") + json.dumps(launch | {"blocks": grid, "duration_ns": duration}) + "\n")
            blocks += grid
            nanoseconds += duration + GAP_NS
        file.write("]}\n")
    return blocks, nanoseconds


def measure(gpurr, words):
    """Seconds, peak MiB, and a hash of what was printed."""
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        child = subprocess.Popen([gpurr.program, *words], cwd=gpurr.folder, stdout=output, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        if status != 0:
            sys.exit(f"gpurr {' '.join(words)} failed")
        output.seek(0)
        return seconds, usage.ru_maxrss / 1024, hashlib.file_digest(output, "sha256").digest()


def main():
    replay = ["replay", "long.gpurr", "--backend", "sim", "--partition", "50%"]
    commands = {
        "import": ["import", "long.json", "-o", "long.gpurr"],
        "replay": replay,
        "replay --json": [*replay, "--json"],
    }
    for count in [int(word) for word in sys.argv[2:]] or [100_000, 1_000_000]:
        with tempfile.TemporaryDirectory() as folder:
            gpurr = Gpurr(sys.argv[1], folder)
            blocks, nanoseconds = write_scenario(gpurr.folder / "long.json", count)
            print(f"{count:,} launches, {blocks:,} blocks, {nanoseconds / 1e9:.1f} s on the card")
            for name, words in commands.items():
                seconds, memory, hashes = zip(*(measure(gpurr, words) for _ in range(3)), strict=True)
                if len(set(hashes)) > 1:
                    sys.exit(f"{name} printed something else when it was run again")
                print(f"  {name:<16}{sorted(seconds)[1]:>6.2f} s{max(memory):>7.0f} MiB, the same output three times")


if __name__ == "__main__":
    main()
