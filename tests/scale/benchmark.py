"""Time and memory of the main commands beside a peer or a floor, at the usual size and at ten times it.

Usage: benchmark.py GPURR [PART...], where a part is recording, simulation, capture, reading or device_code
Without a GPU, recording and replay use the stand-in driver.
"""

import os
import shutil
import sys
from pathlib import Path

from inputs import write_archive, write_capture, write_llama_scenario
from timing import Timing, time_in_turn

sys.path.append(str(Path(__file__).parents[1] / "support"))
from program import Program, run

LAUNCHES = 100_000
OBJECTS = 1000

gpurr = Program(sys.argv[1])


def command(*words):
    return [gpurr.executable, *words]


def timed(*commands, **environment):
    return time_in_turn(*commands, folder=gpurr.folder, environment=environment)


# Each part yields its rows: what was timed, its timing, what stands beside it, and that one's timing.


def recording(scale):
    environment = {"LAUNCHES": str(LAUNCHES * scale)}
    where = "on the GPU"
    if gpurr.run("device", status=None).returncode != 0:
        environment["LD_LIBRARY_PATH"] = str(gpurr.executable.parents[1] / "stand-in")
        where = "on the stand-in"
    program = [gpurr.test_programs / "scenarios", "launch-loop"]
    bare, record, replay = timed(
        program,
        command("record", "-o", "loop.gpurr", "--", *program),
        command("replay", "loop.gpurr", "--backend", "hw", "--repeat", 1),
        **environment,
    )
    yield f"record {where}", record, "the bare program", bare
    yield f"replay {where}", replay, "the program, once for each of 3 passes", Timing(3 * bare.seconds)


def simulation(scale):
    on_card = Timing(write_llama_scenario(gpurr.folder / "long.json", LAUNCHES * scale))
    imported, parsed, simulated = timed(
        command("import", "long.json", "-o", "long.gpurr"),
        [sys.executable, "-c", "import json; json.load(open('long.json'))"],
        command("replay", "long.gpurr", "--backend", "sim", "--partition", "50%"),
    )
    assert simulated.repeats_itself, "the simulator printed something else when it was run again"
    yield "import", imported, "Python's json.load", parsed
    yield "replay in the simulator", simulated, "the work on an H100", on_card


def capture(scale):
    write_capture(gpurr.folder / "long.sqlite", LAUNCHES * scale)
    read_rows = "import sqlite3; rows = sqlite3.connect('long.sqlite').execute\nfor table in 'KERNEL', 'RUNTIME':\n"
    read_rows += "  for row in rows('SELECT * FROM CUPTI_ACTIVITY_KIND_' + table): pass"
    imported, read = timed(command("import", "long.sqlite", "-o", "long.gpurr"), [sys.executable, "-c", read_rows])
    yield "import from Nsight Systems", imported, "reading its rows in Python", read


def reading(scale):
    for seed in 1, 2:
        (gpurr.folder / f"{seed}.gpurr").unlink(missing_ok=True)
        run(gpurr.test_programs / "make-trace", LAUNCHES * scale, seed, gpurr.folder / f"{seed}.gpurr")
    gpurr.run("export", "1.gpurr", "-o", "1.json")
    info, parsed, compared = timed(
        command("info", "1.gpurr"),
        [sys.executable, "-c", "import json; json.load(open('1.json'))"],
        command("compare", "1.gpurr", "2.gpurr"),
    )
    yield "info", info, "json.load of one of its 20 repetitions", parsed
    yield "compare", compared, "reading both, as info does", Timing(2 * info.seconds)


def device_code(scale):
    write_archive(gpurr.folder / "many.a", (gpurr.test_programs / "specimens/rdc.o").read_bytes(), OBJECTS * scale)
    cuobjdump = os.environ.get("GPURR_CUOBJDUMP") or shutil.which("cuobjdump")
    peer = [cuobjdump, "-res-usage"] if cuobjdump else ["sha256sum"]
    listed, by_peer = timed(command("fatbin", "many.a", "--kernels"), [*peer, "many.a"])
    yield "fatbin --kernels", listed, Path(peer[0]).name, by_peer


def describe(small, large):
    memory = f"{small.mebibytes:6.0f}{large.mebibytes:6.0f}" if small.mebibytes else ""
    return f"{small.seconds:8.2f}{large.seconds:8.2f}{large.seconds / small.seconds:7.1f}x{memory}"


def main():
    parts = {part.__name__: part for part in (recording, simulation, capture, reading, device_code)}
    print(f"{LAUNCHES:,} launches or {OBJECTS:,} objects, and ten times as many")
    print(f"{'':42}{'seconds':>16}{'growth':>8}{'MiB':>12}")
    for name in sys.argv[2:] or parts:
        if name in ("recording", "device_code") and not (gpurr.test_programs / "scenarios").exists():
            print(f"{name}: not built without the CUDA Toolkit")
            continue
        for small, large in zip(list(parts[name](1)), list(parts[name](10)), strict=True):
            print(f"{small[0]:42}{describe(small[1], large[1])}")
            print(f"  {small[2]:40}{describe(small[3], large[3])}", flush=True)


if __name__ == "__main__":
    main()
