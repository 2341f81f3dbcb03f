"""What it costs a server to be recorded while it serves, beside the same server left alone.

Usage: benchmark_live.py GPURR [PART...], where a part is stalls, throughput, level or crash. `stalls`
needs a GPU of 80 GB, 80 GiB of the host's memory and 20 GiB of disk.
"""

import itertools
import json
import os
import signal
import statistics
import subprocess
import time
from pathlib import Path

from driving import python, run_parts

GIB = 1 << 30
RECORDED_TURNS = 10
# From one snapshot to the next under last:5s, if they pause for 20 ms or more. A turn then has one.
SNAPSHOT_PERIOD = 10.12


class Server:
    def __init__(self, *command):
        self.process = subprocess.Popen(
            [str(word) for word in command], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def await_start(self):
        self.process.stdout.readline()

    def warm_up(self):
        self.await_start()
        self.serve(1)
        return self

    def begin(self, seconds="inf"):
        print(seconds, file=self.process.stdin, flush=True)

    def steps(self):
        """When each ended, and how long it took."""
        return json.loads(self.process.stdout.readline())

    def serve(self, seconds):
        self.begin(seconds)
        return self.steps()

    def interrupt(self):
        self.begin(0)
        steps = self.steps()
        self.steps()
        return steps

    def close(self):
        self.process.stdin.close()
        assert self.process.wait() == 0

    def collector_and_server(self):
        def child(pid):
            return int(Path(f"/proc/{pid}/task/{pid}/children").read_text().split()[0])

        collector = child(self.process.pid)
        return collector, child(collector)

    def close_without_trace(self):
        for pid in self.collector_and_server():
            os.kill(pid, signal.SIGKILL)
        self.process.wait()
        self.process.stdout.read()

    def memory(self):
        """The resident bytes of the collector and of the server itself."""
        return [int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * 4096 for pid in self.collector_and_server()]


def recorded_server(gpurr, name, *flags, options=()):
    # A collector that is killed leaves its temporary folder behind.
    # Without the driver's cache, the recorder's kernels are compiled as on a machine that has never run gpurr.
    environment = ["env", f"TMPDIR={gpurr.folder}", "CUDA_CACHE_DISABLE=1"]
    record = [*environment, gpurr.executable, "record", "-o", gpurr.folder / name]
    return Server(*record, *flags, "--", *python("server.py", *options))


def mean_step(steps, start=0, end=float("inf")):
    return statistics.fmean(length for ended, length in steps if start <= ended - length and ended <= end)


def slowest_stretch(steps, start, end, seconds=0.5):
    """The mean step in the worst stretch of that length. A mean over all would count the cheaper checksums too."""
    starts = [ended for ended, _ in steps if start <= ended <= end - seconds] or [start]
    return max(mean_step(steps, first, min(first + seconds, end)) for first in starts)


def describe(stalls):
    return ", ".join(f"{stall['length_ns'] / 1e6:.0f} ms ({stall['when']})" for stall in stalls)


def trigger_twice(gpurr):
    """Returns the second trace, which reuses what the first copied."""
    flags = ["--window", "signal", "--staging", "72GiB", "--reserve-staging"]
    server = recorded_server(gpurr, "large.gpurr", *flags, options=["--gibibytes", 64]).warm_up()
    usual = mean_step(server.serve(2))
    print(f"a step of a server with 64 GiB usually takes {usual * 1e3:.1f} ms")
    for turn in ("first", "second"):
        server.begin()
        began = time.monotonic()
        gpurr.run("trigger", server.process.pid)
        opened = time.monotonic()
        time.sleep(0.4)
        (trace,) = gpurr.json("trigger", server.process.pid, "--wait")["traces"]
        written = time.monotonic()
        steps = server.interrupt()
        (copy,) = trace["background_copies"]
        print(
            f"{turn} trigger: {copy['copied_bytes'] / GIB:.1f} GiB left the GPU at"
            f" {copy['copied_bytes'] / copy['length_ns']:.1f} GB/s, and the window opened after {opened - began:.1f} s;"
            f" {trace['bytes'] / GIB:.1f} GiB were on disk after {written - began:.1f} s\n"
            f"  stalls: {describe(trace['stalls'])}; the server's longest step took"
            f" {(max(length for _, length in steps) - usual) * 1e3:.0f} ms more than usual\n"
            f"  its mean step: {mean_step(steps, began, opened) / usual - 1:+.1%} while memory was copied,"
            f" {slowest_stretch(steps, began, opened) / usual - 1:+.1%} in the worst half second of that,"
            f" {mean_step(steps, opened + 1, written) / usual - 1:+.1%} while the trace was written",
            flush=True,
        )
    server.close()
    return trace["path"]


def stalls(gpurr):
    run = gpurr.hardware(trigger_twice(gpurr), "--repeat", "1")
    print(f"replayed {len(run['launches'])} launches; verified: {run['verified']}, {run['memory']}")


def throughput(gpurr):
    """Many fresh processes take turns, since a machine's speed drifts by as much as the cost that is sought, and since
    a switch between two live ones changes how fast the GPU starts kernels. A recorded turn begins after the first
    snapshot, and is set against the bare turns on both sides of it.
    """
    bare = [Server(*python("server.py")) for _ in range(RECORDED_TURNS + 1)]
    recorded = [recorded_server(gpurr, f"flight-{turn}.gpurr", "--window", "last:5s") for turn in range(RECORDED_TURNS)]
    for server in bare + recorded:
        server.await_start()

    def bare_step():
        server = bare.pop()
        server.serve(0.5)
        steps = server.serve(3)
        server.close()
        return mean_step(steps)

    alone, flying, longest = [bare_step()], [], []
    for server in recorded:
        server.serve(5)
        steps = server.serve(SNAPSHOT_PERIOD)
        server.close_without_trace()
        flying.append(mean_step(steps))
        longest.append(max(length for _, length in steps) - flying[-1])
        alone.append(bare_step())

    for name, times in {"a bare step": alone, "a step under last:5s": flying, "its snapshot's stall": longest}.items():
        print(f"{name}: {statistics.fmean(times) * 1e3:.2f} ms; by turn", *(f"{one * 1e3:.2f}" for one in times))
    losses = [
        1 - statistics.fmean(around) / ours for around, ours in zip(itertools.pairwise(alone), flying, strict=True)
    ]
    error = statistics.stdev(losses) / len(losses) ** 0.5
    print(
        f"that is {statistics.fmean(losses):.2%} less throughput, with a standard error of {error:.2%};"
        f" by turn, from {min(losses):.1%} to {max(losses):.1%}"
    )


def level(gpurr):
    server = recorded_server(gpurr, "level.gpurr", "--window", "last:5s").warm_up()
    for seconds in range(20, 121, 20):
        server.serve(20)
        collector, program = (f"{resident / GIB:.2f} GiB" for resident in server.memory())
        print(f"after {seconds} s the collector holds {collector} and the server {program}", flush=True)
    server.close()


def crash(gpurr):
    said = gpurr.run("record", "-o", "crash.gpurr", "--window", "last:5s", "--", *python("crash.py", 12), status=1)
    print(*(line for line in said.stderr.splitlines() if line.startswith("gpurr: ")), sep="\n")
    fault = gpurr.json("replay", "crash.gpurr", "--backend", "hw", status=1)["fault"]
    print("the replay says:", fault)
    assert fault["kernel"] == "gather_pages"


if __name__ == "__main__":
    run_parts(stalls, throughput, level, crash)
