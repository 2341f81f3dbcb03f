"""`gpurr.window`, in scripts that run on the stand-in driver or the virtual device."""

import sys
from pathlib import Path
from textwrap import dedent

import gpurr
import pytest
from driving import command_json, run, script, write

pytestmark = pytest.mark.usefixtures("stand_in")


def recorded(body, status=0):
    return script("import gpurr\ngpurr.enable_recording()\nimport cuda\n" + dedent(body), status)


def test_a_script_records_blocks_and_replays_them_verified():
    done = recorded("""
        cuda.mix()
        for count in (2, 3):
            with gpurr.window(f"{count}.gpurr") as window:
                for _ in range(count):
                    cuda.mix()
            cuda.third()
            replay = window.trace.replay(partition="50%", backend="hw", repeat=2)
            print(len(window.trace.launches), window.trace.missing, replay.backend, replay.verified)
        """)
    assert done.stdout.splitlines() == ["2 [] hw True", "3 [] hw True"]
    assert sorted(path.name for path in Path().glob("*gpurr*")) == ["2.gpurr", "3.gpurr"]
    assert command_json("info", "3.gpurr")["complete"]
    control = command_json("replay", "3.gpurr", "--backend", "hw", "--repeat", 2, "--skip-launch", "last", status=1)
    assert control["memory"]["different"] == 1


def test_a_script_keeps_its_arguments_input_and_exit_status():
    write("script.py", "import gpurr, sys\ngpurr.enable_recording()\nprint(sys.argv, input(), __debug__)\nsys.exit(7)")
    done = run("sh", "-c", f"echo typed | {sys.executable} -O script.py 'a b' --window", status=7)
    assert done.stdout == "['script.py', 'a b', '--window'] typed False\n"


def test_a_window_works_under_the_command_and_in_another_folder():
    write("script.py", "import cuda, gpurr, os\nwith gpurr.window('w.gpurr'):\n    os.chdir('/')\n    cuda.mix()")
    run("gpurr", "record", "--strict", "--window", "python", "--", sys.executable, "script.py")
    assert len(gpurr.open("w.gpurr").launches) == 1
    assert "another --window" in run("gpurr", "record", "--", sys.executable, "script.py", status=1).stderr
    named = run("gpurr", "record", "--window", "python", "-o", "t.gpurr", "--", "true", status=2)
    assert "the program names" in named.stderr


def test_the_work_of_other_threads_is_recorded():
    recorded("""
        import threading
        def work():
            cuda.call("cuCtxSetCurrent", cuda.context)
            cuda.third()
        with gpurr.window("w.gpurr"):
            cuda.mix()
            thread = threading.Thread(target=work)
            thread.start()
            thread.join()
        """)
    assert gpurr.open("w.gpurr").launches["kernel"].tolist() == ["mix", "third"]


def test_mistakes_raise_and_later_windows_still_work():
    recorded("""
        import pytest
        with pytest.raises(gpurr.FindingError, match="no work"), gpurr.window("empty.gpurr"):
            pass
        with pytest.raises(gpurr.BadInputError, match="absent"), gpurr.window("absent/w.gpurr"):
            cuda.mix()
        with pytest.raises(gpurr.BadInputError, match="must be a file"), gpurr.window("/dev/null"):
            cuda.mix()
        with pytest.raises(gpurr.BadInputError, match="already open"), gpurr.window("outer.gpurr"):
            cuda.mix()
            with gpurr.window("inner.gpurr"):
                cuda.mix()
        for count in (1, 2):
            with gpurr.window("again.gpurr"):
                [cuda.mix() for _ in range(count)]
        """)
    assert {path.stem: len(gpurr.open(path).launches) for path in Path().glob("*.gpurr")} == {"outer": 1, "again": 2}


def test_an_incomplete_trace_is_told_of():
    done = recorded("""
        import ctypes
        with gpurr.window("w.gpurr"):
            cuda.mix()
            cuda.driver.cuFutureCall(ctypes.byref(ctypes.c_double()), ctypes.c_float(1), *range(7))
        """)
    assert "incomplete" in done.stderr
    assert "cuFutureCall" in gpurr.open("w.gpurr").missing[0]


def test_a_recording_that_ends_early_raises():
    write("script.py", "import cuda, gpurr\nwith gpurr.window('w.gpurr'):\n    cuda.mix()")
    done = run("gpurr", "record", "--window", "python", "--max-size", 1, "--", sys.executable, "script.py", status=1)
    assert "the recording ended before" in done.stderr


def test_a_dry_run_needs_no_driver(monkeypatch):
    monkeypatch.delenv("LD_LIBRARY_PATH")
    done = script("""
        import gpurr
        gpurr.enable_recording(virtual="h100")
        import cuda
        with gpurr.window("w.gpurr") as window:
            cuda.launch("borrowFromHeap", cuda.buffer, blocks=2112, module=cuda.load("resource_kernels.cubin"))
        print(window.trace.is_dry_run, window.trace.missing, window.trace.replay("50%").total_waves)
        """)
    assert done.stdout == "True [] 4\n"


def test_a_script_on_standard_input_is_told_how_to_start():
    done = run("sh", "-c", f"echo 'import gpurr; gpurr.enable_recording()' | {sys.executable}", status=1)
    assert "gpurr record --window python" in done.stderr
