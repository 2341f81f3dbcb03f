"""Checks on a GPU that framework steps record whole and replay bit for bit. Usage: check.py GPURR [WORKLOAD...]"""

import sys
from concurrent.futures import ThreadPoolExecutor

from driving import MODELS, Gpurr, python
from step import MODULE_OF

# Its embedding's gradient is added up with atomics.
NONDETERMINISTIC = {"bert_train"}


def check(gpurr, name, say):
    trace, _ = gpurr.record(name)
    info = gpurr.json("info", trace)
    say(f"{info['launches']} launches, {info['launches_in_graphs']} of them in graphs")
    assert info["complete"], info["missing"]
    assert info["qmds"] + info["launches_in_graphs"] == info["launches"] > 0, info["qmds"]

    for partition in ("all", "50%", "32") if name in MODELS else ("all", "50%"):
        run = gpurr.json("replay", trace, "--backend", "hw", "--partition", partition)
        memory = run["memory"]
        say(f"{partition}: {memory}")
        assert memory["identical"] > 0
        assert run["verified"], run["notes"]
        if memory["nondeterministic"] > 0:
            culprits = [note for note in run["notes"] if "from run to run" in note]
            say(*culprits)
            assert name in NONDETERMINISTIC, run["notes"]

    if name in MODELS:
        memory = gpurr.json("replay", trace, "--backend", "hw", "--skip-launch", "last", status=1)["memory"]
        say(f"without the last launch: {memory}")
        assert memory["different"] > 0


def check_profiler_keeps_working(gpurr, _name, say):
    done = gpurr.run("record", "-o", gpurr.folder / "profiled.gpurr", "--", *python("launch_loop.py", "profiler"))
    say(done.stdout.strip())
    assert "--no-qmd" in done.stderr, done.stderr
    assert not done.stdout.strip().endswith(" 0")


def main():
    def passes(name):
        lines = [name]
        try:
            (check_profiler_keeps_working if name == "profiler" else check)(gpurr, name, lines.append)
        except AssertionError as failure:
            lines.append(f"FAILED: {failure}")
        print("\n  ".join(lines), flush=True)
        return not lines[-1].startswith("FAILED")

    gpurr = Gpurr(sys.argv[1])
    gpurr.skip_unless_usable()
    with ThreadPoolExecutor(6) as pool:
        results = list(
            pool.map(passes, sys.argv[2:] or [*(name for name in MODULE_OF if name != "large_weights"), "profiler"])
        )
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
