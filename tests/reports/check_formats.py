"""Reads what compare and export write with Python's own parsers. Usage: check_formats.py GPURR"""

import csv
import json
import re
import sys
from collections import Counter, defaultdict
from itertools import pairwise
from xml.etree import ElementTree

from workbench import RESNET, Workbench

bench = Workbench(sys.argv[1])
BASE, SLOWER = bench.make_trace("hostile", 1), bench.make_trace("hostile", 2)


def exported_rows(trace, *flags):
    bench.run("export", trace, "-o", "t.csv", *flags)
    with (bench.folder / "t.csv").open(newline="") as file:
        rows = list(csv.DictReader(file, strict=True))
    assert all(None not in row and None not in row.values() for row in rows), "a row has too many or too few cells"
    return rows


def exported_slices(trace, *flags):
    """By the name of their track; and the other events."""
    bench.run("export", trace, "-o", "t.json", *flags)
    events = json.loads((bench.folder / "t.json").read_text())["traceEvents"]
    names = {event["tid"]: event["args"]["name"] for event in events if event["name"] == "thread_name"}
    tracks = defaultdict(list)
    for event in events:
        if event["ph"] == "X":
            tracks[names[event["tid"]]].append(event)
    for name, slices in tracks.items():
        assert all(a["ts"] + a["dur"] < b["ts"] + 1e-4 for a, b in pairwise(slices)), f"slices overlap on {name}"
    return tracks, [event for event in events if event["ph"] != "X"]


def check_junit():
    suite = ElementTree.fromstring(bench.run("compare", BASE, SLOWER, "--format", "junit", status=1).stdout)[0]
    failed = [case.get("name") for case in suite if case.find("failure") is not None]
    assert len(suite) == int(suite.get("tests")) == 7
    assert len(failed) == int(suite.get("failures")) == 6
    assert "</script><script>window.hacked=1</script>" in failed
    assert r"]]>&amp;\x1b[2J\xff" in failed


def check_markdown():
    text = bench.run("compare", BASE, SLOWER, "--format", "markdown", status=1).stdout
    assert "`</script><script>window.hacked=1</script>`" in text
    outside_code = re.sub(r"`[^`\n]+`", "", text)
    assert not re.search(r"[<\[\]@&`]", outside_code), outside_code
    assert len({line.count("|") for line in text.splitlines() if line.startswith("|")}) == 1


def check_hostile_exports():
    rows = exported_rows(BASE)
    assert rows[2]["kernel"] == '\'=1+1,"x"\\x0a@y'
    assert rows[0]["range"] == "'-2</td>`"
    tracks, _ = exported_slices(BASE)
    assert [(one["name"], one["dur"]) for one in tracks["range"]] == [("-2</td>`", 200)]
    assert [one["name"] for one in tracks["GPC 00 SM 000 (2)"]] == ["beside"]


def check_exports_against_replay():
    launches = bench.json("replay", f"{RESNET}@32", "--placement", "-o", "r.gpurr")["launches"]
    times = [(launch["start_ns"], launch["end_ns"]) for launch in launches]
    blocks = Counter()
    for launch in launches:
        blocks += Counter(dict(enumerate(launch["blocks_per_sm"])))

    assert [(int(row["start_ns"]), int(row["end_ns"])) for row in exported_rows("r.gpurr") if row["launch"]] == times
    assert Counter(int(row["sm"]) for row in exported_rows("r.gpurr", "--blocks")) == blocks

    tracks, _ = exported_slices("r.gpurr")
    on_streams = [one for name in tracks if name.startswith("stream") for one in tracks[name] if one["args"]]
    assert sorted((round(1000 * one["ts"]), round(1000 * (one["ts"] + one["dur"]))) for one in on_streams) == sorted(
        times
    )
    on_sms = Counter()
    for name, slices in tracks.items():
        if sm := re.search(r"SM (\d+)", name):
            on_sms[int(sm[1])] += sum(one["args"]["blocks"] for one in slices)
    assert on_sms == blocks
    assert sum(event["ph"] == "i" for event in exported_slices(BASE, "--blocks")[1]) == 6 * 264


check_junit()
check_markdown()
check_hostile_exports()
check_exports_against_replay()
