"""Partitions, placement and co-location on a GPU, each beside its floor. Fails if a replay is not exact.
Usage: benchmark_replay.py GPURR [PART...], where a part is placement, beside, confined, weights, issuing, profilers or
substitution
"""

import json
import statistics
import time

from driving import python, run, run_parts

SCATTERED = "tpc:1,2,9,10,17,18,25,26,30,33,41,50,57,63,65"


def each(*partitions):
    return [word for partition in partitions for word in ("--partition", partition)]


def require_exact(replay):
    memory = replay["memory"]
    assert memory["identical"] > 0 and memory["different"] == memory["nondeterministic"] == 0, replay["notes"]


def placement(gpurr):
    for name in ("resnet50", "llama_prefill", "compiled_graph"):
        trace = gpurr.recorded(name)
        operations = gpurr.json("dump", trace)["operations"]
        grids = [x * y * z for x, y, z in (one["grid"] for one in operations if one["kind"] == "launch")]
        for replay in gpurr.hardware(trace, "--placement", *each("all", "50%", "gpc:1,2", SCATTERED))["runs"]:
            require_exact(replay)
            counts = [launch["blocks_per_sm"] for launch in replay["launches"]]
            assert [sum(per_sm) for per_sm in counts] == grids
            used = {sm for per_sm in counts for sm, blocks in enumerate(per_sm) if blocks}
            assert used <= set(replay["sms"])
            print(
                f"{name} under {replay['partition'][:12]}: {sum(grids)} blocks on {len(used)} of {len(replay['sms'])}"
                f" SMs; the pass takes {replay['placement_pass_ns'] / replay['total_ns'] - 1:+.1%}"
            )


def beside(gpurr):
    prefill, token = gpurr.recorded("llama_prefill"), gpurr.recorded("llama_one_token", "--address-offset", "512GiB")
    for first, second, *flags in (("gpc:0-3", "gpc:4-7"), ("all", "all"), ("all", "all", "--priority", "1=high")):
        tenants = gpurr.hardware(f"{prefill}@{first}", f"{token}@{second}", *flags)["traces"]
        for tenant in tenants:
            require_exact(tenant)
        slowdowns = [f"{tenant['alone_ns'] / 1e6:.2f} ms alone, {tenant['slowdown']:.2f}x" for tenant in tenants]
        print(f"llama_prefill@{first}: {slowdowns[0]}; llama_one_token@{second}: {slowdowns[1]}", *flags)


def confined(gpurr):
    command = python("step.py", "llama_decode", "--time", "--steps", 30)
    live = float(gpurr.run("run", "--partition", "50%", "--", *command).stdout)
    replay = gpurr.hardware(gpurr.recorded("llama_decode"), "--partition", "50%")
    require_exact(replay)
    replayed = replay["total_ns"]
    print(
        f"llama_decode under 50%: {live / 1e6:.2f} ms run, {replayed / 1e6:.2f} replayed ({live / replayed - 1:+.1%})"
    )


def weights(gpurr):
    trace = gpurr.recorded("large_weights")
    began = time.perf_counter()
    replays = gpurr.hardware(trace, *each(*(f"{tenth}0%" for tenth in range(10, 0, -1))))["runs"]
    print(
        f"{trace.stat().st_size / 2**30:.1f} GiB under {len(replays)} partitions: {time.perf_counter() - began:.1f} s"
    )
    for replay in replays:
        require_exact(replay)
    trace.unlink()


def issuing(gpurr):
    scenarios = gpurr.test_programs / "scenarios"
    trace = gpurr.folder / "loop.gpurr"
    gpurr.run("record", "-o", trace, "--", scenarios, "launch-loop")
    turns = [
        (float(run(scenarios, "launch-loop").stdout), gpurr.hardware(trace, "--repeat", "3")["issue_ns_per_step"])
        for _ in range(3)
    ]
    bare, ours = (statistics.median(times) for times in zip(*turns, strict=True))
    print(f"a launch is issued in {ours:.0f} ns; a bare loop takes {bare:.0f} ({ours / bare:.2f}x)")

    for name in ("resnet50", "llama_prefill"):
        processes = [gpurr.hardware(gpurr.recorded(name), *each(*["all"] * 4))["runs"] for _ in range(4)]
        totals = [[replay["total_ns"] for replay in replays] for replays in processes]
        within = max(max(its) / min(its) - 1 for its in totals)
        medians = [statistics.median(its) for its in totals]
        print(f"{name}: runs span {within:.2%} in one process, and {max(medians) / min(medians) - 1:.2%} between four")


def profilers(gpurr):
    replay = [gpurr.executable, "replay", gpurr.recorded("resnet50"), "--no-qmd"]
    ncu = ["ncu", "--clock-control", "none", "--profile-from-start", "off", "--section", "LaunchStats"]
    for command, mark in (
        ([*ncu, *replay, "--launches", "13-13"], "Grid Size"),
        (["compute-sanitizer", *replay], "ERROR SUMMARY"),
    ):
        said = run(*command).stdout
        assert "verified" in said, said
        print(command[0], *(line.strip() for line in said.splitlines() if mark in line), sep=": ")


def substitution(gpurr):
    programs = gpurr.test_programs
    trace = gpurr.folder / "step.gpurr"
    gpurr.run("record", "-o", trace, "--", programs / "scenarios", "step")
    for build, slower in (("librebuilt.so", ["linger"]), ("kernels.ptx", [])):
        flags = ["--substitute", programs / build, "--threshold", "3%", "--json"]
        tries = [gpurr.run("replay", trace, *flags, status=None) for _ in range(20)]
        named = [
            [row["name"] for row in json.loads(one.stdout)["kernels"] if row["verdict"] == "slower"] for one in tries
        ]
        right = sum(names == slower and one.returncode == len(slower) for one, names in zip(tries, named, strict=True))
        print(f"{build}: {right} of {len(tries)} tries exit with {len(slower)} and name {slower}")


if __name__ == "__main__":
    run_parts(placement, beside, confined, weights, issuing, profilers, substitution)
