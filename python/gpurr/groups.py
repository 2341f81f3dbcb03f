"""The traces of a job's ranks. A field has the name and meaning of its JSON key."""

import glob
import weakref
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from typing_extensions import Unpack

from gpurr import _drawing, _native
from gpurr._calls import File, as_text, scratch_folder, watching
from gpurr.results import Outcome, Result, result_of
from gpurr.trace import Partition, ReplayOptions, request_of


@dataclass(frozen=True)
class Rank:
    rank: int
    trace: str
    missing: list[str]
    exchanges: int
    total_ns: int
    own_work_ns: int
    in_exchanges_ns: int
    waiting_ns: int  # for the other ranks
    awaited_ns: int  # by the other ranks


@dataclass(frozen=True)
class Collective:
    kind: str
    communicator: str
    ranks: int
    count: int
    bytes: int
    transfer_ns: int
    waiting_ns: int


@dataclass(frozen=True, kw_only=True, repr=False)
class Group(Result):
    """A job. It stands for its folder or pattern wherever a group is wanted, as in `gpurr.compare`."""

    job: str
    size: int
    complete: bool
    total_ns: int
    slowest_rank: int | None
    ranks: list[Rank]
    collectives: list[Collective]
    files: str = field(compare=False)

    def replay(
        self,
        partition: Partition | None = None,
        *,
        rank_partition: Mapping[int, Partition] | None = None,
        **options: Unpack[ReplayOptions],
    ) -> "GroupReplay":
        """Simulates the ranks together, each on a GPU of its own. An `output` is named by rank."""
        by_rank = {rank: str(one) for rank, one in (rank_partition or {}).items()}
        with ExitStack() as cleanup, watching("replaying") as (watcher, notes):
            output = Path(options.get("output") or scratch_folder(cleanup) / "replay.gpurr").absolute()
            with_output: dict[str, Any] = {**options, "output": output}
            request = request_of([], **with_output)
            reports = _native.replay_group(request, Path(self), as_text(partition), by_rank, watcher)
            files = _native.pattern_for_ranks(glob.escape(str(output)))
            replay = result_of(GroupReplay, reports, notes, files=files)
            weakref.finalize(replay, cleanup.pop_all().close)
        return replay

    def __fspath__(self) -> str:
        return self.files

    def _chart(self) -> str:
        longest_first = sorted(self.ranks, key=lambda one: -one.own_work_ns)
        rows = [(f"rank {one.rank}", (one.own_work_ns, one.waiting_ns)) for one in longest_first]
        return _drawing.bars(rows, ("own work", "waiting"))


@dataclass(frozen=True, kw_only=True, repr=False)
class GroupReplay(Group, Outcome):
    """Unless the replay was given an output, its files last as long as this object."""


def open_group(files: File) -> Group:
    """Opens the traces in a folder, or those that match a pattern such as "step.rank*.gpurr"."""
    here = Path.cwd() if Path(files).exists() else glob.escape(str(Path.cwd()))
    absolute = Path(here, files)
    with watching("reading") as (watcher, notes):
        return result_of(Group, _native.group_info(absolute, watcher), notes, files=str(absolute))
