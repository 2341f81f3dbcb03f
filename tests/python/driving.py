"""What the tests of the Python package share. GPURR_BUILD names the build that has the stand-in driver."""

import json
import os
import sys
import time
from pathlib import Path
from textwrap import dedent

import gpurr

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BUILD = Path(os.environ.get("GPURR_BUILD", ROOT / "build")).resolve()

sys.path.append(str(ROOT / "tests/support"))
from program import run  # noqa: E402


def write(name, text):
    Path(name).write_text(dedent(text).lstrip("\n"))
    return name


def script(text, status=0):
    return run(sys.executable, write("script.py", text), status=status)


def command_json(*words, status=0):
    return json.loads(run("gpurr", *words, "--json", status=status).stdout)


def scenario(name, blocks=2640, kernel="bulk", **more):
    """Writes a trace. By default it is ten full waves of 10 us on an H100."""
    launch = {"name": kernel, "blocks": blocks, "threads": 1024, "block_ns": 10_000} | more
    return gpurr.import_file(write("scenario.json", json.dumps({"launches": [launch]})), name).path


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
