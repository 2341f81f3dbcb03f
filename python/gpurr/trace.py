"""Traces, and what can be done with them."""

import weakref
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Literal

from typing_extensions import Unpack

from gpurr import _drawing, _native
from gpurr._calls import (
    BackendOptions,
    CriteriaOptions,
    File,
    as_text,
    backend_of,
    criteria_of,
    scratch_folder,
    tolerances_of,
    watching,
)
from gpurr.errors import BadInputError
from gpurr.kernel_results import Extraction, Ranking
from gpurr.launches import Launches
from gpurr.results import Info, Replay, SideBySide, Substitution, Sweep, result_of

Partition = str | int


class ReplayOptions(BackendOptions, total=False):
    """They mean what the flags of `gpurr replay` do."""

    stream_partition: Mapping[int, Partition]
    kernel_partition: Mapping[str, Partition]
    launch_partition: Mapping[int, Partition]
    launches: str
    pace: Literal["none", "recorded"]
    deadline: str
    stand_in_scale: float
    placement: bool
    widen: bool
    output: File


class SweepOptions(BackendOptions, total=False):
    """They mean what the flags of `gpurr sweep` do."""

    target: str
    sizes: Iterable[int]
    layout: Literal["packed", "spread", "both"]
    range: str
    graph: int
    launches: str
    top: int
    placement: bool
    widen: bool
    output: File


class Trace:
    """A trace, or any file that imports. It stands for its path wherever a file is wanted."""

    def __init__(self, path: File, run: int | None = None) -> None:
        self._file = path  # a replay's file lasts only as long as its object
        self.path = Path(path).absolute()
        self.run = run
        with watching("reading") as (watcher, _):
            opened = _native.open(self.path, run, watcher)
        self.launches = Launches(opened["columns"], opened["texts"])
        self.gpu: str = opened["gpu"]
        self.missing: list[str] = opened["missing"]  # why it is incomplete, if it is
        self.has_times: bool = opened["has_times"]
        self.is_dry_run: bool = opened["is_dry_run"]

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        gaps = ", incomplete" if self.missing else ""
        return f"<gpurr.Trace {self.path.name!r}: {len(self.launches)} launches on {self.gpu}{gaps}>"

    def _repr_html_(self) -> str:
        times = self.launches.time_by_kernel()
        return _drawing.figure(_drawing.bars([(name, [time]) for name, time in times.items()]), repr(self))

    def info(self) -> Info:
        """Summarises the trace. Unlike opening it, this checks every byte."""
        with watching("checking") as (watcher, notes):
            return result_of(Info, _native.info(self.path, watcher), notes)

    def replay(self, partition: Partition | None = None, **options: Unpack[ReplayOptions]) -> Replay:
        """Replays on the GPU where it can. Otherwise it simulates, with a note that says why."""
        request = request_of([(self.path, partition)], **options)
        with ExitStack() as cleanup, watching("replaying") as (watcher, notes):
            output, scratch = options.get("output"), None
            if output is None:
                output = scratch = scratch_folder(cleanup) / (self.path.stem + ".gpurr")
            reports = _native.replay(request, scratch, watcher)
            file = str(Path(output).absolute()) if Path(output).exists() else None
            replay = result_of(Replay, reports, notes, file=file)
            weakref.finalize(replay, cleanup.pop_all().close)
        return replay

    def sweep(self, **options: Unpack[SweepOptions]) -> Sweep:
        """Times the trace in partitions of many sizes, and finds the smallest that meets a `target`."""
        return sweep_file(self.path, **options)

    def substitute(
        self,
        build: File,
        partition: Partition | None = None,
        *,
        tolerance: Mapping[str, float] | None = None,
        allow_drift: bool = False,
        launches: str | None = None,
        repeat: int | None = None,
        output: File | None = None,
        **criteria: Unpack[CriteriaOptions],
    ) -> Substitution:
        """Times and checks the kernels of a library, cubin, PTX or .cu file against the recorded ones, on the GPU.

        `tolerance` is by type, as in `{"f32": 1e-5}`. `"k.cubin@grid=*2,block=128,shared=8KiB"` brings its own shape.
        """
        request = request_of([(self.path, partition)], launches=launches, repeat=repeat, output=output)
        judged = tolerances_of(tolerance), criteria_of(**criteria), allow_drift
        with watching("replaying") as (watcher, notes):
            reports = _native.substitute(request, Path(build), *judged, watcher)
        return result_of(Substitution, reports, notes)

    def rank(
        self,
        builds: Iterable[File],
        partition: Partition | None = None,
        *,
        tolerance: Mapping[str, float] | None = None,
        launches: str | None = None,
        repeat: int | None = None,
    ) -> Ranking:
        """Checks each of the builds as `substitute` does, and ranks the correct ones by their time."""
        paths = [Path(builds)] if isinstance(builds, str) else [Path(build) for build in builds]
        request = request_of([(self.path, partition)], launches=launches, repeat=repeat)
        with watching("ranking") as (watcher, notes):
            return result_of(Ranking, _native.rank(request, paths, tolerances_of(tolerance), watcher), notes)

    def extract(
        self,
        output: File,
        *,
        launch: int | None = None,
        kernel: str | None = None,
        target: Literal["gpu", "gpgpu-sim"] = "gpu",
        partition: Partition | None = None,
        tolerance: Mapping[str, float] | None = None,
        watchdog: str | None = None,
    ) -> Extraction:
        """Writes a launch, or a kernel's first, as a folder that runs without gpurr. This takes the GPU."""
        chosen = as_text(launch), kernel, target, as_text(partition), tolerances_of(tolerance)
        with watching("extracting") as (watcher, notes):
            reports = _native.extract(self.path, Path(output), *chosen, backend_of(watchdog=watchdog), watcher)
        return result_of(Extraction, reports, notes)


