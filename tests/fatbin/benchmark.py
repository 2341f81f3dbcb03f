"""Time and memory of `gpurr fatbin` beside cuobjdump, taking turns on one library with a warm page cache.

Usage: benchmark.py GPURR LIBRARY [ROUNDS]
"""

import os
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path

from cuobjdump import find_or_skip


def seconds_of(command):
    """Wall time, CPU time, and the peak of resident KiB with the file's pages."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        raise RuntimeError(f"{command} failed")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss


def anonymous_kib_of(command):
    """The kernel keeps no peak of this, so it is sampled, in a run that is not timed."""
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    peak = 0
    while process.poll() is None:
        if found := re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()):
            peak = max(peak, int(found[1]))
        time.sleep(0.001)
    return peak


def main():
    gpurr, library, *rest = sys.argv[1:]
    cuobjdump = find_or_skip()
    commands = {
        "cuobjdump -lelf": [cuobjdump, "-lelf", library],
        "gpurr fatbin": [gpurr, "fatbin", library],
        "cuobjdump -res-usage": [cuobjdump, "-res-usage", library],
        "gpurr fatbin --kernels": [gpurr, "fatbin", library, "--kernels"],
        "gpurr fatbin --kernels --skip-hidden": [gpurr, "fatbin", library, "--kernels", "--skip-hidden"],
        "gpurr fatbin --kernels --json": [gpurr, "fatbin", library, "--kernels", "--json"],
    }
    anonymous = {name: anonymous_kib_of(command) for name, command in commands.items()}
    rounds = [{name: seconds_of(one) for name, one in commands.items()} for _ in range(int(rest[0]) if rest else 5)]

    print(f"{'median of ' + str(len(rounds)):38}  wall s   CPU s  anonymous MiB  resident MiB")
    peer = None
    for name in commands:
        wall, cpu, resident = map(statistics.median, zip(*(one[name] for one in rounds), strict=True))
        line = f"{name:38}{wall:8.3f}{cpu:8.3f}{anonymous[name] / 1024:15.0f}{resident / 1024:14.0f}"
        if name.startswith("cuobjdump"):
            peer = (wall, cpu)
        else:
            line += f"   {peer[0] / wall:.1f} times as fast, {peer[1] / cpu:.1f} by CPU time"
        print(line)


if __name__ == "__main__":
    main()
