"""The ranks of a job from Python, on the stand-in driver. The command is the reference."""

import gc
from pathlib import Path

import gpurr
import pytest
from driving import BUILD, command_json, run

pytestmark = pytest.mark.usefixtures("stand_in")

LAUNCHER = """
export WORLD_SIZE=3 STAND_IN_NETWORK=$(mktemp -d network.XXXX)
for rank in 0 1 2; do RANK=$rank "$0" train >/dev/null & done
wait"""


def record(output):
    program = BUILD / "test-programs/scenarios"
    run("gpurr", "record", "-o", output, "--window", "profiler", "--", "bash", "-c", LAUNCHER, program)


def test_a_slow_rank_is_named(monkeypatch):
    record("base.gpurr")
    monkeypatch.setenv("SLOW_RANK", "2")
    record("slow.gpurr")
    base, slow = gpurr.open_group("base.rank*.gpurr"), gpurr.open_group("slow.rank*.gpurr")
    assert (base.slowest_rank, slow.slowest_rank) == (None, 2)
    assert slow.json == command_json("info", slow.files)
    assert (slow.complete, slow.collectives[0].count) == (True, 4)
    assert "rank 2" in slow._repr_html_().partition("</svg>")[0]
    compared = gpurr.compare(base, slow)
    assert (compared.passed, compared.rank) == (False, 2)
    assert compared.json == command_json("compare", base.files, slow.files, status=1)
    assert "shown below" in compared.text


def test_a_mask_on_one_rank_costs_all(monkeypatch):
    folder = Path("job [1]")
    folder.mkdir()
    monkeypatch.chdir(folder)
    record("t.gpurr")
    job = gpurr.open_group("t.rank*.gpurr")
    monkeypatch.chdir("..")
    whole, masked = job.replay(), job.replay(rank_partition={1: "25%"}, output=folder / "masked.gpurr")
    assert masked.slowest_rank == gpurr.compare(whole, masked).rank == 1
    assert masked.ranks[0].total_ns > 2 * whole.total_ns
    assert job.replay("25%").total_ns == pytest.approx(masked.total_ns, rel=0.2)
    assert job.replay(stand_in_scale=1000).total_ns > 1.5 * whole.total_ns
    assert job.replay(deadline="1ms").missed_goal

    scratch = Path(whole).parent
    del whole
    gc.collect()
    assert not scratch.exists()
    assert (folder / "masked.rank2.gpurr").exists()


def test_what_is_no_whole_group_is_named():
    record("t.gpurr")
    part = gpurr.open_group("t.rank[01].gpurr")
    assert not part.complete
    assert "only 2 of" in part.notes[0]
    with pytest.raises(gpurr.BadInputError, match="no rank 7"):
        part.replay(rank_partition={7: 32})
    with pytest.raises(gpurr.BadInputError, match="stand_in_scale"):
        part.replay(stand_in_scale="fast")
    with pytest.raises(gpurr.BadInputError, match="another group"):
        gpurr.compare(part, "t.gpurr")
    with pytest.raises(gpurr.BadInputError, match="absent"):
        gpurr.open_group("absent*.gpurr")
