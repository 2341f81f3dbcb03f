"""Where blocks run and when kernels end: the simulator and a simple model, against the card."""

from collections import Counter, defaultdict
from statistics import mean

OBSERVED = {"sm", "start_ns", "end_ns"}
ISSUE_INTERVAL_NS = 4000


def as_measured(case):
    return [(Counter(launch["sm"]), max(launch["end_ns"])) for launch in case["launches"]]


def issued_evenly(case):
    return [index * ISSUE_INTERVAL_NS for index in range(len(case["launches"]))]


def issued_as_seen(case):
    """Where the host's pace was not noted, a launch that started before any block had ended shows it."""
    if "issue_ns" in case["launches"][0]:
        return [launch["issue_ns"] for launch in case["launches"]]
    first_end = min(min(launch["end_ns"]) for launch in case["launches"])
    issues = []
    for launch in case["launches"]:
        start = min(launch["start_ns"])
        issues.append(start if start < first_end else issues[-1] + ISSUE_INTERVAL_NS)
    return issues


def as_simulated(gpurr, case, issues):
    launches = [
        {key: value for key, value in launch.items() if key not in OBSERVED} | {"issue_ns": issue}
        for launch, issue in zip(case["launches"], issues, strict=True)
    ]
    run = gpurr.simulate(gpurr.scenario("case", launches), "--placement", "--pace", "recorded")
    return [(Counter(dict(enumerate(launch["blocks_per_sm"]))), launch["end_ns"]) for launch in run["launches"]]


def dealt_in_turn(case):
    """Blocks go round the SMs by id, and only a kernel's own stream delays it."""
    outcomes, free_at = [], defaultdict(int)
    for launch in case["launches"]:
        sms = launch["allowed_sms"]
        per_sm = min(32, 2048 // launch["threads"], 233472 // (launch["dynamic_shared"] + 1024))
        free_at[launch["stream"]] += -(-launch["blocks"] // (per_sm * len(sms))) * launch["block_ns"]
        outcomes.append(
            (Counter(sms[block % len(sms)] for block in range(launch["blocks"])), free_at[launch["stream"]])
        )
    return outcomes


class Agreement:
    def __init__(self):
        self.blocks, self.ends = [], []

    def add(self, predicted, measured):
        for (counts, end), (true_counts, true_end) in zip(predicted, measured, strict=True):
            self.blocks.append((counts & true_counts).total() / true_counts.total())
            self.ends.append(abs(end / true_end - 1) <= 0.05)


def report(gpurr, title, cases):
    """Prints a table, and returns the simulator's agreement."""
    repeats = defaultdict(list)
    for case in cases:
        repeats[case["case"]].append(case)
    rows = {
        name: Agreement() for name in ("dealt in turn", "gpurr, issued 4 us apart", "gpurr", "the card, another time")
    }
    for same in repeats.values():
        in_turn, evenly = dealt_in_turn(same[0]), as_simulated(gpurr, same[0], issued_evenly(same[0]))
        for index, case in enumerate(same):
            models = in_turn, evenly, as_simulated(gpurr, case, issued_as_seen(case)), as_measured(same[index - 1])
            for row, predicted in zip(rows.values(), models, strict=True):
                row.add(predicted, as_measured(case))
    print(f"{f'{len(repeats)} {title}':<30}{'blocks per SM':>16}{'ends within 5%':>16}")
    for name, row in rows.items():
        print(f"  {name:<28}{mean(row.blocks):>16.1%}{mean(row.ends):>16.1%}")
    return rows["gpurr"]
