"""The package on files and in the simulator. Where the command gives the same thing, it is the reference."""

import gc
import importlib.metadata
import os
import pickle
import signal
import sys
import threading
from pathlib import Path
from xml.etree import ElementTree

import gpurr
import numpy as np
import pytest
from driving import ROOT, command_json, run, scenario, script, write

RESNET = gpurr.sample("resnet50")


@pytest.fixture(scope="module")
def resnet():
    return gpurr.open(RESNET)


def test_the_command_and_the_package_have_the_wheels_version():
    assert gpurr.__version__ == importlib.metadata.version("gpurr")
    for command in (["gpurr"], [sys.executable, "-m", "gpurr"]):
        assert run(*command, "--version").stdout.split() == ["gpurr", gpurr.__version__]
    assert "absent.gpurr" in run("gpurr", "info", "absent.gpurr", status=2).stderr


def test_the_wheel_has_its_types():
    package = Path(gpurr.__file__).parent
    assert (package / "py.typed").exists()
    assert "def sweep(" in (package / "_native.pyi").read_text()


def test_importing_it_imports_no_framework():
    loaded = script("import sys, gpurr, gpurr.pytest_plugin; print(*sys.modules)").stdout.split()
    assert "gpurr._native" in loaded
    assert not {"torch", "pandas", "polars", "distributed"} & set(loaded)


def test_launches_are_those_that_the_command_lists(resnet):
    listed = command_json("replay", RESNET, "--backend", "sim", "--partition", "50%")
    replay = resnet.replay(partition="50%", backend="sim")
    assert replay.total_ns == listed["total_ns"]
    assert "more; the returned object shows all" in replay.text
    assert len(resnet.launches) == len(listed["launches"]) == resnet.info().launches > 100
    for column in ("kernel", "stream", "start_ns", "end_ns"):
        assert replay.launches[column].tolist() == [launch[column] for launch in listed["launches"]]


def test_launches_are_the_same_in_each_kind_of_table():
    launches = gpurr.open(scenario("s.gpurr", blocks=7, count=3, registers=40)).launches
    for table in (launches.to_numpy(), np.asarray(launches), launches.to_pandas(), launches.to_polars()):
        assert len(table) == 3
        assert list(table["kernel"]) == ["bulk"] * 3
        assert [table[column][2] for column in ("blocks", "threads", "registers")] == [7, 1024, 40]
    assert launches["range"].tolist() == launches.to_polars()["range"].to_list() == [None] * 3
    assert launches.to_pandas()["range"].isna().all()
    with pytest.raises(KeyError, match="not one of the columns"):
        launches["grid"]


def test_a_profile_opens_as_its_import_does():
    profile = ROOT / "tests/data/h100/resnet50.pt.trace.json.gz"
    opened, imported = gpurr.open(profile), gpurr.import_file(profile, "p.gpurr")
    assert len(opened.launches) > 100
    assert opened.launches.to_pandas().equals(imported.launches.to_pandas())
    assert opened.replay(partition=32).total_ns == imported.replay(partition=32).total_ns
    assert opened.info().launches == len(opened.launches)
    assert gpurr.compare(opened, imported).verdict == "same"


def test_a_sweep_is_the_commands(resnet):
    sweep = resnet.sweep(target="1.5x", layout="packed", backend="sim")
    assert sweep.json == command_json("sweep", RESNET, "--target", "1.5x", "--layout", "packed", "--backend", "sim")
    assert 1 < sweep.smallest.slowdown <= 1.5
    assert sweep.recommended.sm_count >= sweep.smallest.sm_count
    assert 0 < sweep.recommended.expected_error < 0.1
    assert not sweep.missed_goal
    missed = resnet.sweep(target="1us", sizes=[64], backend="sim")
    assert (missed.smallest, missed.missed_goal) == (None, True)


def test_a_comparison_is_true_only_if_it_passes(resnet):
    whole, half = resnet.replay(backend="sim"), resnet.replay("50%", backend="sim")
    slower = gpurr.compare(whole, half)
    assert slower.json == command_json("compare", whole.path, half.path, status=1)
    assert (slower.verdict, bool(slower)) == ("slower", False)
    assert slower.change == pytest.approx(half.total_ns / whole.total_ns - 1, abs=1e-3)
    assert gpurr.compare(half, whole)
    mixed = gpurr.compare(resnet, whole)
    assert (mixed.verdict, bool(mixed)) == ("inconclusive", False)
    assert "slower" in gpurr.report(whole, half, output="page.html").read_text()


def test_a_trace_is_compared_by_the_run_that_it_was_opened_with():
    scenario("s.gpurr")
    run("gpurr", "replay", "s.gpurr", "--backend", "sim", "--partition", "all", "--partition", "50%", "-o", "r.gpurr")
    last = len(command_json("info", "r.gpurr")["runs"]) - 1
    assert gpurr.compare(gpurr.open("r.gpurr", run=last - 1), "r.gpurr").verdict == "slower"


