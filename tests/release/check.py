"""Checks that a build keeps every promise of the last release. Additions pass; a removal or a change fails.

Usage: check.py GPURR offline|stand_in [--pin]
--pin adds what this build shows to the pinned lines, and is for the day of a release.
"""

import sys

from observe import HERE, PARTS

from program import Program  # isort: skip

executable, part, *options = sys.argv[1:]
pins = HERE / f"{part}.pinned"
pinned = set(pins.read_text().splitlines())
observed = PARTS[part](Program(executable))
if options == ["--pin"]:
    pinned |= observed
    pins.write_text("".join(f"{line}\n" for line in sorted(pinned)))

# A key that was null may gain a value.
observed |= {f"{line.rpartition(' ')[0]} null" for line in observed if line.startswith("key ")}
broken = sorted(pinned - observed)
for line in broken:
    print("no longer holds:", line)
print(f"{len(pinned) - len(broken)} of {len(pinned)} pinned lines hold")
sys.exit(1 if broken or not pinned else 0)
