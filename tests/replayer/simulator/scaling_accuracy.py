"""Time under a partition: the simulator and the simple models, against the card."""

from statistics import mean

from driving import SMS

SECOND_RUN = "32/packed"


def blocks_on_busiest_sm(launch, sms):
    return -(-launch["blocks"] // sms)


def in_proportion(launch, sms, whole, second):
    return whole * SMS / sms


def by_busiest_sm(launch, sms, whole, second):
    latency = min(whole, 2500)
    return latency + (whole - latency) * (blocks_on_busiest_sm(launch, sms) / blocks_on_busiest_sm(launch, SMS)) ** 0.85


def linear_in_inverse(launch, sms, whole, second):
    return whole + (second - whole) * (1 / sms - 1 / SMS) / (1 / 32 - 1 / SMS)


def linear_in_blocks(launch, sms, whole, second):
    here, least, most = (blocks_on_busiest_sm(launch, count) for count in (sms, SMS, 32))
    return whole if least == most else whole + (second - whole) * (here - least) / (most - least)


BASELINES = {
    False: {"time x 132/n": in_proportion, "busiest SM ^ 0.85": by_busiest_sm},
    True: {"linear in 1/n": linear_in_inverse, "linear in busiest SM": linear_in_blocks},
}


class Errors:
    def __init__(self):
        self.totals, self.launches, self.expected = [], [], []

    def add(self, predicted, measured, expected=None):
        self.totals.append(abs(sum(predicted) / sum(measured) - 1))
        self.launches.append(sum(abs(p - m) for p, m in zip(predicted, measured, strict=True)) / sum(measured))
        if expected is not None:
            self.expected.append(expected)

    def row(self, name):
        line = f"  {name:<28}{mean(self.totals):>8.1%}{max(self.totals):>8.1%}{mean(self.launches):>12.1%}"
        if self.expected:
            within = mean(error <= bound for error, bound in zip(self.totals, self.expected, strict=True))
            line += f"{mean(self.expected):>10.1%}{within:>8.0%}"
        return line


def simulated(gpurr, workload, calibrated, partitions):
    trace = gpurr.measured("whole", workload, "all")
    if calibrated:
        gpurr.run("calibrate", trace, "--from", gpurr.measured("second", workload, SECOND_RUN), "-o", "both.gpurr")
        trace = "both.gpurr"
    return gpurr.simulate(trace, *(f"--partition={partition}" for partition in partitions))["runs"]


def report(gpurr, workloads, calibrated):
    """Prints a table, and returns the simulator's errors. Partitions that it was shown are not counted."""
    ours, of_workload = Errors(), {}
    theirs = {name: Errors() for name in BASELINES[calibrated]}
    for workload in workloads:
        times = {run["partition"]: run["interval_ns"] for run in workload["runs"]}
        shown = {"all", SECOND_RUN} if calibrated else {"all"}
        runs = [run for run in workload["runs"] if run["partition"] not in shown]
        own = of_workload[workload["workload"]] = Errors()
        predictions = simulated(gpurr, workload, calibrated, [run["partition"] for run in runs])
        for run, prediction in zip(runs, predictions, strict=True):
            predicted = [launch["end_ns"] - launch["start_ns"] for launch in prediction["launches"]]
            for errors in (ours, own):
                errors.add(predicted, run["interval_ns"], prediction["expected_error"])
            for name, model in BASELINES[calibrated].items():
                known = zip(workload["launches"], times["all"], times[SECOND_RUN], strict=True)
                guesses = [model(launch, len(run["allowed_sms"]), whole, second) for launch, whole, second in known]
                theirs[name].add(guesses, run["interval_ns"])

    title = f"and from {SECOND_RUN}" if calibrated else "from the whole GPU"
    print(f"{title:<30}{'mean':>8}{'worst':>8}{'per launch':>12}{'expected':>10}{'within':>8}")
    for name, errors in theirs.items():
        print(errors.row(name))
    print(ours.row("gpurr"))
    for name, errors in of_workload.items():
        print(errors.row("  " + name))
    return ours
