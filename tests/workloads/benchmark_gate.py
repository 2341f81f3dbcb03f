"""How often compare doubts or fails a workload against itself, over every ordered pair of separate replays.

Usage: benchmark_gate.py GPURR [REPLAY...]; without replays, it makes seven of each model on the GPU.
"""

import sys
from collections import Counter
from itertools import permutations
from pathlib import Path

from driving import MODELS, Gpurr


def report(gpurr, name, replays):
    for threshold in ("5%", "3%"):
        pairs = permutations(replays, 2)
        results = [gpurr.json("compare", *pair, "--threshold", threshold, status=None) for pair in pairs]
        verdicts = dict(Counter(result["verdict"] for result in results))
        widest = max(result["change"] for result in results)
        print(f"{name}, at {threshold}: {len(results)} comparisons: {verdicts}; totals differ by up to {widest:.1%}")


gpurr = Gpurr(sys.argv[1])
if sys.argv[2:]:
    report(gpurr, "given", [Path(replay).resolve() for replay in sys.argv[2:]])
    sys.exit()
gpurr.skip_unless_usable()
for model in MODELS:
    trace, _ = gpurr.record(model)
    replays = [gpurr.folder / f"replay{index}.gpurr" for index in range(7)]
    for replay in replays:
        gpurr.run("replay", trace, "--backend", "hw", "-o", replay)
    report(gpurr, model, replays)
    trace.unlink()