def test_options_reach_the_replay():
    trace = gpurr.open(scenario("s.gpurr"))
    whole = trace.replay(backend="sim", deadline="150us")
    half = trace.replay(backend="sim", deadline="150us", kernel_partition={"bu*": "50%"})
    assert half.total_ns == pytest.approx(2 * whole.total_ns, rel=0.05)
    assert (whole.missed_goal, half.missed_goal, half.deadline_misses) == (False, True, 1)
    shared = gpurr.replay_together((trace, "gpc:0-3"), (trace, "gpc:4-7"), backend="sim")
    assert [member.together_ns > 1.5 * whole.total_ns for member in shared.traces] == [True, True]


def test_a_fallback_to_the_simulator_is_noted(resnet, caplog):
    replay = resnet.replay()
    assert (replay.backend, replay.verified) == ("sim", False)
    assert any("simulator" in note for note in replay.notes)
    assert "simulator" in caplog.text


def test_a_replays_file_lasts_as_long_as_it_is_needed(resnet):
    opened = gpurr.open(resnet.replay(backend="sim"))
    gc.collect()
    path = opened.path
    assert path.exists()
    del opened
    gc.collect()
    assert not path.parent.exists()
    resnet.replay(backend="sim", output="kept.gpurr")
    assert gpurr.open("kept.gpurr").has_times


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda _: gpurr.open("absent.gpurr"), gpurr.BadInputError, "absent.gpurr"),
        (lambda _: gpurr.open(write("notes.txt", "hello")), gpurr.BadInputError, "notes.txt"),
        (lambda _: gpurr.sample("vgg"), gpurr.BadInputError, "resnet50"),
        (lambda trace: trace.replay("half"), gpurr.BadInputError, "partition: .*half"),
        (lambda trace: trace.replay(0.5), gpurr.BadInputError, "partition: .*0.5"),
        (lambda trace: trace.replay(repeat=0), gpurr.BadInputError, "repeat: '0'"),
        (lambda trace: trace.replay(output=trace), gpurr.BadInputError, "resnet50.gpurr"),
        (lambda trace: trace.replay(partion="50%"), TypeError, "partion"),
        (lambda trace: trace.sweep(target=1.5), gpurr.BadInputError, "target: .*1.5"),
        (lambda trace: trace.sweep(range="a", graph=1), gpurr.BadInputError, "only one"),
        (lambda trace: gpurr.compare(trace, trace, threshold=0.03), gpurr.BadInputError, "not a percentage"),
        (lambda trace: gpurr.report(output="page.html"), gpurr.BadInputError, "trace"),
        (lambda _: gpurr.open(scenario("s.gpurr", 8, cluster=8)).replay(2, backend="sim"), gpurr.FindingError, "clus"),
        (lambda _: gpurr.window("w.gpurr").__enter__(), gpurr.UnavailableError, "enable_recording"),
    ],
)
def test_errors_name_their_cause(resnet, call, kind, words):
    with pytest.raises(kind, match=words) as raised:
        call(resnet)
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)


def test_widen_lets_a_cluster_run_in_a_partition_that_is_too_small():
    trace = gpurr.open(scenario("s.gpurr", 8, cluster=8))
    assert trace.replay(2, backend="sim", widen=True).total_ns > 0
    assert trace.sweep(sizes=[2], backend="sim", widen=True).points[0].time_ns > 0
    assert not trace.sweep(sizes=[2], backend="sim").points[0].time_ns


def test_results_draw_themselves_and_names_stay_text():
    name = "k<script>&\"'é"
    trace = gpurr.open(scenario("s.gpurr", kernel=name))
    whole, half = trace.replay(backend="sim"), trace.replay("50%", backend="sim")
    assert whole.launches["kernel"].tolist() == [name]
    together = gpurr.replay_together((trace, 64), (trace, 64), backend="sim")
    shapes = [(whole, "rect"), (gpurr.compare(whole, half), "rect"), (together, "rect"), (gpurr.open(RESNET), "rect")]
    for result, shape in [*shapes, (trace.sweep(target="2x", backend="sim"), "polyline")]:
        tags = {element.tag.rpartition("}")[2] for element in ElementTree.fromstring(result._repr_html_()).iter()}
        assert shape in tags
        assert "script" not in tags


def test_a_file_may_have_any_name():
    name = os.fsdecode(b"caf\xe9 1@2.gpurr")
    Path(name).write_bytes(RESNET.read_bytes())
    trace = gpurr.open(name)
    assert gpurr.compare(trace.replay(), trace.replay("50%")).verdict == "slower"
    assert trace.sweep(sizes=[64]).points


def test_a_long_call_lets_other_threads_run_and_stops_on_ctrl_c():
    """The signal comes from a thread, which needs the interpreter's lock while the sweep would go on for minutes."""
    trace = gpurr.open(scenario("s.gpurr", blocks=100_000, count=50_000))
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        trace.sweep(backend="sim", sizes=range(2, 132, 2), output="sweep.gpurr")
    signal.signal(signal.SIGINT, previous)
    assert not list(Path().glob("*sweep*"))


def test_a_sweep_reports_its_progress(resnet, monkeypatch):
    seen = []
    monkeypatch.setattr("tqdm.auto.tqdm.update", lambda bar, _step: seen.append(bar.total))
    sweep = resnet.sweep(sizes=[32, 64], layout="packed", backend="sim")
    assert len(sweep.points) == seen[-1] == 3
    assert len(seen) > 3
