"""Measures a corpus for the simulator on a GPU: traces with runs under several partitions, pairs, and live slowdowns.

Usage: collect.py GPURR FOLDER --gromacs 'GMX mdrun ARGUMENT...' [--only NAME...] [--seconds N]

Times are only true while nothing else uses the GPU. So the programs warm up together, and then take turns. A program
that fails is named and left out, and the exit status is then 1.
"""

import argparse
import contextlib
import ctypes
import gzip
import json
import os
import queue
import re
import shlex
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from contents import EXECUTABLE_OF, HOST_IN_LOOP, LIVE_PARTITIONS, MODULE_OF, PAIRS, PARTITIONS, folder_of

# cuDNN and cuBLAS have kernels whose blocks wait for each other. In a partition, those could hang the GPU.
MAY_WAIT_FOR_ALL_BLOCKS = re.compile("segment_k_on|stream_?k|semiPersist|singleread", re.IGNORECASE)
ENVIRONMENT = {
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
    # Tuning on a shared GPU would choose other kernels in each process.
    "XLA_FLAGS": "--xla_gpu_autotune_level=0",
    "OMP_NUM_THREADS": "1",
}
# A host's pace varies from step to step.
PACED_STEPS = 4
# A multiple of the steps between two searches for neighbours, at about 14.5 launches a step.
GROMACS_WINDOW = "launches:1500+5800"


class Process:
    """A Python program under take_turns.py. It stays, idle, until this script ends."""

    def __init__(self, name, launcher, log):
        self.name, self.log, self.answers = name, log, queue.Queue()
        command = [*launcher, "--", "python3", Path(__file__).parent / "programs/take_turns.py", MODULE_OF[name], name]
        with log.open("w") as errors:
            self.process = subprocess.Popen(
                ["nice", *map(str, command)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
                env=os.environ | ENVIRONMENT,
                start_new_session=True,
            )
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self):
        for line in self.process.stdout:
            if line.startswith("@"):
                self.answers.put(line.split()[1:])
        self.answers.put(None)

    def tell(self, line):
        with contextlib.suppress(BrokenPipeError):
            print(line, file=self.process.stdin, flush=True)

    def answer(self, by):
        with contextlib.suppress(queue.Empty):
            if (words := self.answers.get(timeout=max(0, by - time.monotonic()))) is not None:
                return words
        self.kill()
        raise RuntimeError(f"no answer; its last words: {self.log.read_text()[-600:]}")

    def ask(self, line):
        self.tell(line)
        return self.answer(time.monotonic() + 8)

    def kill(self):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()


