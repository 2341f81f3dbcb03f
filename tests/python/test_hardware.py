"""The hardware backend from Python, on the stand-in driver."""

import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from pathlib import Path

import gpurr
import pytest
from driving import BUILD, run, scenario, wait_until, write

pytestmark = pytest.mark.usefixtures("stand_in")


def record(name, calls):
    write("program.py", f"import cuda\n{calls}")
    run("gpurr", "record", "-o", name, "--", sys.executable, "program.py")
    return gpurr.open(name)


def test_a_new_build_passes_only_if_its_results_do():
    trace = record("t.gpurr", "cuda.mix(); cuda.third()")
    build = BUILD / "test-programs/librebuilt.so"
    exact, tolerant = trace.substitute(build, repeat=3), trace.substitute(build, tolerance={"f32": 1e-5}, repeat=3)
    assert (exact.computed_other_results, exact.verified, bool(exact)) == (True, False, False)
    assert (tolerant.computed_other_results, tolerant.verified, bool(tolerant)) == (False, True, True)


def test_candidates_are_ranked():
    trace = record("t.gpurr", "cuda.mix(); cuda.third()")
    same, rebuilt = BUILD / "test-programs/kernels.ptx", BUILD / "test-programs/rebuilt.ptx"
    ranking = trace.rank([rebuilt, f"{same}@kernel=third,grid=*5000", f"{same}@kernel=third,grid=/2"], repeat=3)
    assert [one.status for one in ranking.candidates] == ["correct", "correct", "wrong"]
    assert ranking.best.name.endswith("grid=/2")
    assert ranking.candidates[2].outputs.first_different == 1
    assert "<svg" in ranking._repr_html_()


def test_an_extracted_launch_runs():
    trace = record("t.gpurr", "cuda.mix(); cuda.third()")
    folder = trace.extract("third", kernel="third")
    assert (folder.launch, folder.check, folder.fault) == (1, "exact", None)
    assert "PASSED" in run("make", "-C", os.fspath(folder), "run", "CXXFLAGS=-O0").stdout
    with pytest.raises(gpurr.BadInputError, match="there is no launch 2"):
        trace.extract("other", launch=2)


def test_divergence_names_its_launch():
    base = record("a.gpurr", "cuda.mix(); cuda.third()")
    new = record("b.gpurr", "cuda.mix(); cuda.COUNT -= 1; cuda.third()")
    first = gpurr.diverge(base, new).first
    assert (first.launch, first.kernel, first.cause) == (1, "third", "arguments")
    assert gpurr.diverge(base, base).passed
    assert gpurr.diverge(base, partitions=["all", 32]).passed
    with pytest.raises(TypeError):
        bool(gpurr.diverge(base))


def test_ctrl_c_ends_a_replay_that_hangs_and_its_worker(monkeypatch):
    trace = record("t.gpurr", "cuda.third(); cuda.mix()")
    monkeypatch.setenv("STAND_IN_HANG", "mix")
    monkeypatch.setenv("STAND_IN_STARTS", "starts")
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)

    def interrupt():
        wait_until(Path("starts").exists)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        trace.replay(backend="hw", watchdog="3600s")
    signal.signal(signal.SIGINT, previous)
    with pytest.raises(ChildProcessError):
        os.waitpid(-1, os.WNOHANG)


def test_a_fault_is_a_finding(monkeypatch):
    trace = record("t.gpurr", "cuda.mix()")
    monkeypatch.setenv("STAND_IN_FAULT", "mix")
    with pytest.raises(gpurr.FindingError, match="mix"):
        trace.replay(backend="hw")


def test_comparisons_take_turns_on_a_gpu_with_both_their_sides(monkeypatch):
    pairs = [(record(f"{kernel}.gpurr", f"cuda.{kernel}()"),) * 2 for kernel in ("mix", "third")]
    monkeypatch.setenv("STAND_IN_LOG", str(Path("log").absolute()))
    with ThreadPoolExecutor(2) as pool:
        results = gpurr.compare_many(pairs, pool, backend="hw", repeat=50)
    assert [result.verdict for result in results] == ["same", "same"]
    turns = [kernel for kernel, _ in groupby(line.split()[0] for line in Path("log").read_text().splitlines())]
    assert sorted(turns) == ["mix", "third"]


def test_a_sweep_runs_on_the_gpu():
    sweep = gpurr.open(scenario("s.gpurr")).sweep(
        backend="hw", target="2.1x", sizes=[32, 66], layout="packed", repeat=2
    )
    assert (sweep.backend, sweep.smallest.sm_count) == ("hw", 66)
