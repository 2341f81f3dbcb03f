"""The pytest plugin, in a pytest of its own on the stand-in driver."""

import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from driving import run, write

pytestmark = pytest.mark.usefixtures("stand_in")

BASE = "cuda.mix(); cuda.linger(100)"


def gate(step, *flags, status=0, options="repeat=3"):
    # pytest reads a conftest.py early, and this one starts CUDA.
    write("conftest.py", "import cuda")
    write(
        "test_step.py",
        f"""
        import cuda, ctypes

        def test_step(gpurr_window):
            with gpurr_window({options}):
                {step}
        """,
    )
    done = run(sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *flags, status=status)
    return done.stdout + done.stderr


def test_a_slower_block_fails_with_its_cause_and_page():
    assert "saved with 2 launches" in gate(BASE, "--gpurr-save", "base")
    said = gate(BASE + "; cuda.third()" * 9, "--gpurr", "base", "--gpurr-sources", "--junitxml", "j.xml", status=1)
    message = ElementTree.parse("j.xml").find(".//failure").text
    page = Path("gpurr-reports/test_step.test_step.html")
    for text in (said, message, page.read_text(), page.with_suffix(".md").read_text()):
        assert "slower" in text
        assert "third" in text
        assert "from test_step.py:5" in text
    assert str(page) in message

    assert "test_step.test_step: same" in gate(BASE, "--gpurr", "base")
    assert not page.exists()
    assert "same" in gate("cuda.mix(); cuda.linger(110)", "--gpurr", "base", options="repeat=3, threshold='20%'")


def test_a_missing_baseline_fails():
    assert "there is no baseline" in gate(BASE, "--gpurr", "base", status=1)


def test_an_inconclusive_verdict_fails_and_an_incomplete_block_is_not_saved():
    unknown = BASE + "; cuda.driver.cuFutureCall(ctypes.byref(ctypes.c_double()), ctypes.c_float(1), *range(7))"
    assert "not saved" in gate(unknown, "--gpurr-save", "base", status=1)
    assert not Path("base").exists()
    gate(BASE, "--gpurr-save", "base")
    assert "gpurr: inconclusive" in gate(unknown, "--gpurr", "base", status=1, options="backend='sim'")


def test_without_a_flag_the_block_runs_and_the_summary_says_so():
    assert "not recorded" in gate("open('ran', 'w')")
    assert Path("ran").exists()


def test_flags_that_make_no_sense_are_refused():
    assert "is a variable not set" in gate(BASE, "--gpurr=", status=4)
    assert "cannot be used together" in gate(BASE, "--gpurr", "a", "--gpurr-save", "b", status=4)


def test_dry_runs_are_gated_by_their_structure(monkeypatch):
    monkeypatch.delenv("LD_LIBRARY_PATH")
    step = "cuda.launch('borrowFromHeap', cuda.buffer, module=cuda.load('resource_kernels.cubin'))"
    gate(step, "--gpurr-virtual", "h100", "--gpurr-save", "base")
    assert ": same" in gate(step, "--gpurr-virtual", "h100", "--gpurr", "base")
    assert "gpurr: worse" in gate(f"{step}; {step}", "--gpurr-virtual", "h100", "--gpurr", "base", status=1)