class Collection:
    def __init__(self, gpurr, folder, scratch, seconds):
        self.gpurr, self.folder, self.scratch = gpurr.resolve(), folder.resolve(), scratch
        self.programs = self.gpurr.parents[1] / "test-programs"
        self.began, self.seconds, self.failures = time.monotonic(), seconds, []
        self.whole_gpu_rules = {}

    @contextlib.contextmanager
    def attempt(self, what, is_quiet=False):
        try:
            yield
            if not is_quiet:
                print(f"{time.monotonic() - self.began:5.1f} s  {what}", flush=True)
        except (RuntimeError, OSError, KeyError, subprocess.TimeoutExpired) as error:
            self.failures.append(what)
            print(f"{time.monotonic() - self.began:5.1f} s  FAILED {what}: {error}", flush=True)

    def run(self, *command, statuses=(0,), seconds=12):
        seconds = min(seconds, self.began + self.seconds - time.monotonic())
        if seconds < 1:
            raise RuntimeError("time is up")
        words = ["timeout", "--kill-after=2", f"{seconds:.1f}", *map(str, command)]
        done = subprocess.run(words, cwd=self.scratch, capture_output=True, text=True, check=False)
        if done.returncode not in statuses:
            raise RuntimeError(f"exit status {done.returncode}: {done.stderr[-500:]}")
        return done

    def append(self, file, record):
        with (self.folder / file).open("a") as lines:
            print(json.dumps(record), file=lines)

    def recorder(self, name, window="profiler"):
        is_second = any(name == second.split("@")[0] for _, second in PAIRS)
        offset = ["--address-offset", "512GiB"] if is_second else []
        return [self.gpurr, "record", "-o", self.scratch / f"{name}.whole.gpurr", "--window", window, *offset]

    def cut(self, name):
        """Cuts off the last launch, and with it the checks of memory, which take far longer than the timed passes."""
        info = json.loads(self.run(self.gpurr, "info", f"{name}.whole.gpurr", "--json").stdout)
        if not info["complete"]:
            raise RuntimeError(f"incomplete: {info['missing']}")
        launches = f"0-{info['launches'] - 2}"
        self.run(self.gpurr, "trim", f"{name}.whole.gpurr", "--launches", launches, "-o", f"{name}.gpurr")
        (self.scratch / f"{name}.whole.gpurr").unlink()
        waiting = [one["name"] for one in info["kernels"] if MAY_WAIT_FOR_ALL_BLOCKS.search(one["name"])]
        self.whole_gpu_rules[name] = [f"--kernel-partition={kernel}=all" for kernel in waiting]

    def await_trace(self, name):
        while "gpurr: wrote" not in (self.scratch / f"{name}.log").read_text():
            if time.monotonic() > self.began + self.seconds:
                raise RuntimeError("time is up")
            time.sleep(0.02)

    def cut_quietly(self, name):
        with self.attempt(f"cutting {name}", is_quiet=True):
            self.cut(name)

    def replay(self, *words, seconds=12):
        flags = ["--backend", "hw", "--no-search", "--widen", "--watchdog", "3s", "--json"]
        # Results that differ give status 1 and still have times.
        done = self.run(self.gpurr, "replay", *words, *flags, statuses=(0, 1), seconds=seconds)
        if '"total_ns"' not in done.stdout:
            raise RuntimeError(done.stderr[-500:])
        return json.loads(done.stdout)

    def replay_under(self, partitions, name, *flags, seconds=12):
        chosen = [f"--partition={one}" for one in partitions]
        return self.replay(f"{name}.gpurr", *chosen, *self.whole_gpu_rules[name], *flags, seconds=seconds)

    def measure(self, name):
        output = self.folder / folder_of(name) / f"{name}.gpurr"
        output.parent.mkdir(exist_ok=True)
        self.replay_under(PARTITIONS, name, "--repeat", 5, "-o", output)

    def measure_paced(self, name):
        runs = self.replay_under(LIVE_PARTITIONS, name, "--repeat", 5, "--pace", "recorded", seconds=60)["runs"]
        totals = {partition: run["total_ns"] for partition, run in zip(LIVE_PARTITIONS, runs, strict=True)}
        self.append("paced.jsonl", {"program": name, "total_ns": totals})

    def measure_pair(self, pair):
        names, partitions = zip(*(member.split("@") for member in pair), strict=True)
        if any(self.whole_gpu_rules[name] for name in names):
            raise RuntimeError("a kernel needs the whole GPU")
        members = [member.replace("@", ".gpurr@") for member in pair]
        runs = self.replay(*members, "--repeat", 5)["traces"]
        self.append(
            "pairs.jsonl",
            [
                {"program": name, "partition": partition, **{key: run[key] for key in ("alone_ns", "together_ns")}}
                for name, partition, run in zip(names, partitions, runs, strict=True)
            ],
        )

    def measure_random_cases(self):
        lines = self.run(self.programs / "corpus-random-cases", 2, 150).stdout
        (self.folder / "placement-fresh.jsonl.gz").write_bytes(gzip.compress(lines.encode()))

    def record_and_time_gromacs(self, mdrun):
        self.run(*self.recorder("gromacs", GROMACS_WINDOW), "--", *mdrun, "-nsteps", 560)
        self.cut("gromacs")
        self.run(self.gpurr, "trim", "gromacs.gpurr", "--no-data", "-o", self.folder / "gromacs-paced.gpurr")
        steps = {}
        for partition in LIVE_PARTITIONS:
            done = self.run(self.gpurr, "run", "--partition", partition, "--", *mdrun, "-nsteps", 1600, "-resethway")
            # Nanoseconds a day, in steps of 1 fs.
            steps[partition] = round(86400e3 / float(done.stderr.split("Performance:")[1].split()[0]))
        self.append("live.jsonl", {"program": "gromacs", "step_ns": steps})

    def time_live(self, name, processes):
        times = {partition: [] for partition in processes}
        for _ in range(3):
            for partition, process in processes.items():
                times[partition] += map(int, process.ask("time")[2:])
        self.append("live.jsonl", {"program": name, "step_ns": {key: statistics.median(times[key]) for key in times}})

    def await_all(self, processes, what, seconds):
        by = time.monotonic() + seconds
        for process in processes:
            with self.attempt(f"{what} {process.name}", is_quiet=True):
                process.answer(by)
        print(f"{time.monotonic() - self.began:5.1f} s  {what} is over", flush=True)

    def record_python(self, names, meanwhile):
        recorded = [Process(name, self.recorder(name), self.scratch / f"{name}.log") for name in names]
        live = {
            name: {
                partition: Process(name, [self.gpurr, "run", "--partition", partition], self.scratch / f"{name}{at}")
                for at, partition in enumerate(LIVE_PARTITIONS)
            }
            for name in names
            if name in HOST_IN_LOOP
        }
        everyone = recorded + [process for group in live.values() for process in group.values()]

        def running(processes):
            return [process for process in processes if process.process.poll() is None]

        meanwhile()
        self.await_all(everyone, "importing", self.seconds / 6)
        for process in running(everyone):
            process.tell("warm up")
        self.await_all(running(everyone), "warming up", self.seconds / 3)
        with ThreadPoolExecutor(3) as pool:
            for process in running(recorded):
                with self.attempt(f"recording {process.name}"):
                    process.ask(f"record {PACED_STEPS if process.name in HOST_IN_LOOP else 1}")
                    # Writing a trace probes the GPU, which would interrupt the next recording.
                    self.await_trace(process.name)
                    pool.submit(self.cut_quietly, process.name)
        for name, processes in live.items():
            with self.attempt(f"{name}, live"):
                self.time_live(name, processes)

    def collect(self, names, mdrun):
        def while_python_starts():
            for name in (name for name in names if name in EXECUTABLE_OF):
                with self.attempt(name):
                    self.run(*self.recorder(name), "--", self.programs / EXECUTABLE_OF[name], name)
                    self.cut(name)
                    self.measure(name)
            with self.attempt("random cases"):
                self.measure_random_cases()

        python = [name for name in names if name in MODULE_OF]
        self.record_python(python, while_python_starts)
        jobs = [(self.measure, name) for name in python]
        paced = [(self.measure_paced, name) for name in HOST_IN_LOOP]
        pairs = [(self.measure_pair, pair) for pair in PAIRS if all(one.split("@")[0] in names for one in pair)]
        # If time runs out, some of each kind have been measured.
        jobs[18:18] = [(self.record_and_time_gromacs, mdrun), *paced, *pairs[:4]]
        for job, subject in [*jobs, *pairs[4:]]:
            with self.attempt(f"{job.__name__} {subject}"[:80]):
                job(subject)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpurr", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--gromacs", type=shlex.split, required=True, help="the command that runs a box of water in steps of 1 fs"
    )
    parser.add_argument("--only", nargs="+", choices=[*EXECUTABLE_OF, *MODULE_OF], default=[*EXECUTABLE_OF, *MODULE_OF])
    parser.add_argument("--seconds", type=float, default=900, help="start nothing after this long")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True)
    ctypes.CDLL("libcuda.so.1").cuInit(0)  # other processes start sooner while one has the driver open
    with tempfile.TemporaryDirectory() as scratch:
        collection = Collection(arguments.gpurr, arguments.folder, Path(scratch), arguments.seconds)
        collection.collect(arguments.only, arguments.gromacs)
    sys.exit(f"failed: {', '.join(collection.failures)}" if collection.failures else 0)


if __name__ == "__main__":
    main()
