"""Inputs of any size for the scale benchmark."""

import itertools
import json
import random
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "support"))
from h100_data import DATA, GAP_NS, SMS, records


def write_llama_scenario(path, launches):
    """llama_prefill over and over, with jittered grids and durations. Returns its seconds on the card."""
    workload = next(one for one in records(DATA / "scaling.jsonl.gz") if one["workload"] == "llama_prefill")
    step = list(zip(workload["launches"], workload["runs"][0]["interval_ns"], strict=True))
    jitter = random.Random(1)
    nanoseconds = 0
    with path.open("w") as file:
        file.write('{"device": "h100", "launches": [\n')
        for index, (launch, interval) in enumerate(itertools.islice(itertools.cycle(step), launches)):
            scale = jitter.uniform(0.9, 1.1)
            grid = round(launch["blocks"] * scale) if launch["blocks"] > SMS else launch["blocks"]
            duration = round((interval - GAP_NS) * scale)
            file.write(("," if index else "") + json.dumps(launch | {"blocks": grid, "duration_ns": duration}) + "\n")
            nanoseconds += duration + GAP_NS
        file.write("]}\n")
    return nanoseconds / 1e9


def write_archive(path, member, copies):
    """A static library with one object many times."""
    padded = member + b"\n" * (len(member) % 2)
    with path.open("wb") as file:
        file.write(b"!<arch>\n")
        for copy in range(copies):
            file.write(f"{f'{copy}.o/':<16}{0:<12}{0:<6}{0:<6}{644:<8}{len(member):<10}`\n".encode() + padded)


def write_capture(path, launches):
    """The tests' small capture of Nsight Systems, and after it that many kernels with their calls."""
    path.unlink(missing_ok=True)
    numbers = f"WITH RECURSIVE each(n) AS (SELECT 100 UNION ALL SELECT n + 1 FROM each LIMIT {launches})"
    with closing(sqlite3.connect(path)) as database:
        database.executescript((Path(__file__).parents[1] / "traces/import/capture.sql").read_text())
        database.executescript(f"""
            {numbers} INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL (start, "end", deviceId, streamId, correlationId,
                globalPid, demangledName, registersPerThread, gridX, gridY, gridZ, blockX, blockY, blockZ)
            SELECT n * 9000, n * 9000 + 5000 + n % 977, 0, 7, n, 100 << 24, 1 + n % 2, 32, 1 + n % 300, 1, 1, 128, 1, 1
            FROM each;
            {numbers} INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME
            SELECT n * 9000 - 6000, n * 9000 - 2000, 100 << 24 | 1, n, 3 FROM each;""")
