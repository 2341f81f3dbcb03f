"""The results of work on single launches. A field has the name and meaning of its JSON key."""

from dataclasses import dataclass
from typing import Literal

from gpurr import _drawing
from gpurr.results import Outputs, Result


@dataclass(frozen=True, kw_only=True, repr=False)
class Extraction(Result):
    """A folder that runs one launch. It stands for that folder wherever a path is wanted."""

    folder: str
    launch: int
    kernel: str
    short_name: str
    has_ptx: bool
    input_bytes: int
    result_bytes: int
    folder_bytes: int
    check: Literal["exact", "within_tolerance", "partial", "none"]
    fault: str | None
    sm_count: int | None

    def __fspath__(self) -> str:
        return self.folder


@dataclass(frozen=True)
class Site:
    launch: int
    kernel: str
    short_name: str


@dataclass(frozen=True)
class Difference(Site):
    cause: Literal["code", "arguments", "inputs", "result"]
    detail: str
    base: Site | None
    new: Site | None


@dataclass(frozen=True)
class UnsteadyKernel(Site):
    """`launch` is the first of its `launches` whose results do not repeat."""

    depends_on: Literal["partition", "run"]
    launches: int


@dataclass(frozen=True, kw_only=True, repr=False)
class Divergence(Result):
    verdict: Literal["same", "diverged", "inconclusive"]
    first: Difference | None
    agreeing_launches: int
    kernels: list[UnsteadyKernel]
    doubts: list[str]

    @property
    def passed(self) -> bool:
        """An inconclusive search has not passed."""
        return self.verdict == "same"

    def __bool__(self) -> bool:
        raise TypeError("a Divergence is neither true nor false; use its `passed`, `first` or `verdict`")


@dataclass(frozen=True)
class Candidate:
    """Only a correct one has times and ranks."""

    name: str
    status: Literal["correct", "unchecked", "wrong", "failed"]
    why: str | None
    own_rank: int | None
    own_ns: int | None
    own_base_ns: int | None
    own_ratio: float | None
    step_rank: int | None
    step_ns: int | None
    step_base_ns: int | None
    step_ratio: float | None
    drifts: bool
    outputs: Outputs | None


@dataclass(frozen=True, kw_only=True, repr=False)
class Ranking(Result):
    candidates: list[Candidate]

    @property
    def best(self) -> Candidate | None:
        """The correct candidate whose own launches take the least time."""
        return next((one for one in self.candidates if one.own_rank == 1), None)

    def _chart(self) -> str:
        rows = [(one.name, (one.own_base_ns, one.own_ns)) for one in self.candidates if one.own_base_ns and one.own_ns]
        return _drawing.bars(rows, ("recorded", "candidate"))
