"""The simulator's errors against an H100, beside those of simple models. Needs no GPU; fails if a bound is missed.

Usage: benchmark_accuracy.py GPURR
"""

import sys
from statistics import mean

import pair_accuracy
import placement_accuracy
import scaling_accuracy
from driving import DATA, Gpurr, records


def bounds(gpurr):
    """Yields what is claimed, and whether it holds."""
    for path in sorted(DATA.glob("scaling*.jsonl.gz")):
        print(f"\n{path.name}")
        alone, fitted = (scaling_accuracy.report(gpurr, records(path), calibrated) for calibrated in (False, True))
        yield f"{path.name}: 9% on average, uncalibrated", mean(alone.totals) <= 0.09
        yield f"{path.name}: 2% on average, calibrated", mean(fitted.totals) <= 0.02
        yield f"{path.name}: 10% at worst, calibrated", max(fitted.totals) <= 0.10
        yield f"{path.name}: 5% per launch, calibrated", mean(fitted.launches) <= 0.05
    for path in sorted(DATA.glob("placement*.jsonl.gz")):
        print(f"\n{path.name}")
        agreement = placement_accuracy.report(gpurr, "cases", records(path))
        yield f"{path.name}: 95% of blocks per SM", mean(agreement.blocks) >= 0.95
        yield f"{path.name}: 97% of ends", mean(agreement.ends) >= 0.97
    print("\npairs.jsonl")
    apart, sharing = pair_accuracy.report(gpurr)
    yield "pairs.jsonl: 15% at worst on SMs of their own", max(apart) <= 0.15
    yield "pairs.jsonl: 25% at worst on the same SMs", max(sharing) <= 0.25
    print("\ncorpus/pairs.jsonl")
    yield "corpus/pairs.jsonl: 12% on average", mean(pair_accuracy.report_corpus(gpurr)) <= 0.12


def main():
    missed = [claim for claim, holds in bounds(Gpurr(sys.argv[1])) if not holds]
    if missed:
        sys.exit("missed: " + "; ".join(missed))


if __name__ == "__main__":
    main()
