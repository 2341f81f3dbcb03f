"""Typed results, made of the reports that the command prints. A field has the name and meaning of its JSON key."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, TypeVar

import msgspec

from gpurr import _drawing, _native
from gpurr._calls import watching
from gpurr.errors import BadInputError
from gpurr.launches import Launches

Verdict = Literal["same", "faster", "slower", "worse", "inconclusive"]


@dataclass(frozen=True, kw_only=True, repr=False)
class Result:
    """`json` is all of the report, also the keys that have no field. `notes` is what the call said besides."""

    json: dict[str, Any]
    text: str
    notes: list[str]

    def __repr__(self) -> str:
        return self.text.rstrip("\n")

    def _chart(self) -> str:
        return ""

    def _repr_html_(self) -> str:
        return _drawing.figure(self._chart(), self.text + "".join(f"note: {note}\n" for note in self.notes))


R = TypeVar("R", bound=Result)


def result_of(kind: type[R], reports: Mapping[str, str], notes: Sequence[str], **more: object) -> R:
    report = msgspec.json.decode(reports["json"])
    fields = report | dict(reports) | msgspec.json.decode(reports.get("outcome", "{}")) | more
    fields["json"] = report
    for key, others in (("notes", notes), ("doubts", fields.get("doubts", []))):
        fields[key] = list(dict.fromkeys([*report.get(key, []), *others]))
    return msgspec.convert(fields, kind)


@dataclass(frozen=True, kw_only=True, repr=False)
class Outcome(Result):
    """What the command's exit status would say about some replays."""

    computed_other_results: bool
    missed_goal: bool  # the deadline or the target
    doubts: list[str]  # why a trace is not complete, or a replay is not verified


@dataclass(frozen=True)
class KernelCount:
    name: str
    short_name: str
    file: str
    launches: int


@dataclass(frozen=True, kw_only=True, repr=False)
class Info(Result):
    complete: bool
    missing: list[str]
    origin: str
    has_data: bool
    command: list[str]
    launches: int
    copies: int
    fills: int
    streams: int
    allocated_bytes: int
    ranges: dict[str, int]
    kernels: list[KernelCount]


@dataclass(frozen=True, kw_only=True, repr=False)
class Replay(Outcome):
    """One run. It stands for its file wherever a trace is wanted, as in `gpurr.compare`."""

    backend: str
    partition: str
    verified: bool = False
    expected_error: float | None = None
    deadline_misses: int | None = None
    total_waves: int | None = None  # a dry run without times has this, and no times and no file
    file: str | None = field(default=None, compare=False)

    @property
    def total_ns(self) -> int:
        """Of the median repetition."""
        return self._time("total_ns")

    @property
    def p99_ns(self) -> int:
        return self._time("p99_ns")

    @property
    def max_ns(self) -> int:
        return self._time("max_ns")

    @property
    def path(self) -> Path:
        """The trace with this run. Unless the replay was given an output, it lasts as long as this object."""
        if self.file is None:
            raise self._lacks_times()
        return Path(self.file)

    @cached_property
    def launches(self) -> Launches:
        with watching("reading") as (watcher, _):
            opened = _native.open(self.path, None, watcher)
        return Launches(opened["columns"], opened["texts"])

    def __fspath__(self) -> str:
        return str(self.path)

    def _time(self, key: str) -> int:
        if key not in self.json:
            raise self._lacks_times()
        return int(self.json[key])

    def _lacks_times(self) -> BadInputError:
        return BadInputError("this is the replay of a dry run, which has no times", "total_waves")

    def _chart(self) -> str:
        times = self.launches.time_by_kernel() if self.file is not None else {}
        return _drawing.bars([(name, [time]) for name, time in times.items()])


@dataclass(frozen=True)
class Member:
    trace: str
    partition: str
    alone_ns: int
    together_ns: int
    slowdown: float


@dataclass(frozen=True, kw_only=True, repr=False)
class SideBySide(Outcome):
    backend: str
    traces: list[Member]

    def _chart(self) -> str:
        rows = [(Path(one.trace).name, (one.alone_ns, one.together_ns)) for one in self.traces]
        return _drawing.bars(rows, ("alone", "together"))


@dataclass(frozen=True)
class Point:
    """A partition of a sweep. It has either times, or the reason why it `cannot_run`."""

    partition: str
    sm_count: int
    time_ns: int | None = None
    p99_ns: int | None = None
    max_ns: int | None = None
    slowdown: float | None = None
    cannot_run: str | None = None
    expected_error: float | None = None  # of a simulated time


@dataclass(frozen=True, kw_only=True, repr=False)
class Sweep(Outcome):
    """`pandas.DataFrame(sweep.points)` makes a table of it."""

    trace: str
    backend: str
    points: list[Point]  # by size; the whole GPU is the last
    knee: Point | None
    target_ns: int | None = None
    smallest: Point | None = None  # that meets the target
    recommended: Point | None = None  # the smallest that meets it with room for its expected error

    def _chart(self) -> str:
        timed = [(point.partition, point.sm_count, point.time_ns) for point in self.points if point.time_ns is not None]
        layouts = sorted({partition.partition("/")[2] for partition, _, _ in timed} - {""}) or ["all"]
        lines = {
            layout: [(sms, time) for partition, sms, time in timed if partition.endswith((layout, "all"))]
            for layout in layouts
        }
        return _drawing.curves(lines, self.target_ns)


@dataclass(frozen=True)
class Cause:
    kind: str
    text: str
    ns: int
    share: float
    range: str | None = None
    source: str | None = None


@dataclass(frozen=True)
class Row:
    """A kernel, a stream, a range or the total, on both sides."""

    name: str
    verdict: Verdict
    judged: bool
    base_ns: int
    new_ns: int
    base_launches: int
    new_launches: int
    breaches: list[str]
    short_name: str | None = None
    change: float | None = None


@dataclass(frozen=True, kw_only=True, repr=False)
class Comparison(Result):
    verdict: Verdict
    change: float | None
    causes: list[Cause]
    doubts: list[str]
    total: Row
    kernels: list[Row]
    streams: list[Row]
    ranges: list[Row]
    markdown: str
    junit: str
    rank: int | None = None  # of two groups, the one that fared worst; the other fields are of that rank

    @property
    def passed(self) -> bool:
        """An inconclusive comparison has not passed."""
        return self.verdict in ("same", "faster")

    def __bool__(self) -> bool:
        """So that `assert gpurr.compare(base, new)` is a gate."""
        return self.passed

    def _chart(self) -> str:
        rows = [(row.short_name or row.name, (row.base_ns, row.new_ns)) for row in self.kernels]
        return _drawing.bars(rows, ("base", "new"))


@dataclass(frozen=True)
class Outputs:
    """Counts of a substitute's launches, each checked right after it ran. An error that no bound covers is None."""

    launches: int
    identical: int
    within_tolerance: int
    within_spread: int
    unchecked: int
    different: int
    first_different: int | None
    largest_error: dict[str, float | None]


@dataclass(frozen=True, kw_only=True, repr=False)
class Substitution(Comparison):
    """The kernels of a new build against the recorded ones."""

    computed_other_results: bool
    outputs: Outputs | None

    @property
    def verified(self) -> bool:
        """Whether the new kernels' results were all checked, and passed."""
        return bool(self.json["new"].get("verified"))

    @property
    def passed(self) -> bool:
        return super().passed and not self.computed_other_results
