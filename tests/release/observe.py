"""What a script can rely on in a built gpurr, as lines of text that can be pinned."""

import hashlib
import json
import os
import re
import shlex
import shutil
import sys
from collections import defaultdict
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "support"))
from program import ROOT, run

HERE = Path(__file__).parent
GOLDEN_TRACES = [ROOT / "tests/data/golden-v1.gpurr", *sorted((HERE / "traces").glob("*.gpurr"))]
# These hold sentences, whose wording may change.
WORDING = {"notes", "missing"}


def leaves(value, path=""):
    """Every value in a document with its path, such as .runs[].total_ns; for a list or an object, its type."""
    if isinstance(value, dict):
        yield path, dict
        for key, member in value.items():
            yield from leaves(member, f"{path}.{key}")
    elif isinstance(value, list):
        yield path, list
        for item in value:
            yield from leaves(item, f"{path}[]")
    else:
        yield path, value


def keys_of(document):
    names = {dict: "object", list: "array", bool: "boolean", int: "integer", float: "number", str: "string"}
    for path, value in leaves(document):
        is_sentence = any(path.endswith(f".{key}[]") for key in WORDING)
        if path and not is_sentence and ".driver_attributes." not in path:
            type_name = "null" if value is None else names[value if isinstance(value, type) else type(value)]
            yield f"{path} {type_name}"


def flags(gpurr):
    listing = gpurr.run("--help").stdout.partition("Subcommands:")[2]
    for command in re.findall(r"^  ([a-z]+) ", listing, re.MULTILINE):
        yield f"command {command}"
        for names, value in re.findall(r"^  (-\S+)( \S)?", gpurr.run(command, "--help").stdout, re.MULTILINE):
            yield from (f"flag {command} {name}{' VALUE' if value else ''}" for name in names.split(","))


def session(gpurr, script):
    """Runs each line of the script. JSON keys are pinned for the command, whichever line shows them."""
    for source in [*GOLDEN_TRACES, *(HERE / "inputs").iterdir(), ROOT / "tests/data/h100/resnet50.pt.trace.json.gz"]:
        shutil.copy(source, gpurr.folder)
    (gpurr.folder / "cut.gpurr").write_bytes(GOLDEN_TRACES[0].read_bytes()[:-10])
    (gpurr.folder / "programs").unlink(missing_ok=True)
    (gpurr.folder / "programs").symlink_to(gpurr.test_programs)
    for line in (HERE / script).read_text().splitlines():
        words = shlex.split(line, comments=True)
        if not words:
            continue
        done = gpurr.run(*words, status=None)
        yield f"exit {done.returncode}: {line}"
        if "--json" in words and done.stdout:
            yield from (f"key {words[0]} {key}" for key in keys_of(json.loads(done.stdout)))
        if words[0] == "export" and words[-1].endswith(".csv"):
            columns = (gpurr.folder / words[-1]).read_text().partition("\n")[0].split(",")
            yield from (f"column {words[-1]} {position} {name}" for position, name in enumerate(columns))


def golden_traces(gpurr):
    """One digest for each key, so that new keys disturb none."""
    for trace in GOLDEN_TRACES:
        yield f"trace {trace.name} file {hashlib.sha256(trace.read_bytes()).hexdigest()[:16]}"
        for command in "info", "dump":
            values = defaultdict(list)
            for path, value in leaves(gpurr.json(command, trace)):
                if not isinstance(value, type) and not WORDING & set(re.findall(r"\w+", path)):
                    values[re.sub(r"(\.driver_attributes)\.\d+", r"\1", path)].append((path, value))
            for path, all_of_them in values.items():
                digest = hashlib.sha256(repr(all_of_them).encode()).hexdigest()
                yield f"trace {trace.name} {command} {path} {digest[:8]}"


def symbols(gpurr):
    for library in "libgpurr-mask.so", "libsmctrl/libsmctrl.so":
        listing = run("nm", "--dynamic", "--defined-only", gpurr.executable.parents[1] / "lib" / library).stdout
        yield from (f"symbol {library} {line.split()[-1]}" for line in listing.splitlines())


def offline(gpurr):
    os.environ["CUDA_VISIBLE_DEVICES"] = ""  # so that a machine with a GPU answers as one without
    return {*flags(gpurr), *session(gpurr, "offline.commands"), *golden_traces(gpurr)}


def stand_in(gpurr):
    os.environ["LD_LIBRARY_PATH"] = str(gpurr.executable.parents[1] / "stand-in")
    return {*symbols(gpurr), *session(gpurr, "stand_in.commands")}


PARTS = {"offline": offline, "stand_in": stand_in}
