"""Ten times as many launches must take dump, trim and export under twice the memory.

Usage: check_streaming.py GPURR replayed|recorded
"""

import os
import sys
from pathlib import Path

from timing import time_once

sys.path.append(str(Path(__file__).parents[1] / "support"))
from program import Program, run

LAUNCHES = 15_000
gpurr = Program(sys.argv[1])


def replayed(launches, name):
    run(gpurr.test_programs / "make-trace", launches, 1, gpurr.folder / name)


def recorded(launches, name):
    os.environ.update(LAUNCHES=str(launches), LD_LIBRARY_PATH=str(gpurr.executable.parents[1] / "stand-in"))
    gpurr.run("record", "-o", name, "--", gpurr.test_programs / "scenarios", "launch-loop")


def growth(command, *flags):
    small, large = (time_once([gpurr.executable, command, name, *flags], gpurr.folder, {})[1] for name in ("1", "10"))
    print(command, *flags, f"{small:.1f} MiB, then {large:.1f} MiB")
    return large / small


for scale in 1, 10:
    {"replayed": replayed, "recorded": recorded}[sys.argv[2]](scale * LAUNCHES, str(scale))
assert growth("dump") < 2
assert growth("dump", "--json") < 2
assert growth("trim", "--launches", "100-", "-o", "part") < 2
assert growth("export", "-o", "t.json") < 2
assert growth("export", "-o", "t.csv") < 2
assert growth("report", "-o", "t.html") > 2, "report holds the whole trace, and the measurement should show that"
