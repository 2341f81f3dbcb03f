"""`sweep_many` and `compare_many` in the simulator, on real executors."""

import multiprocessing
import os
import signal
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import gpurr
import pytest
from distributed import Client, LocalCluster
from driving import scenario
from gpurr import jobs

SWEEP = {"backend": "sim", "target": "1.5x"}


def traces(count):
    return [scenario(f"{index}.gpurr", blocks=100 + 37 * index, count=3) for index in range(count)]


def die_once_on(name, folder):
    """Makes this worker log its jobs, and be killed in the middle of the first job for that file."""
    sweep_file = jobs.sweep_file

    def logged(path, **options):
        with (folder / "begun").open("a") as log:
            print(path.name, file=log)
        if path.name == name and not (folder / "killed").exists():
            (folder / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return sweep_file(path, **options)

    jobs.sweep_file = logged


def test_a_dask_cluster_that_loses_a_worker_gives_the_results_of_one_process(tmp_path):
    files = traces(100)
    expected = [gpurr.open(file).sweep(**SWEEP) for file in files]
    assert len({sweep.points[0].time_ns for sweep in expected}) > 50
    on_loopback = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **on_loopback) as cluster, Client(cluster) as client:
        client.run(die_once_on, "40.gpurr", tmp_path)
        assert gpurr.sweep_many(files, client.get_executor(), **SWEEP) == expected
        assert Path("killed").exists()

        pairs = [(files[50], files[50]), (files[50], files[99]), (files[99], files[50])]
        results = gpurr.compare_many(pairs, client.get_executor(), backend="sim")
        assert [result.verdict for result in results] == ["same", "slower", "faster"]
        with pytest.raises(gpurr.BadInputError, match="get_executor"):
            gpurr.sweep_many(files, client)


def test_a_broken_pool_is_made_again_and_finished_jobs_are_kept(tmp_path):
    def pool():
        return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), die_once_on, ("2.gpurr", tmp_path))

    files = traces(4)
    assert gpurr.sweep_many(files, pool, **SWEEP) == [gpurr.open(file).sweep(**SWEEP) for file in files]
    assert Path("begun").read_text().split() == ["0.gpurr", "1.gpurr", "2.gpurr", "2.gpurr", "3.gpurr"]

    Path("killed").unlink()
    with pool() as only, pytest.raises(gpurr.JobsFailedError, match="2 of 4 jobs failed") as raised:
        gpurr.sweep_many(files, only, **SWEEP)
    assert (sorted(raised.value.results), sorted(raised.value.errors)) == ([0, 1], [2, 3])


def test_a_later_call_runs_only_what_is_not_kept(monkeypatch):
    begun, sweep_file = [], jobs.sweep_file
    monkeypatch.setattr(jobs, "sweep_file", lambda path, **rest: begun.append(path.name) or sweep_file(path, **rest))

    def sweep(**options):
        begun.clear()
        with ThreadPoolExecutor(1) as pool:
            return gpurr.sweep_many(files, pool, keep="kept", **SWEEP | options)

    files = traces(3)
    files[1].unlink()
    with pytest.raises(gpurr.JobsFailedError, match=r"1 of 3 .*1\.gpurr"):
        sweep()
    assert begun == ["0.gpurr", "1.gpurr", "2.gpurr"]
    scenario("1.gpurr")
    first = sweep()
    assert begun == ["1.gpurr"]
    assert (sweep(), begun) == (first, [])

    scenario("2.gpurr", blocks=9999)
    assert sweep()[2] != first[2]
    assert begun == ["2.gpurr"]
    for kept in Path("kept").iterdir():
        kept.write_bytes(kept.read_bytes()[:50])
    assert sweep()[:2] == first[:2]
    assert len(begun) == 3
    sweep(target="2x")
    assert len(begun) == 3


def test_comparisons_are_kept_too():
    files = traces(20)
    with ThreadPoolExecutor(1) as pool:
        first = gpurr.compare_many([(files[0], files[19])], pool, keep="kept", backend="sim", partition="50%")
    # The pool is shut down, and would refuse a job.
    assert gpurr.compare_many([(files[0], files[19])], pool, keep="kept", backend="sim", partition="50%") == first
    assert first[0].verdict == "slower"
