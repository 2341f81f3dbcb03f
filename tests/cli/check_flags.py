"""Only cli/ spells gpurr's flags. The libraries name an option by a typed value, which their caller spells."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
NOT_LIBRARIES = {"cli", "examples", "tests"}
# Version 1 of the trace format stores partition rules as this text.
FILE_FORMAT = ROOT / "traces/model/rule_text.cpp"
STRING_OR_COMMENT = re.compile(r"""//.*|'(?:\\.|[^'\\])'|"(?:\\.|[^"\\\n])*\"""")
FLAG = re.compile(r"(?<![\w-])--[a-z][a-z-]*")


def flags_in(text):
    return {flag for found in STRING_OR_COMMENT.findall(text) for flag in FLAG.findall(found)}


def sources(folder):
    return [path for path in sorted(folder.rglob("*")) if path.suffix in {".cpp", ".h", ".def"}]


def main():
    ours = set().union(*(flags_in(path.read_text()) for path in sources(ROOT / "cli")))
    assert {"--partition", "--watchdog"} <= ours
    assert flags_in('--blocks; throw badInput("try --no-qmd");  // as --window says') == {"--no-qmd", "--window"}

    folders = re.findall(r"add_subdirectory\((\w+)\)", (ROOT / "CMakeLists.txt").read_text())
    paths = [path for folder in folders if folder not in NOT_LIBRARIES for path in sources(ROOT / folder)]
    assert FILE_FORMAT in paths
    spelt = {path: flags_in(path.read_text()) & ours for path in paths if path != FILE_FORMAT}
    for path, flags in spelt.items():
        if flags:
            print(f"{path.relative_to(ROOT)} spells {', '.join(sorted(flags))}; name an Option from support/options.h")
    return 1 if any(spelt.values()) else 0


if __name__ == "__main__":
    sys.exit(main())
