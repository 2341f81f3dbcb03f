"""The compiled `gpurr` command, which is in the package."""

import os
import signal
from pathlib import Path
from typing import NoReturn

COMMAND = Path(__file__).parent / "bin" / "gpurr"


def become_command(arguments: list[str]) -> NoReturn:
    # Python ignores these two, which the command and any program that it records would inherit.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(COMMAND, [str(COMMAND), *arguments])
