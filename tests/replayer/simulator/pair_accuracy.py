"""Two traces side by side: the simulator, and the guess that they do not meet, against hardware replays."""

import json
from statistics import mean

from driving import DATA, records
from scaling_accuracy import SECOND_RUN


def report(gpurr):
    """Prints a table, and returns the errors of the calibrated times together: on SMs of their own, and on the same."""
    for workload in records(DATA / "scaling-replayed.jsonl.gz"):
        name = workload["workload"]
        whole, second = gpurr.measured(name, workload, "all"), gpurr.measured("second", workload, SECOND_RUN)
        gpurr.run("calibrate", whole, "--from", second, "-o", f"{name}.calibrated.gpurr")

    print(f"{'error of the time together':<30}{'slowdown':>10}{'as alone':>10}{'gpurr':>8}{'calibrated':>12}")
    rows, apart, sharing = [], [], []
    for pair in map(json.loads, (DATA / "pairs.jsonl").read_text().splitlines()):
        simulated = [
            gpurr.simulate(*(f"{one['workload']}{kind}.gpurr@{one['partition']}" for one in pair))["traces"]
            for kind in ("", ".calibrated")
        ]
        for mark, card, *ours in zip(" +", pair, *simulated, strict=True):
            times = [card["alone_ns"], *(one["together_ns"] for one in ours)]
            errors = [time / card["together_ns"] - 1 for time in times]
            rows.append([abs(error) for error in errors])
            (sharing if card["partition"] == "all" else apart).append(rows[-1][-1])
            name = f"{mark} {card['workload']}@{card['partition']}"
            slowdown = card["together_ns"] / card["alone_ns"]
            print(f"  {name:<28}{slowdown:>9.2f}x{errors[0]:>+10.0%}{errors[1]:>+8.0%}{errors[2]:>+12.0%}")
    alone, guessed, fitted = zip(*rows, strict=True)
    for name, summary in (("mean", mean), ("worst", max)):
        print(f"  {name:<38}{summary(alone):>10.1%}{summary(guessed):>8.1%}{summary(fitted):>12.1%}")
    return apart, sharing


def report_corpus(gpurr):
    """The same for the corpus's pairs. Each program is calibrated by its runs alone."""
    paths = {path.stem: path for path in DATA.glob("corpus/*/*.gpurr")}
    print(f"{'error of the time together':<34}{'slowdown':>10}{'gpurr':>8}")
    errors, as_alone = [], []
    for pair in map(json.loads, (DATA / "corpus/pairs.jsonl").read_text().splitlines()):
        simulated = gpurr.simulate(*(f"{paths[one['program']]}@{one['partition']}" for one in pair), "--widen")
        for mark, card, ours in zip(" +", pair, simulated["traces"], strict=True):
            error = ours["together_ns"] / card["together_ns"] - 1
            slowdown = card["together_ns"] / card["alone_ns"]
            errors.append(abs(error))
            as_alone.append(abs(1 / slowdown - 1))
            name = f"{mark} {card['program']}@{card['partition']}"
            print(f"  {name:<32}{slowdown:>9.2f}x{error:>+8.0%}")
    print(f"  mean {mean(errors):.1%}, worst {max(errors):.0%}; taking each as alone, {mean(as_alone):.1%}")
    return errors
