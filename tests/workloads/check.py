"""Checks on a GPU that framework steps record whole and replay bit for bit. Usage: check.py GPURR"""

import sys
import tempfile

from driving import TORCH_STEPS, Gpurr


def check(gpurr, name, trace):
    info = gpurr.json("info", trace)
    assert info["complete"], info["missing"]
    assert info["qmds"] == info["launches"] > 0, info["qmds"]
    print(f"{name}: {info['launches']} launches, each with a QMD")

    for partition in ("all", "50%", "32"):
        run = gpurr.json("replay", trace, "--backend", "hw", "--partition", partition)
        memory = run["memory"]
        print(f"  {partition:>4}: {run['total_ns'] / 1e6:.3f} ms, {memory}")
        assert memory["identical"] > 0
        assert memory["different"] == memory["nondeterministic"] == 0, run["notes"]

    memory = gpurr.json("replay", trace, "--backend", "hw", "--skip-launch", "last", status=1)["memory"]
    print(f"  without the last launch: {memory}")
    assert memory["different"] > 0


def main():
    with tempfile.TemporaryDirectory() as folder:
        gpurr = Gpurr(sys.argv[1], folder)
        gpurr.skip_unless_usable()
        for name, trace in gpurr.record_together(TORCH_STEPS).items():
            check(gpurr, name, trace)


if __name__ == "__main__":
    main()
