"""The `gpurr_window` fixture, which gates the GPU work of a block against a baseline."""

import hashlib
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pytest
from typing_extensions import Unpack

from gpurr import jobs
from gpurr.errors import Error
from gpurr.many import CompareManyOptions
from gpurr.recording import enable_recording, window
from gpurr.results import Comparison
from gpurr.trace import Trace

# The user property that says what became of a block. It reaches JUnit's XML, and xdist's controller.
PROPERTY = "gpurr"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("gpurr", "gating GPU work with gpurr")
    group.addoption("--gpurr", metavar="DIR", help="Fail a block whose GPU work is worse than its baseline in DIR")
    group.addoption("--gpurr-save", metavar="DIR", help="Store each block's recording in DIR as its baseline")
    group.addoption(
        "--gpurr-reports",
        metavar="DIR",
        default="gpurr-reports",
        help="Where failures' pages go (default: %(default)s)",
    )
    group.addoption("--gpurr-sources", action="store_true", help="Name the module and line of each launch")
    group.addoption("--gpurr-virtual", metavar="DEVICE", help="Make dry runs on a virtual GPU, such as h100")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """Starts pytest again under the recorder, before a conftest.py can start CUDA."""
    options = early_config.known_args_namespace
    if "" in (options.gpurr, options.gpurr_save):
        raise pytest.UsageError("the folder of gpurr's baselines is empty; is a variable not set?")
    if options.gpurr and options.gpurr_save:
        raise pytest.UsageError("--gpurr and --gpurr-save cannot be used together")
    if not options.gpurr and not options.gpurr_save:
        return
    capture: Any = early_config.pluginmanager.getplugin("capturemanager")
    if capture is not None:
        capture.suspend_global_capture(in_=True)
    try:
        enable_recording(virtual=options.gpurr_virtual)
    except Error as error:
        raise pytest.UsageError(f"gpurr: {error}") from error
    if capture is not None:
        capture.resume_global_capture()


def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> None:
    reports = [report for kind in terminalreporter.stats.values() for report in kind]
    calls = [report for report in reports if getattr(report, "when", None) == "teardown"]
    lines = sorted(value for report in calls for name, value in report.user_properties if name == PROPERTY)
    if not lines and (config.getoption("gpurr") or config.getoption("gpurr_save")):
        lines = ["no test recorded a block with the gpurr_window fixture"]
    if lines:
        terminalreporter.section("gpurr")
        for line in lines:
            terminalreporter.line(line)


class GpuGate:
    """What the `gpurr_window` fixture gives. `with gpurr_window():` records and judges a block."""

    def __init__(self, request: pytest.FixtureRequest) -> None:
        self._request = request
        self._used: set[str] = set()
        self.comparison: Comparison | None = None  # of the last block

    @contextmanager
    def __call__(self, name: str = "", **options: Unpack[CompareManyOptions]) -> Iterator[None]:
        """`name` tells several blocks of one test apart. The options are those of `gpurr.compare_many`."""
        __tracebackhide__ = True
        stem = self._stem_for(name)
        baselines, destination = self._folder("gpurr"), self._folder("gpurr_save")
        if baselines is None and destination is None:
            self._tell(stem, "not recorded, since neither --gpurr nor --gpurr-save was given")
            yield
            return

        with tempfile.TemporaryDirectory(prefix="gpurr-") as folder:
            sources = self._request.config.getoption("gpurr_sources")
            with window(Path(folder, f"{stem}.gpurr"), sources=sources) as recorded:
                yield
            if destination is not None:
                self._save(stem, recorded.trace, destination)
            elif baselines is not None:
                self._judge(stem, recorded.trace, baselines / f"{stem}.gpurr", {"backend": "hw", **options})

    def _folder(self, option: str) -> Path | None:
        """From where pytest was started, since a test may change the working directory."""
        config = self._request.config
        value: str | None = config.getoption(option)
        return None if value is None else config.invocation_params.dir / value

    def _stem_for(self, name: str) -> str:
        """Not the test's node id, which changes with the folder that pytest takes for the root."""
        parts = [self._request.module.__name__, *self._request.node.nodeid.split("::")[1:], name]
        whole = ".".join(part for part in parts if part)
        if whole in self._used:
            pytest.fail(f"two blocks of this test are both {whole}; give each a name", pytrace=False)
        self._used.add(whole)
        safe = re.sub(r"[^\w.=\[\]-]", "_", whole, flags=re.ASCII)[:180]
        return safe if safe == whole else f"{safe}-{hashlib.sha256(ascii(whole).encode()).hexdigest()[:8]}"

    def _tell(self, stem: str, what: str) -> None:
        self._request.node.user_properties.append((PROPERTY, f"{stem}: {what}"))

    def _fail(self, stem: str, what: str, details: str) -> None:
        self._tell(stem, what)
        pytest.fail(f"gpurr: {what}\n{details}", pytrace=False)

    def _save(self, stem: str, trace: Trace, folder: Path) -> None:
        if trace.missing:
            self._fail(stem, "not saved, since the recording is incomplete", "\n".join(trace.missing))
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(trace, folder / trace.path.name)
        self._tell(stem, f"saved with {len(trace.launches)} launches")

    def _judge(self, stem: str, trace: Trace, baseline: Path, options: dict[str, Any]) -> None:
        if not baseline.exists():
            self._fail(stem, "there is no baseline", f"Make {baseline} with pytest --gpurr-save {baseline.parent}")
        folder = self._request.config.invocation_params.dir / self._request.config.getoption("gpurr_reports")
        folder.mkdir(parents=True, exist_ok=True)
        page, markdown = folder / f"{stem}.html", folder / f"{stem}.md"
        for stale in (page, markdown):
            stale.unlink(missing_ok=True)

        self.comparison = comparison = jobs.replay_and_compare(baseline, trace, options, page)
        verdict = comparison.verdict + ("" if comparison.change is None else f" ({comparison.change:+.1%})")
        if comparison.passed:
            self._tell(stem, verdict)
            return
        markdown.write_text(comparison.markdown)
        lines = [f"note: {note}" for note in comparison.notes]
        lines += [f"report: {path}" for path in (page, markdown) if path.exists()]
        self._fail(stem, verdict, comparison.text + "\n".join(lines))


@pytest.fixture
def gpurr_window(request: pytest.FixtureRequest) -> GpuGate:
    """`with gpurr_window():` records the GPU work of a block, and saves it or gates it against its baseline."""
    return GpuGate(request)
