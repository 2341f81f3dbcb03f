"""The measurements from an H100 in tests/data."""

import gzip
import json

from program import ROOT

DATA = ROOT / "tests/data/h100"
SMS = 132
# Of each measured interval, this much is the gap before the kernel, which a scenario's durations leave out.
GAP_NS = 1250


def records(path):
    with gzip.open(path, "rt") as lines:
        return [json.loads(line) for line in lines]
