"""Runs the code blocks of the manual as they are written, with the stand-in driver in place of a GPU."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from driving import BUILD, ROOT, run, wait_until, write

pytestmark = pytest.mark.usefixtures("stand_in")

MODEL = """
    import cuda

    def step():
        cuda.mix()
        cuda.third()
        cuda.linger(100)
    """


def blocks_of(page):
    return re.findall(r"^```(?:sh|python)\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)


def save(block):
    """Its first line is a comment with the file's name."""
    write(block.split()[1], block)


def shell(block, **options):
    return run("bash", "-ec", block, **options).stdout


def python(*blocks):
    return run(sys.executable, "-c", "\n".join(blocks)).stdout


def test_the_readme():
    (example,) = (block for block in blocks_of("README.md") if "import gpurr" in block)
    assert "verdict: slower" in python(example)


def test_size_a_partition():
    *_, first, _, _, slowdowns, smallest = python(
        *blocks_of("docs/walkthroughs/size-a-partition.md"), "print(sweep.smallest.sm_count)"
    ).splitlines()
    assert first.startswith("+")
    assert re.fullmatch(r"\['1\.\d\dx', '1\.\d\dx'\]", slowdowns)
    assert 32 < int(smallest) < 132


def test_gate_a_commit(monkeypatch):
    test, job = blocks_of("docs/walkthroughs/gate-a-commit.md")
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@localhost")
    save(test)
    write("model.py", MODEL)
    shell("git init -b main && git add . && git commit -m base && git clone . good/work && git clone . bad/work")

    write("good/work/model.py", MODEL.replace("import cuda", "import cuda  # tidied\n"))
    assert "test_step.test_step: same" in shell(job, cwd="good/work")
    write("bad/work/model.py", MODEL.replace("100", "120"))
    assert "from model.py:6" in shell(job, cwd="bad/work", status=1)
    assert "slower" in Path("bad/work/gpurr-reports/test_step.test_step.html").read_text()
    assert "<failure" in Path("bad/work/gpu.xml").read_text()


def test_split_a_server():
    server, capture, ask, use = blocks_of("docs/walkthroughs/split-a-server.md")
    save(server)
    write(
        "model.py",
        """
        import cuda

        def step(blocks):
            cuda.call("cuCtxSetCurrent", cuda.context)
            cuda.mix()
            cuda.linger(20, blocks)
            cuda.synchronize()

        def prefill():
            step(4224)

        def decode():
            step(1056)
        """,
    )
    shell(capture)
    # The stand-in's times beside a neighbour depend on this machine's load.
    assert "measured" in shell(ask.replace("10ms", "1000s"))
    assert "Split into" in Path("split.html").read_text()
    shell(f"export STAND_IN_LOG=$PWD/launches\n{use}")
    decode, prefill = {line.split()[1] for line in Path("launches").read_text().splitlines()}
    assert "0-131" not in (decode, prefill)


def test_capture_a_service():
    start, trigger, study = blocks_of("docs/walkthroughs/capture-a-service.md")
    write(
        "serve.py",
        """
        import cuda, time
        open("serving", "w")
        while True:
            cuda.mix()
            cuda.synchronize()
            time.sleep(0.02)
        """,
    )
    log = Path("log")
    with log.open("w") as said, subprocess.Popen(["bash", "-ec", f"{start}wait"], stderr=said):
        wait_until(lambda: Path("serve.pid").exists() and Path("serve.pid").read_text())
        try:
            wait_until(Path("serving").exists)
            for name in ("serve.gpurr", "serve.2.gpurr"):
                shell(trigger)
                wait_until(lambda name=name: f"wrote {name}" in log.read_text())
        finally:
            os.kill(int(Path("serve.pid").read_text()), signal.SIGTERM)
    shell(study)
    assert "mix" in Path("serve.html").read_text()


def test_work_on_a_kernel():
    recording, command, find, extract, make, substitute, rank, diverge = blocks_of(
        "docs/walkthroughs/work-on-a-kernel.md"
    )
    write("model.py", MODEL)
    save(recording)
    shell(command)
    # Its linger is 5% slower, and its third rounds differently.
    Path("libkernels.so").symlink_to(BUILD / "test-programs/librebuilt.so")
    lines = python(find, extract, substitute).splitlines()
    assert lines[1].startswith("linger")
    assert "launch   2 (linger)" in lines
    assert lines[-1] == "slower verified"
    assert "PASSED" in shell(make)

    Path("tuned.ptx").symlink_to(BUILD / "test-programs/kernels.ptx")
    assert python(find, rank, "print([one.own_rank for one in ranking.candidates])").endswith("[1, 2, 3]\n")

    write("model.py", MODEL.replace("cuda.third()", "cuda.COUNT -= 1; cuda.third(); cuda.COUNT += 1"))
    shell(f"mv step.gpurr old.gpurr; {command} mv step.gpurr new.gpurr; mv old.gpurr step.gpurr")
    assert "first difference: launch 1 (third)" in python(find, diverge)
