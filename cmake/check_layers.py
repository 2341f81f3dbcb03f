"""Fails if a target includes a header of a library that it does not use. The build runs it before it compiles anything.

Usage: check_layers.py SOURCE_FOLDER TARGETS_FILE
Each line of the file describes a target as `name|what it may use|its sources`, with lists as CMake writes them.

A header belongs to the targets that compile the source file of the same name. One that has no source file belongs to
the targets that list it among their sources, or else to those with sources in its folder. What such a header includes
counts as included by whoever includes it. Tables (.def) belong to nobody, and tests may share their own headers.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

INCLUDE = re.compile(r'^#include "([^"]+)"', re.MULTILINE)


@dataclass
class Target:
    name: str
    usable: set[str]
    sources: list[Path]


@cache
def includes_of(root: Path, file: Path) -> list[Path]:
    """Generated headers are not in the source folder, and are left out."""
    if not (root / file).exists():
        return []
    return [Path(name) for name in INCLUDE.findall((root / file).read_text()) if (root / name).exists()]


class Layers:
    def __init__(self, root: Path, targets: list[Target]) -> None:
        self.root = root
        self.by_source: dict[Path, set[str]] = defaultdict(set)
        self.by_folder: dict[Path, set[str]] = defaultdict(set)
        for target in targets:
            for source in target.sources:
                self.by_source[source].add(target.name)
                self.by_folder[source.parent].add(target.name)

    def breaches(self, target: Target) -> Iterator[str]:
        waiting, seen = list(target.sources), set(target.sources)
        while waiting:
            file = waiting.pop()
            for header in includes_of(self.root, file):
                compilers = self.by_source.get(header.with_suffix(".cpp"))
                owners = compilers or self.by_source.get(header) or self.by_folder.get(header.parent)
                is_free = header.suffix == ".def" or header.parts[0] == file.parts[0] == "tests"
                if owners and not owners & target.usable and not is_free:
                    yield (
                        f"{file}: error: {target.name} includes {header}, "
                        f"but does not use {' or '.join(sorted(owners))}, which it belongs to"
                    )
                elif header not in seen and (not compilers or target.name in compilers):
                    seen.add(header)
                    waiting.append(header)


def parse_target(line: str) -> Target:
    name, usable, sources = line.split("|")
    return Target(name, {name, *usable.split(";")}, [Path(source) for source in sources.split(";") if source])


def main() -> int:
    root, listing = map(Path, sys.argv[1:])
    targets = [parse_target(line) for line in listing.read_text().splitlines()]
    layers = Layers(root, targets)
    breaches = sorted({breach for target in targets for breach in layers.breaches(target)})
    for breach in breaches:
        print(breach, file=sys.stderr)
    if breaches:
        print(f"{Path(__file__).name} explains which library a header belongs to.", file=sys.stderr)
    return 1 if breaches else 0


if __name__ == "__main__":
    sys.exit(main())
