"""What recording costs and how true its times are, beside the bare program and torch.profiler.

Usage: benchmark_recording.py GPURR [PART...], where a part is overhead, size, snapshot, memory or times.
If OTHER_GPURR names another build, `overhead` measures that one too.
"""

import os
import statistics
import subprocess
import time
from pathlib import Path

from driving import python, run, run_parts


def overhead(gpurr):
    """Processes differ by more than the cost that is sought, so several of each kind take turns."""
    loop = python("launch_loop.py", "on-request")

    def recorded(*flags, executable=gpurr.executable):
        return [executable, "record", "-o", gpurr.folder / f"{len(processes)}.gpurr", *flags, "--", *loop]

    kinds = {
        "bare": lambda: loop,
        "window closed": lambda: recorded("--window", "profiler"),
        "no QMDs": lambda: recorded("--no-qmd"),
        "recording": recorded,
        "torch.profiler": lambda: [*loop, "profiler"],
    }
    if other := os.environ.get("OTHER_GPURR"):
        kinds["the other build"] = lambda: recorded(executable=other)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    processes = []
    for _ in range(5):
        for kind, command in kinds.items():
            processes.append((kind, subprocess.Popen(command(), text=True, **pipes)))

    times = {kind: [] for kind in kinds}
    for turn in range(21):
        for kind, process in processes:
            print(file=process.stdin, flush=True)
            measured = float(process.stdout.readline())
            if turn > 0:
                times[kind].append(measured)
    for _, process in processes:
        process.stdin.close()
    for _, process in processes:
        process.wait()

    bare = statistics.median(times["bare"])
    for kind, values in times.items():
        # A machine's speed drifts, so each turn is set against the bare program's just before it.
        low, extra, high = statistics.quantiles(ours - its for ours, its in zip(values, times["bare"], strict=True))
        print(
            f"{kind:>15}: {statistics.median(values):.2f} us per launch;"
            f" adds {extra:.2f} us or {extra / bare:.1%} (quartiles {low:.2f} and {high:.2f})"
        )


def size(gpurr):
    trace, _ = gpurr.record("resnet50", "--no-data", steps=1000)
    launches = gpurr.json("info", trace)["launches"]
    print(f"1,000 steps of resnet50: {launches} launches, {trace.stat().st_size / launches:.1f} bytes each")


def snapshot(gpurr):
    trace, said = gpurr.record("llama_prefill")
    print(*(line for line in said.splitlines() if line.startswith("gpurr: sav")), sep="\n")
    data = trace.read_bytes()
    began = time.perf_counter()
    with (gpurr.folder / "floor").open("wb", buffering=0) as floor:
        for at in range(0, len(data), 1 << 20):
            floor.write(memoryview(data)[at : at + (1 << 20)])
    print(f"writing the same file alone: {len(data) / (time.perf_counter() - began) / 1e9:.1f} GB/s")


def memory(gpurr):
    scenarios = gpurr.test_programs / "scenarios"
    trace = gpurr.folder / "long.gpurr"
    print(gpurr.run("record", "-o", trace, "--", scenarios, "ten-million-launches").stdout, end="")
    info = gpurr.json("info", trace)
    print(f"{info['launches']} launches, {info['qmds']} QMDs, complete: {info['complete']}")


PROFILE = """
import step, torch
run = step.warm("resnet50")
with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
    run()
    torch.cuda.synchronize()
kernels = [e for e in profile.events() if e.device_type.name == "CUDA" and not e.name.startswith(("Memset", "Memcpy"))]
print(*(e.time_range.elapsed_us() for e in sorted(kernels, key=lambda e: e.time_range.start)))
"""


def times(gpurr):
    trace, _ = gpurr.record("resnet50", "--no-data")
    launches = [one for one in gpurr.json("dump", trace)["operations"] if one["kind"] == "launch"]
    recorded = [(launch["end_ns"] - launch["start_ns"]) / 1e3 for launch in launches]
    profiled = [float(word) for word in run("python3", "-c", PROFILE, cwd=Path(__file__).parent).stdout.split()]
    errors = [ours - theirs for ours, theirs in zip(recorded, profiled, strict=True)]
    close = sum(abs(error) <= max(1.5, 0.05 * theirs) for error, theirs in zip(errors, profiled, strict=True))
    deciles = ", ".join(f"{decile:+.2f}" for decile in statistics.quantiles(errors, n=10))
    print(f"{close} of {len(errors)} kernels within 5% or 1.5 us of torch.profiler; deciles of the error: {deciles} us")


if __name__ == "__main__":
    run_parts(overhead, size, snapshot, memory, times)
