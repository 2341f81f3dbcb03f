"""Record a CUDA program once, and replay its GPU work on any part of a GPU or in a simulator.

>>> trace = gpurr.open(gpurr.sample("resnet50"))
>>> gpurr.compare(trace.replay(), trace.replay(partition="50%")).verdict
'slower'
"""

from gpurr import _native
from gpurr.comparing import compare, diverge, report
from gpurr.errors import BadInputError, BugError, Error, FindingError, UnavailableError
from gpurr.groups import Collective, Group, GroupReplay, Rank, open_group
from gpurr.kernel_results import Candidate, Divergence, Extraction, Ranking
from gpurr.launches import Launches
from gpurr.many import JobsFailedError, compare_many, sweep_many
from gpurr.recording import Window, enable_recording, window
from gpurr.results import Cause, Comparison, Info, Point, Replay, Row, SideBySide, Substitution, Sweep
from gpurr.trace import Trace, import_file, open, replay_together, sample

__version__: str = _native.version

__all__ = [
    "BadInputError",
    "BugError",
    "Candidate",
    "Cause",
    "Collective",
    "Comparison",
    "Divergence",
    "Error",
    "Extraction",
    "FindingError",
    "Group",
    "GroupReplay",
    "Info",
    "JobsFailedError",
    "Launches",
    "Point",
    "Rank",
    "Ranking",
    "Replay",
    "Row",
    "SideBySide",
    "Substitution",
    "Sweep",
    "Trace",
    "UnavailableError",
    "Window",
    "compare",
    "compare_many",
    "diverge",
    "enable_recording",
    "import_file",
    "open",
    "open_group",
    "replay_together",
    "report",
    "sample",
    "sweep_many",
    "window",
]
