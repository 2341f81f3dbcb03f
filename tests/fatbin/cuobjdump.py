"""Finds NVIDIA's cuobjdump, which minimal toolkits lack."""

import os
import shutil
import sys

SKIPPED = 77


def find_or_skip():
    found = os.environ.get("GPURR_CUOBJDUMP") or shutil.which("cuobjdump")
    if not found:
        print("skipped: cuobjdump is not on PATH, and GPURR_CUOBJDUMP is not set")
        sys.exit(SKIPPED)
    return found