def open(path: File, *, run: int | None = None) -> Trace:
    """Opens a trace, or any file that imports. Its launches get the times of the last run, unless another is named."""
    return Trace(path, run)


def import_file(
    file: File, output: File, *, device: File | None = None, gpu: int | None = None, process: int | str | None = None
) -> Trace:
    """Makes a trace of a profile or a scenario, with another `device`, `gpu` or `process` than `open` would take."""
    with watching("importing") as (watcher, _):
        _native.import_file(Path(file), Path(output), device, gpu, as_text(process), watcher)
    return Trace(output)


def sample(name: str) -> Path:
    """The path of a trace that comes with gpurr: heat, llama_prefill or resnet50."""
    samples = {path.stem: path for path in (Path(__file__).parent / "samples").glob("*.gpurr")}
    if name not in samples:
        raise BadInputError(f"there is no sample {name!r}", ", ".join(sorted(samples)))
    return samples[name]


def replay_together(*members: tuple[File, Partition], **options: Unpack[ReplayOptions]) -> SideBySide:
    """Replays traces side by side, each in its partition, and says how much each is slowed by the others."""
    if len(members) < 2:
        raise BadInputError("it takes at least two traces to run side by side")
    with watching("replaying") as (watcher, notes):
        return result_of(SideBySide, _native.replay(request_of(members, **options), None, watcher), notes)


def sweep_file(path: File, **options: Unpack[SweepOptions]) -> Sweep:
    rest: dict[str, Any] = dict(options)
    sizes = rest.pop("sizes", None)
    chosen = _native.SweepOptions(
        target=as_text(rest.pop("target", None)),
        sizes=None if sizes is None else ",".join(map(str, sizes)),
        layout=as_text(rest.pop("layout", None)),
        top=rest.pop("top", None),
    )
    timed = rest.pop("range", None), rest.pop("graph", None), as_text(rest.pop("launches", None))
    output, placement, widen = _output_of(rest), rest.pop("placement", False), rest.pop("widen", False)
    with watching("sweeping") as (watcher, notes):
        reports = _native.sweep(Path(path), chosen, backend_of(**rest), *timed, output, placement, widen, watcher)
    return result_of(Sweep, reports, notes)


def _output_of(options: dict[str, Any]) -> Path | None:
    output = options.pop("output", None)
    return None if output is None else Path(output)


def request_of(members: Iterable[tuple[File, Partition | None]], **options: Any) -> _native.ReplayRequest:
    def rules(keyword: str) -> list[str]:
        return [f"{selector}={partition}" for selector, partition in options.pop(keyword, {}).items()]

    request = _native.ReplayRequest(
        stream_partition=rules("stream_partition"),
        kernel_partition=rules("kernel_partition"),
        launch_partition=rules("launch_partition"),
        launches=as_text(options.pop("launches", None)),
        pace=as_text(options.pop("pace", None)),
        deadline=as_text(options.pop("deadline", None)),
        stand_in_scale=as_text(options.pop("stand_in_scale", None)),
        placement=options.pop("placement", False),
        widen=options.pop("widen", False),
        output=_output_of(options),
        backend=backend_of(**options),
    )
    for path, partition in members:
        request.add_trace(Path(path), as_text(partition))
    return request
